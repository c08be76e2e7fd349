"""The log's health: checks, the latest checkpoint and the history of keys."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponseRedirect

from coordination import roles
from coordination.admin.forms import Action
from coordination.admin.sections import Section, url_of
from coordination.oversight import checks
from provenance import keys, transparency
from provenance.models import IntegrityCheck, SigningKey


class RunCheck(Action[None]):
    slug, label, icon, style = "run", "Check the log", "play_arrow", "primary"
    permission = roles.VIEW_OPERATIONS
    explanation = (
        "Compares every revision, signature and proof with the live tables. Agents keep working "
        "meanwhile. A large log takes minutes, and is checked in the background."
    )

    def run(self) -> HttpResponseRedirect:
        checks.request()
        return HttpResponseRedirect(url_of(IntegrityCheck))


class RotateKey(Action[None]):
    slug, label, icon = "rotate", "Rotate the signing key", "key"
    permission = roles.OPERATE
    explanation = (
        "Every worker signs with a new key from its next request. The old key endorses the new "
        "one, and all that it signed stays valid."
    )

    def run(self) -> str:
        self.perform("key.rotate", keys.rotate)
        return f"Now signing with key {keys.current().key_id}."


@admin.register(IntegrityCheck)
class Integrity(Section[IntegrityCheck]):
    templates = "integrity"
    heading = "Integrity and keys"
    lede = "Whether the log is still what was signed, and which keys signed it."
    list_actions = (RotateKey, RunCheck)
    has_detail = False
    list_per_page = 10

    def list_context(self, request: HttpRequest, rows: list[IntegrityCheck]) -> dict[str, Any]:
        return {
            "is_checking": checks.is_under_way(),
            "checkpoint": transparency.latest(),
            "keys": SigningKey.objects.order_by("-number"),
        }
