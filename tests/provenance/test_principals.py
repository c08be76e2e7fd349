import io
import json

import pytest
from django.core.management import CommandError, call_command

from provenance import capabilities
from provenance.models import Principal, Record


def principal(*arguments):
    output = io.StringIO()
    call_command("principal", *arguments, stdout=output)
    return output.getvalue()


def grants_of(name):
    return Principal.objects.get(name=name).grants


def test_a_new_principal_gets_its_own_workspace_and_its_token_is_stored_nowhere(db):
    token = json.loads(principal("add", "alice", "--json"))["token"]

    assert grants_of("alice") == ["create:room/*", "read:workspace/alice", "write:workspace/alice"]
    assert token not in f"{list(Principal.objects.values())} {bytes(Record.objects.get().body)}"


def test_a_name_does_not_hand_over_a_workspace_that_is_granted_or_in_use(enrol):
    enrol("bob", grants=["read:workspace/sales"])
    enrol("root", grants=["write:workspace/*"]).do(
        "rows.put", workspace="ops", table="t", id="1", data=1
    )

    for name in ("sales", "ops", "op"):
        principal("add", name)

    assert grants_of("sales") == grants_of("ops") == ["create:room/*"]
    assert "write:workspace/op" in grants_of("op")


def test_grants_and_revocations_hold_on_the_next_request(alice):
    def write():
        return alice.send("rows.put", workspace="sales", table="t", id="1", data=1)

    assert write()["error"]["code"] == -32005
    principal("grant", "alice", "write:workspace/sales")
    assert "result" in write()
    principal("revoke", "alice", "write:workspace/sales")
    assert write()["error"]["code"] == -32005
    principal("revoke", "alice")
    assert "revoked" in write()["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "Alice"], "lower-case"),
        (["add", "gone"], "never reused"),
        (["add", "bob", "--grant", "write:workspace/b*"], "not a capability"),
        (["add", "bob", "--public-key", "ed25519:short"], "not a public key"),
        (["add", "bob", "--email", "bob"], "not an email"),
        (["grant", "nobody", "audit:log/all"], "no principal named nobody"),
    ],
)
def test_bad_arguments_are_named_and_add_nobody(db, arguments, cause):
    principal("add", "gone")
    principal("revoke", "gone")

    with pytest.raises(CommandError, match=cause):
        principal(*arguments)

    assert Principal.objects.count() == 1


def test_only_a_trailing_star_matches_loosely():
    assert capabilities.covers({"read:workspace/*"}, "read:workspace/alice")
    assert not capabilities.covers({"read:workspace/alice"}, "read:workspace/alice2")
    assert not capabilities.covers({"read:workspace/alice"}, "read:workspace/*")
    assert not capabilities.covers({"read:workspace/*"}, "write:workspace/alice")
