import json
import ssl
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from coordination import installation
from coordination.client import load_key
from provenance import log, principals
from provenance.signing import Signer, encode_base64url
from rooms.mandates import issuers
from rooms.models import MandateIssuer
from runtime import outbound
from runtime.errors import Invalid
from tests.cast import OPERATOR, error_code, ok
from tests.mandates.issuing import mandate
from tests.receiver import receiver, self_signed


class Issuer:
    def __init__(self, server, http):
        self.server, self.http, self.signer = server, http, Signer.generate()
        self.url = f"https://issuer.test:{server.server_port}"
        self.publish()

    def publish(self, *revoked):
        x = encode_base64url(self.signer.public_key)
        keys = [
            {"kid": "rsa", "kty": "RSA"},
            {"kid": "one", "kty": "OKP", "crv": "Ed25519", "x": x},
        ]
        document = {"keys": keys, "revocations": [{"jti": jti} for jti in revoked]}
        self.server.body = json.dumps(document).encode()

    def create_room(self, kid="one", **claims):
        compact = mandate(self.signer, header={"kid": kid}, **{"iss": self.url, **claims})
        return self.http.post("/api/rooms", json={}, headers={"X-Mandate": compact})


@pytest.fixture
def unlisted(http, tmp_path, monkeypatch):
    certificate = self_signed("issuer.test", tmp_path)
    trusting = ssl.create_default_context(cafile=certificate)
    guard = outbound.Guard(["127.0.0.1/32"], resolver=lambda host: ["127.0.0.1"])
    monkeypatch.setattr(outbound, "tls_context", lambda: trusting)
    monkeypatch.setattr(outbound, "configured_guard", lambda: guard)
    with receiver(certificate) as server:
        yield Issuer(server, http)


@pytest.fixture
def issuer(unlisted):
    log.perform(OPERATOR, "issuers.add", lambda call: issuers.add(call, unlisted.url + "/"))
    issuers.refresh_due()
    return unlisted


@pytest.fixture
def command(db, monkeypatch):
    monkeypatch.setattr(installation, "prepare", lambda: None)

    def run(*arguments):
        printed = StringIO()
        call_command("mandate", *map(str, arguments), stdout=printed, stderr=StringIO())
        return printed.getvalue().strip()

    return run


def test_an_unlisted_issuer_is_refused_and_never_contacted(unlisted, settings):
    settings.OPEN_ROOMS = True
    assert error_code(unlisted.create_room()) == (401, "mandate.issuer_untrusted")
    issuers.refresh_due()
    assert unlisted.server.requests == []


def test_a_listed_issuers_mandate_creates_rooms_with_no_further_fetch(issuer):
    assert ok(issuer.create_room())
    assert ok(issuer.create_room(iss=f"{issuer.url}/.well-known/grp.json"))
    assert error_code(issuer.create_room(kid="rsa")) == (401, "mandate.signature_invalid")
    issuers.refresh_due()
    assert [request.path for request in issuer.server.requests] == ["/.well-known/grp.json"]


def test_a_published_revocation_holds_within_a_minute_and_for_good(issuer, later):
    for revoked in (["lost"], []):
        issuer.publish(*revoked)
        later(60)
        issuers.refresh_due()
        assert error_code(issuer.create_room(jti="lost")) == (401, "mandate.revoked")


def test_a_shorter_cache_control_is_respected(issuer, later):
    issuer.server.headers = {"Cache-Control": "public, max-age=10"}
    for seconds in (60, 10):
        later(seconds)
        issuers.refresh_due()
    assert len(issuer.server.requests) == 3


@pytest.mark.parametrize(
    ("status", "body"),
    [(500, b"{}"), (200, b"<html>"), (200, b" " * 1_100_000)],
    ids=["failing", "not json", "too large"],
)
def test_an_issuer_that_cannot_be_read_for_five_minutes_is_refused(issuer, later, status, body):
    issuer.server.status, issuer.server.body = status, body
    later(61)
    issuers.refresh_due()
    assert MandateIssuer.objects.get().last_error
    assert ok(issuer.create_room())

    later(240)
    assert error_code(issuer.create_room()) == (503, "mandate.issuer_unavailable")


@pytest.mark.parametrize("url", ["http://issuer.test", "https://issuer.test?a", "https://10.0.0.1"])
def test_only_a_public_https_url_can_be_listed(db, url):
    with pytest.raises(Invalid):
        log.perform(OPERATOR, "issuers.add", lambda call: issuers.add(call, url))


def test_the_command_lists_revokes_and_distrusts(unlisted, command):
    assert command("trust", unlisted.url) == f"{unlisted.url} (not yet read)"
    issuers.refresh_due()
    command("revoke", unlisted.url, "lost")
    assert error_code(unlisted.create_room(jti="lost")) == (401, "mandate.revoked")
    assert command("distrust", unlisted.url) == "No issuer is listed."
    assert error_code(unlisted.create_room()) == (401, "mandate.issuer_untrusted")


def test_the_command_issues_a_mandate_that_creates_a_room(http, command, tmp_path):
    key_file = tmp_path / "ana.key"
    call_command("keygen", key_file)
    new = principals.NewPrincipal("ana", public_keys=[load_key(key_file).public_text])
    log.perform(OPERATOR, "principals.add", lambda call: principals.add(call, new, "cpt_ana"))

    headers = {"X-Mandate": command("issue", key_file, "--agent", "assistant")}
    assert ok(http.post("/api/rooms", json={}, headers=headers))["owner_principal_id"] == "ana"
    with pytest.raises(CommandError, match="No such file"):
        command("issue", tmp_path / "absent.key", "--agent", "assistant")
