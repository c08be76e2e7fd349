"""A model's pages at Django's usual admin addresses, with no way to save or delete a row."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path, reverse
from django.utils.http import content_disposition_header
from django.utils.text import capfirst

from coordination import roles
from coordination.admin.forms import Action, Filters, render
from coordination.admin.paging import Page
from runtime.errors import Refusal

M = TypeVar("M", bound=Model)

if TYPE_CHECKING:
    _ModelAdmin = admin.ModelAdmin[Any]
else:
    _ModelAdmin = admin.ModelAdmin


class Button(NamedTuple):
    label: str
    icon: str
    style: str
    url: str


class Bulk(NamedTuple):
    """Something to do to each ticked row. `run` takes the request and the row."""

    name: str
    label: str
    permission: str
    run: Callable[[HttpRequest, Any], object]


def url_of(target: Model | type[Model], page: str = "") -> str:
    """The address of a row's page or a model's list, or of one of their actions."""
    name = f"admin:{target._meta.app_label}_{target._meta.model_name}"
    if isinstance(target, Model):
        return reverse(f"{name}_{page or 'change'}", args=[target.pk])
    return reverse(f"{name}_{page or 'changelist'}")


def exact_bytes(body: bytes | memoryview | None, name: str) -> HttpResponse:
    if body is None:
        raise Http404
    disposition = content_disposition_header(as_attachment=True, filename=name)
    headers = {"Content-Disposition": disposition}
    return HttpResponse(bytes(body), content_type="application/json", headers=headers)


class Section(_ModelAdmin, Generic[M]):
    """Renders `console/<templates>/list.html` and `detail.html`. Only actions change anything."""

    templates: ClassVar[str]
    heading: ClassVar[str] = ""
    lede: ClassVar[str] = ""
    view_permission: ClassVar[str] = roles.VIEW_OPERATIONS
    filters: ClassVar[type[Filters]] = Filters
    list_actions: ClassVar[Sequence[type[Action[Any]]]] = ()
    row_actions: ClassVar[Sequence[type[Action[Any]]]] = ()
    bulk_actions: ClassVar[Sequence[Bulk]] = ()
    has_detail: ClassVar[bool] = True
    list_per_page = 50

    def list_context(self, request: HttpRequest, rows: list[M]) -> dict[str, Any]:
        return {}

    def detail_context(self, request: HttpRequest, row: M) -> dict[str, Any]:
        return {}

    def extra_pages(self) -> dict[str, Callable[..., HttpResponseBase]]:
        """More read-only views by route; the last part of a route names its URL."""
        return {}

    def has_view_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return request.user.has_perm(self.view_permission)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        views: dict[str, Callable[..., HttpResponseBase]] = {
            "add": _forbidden,
            "<int:pk>/delete": _forbidden,
            "<int:pk>/change": self._detail,
            **self.extra_pages(),
            **{action.slug: partial(self._act, action) for action in self.list_actions},
            **{f"<int:pk>/{a.slug}": partial(self._act, a) for a in self.row_actions},
        }
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [path("", self._guarded(self._list), name=f"{prefix}_changelist")] + [
            path(f"{route}/", self._guarded(view), name=f"{prefix}_{route.rpartition('/')[2]}")
            for route, view in views.items()
        ]

    def page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        context.setdefault("title", self._heading)
        return render(request, template, section_url=url_of(self.model), **context)

    def find(self, request: HttpRequest, pk: int) -> M:
        row: M | None = self.get_queryset(request).filter(pk=pk).first()
        if row is None:
            raise Http404
        if not self.has_view_permission(request, row):
            raise PermissionDenied
        return row

    @property
    def _heading(self) -> str:
        return self.heading or capfirst(str(self.opts.verbose_name_plural))

    def _guarded(self, view: Callable[..., HttpResponseBase]) -> Callable[..., Any]:
        def permitted(request: HttpRequest, **arguments: Any) -> Any:
            try:
                if not self.has_view_permission(request):
                    raise PermissionDenied
                return view(request, **arguments)
            except PermissionDenied:
                return _dead_end(request, 403, "Not allowed", "Your roles do not allow this.")
            except Http404:
                return _dead_end(request, 404, "Not found", "It may have been removed or erased.")

        return self.admin_site.admin_view(permitted)

    def _list(self, request: HttpRequest) -> HttpResponse:
        bulk = [each for each in self.bulk_actions if request.user.has_perm(each.permission)]
        if request.method == "POST":
            return self._run_bulk(request, bulk)
        filters = self.filters(request.GET)
        page: Page[M] = Page([], None, None)
        if filters.is_valid():
            listing, cursor = filters.listing(self.get_queryset(request)), filters.cleaned_data
            page = listing.page(self.list_per_page, cursor["before"], cursor["after"])
        context = {
            "lede": self.lede,
            "filters": filters,
            "page": page,
            "bulk": bulk,
            "buttons": _buttons(request, self.list_actions, self.model, None),
        }
        return self.page(
            request, f"{self.templates}/list", **context | self.list_context(request, page.rows)
        )

    def _detail(self, request: HttpRequest, pk: int) -> HttpResponse:
        if request.method == "POST":
            raise PermissionDenied
        row = self.find(request, pk)
        if not self.has_detail:
            return HttpResponseRedirect(url_of(self.model))
        context = {
            "title": str(row),
            "row": row,
            "buttons": _buttons(request, self.row_actions, row, row),
        }
        return self.page(
            request, f"{self.templates}/detail", **context | self.detail_context(request, row)
        )

    def _act(
        self, action: type[Action[Any]], request: HttpRequest, pk: int | None = None
    ) -> HttpResponseBase:
        if not action.is_permitted(request):
            raise PermissionDenied
        row = None if pk is None else self.find(request, pk)
        back = url_of(row if row and self.has_detail else self.model)
        form = action(request, row)
        if form.is_valid():
            try:
                outcome = form.run()
            except Refusal as refusal:
                form.add_error(None, refusal.message)
            else:
                if not isinstance(outcome, str):
                    return outcome
                messages.success(request, outcome)
                return HttpResponseRedirect(back)
        return self.page(request, "action", title=action.label, form=form, row=row, back=back)

    def _run_bulk(self, request: HttpRequest, permitted: list[Bulk]) -> HttpResponse:
        bulk = next((each for each in permitted if each.name == request.POST.get("action")), None)
        if bulk is None:
            raise PermissionDenied
        ticked = [pk for pk in request.POST.getlist(ACTION_CHECKBOX_NAME) if _is_key(pk)]
        done = 0
        for row in self.get_queryset(request).filter(pk__in=ticked):
            try:
                bulk.run(request, row)
                done += 1
            except Refusal as refusal:
                messages.error(request, f"{row}: {refusal.message}")
        if done:
            messages.success(request, f"{bulk.label}: done for {done} of {len(ticked)}.")
        elif not ticked:
            messages.warning(request, "Tick at least one row first.")
        return HttpResponseRedirect(request.get_full_path())


def _buttons(
    request: HttpRequest,
    actions: Sequence[type[Action[Any]]],
    owner: Model | type[Model],
    target: Model | None,
) -> list[Button]:
    return [
        Button(action.label, action.icon, action.style, url_of(owner, action.slug))
        for action in actions
        if action.has_button and action.is_permitted(request) and action.is_offered(target)
    ]


def _dead_end(request: HttpRequest, status: int, title: str, why: str) -> HttpResponse:
    response = render(request, "absent", title=title, why=why)
    response.status_code = status
    return response


def _is_key(text: str) -> bool:
    return text.isdecimal() and len(text) <= 18


def _forbidden(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    raise PermissionDenied
