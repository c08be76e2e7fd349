"""Admin logins and their roles. Django's own pages would change them without a trace in the log."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as _registers_user_and_group  # noqa: F401
from django.contrib.auth import password_validation, update_session_auth_hash
from django.contrib.auth.models import Group, User
from django.contrib.auth.validators import ASCIIUsernameValidator
from django.db.models import QuerySet
from django.http import HttpRequest

from coordination import roles
from coordination.admin.forms import Action
from coordination.admin.sections import Section
from provenance.calls import Call
from runtime.errors import Conflict

admin.site.unregister([User, Group])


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
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_password(self) -> str:
        if password := str(self.cleaned_data["password"]):
            user = self.target or User(username=self.cleaned_data.get("username", ""))
            password_validation.validate_password(password, user)
        return password

    def save(self, user: User) -> None:
        typed = self.cleaned_data
        user.is_superuser, user.is_active = typed["is_superuser"], typed.get("is_active", True)
        if typed["password"]:
            user.set_password(typed["password"])

        def write(call: Call) -> None:
            call.require("manage:user/*")
            call.revision()
            others = User.objects.exclude(pk=user.pk)
            if others.filter(username__iexact=user.username).exists():
                raise Conflict("user.exists", f"The name {user.username} is taken.")
            user.save()
            user.groups.set(typed["groups"])
            if not User.objects.filter(is_superuser=True, is_active=True).exists():
                raise Conflict("user.last_administrator", "One administrator has to remain.")
            content = {
                "roles": [group.name for group in typed["groups"]],
                "administrator": user.is_superuser,
                "active": user.is_active,
                "password_set": bool(typed["password"]),
            }
            call.put(f"user:{user.username}", content)

        self.perform("users.save", write)


class Add(UserForm):
    slug, label, icon, style = "add", "Add a user", "add", "primary"
    field_order = ["username", "password"]

    username = forms.CharField(max_length=150, validators=[ASCIIUsernameValidator()])

    def run(self) -> str:
        user = User(username=self.cleaned_data["username"], is_staff=True)
        self.save(user)
        return f"{user} can now log in."


class Edit(UserForm):
    slug, label = "edit", "Edit"
    explanation = "Users are never deleted, since the log names them. Switch a login off instead."

    is_active = forms.BooleanField(label="May log in", required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        password = self.fields["password"]
        password.required, password.label = False, "New password"

    def starting_values(self) -> dict[str, Any]:
        user = self.target
        flags = {"is_superuser": user.is_superuser, "is_active": user.is_active}
        return flags | {"groups": user.groups.all()}

    def run(self) -> str:
        self.save(self.target)
        update_session_auth_hash(self.request, self.target)
        return f"{self.target} is saved."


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
