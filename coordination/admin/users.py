"""Admin logins and their roles. Django's own pages would change them without a trace in the log."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as _registers_user_and_group  # noqa: F401
from django.contrib.auth import password_validation, update_session_auth_hash
from django.contrib.auth.models import Group, User
from django.contrib.auth.validators import ASCIIUsernameValidator
from django.contrib.auth.views import PasswordChangeView
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse
from unfold.forms import AdminOwnPasswordChangeForm

from coordination import roles
from coordination.admin.forms import Action
from coordination.admin.sections import Section
from provenance import log
from provenance.actors import Actor
from provenance.calls import Call
from runtime.errors import Conflict

admin.site.unregister([User, Group])


def _password(label: str) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, widget=widget)


def _record(call: Call, user: User, *, password_set: bool) -> None:
    content = {
        "roles": sorted(user.groups.values_list("name", flat=True)),
        "administrator": user.is_superuser,
        "active": user.is_active,
        "password_set": password_set,
    }
    call.put(f"user:{user.username}", content)


class UserForm(Action[Any]):
    permission = roles.MANAGE_USERS

    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"),
        label="Roles",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none, they can only approve the changes that they are a member of.",
    )
    is_superuser = forms.BooleanField(label="Administrator: every role, and users", required=False)
    password1 = _password("Password")
    password2 = _password("Password again")

    def clean_password1(self) -> str:
        if password := str(self.cleaned_data["password1"]):
            user = self.target or User(username=self.cleaned_data.get("username", ""))
            password_validation.validate_password(password, user)
        return password

    def clean_password2(self) -> None:
        again = self.cleaned_data["password2"]
        if self.cleaned_data.get("password1", again) != again:
            raise forms.ValidationError("The two passwords differ.")

    def save(self, user: User) -> None:
        typed = self.cleaned_data
        user.is_superuser, user.is_active = typed["is_superuser"], typed.get("is_active", True)
        changed = ["is_superuser", "is_active"]
        if typed["password1"]:
            user.set_password(typed["password1"])
            changed.append("password")

        def write(call: Call) -> None:
            call.require("manage:user/*")
            call.revision()
            others = User.objects.exclude(pk=user.pk)
            if others.filter(username__iexact=user.username).exists():
                raise Conflict("user.exists", f"The name {user.username} is taken.")
            user.save(update_fields=changed if user.pk else None)
            user.groups.set(typed["groups"])
            if not User.objects.filter(is_superuser=True, is_active=True).exists():
                raise Conflict("user.last_administrator", "One administrator has to remain.")
            _record(call, user, password_set="password" in changed)

        self.perform("users.save", write)


class Add(UserForm):
    slug, label, icon, style = "add", "Add a user", "add", "primary"
    field_order = ["username", "password1", "password2"]

    username = forms.CharField(max_length=150, validators=[ASCIIUsernameValidator()])

    def run(self) -> str:
        user = User(username=self.cleaned_data["username"], is_staff=True)
        self.save(user)
        return f"{user} can now log in."


class Edit(UserForm):
    slug, label = "change", "Edit"
    explanation = "Users are never deleted, since the log names them. Switch a login off instead."

    is_active = forms.BooleanField(label="May log in", required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["password1"].required = self.fields["password2"].required = False
        self.fields["password1"].help_text = "Leave it empty to keep the present one."

    def starting_values(self) -> dict[str, Any]:
        user = self.target
        flags = {"is_superuser": user.is_superuser, "is_active": user.is_active}
        return flags | {"groups": user.groups.all()}

    def run(self) -> str:
        self.save(self.target)
        update_session_auth_hash(self.request, self.target)
        return f"{self.target} is saved."


class OwnPasswordForm(AdminOwnPasswordChangeForm):  # type: ignore[misc]
    def save(self) -> User:
        user: User = super().save(commit=False)

        def write(call: Call) -> None:
            call.require(f"manage:user/{user.username}")
            call.revision()
            user.save(update_fields=["password"])
            user.refresh_from_db()
            _record(call, user, password_set=True)

        log.perform(Actor.user(user.username), "users.change_password", write)
        return user


def change_own_password(request: HttpRequest) -> HttpResponseBase:
    """Django's page, with a form that leaves a record."""
    return PasswordChangeView.as_view(
        form_class=OwnPasswordForm,
        success_url=reverse("admin:password_change_done"),
        extra_context=admin.site.each_context(request),
    )(request)


@admin.register(User)
class Users(Section[User]):
    templates = "users"
    lede = "Who can log in here, and in which role."
    view_permission = roles.MANAGE_USERS
    list_actions = (Add,)
    row_actions = (Edit,)
    has_detail = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.prefetch_related("groups")


@admin.register(Group)
class Roles(Section[Group]):
    templates = "roles"
    heading = "Roles"
    lede = "What each role may do. They are fixed; give them to people under Users."
    view_permission = roles.MANAGE_USERS
    has_detail = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        return Group.objects.prefetch_related("permissions", "user_set")
