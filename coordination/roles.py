"""The three groups of admin users, and what each may do."""

from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType

VIEW_EVIDENCE = "coordination.view_evidence"
VIEW_OPERATIONS = "coordination.view_operations"
OVERSEE = "coordination.oversee"
OPERATE = "coordination.operate"
STOP = "coordination.stop"
# No group holds this one: whoever manages logins can give themselves any role.
MANAGE_USERS = "coordination.manage_users"

DESCRIPTIONS = {
    VIEW_EVIDENCE: "Can read and export the whole log, hidden ballots included",
    VIEW_OPERATIONS: "Can see rooms, principals, policies and stops",
    OVERSEE: "Can register systems, review output, handle incidents and erase",
    OPERATE: "Can manage rooms, principals, gateway agents, issuers, policies and keys",
    STOP: "Can stop and resume",
}
GROUPS = {
    "Compliance officer": {VIEW_EVIDENCE, VIEW_OPERATIONS, OVERSEE, STOP},
    "Operator": {VIEW_OPERATIONS, OPERATE, STOP},
    "Auditor": {VIEW_EVIDENCE, VIEW_OPERATIONS},
}


def create_groups(**_: object) -> None:
    """Runs after every migration, so the groups always hold what this version defines."""
    site, _new = ContentType.objects.get_or_create(app_label="coordination", model="aisystem")
    permissions = {
        name: Permission.objects.get_or_create(
            content_type=site, codename=name.partition(".")[2], defaults={"name": description}
        )[0]
        for name, description in DESCRIPTIONS.items()
    }
    for name, held in GROUPS.items():
        group, _new = Group.objects.get_or_create(name=name)
        group.permissions.set(permissions[permission] for permission in held)
