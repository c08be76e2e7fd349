import re

import pytest
from django.contrib.auth.models import User

from coordination.admin.sections import url_of
from provenance import integrity, keys, log, principals
from provenance.models import IntegrityCheck, Manifest, Principal, Record
from rooms.models import MandateIssuer
from tests.admin.pages import link, put, submit, words
from tests.cast import OPERATOR, A2AAgent


def token_in(page):
    return re.search(r"cpt_[\w-]+", page.text)[0]


def test_a_token_is_shown_once_and_rotation_ends_the_old_one(operator, http):
    page = operator.post(url_of(Principal, "add"), {"name": "ada", "grants": "read:workspace/x"})
    ada, principal = A2AAgent(http, "ada", token_in(page), None), Principal.objects.get()

    assert "result" in put(ada, 1)
    assert {"read:workspace/x", "write:workspace/ada"} <= set(principal.grants)
    assert "no-store" in page["Cache-Control"]
    assert ada.token not in operator.get(url_of(principal)).text
    assert not any(ada.token.encode() in bytes(record.body) for record in Record.objects.all())
    fresh = token_in(operator.post(url_of(principal, "rotate")))
    assert "error" in put(ada, 2)
    assert "result" in put(A2AAgent(http, "ada", fresh, None), 2)
    assert integrity.check().findings == []


def test_editing_grants_and_revoking_take_effect_on_the_next_request(operator, alice):
    principal = Principal.objects.get()
    seen = operator.get(url_of(principal, "edit")).context["form"]["seen"].value()

    submit(operator, url_of(principal, "edit"), grants="read:workspace/alice", seen=seen)
    assert put(alice, 1)["error"]["code"] == -32005
    assert alice.do("rows.list", workspace="alice", table="t")["rows"] == []
    submit(operator, url_of(principal, "revoke"))
    assert "error" in alice.send("rows.list", workspace="alice", table="t")


def test_a_stale_form_cannot_bring_back_a_revoked_grant(operator, alice):
    url, grant = url_of(Principal.objects.get(), "edit"), "write:workspace/alice"
    seen = operator.get(url).context["form"]["seen"].value()
    log.perform(OPERATOR, "principals.revoke", lambda call: principals.revoke(call, "alice", grant))

    assert "while you were editing" in words(operator.post(url, {"grants": grant, "seen": seen}))
    assert grant not in Principal.objects.get().grants


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "Ada Lovelace"}, "is not a principal's name"),
        ({"name": "ada", "grants": "everything"}, "is not a capability"),
        ({"name": "ada", "public_keys": "ed25519:short"}, "not a public key"),
        ({"name": "ada", "emails": "nobody"}, "not an email address"),
    ],
)
def test_a_bad_principal_is_refused_with_its_cause(operator, fields, cause):
    assert cause in words(operator.post(url_of(Principal, "add"), fields))
    assert not Principal.objects.exists()


def test_an_administrator_adds_a_user_with_a_role_and_it_is_logged(superuser, auditor):
    role = auditor.user.groups.get().pk

    typed = {"username": "vera", "password1": "quite a phrase", "groups": role}

    slip = superuser.post("/admin/auth/user/add/", typed | {"password2": "quite a phase"})
    assert "two passwords differ" in words(slip)
    submit(superuser, "/admin/auth/user/add/", password2="quite a phrase", **typed)

    vera = User.objects.get(username="vera")
    assert vera.check_password("quite a phrase")
    assert vera.is_staff
    assert Record.objects.get(address="user:vera").content["roles"] == ["Auditor"]
    weak = superuser.post(url_of(User, "add"), {"username": "walt", "password1": "password"})
    assert "too common" in words(weak)


def test_roles_are_listed_and_changed_at_djangos_usual_addresses(superuser, auditor, operator):
    role = operator.user.groups.get().pk

    submit(superuser, f"/admin/auth/user/{auditor.user.pk}/change/", groups=role, is_active="on")

    page = words(superuser.get("/admin/auth/group/"))
    assert "Can stop and resume" in page
    assert "audrey" in page
    assert auditor.user.groups.get().name == "Operator"


def test_changing_your_own_password_is_logged_without_the_password(auditor):
    auditor.user.set_password("the old phrase")
    auditor.user.save()
    auditor.force_login(auditor.user)
    new = {"new_password1": "quite a phrase", "new_password2": "quite a phrase"}

    page = submit(auditor, "/admin/password_change/", old_password="the old phrase", **new)

    assert page.request["PATH_INFO"] == "/admin/password_change/done/"
    assert User.objects.get().check_password("quite a phrase")
    assert Manifest.objects.get().acting_agent == "user:audrey"
    assert Record.objects.get().content == {
        "roles": ["Auditor"],
        "administrator": False,
        "active": True,
        "password_set": True,
    }


@pytest.mark.parametrize(
    ("url", "status", "why"),
    [
        ("/admin/auth/user/", 403, "Your roles do not"),
        ("/admin/rooms/room/9/change/", 404, "removed"),
    ],
)
def test_a_dead_end_says_why_and_keeps_the_menu(auditor, url, status, why):
    page = auditor.get(url)

    assert page.status_code == status
    assert why in page.text
    assert link(page, "Manifests") == url_of(Manifest)


def test_the_last_administrator_cannot_step_down(superuser):
    page = superuser.post(url_of(superuser.user), {"is_active": "on"})

    assert "One administrator has to remain" in words(page)
    assert User.objects.get().is_superuser


def test_an_operator_trusts_and_removes_an_issuer(operator):
    page = submit(operator, url_of(MandateIssuer, "add"), url="https://issuer.example")
    assert "https://issuer.example" in words(page)

    submit(operator, url_of(MandateIssuer, "revoke"), issuer="https://issuer.example", jti="m1")
    submit(operator, url_of(MandateIssuer.objects.get(), "remove"))

    assert not MandateIssuer.objects.exists()
    assert Manifest.objects.filter(acting_agent="user:otto").count() == 3


def test_old_manifests_stay_valid_after_the_key_is_rotated(operator, officer, alice):
    old, manifest = keys.current().key_id, Manifest.objects.get()

    submit(operator, url_of(IntegrityCheck, "rotate"))

    assert keys.current().key_id != old
    assert "Signature valid" in words(officer.get(url_of(manifest)))
    assert "Intact" in words(submit(officer, url_of(IntegrityCheck, "run")))
