"""Changes with their seven verdicts and the approve button, and each workspace's cohort policy."""

from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from cohorts import changes, policies
from cohorts.dossiers import Dossier
from cohorts.entries import Flag, Mode, Seal, Terms, commits_sha
from cohorts.invariants import TITLES
from cohorts.models import Change, CooperationRow, Policy
from cohorts.requests import ChangeKey
from coordination import roles
from coordination.admin.forms import Action, Day, Filters, any_of, optional, text
from coordination.admin.sections import Section
from provenance import authority, capabilities
from provenance.calls import Call
from provenance.models import Principal
from runtime import clock
from runtime.errors import Conflict, Forbidden

HISTORY_ROWS = 30


def person_behind(request: HttpRequest) -> Principal | None:
    """The active human principal that this login is linked to."""
    return Principal.objects.filter(
        user=request.user.pk or 0, is_human=True, revoked_at_ms=None
    ).first()


class ChangeFilters(Filters):
    lookups = {"workspace": "workspace", "name": "name", "status": "status", "flagged": "flagged"}

    name = optional("Change", "pr-42")
    workspace = optional("Workspace")
    status = any_of("Status", dict(Change.Status.choices))
    flagged = any_of("Flagged", {"1": "Went through in warn mode"})


class Approve(Action[Change]):
    slug = "approve"
    label = "Approve these commits"

    # Only the change's own page, which lists the commits, fills this in.
    commits_sha = forms.CharField(
        widget=forms.HiddenInput,
        error_messages={"required": "Approve from the change's page, which lists its commits."},
    )

    @classmethod
    def is_permitted(cls, request: HttpRequest) -> bool:
        return person_behind(request) is not None

    @classmethod
    def is_offered(cls, target: Change) -> bool:
        return False

    def starting_values(self) -> dict[str, Any]:
        return {"commits_sha": ""}

    def run(self) -> str:
        key, seen = ChangeKey(self.target.workspace, self.target.name), self.data["commits_sha"]
        approver = person_behind(self.request)
        if approver is None:
            raise Forbidden("cohort.not_an_approver", "Your principal has just been revoked.")
        self.perform("cohorts.approve", lambda call: changes.approve(call, key, approver, seen))
        return "Approved. Run the check again to seal the change."


@admin.register(Change)
class Changes(Section[Change]):
    templates = "changes"
    lede = "Pull requests and other changes, and whether two or more known principals made each."
    filters = ChangeFilters
    row_actions = (Approve,)

    def has_view_permission(self, request: HttpRequest, obj: Change | None = None) -> bool:
        return super().has_view_permission(request) or person_behind(request) is not None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Change]:
        """A person with no role sees only the changes that they are a member of."""
        if request.user.has_perm(self.view_permission):
            return Change.objects.all()
        person = person_behind(request)
        theirs = Change.objects.filter(members__contains=f'"{person}"')
        return theirs if person else theirs.none()

    def detail_context(self, request: HttpRequest, row: Change) -> dict[str, Any]:
        dossier = Dossier(row.workspace, row.name, authority.now().rev)
        case, standing, person = dossier.case(), dossier.standing, person_behind(request)
        seen_sha, seal = commits_sha(case.commits), dossier.entry(standing.seal, Seal)
        approval = (
            case.approval if case.approval and case.approval.commits_sha == seen_sha else None
        )
        history = row.rows.exclude(kind=CooperationRow.Kind.COMMIT).order_by("-pk")
        return {
            "case": case,
            "standing": standing,
            "seal": seal,
            # A policy is the one witness that has versions.
            "witness_rev": dossier.rev_of(standing.seal),
            "flag": dossier.entry(standing.flag, Flag),
            "approval": approval,
            "findings": [(TITLES[each.invariant], each) for each in dossier.findings(case)],
            "commits": [(commit, case.author_of(commit)) for commit in case.commits],
            "commits_sha": seen_sha,
            "can_approve": bool(case.commits and not approval and person)
            and changes.may_approve(case, str(person)),
            "history": history[:HISTORY_ROWS],
        }


class Rules(forms.CharField):
    """Exemption rules, typed as one `reason: pattern` to a line."""

    widget = forms.Textarea(
        {"rows": 4, "class": "mono", "placeholder": "translations: locale/*.po"}
    )

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(f"{reason}: {pattern}" for reason in value for pattern in value[reason])

    def clean(self, value: Any) -> dict[str, list[str]]:
        rules: dict[str, list[str]] = {}
        for line in filter(str.strip, super().clean(value).splitlines()):
            reason, _, pattern = map(str.strip, line.partition(":"))
            if not pattern:
                raise forms.ValidationError(f"Write “{line}” as reason: pattern.")
            rules.setdefault(reason, []).append(pattern)
        return rules


class PolicyForm(Action[Any]):
    permission = roles.OPERATE
    explanation = "It applies from the next write. Seals that were already given stay."

    require_human = forms.BooleanField(
        label="Require a human",
        required=False,
        help_text="One member must be a human, who approves the exact commits on this site.",
    )
    exemption_rules = Rules(
        required=False,
        max_length=20_000,
        help_text="One reason: pattern to a line, beside the built-in docs-only. A * also "
        "matches /. CI files, agent instructions and dotted names are never exempt.",
    )
    mode = forms.ChoiceField(
        choices={Mode.STRICT.value: "Strict", Mode.WARN.value: "Warn"},
        help_text="In warn mode nothing is sealed: CI passes, and each change is flagged.",
    )
    warn_reason = text("Reason for warn mode", "Recorded in the log.", required=False, rows=2)
    warn_until = Day(
        label="Strict again on",
        required=False,
        help_text=f"At 00:00 UTC, at most {policies.MAX_WARN_DAYS} days from now.",
    )

    def save(self, call: Call, workspace: str) -> Terms:
        typed = self.cleaned_data
        mode = Mode(typed["mode"])
        day = typed["warn_until"] if mode is Mode.WARN else None
        terms = Terms(
            mode=mode,
            warn_reason=typed["warn_reason"] if mode is Mode.WARN else "",
            warn_until_ms=day and clock.from_datetime(datetime.combine(day, time.min, UTC)),
            require_human=typed["require_human"],
            exemption_rules=typed["exemption_rules"],
        )
        return policies.save(call, workspace, terms)


class AddPolicy(PolicyForm):
    slug = "new"
    label = "Add a policy"
    icon = "add"
    style = "primary"
    field_order = ["workspace"]

    workspace = forms.RegexField(
        rf"^{capabilities.RESOURCE_NAME}\Z",
        strip=True,
        error_messages={"invalid": "Use letters, digits, dots, hyphens and underscores."},
    )

    def run(self) -> str:
        workspace = self.cleaned_data["workspace"]

        def add(call: Call) -> Terms:
            if policies.terms_at(workspace, call.revision()).address:
                raise Conflict("policy.exists", f"{workspace} already has a policy. Edit that one.")
            return self.save(call, workspace)

        self.perform("cohorts.set_policy", add)
        return f"Added the policy of {workspace}."


class EditPolicy(PolicyForm):
    slug = "edit"
    label = "Save the policy"

    def starting_values(self) -> dict[str, Any]:
        terms = policies.terms_at(self.target.workspace, authority.now().rev)
        return {
            "require_human": terms.require_human,
            "exemption_rules": terms.exemption_rules,
            "mode": terms.mode.value,
            "warn_reason": terms.warn_reason,
            "warn_until": terms.warn_until_ms and clock.to_datetime(terms.warn_until_ms).date(),
        }

    def run(self) -> str:
        self.perform("cohorts.set_policy", lambda call: self.save(call, self.target.workspace))
        return f"Saved the policy of {self.target.workspace}."


@admin.register(Policy)
class Policies(Section[Policy]):
    templates = "policies"
    heading = "Cohort policies"
    lede = "A workspace that is not listed is strict, needs no human, and exempts docs-only."
    has_detail = False
    list_actions = (AddPolicy,)
    row_actions = (EditPolicy,)
