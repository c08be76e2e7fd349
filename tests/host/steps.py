from provenance import authority, log, principals
from provenance.models import Record
from tests.cast import OPERATOR, ok


def head():
    return authority.now().rev


def invite(room, label="Ana", **details):
    return ok(room.creator.post("/invites", label=label, **details))


def try_join(room, headers=None, **body):
    return room.http.post(f"/api/rooms/{room.slug}/join", json=body, headers=headers)


def configure(member, **settings):
    return member.request("PATCH", "/settings", {"settings": settings})


def set_role(member, who, role):
    return member.request("PATCH", f"/members/{who}", {"role": role})


def delete(room, headers=None):
    return room.creator.request(
        "DELETE", "", None, {"X-Confirm-Delete": room.slug, **(headers or {})}
    )


def event_types(member):
    return [event["event_type"] for event in ok(member.get("/events"))["events"]]


def revoke_principal(name, capability=None):
    log.perform(
        OPERATOR, "principals.revoke", lambda call: principals.revoke(call, name, capability)
    )


def whole_log():
    return b"".join(Record.objects.values_list("body", flat=True)).decode()
