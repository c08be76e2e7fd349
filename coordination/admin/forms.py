"""The two kinds of form on the site: filters that narrow a list, and actions that do something."""

from collections.abc import Callable
from datetime import date
from typing import Any, ClassVar, Generic, TypeVar

from django import forms
from django.contrib import admin
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse

from coordination.admin.paging import Listing
from coordination.oversight.periods import Period
from provenance import log
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Manifest, Principal
from provenance.selection import Selection

T = TypeVar("T")
R = TypeVar("R")

MAX_KEY = 2**63 - 1


def render(request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(
        request, f"console/{template}.html", {**admin.site.each_context(request), **context}
    )


def text(label: str, help_text: str = "", **options: Any) -> forms.CharField:
    """A paragraph that someone types."""
    widget = forms.Textarea({"rows": options.pop("rows", 3)})
    options.setdefault("max_length", 2000)
    return forms.CharField(label=label, help_text=help_text, widget=widget, **options)


def reason() -> forms.CharField:
    return text("Reason", "Recorded in the log, with your name.")


def optional(label: str, placeholder: str = "") -> forms.CharField:
    widget = forms.TextInput({"placeholder": placeholder})
    return forms.CharField(label=label, required=False, max_length=600, widget=widget)


def any_of(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices={"": "Any", **choices})


class Lines(forms.CharField):
    """A list typed one item to a line. Items hold no spaces or commas."""

    def __init__(self, label: str, help_text: str) -> None:
        widget = forms.Textarea({"rows": 3, "class": "mono"})
        super().__init__(
            label=label, help_text=help_text, required=False, max_length=20_000, widget=widget
        )

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return str(super().clean(value)).replace(",", " ").split()


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    # 01/02/2027 means one day in Dublin and another in Boston.
    input_formats = ["%Y-%m-%d"]
    default_validators = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 1, 1))]


class PeriodFields(forms.Form):
    since = Day(label="From", required=False)
    until = Day(label="To", required=False)

    def clean_until(self) -> date | None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data["until"]
        if since and until and until < since:
            raise forms.ValidationError("The period ends before it starts.")
        return until  # type: ignore[no-any-return]

    @property
    def period(self) -> Period:
        return Period(self.cleaned_data["since"], self.cleaned_data["until"])


class SelectionFields(PeriodFields):
    """A part of the log, for a hold or an export. A mistyped name must not select nothing."""

    room = optional("Room", "Its slug")
    workspace = optional("Workspace")
    principals = Lines("Principals", "Only calls by these, one name to a line.")

    def clean_room(self) -> str:
        return self._known("room")

    def clean_workspace(self) -> str:
        return self._known("workspace")

    def clean_principals(self) -> list[str]:
        names: list[str] = self.cleaned_data["principals"]
        for name in names:
            acted = Manifest.objects.filter(acting_agent=name).exists()
            if not acted and not Principal.objects.filter(name=name).exists():
                raise forms.ValidationError(f"There is no principal named {name}.")
        return names

    @property
    def selection(self) -> Selection:
        period, typed = self.period, self.cleaned_data
        narrowed = (typed["room"] or None, typed["workspace"] or None, typed["principals"])
        return Selection(period.since_ms, period.until_ms, *narrowed)

    def _known(self, kind: str) -> str:
        name: str = self.cleaned_data[kind]
        if name and not Manifest.objects.filter(scope=f"{kind}/{name}").exists():
            raise forms.ValidationError(f"The log holds nothing of a {kind} named {name}.")
        return name


class Filters(forms.Form):
    """`lookups` maps a field to the ORM lookup it fills. Override `narrow` for the others."""

    lookups: ClassVar[dict[str, str]] = {}

    before = forms.IntegerField(
        required=False, min_value=1, max_value=MAX_KEY, widget=forms.HiddenInput
    )
    after = forms.IntegerField(
        required=False, min_value=0, max_value=MAX_KEY, widget=forms.HiddenInput
    )

    def listing(self, every: QuerySet[Any]) -> Listing[Any]:
        """The rows of `narrow`, arranged so that an index serves each page."""
        return Listing(every, self.narrow(every))

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        for field, lookup in self.lookups.items():
            if (value := self.cleaned_data[field]) not in forms.Field.empty_values:
                rows = rows.filter(**{lookup: value})
        return rows


class Action(forms.Form, Generic[T]):
    """A button, the form behind it, and the operation that the form runs on `target`.

    The section checks `permission`, and shows a refusal from `run` as the form's error.
    """

    slug: ClassVar[str]
    label: ClassVar[str]
    permission: ClassVar[str]
    icon: ClassVar[str] = ""
    style: ClassVar[str] = ""
    explanation: ClassVar[str] = ""
    # False where the page links to the form itself, beside the thing that it concerns.
    has_button: ClassVar[bool] = True

    def __init__(self, request: HttpRequest, target: T) -> None:
        self.request, self.target = request, target
        self.actor = Actor.user(request.user.get_username())
        posted = request.POST if request.method == "POST" else None
        super().__init__(posted, initial=request.GET.dict() | self.starting_values())

    @classmethod
    def is_permitted(cls, request: HttpRequest) -> bool:
        return request.user.has_perm(cls.permission)

    @classmethod
    def is_offered(cls, target: T) -> bool:
        """Whether to show the button. The operation still decides whether it may run."""
        return True

    def starting_values(self) -> dict[str, Any]:
        return {}

    def run(self) -> str | HttpResponseBase:
        """Return a sentence for the page that the user came from, or a response of your own."""
        raise NotImplementedError

    def reveal(self, secrets: dict[str, str], usage: str, back: str) -> TemplateResponse:
        """Show credentials in the answer to the POST itself: a message would be stored."""
        context = {"title": self.label, "secrets": secrets, "usage": usage, "back": back}
        return render(self.request, "secret", **context)

    def perform(self, name: str, operation: Callable[[Call], R]) -> R:
        """Commit an operation as this user: one delta, signed."""
        typed = {
            field.name: self.data.getlist(field.name)  # type: ignore[attr-defined]
            for field in self
            if not isinstance(field.field.widget, forms.PasswordInput)
        }
        return log.perform(self.actor, name, operation, [self.request.path, typed]).result
