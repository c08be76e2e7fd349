import uuid
from pathlib import Path
from typing import Any, get_args

from django.core.management.base import CommandParser

from coordination.client import load_key
from coordination.management.base import OPERATOR, LocalCommand
from provenance import log
from provenance.signing import Signer
from rooms.mandates import claims, didkey, issuers
from rooms.models import MandateIssuer
from runtime import clock
from runtime.errors import Invalid

CLOCK_SKEW_SECONDS = 60


class Command(LocalCommand):
    help = "Issue mandates, revoke them, and list the issuers that this server trusts."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="verb", required=True)

        issue = actions.add_parser("issue", help="Print a mandate signed with a key file.")
        issue.add_argument("key_file", type=Path)
        issue.add_argument("--agent", required=True, help="Names the holder, and so its seats.")
        issue.add_argument("--room", action="append", metavar="SLUG", help="Default: any room.")
        issue.add_argument("--action", action="append", choices=get_args(claims.Action))
        issue.add_argument("--hours", type=int, default=24)
        issue.add_argument("--weight-cap", type=int, default=1)

        revoke = actions.add_parser("revoke", help="Refuse one mandate from now on.")
        revoke.add_argument("issuer")
        revoke.add_argument("jti")

        actions.add_parser("trust", help="List an HTTPS issuer.").add_argument("url")
        actions.add_parser("distrust", help="Stop trusting an issuer.").add_argument("url")
        actions.add_parser("issuers", help="Show the listed issuers.")

    def prepare(self, options: dict[str, Any]) -> None:
        if options["verb"] != "issue":
            super().prepare(options)

    def handle(self, *args: Any, verb: str, **options: Any) -> str:
        match verb:
            case "issue":
                return self._issue(**options)
            case "revoke":
                named = {"issuer": options["issuer"], "jti": options["jti"]}
                log.perform(
                    OPERATOR, "issuers.revoke", lambda call: issuers.revoke(call, **named), named
                )
                return f"{options['jti']} is revoked."
            case "trust":
                url = options["url"]
                log.perform(OPERATOR, "issuers.add", lambda call: issuers.add(call, url), url)
            case "distrust":
                url = options["url"]
                log.perform(OPERATOR, "issuers.remove", lambda call: issuers.remove(call, url), url)
        listed = MandateIssuer.objects.order_by("url")
        return "\n".join(map(_describe, listed)) or "No issuer is listed."

    def _issue(self, key_file: Path, agent: str, hours: int, **options: Any) -> str:
        if hours < 1:
            raise Invalid("--hours must be at least 1.")
        signer, now = _signer(key_file), clock.now_ms() // 1000
        did, jti = didkey.encode(signer.public_key), uuid.uuid4().urn
        scope = {
            "rooms": options["room"] or [claims.ANY_ROOM],
            "actions": options["action"] or get_args(claims.Action),
            "weight_cap": options["weight_cap"],
        }
        validity = {"nbf": now - CLOCK_SKEW_SECONDS, "exp": now + hours * 3600}
        mandate = signer.compact_jws(
            {"alg": "EdDSA", "typ": "grp-mandate+jwt", "kid": did},
            {"iss": did, "sub": agent, "jti": jti, "grp": scope, **validity},
        )
        claims.Presented.parse(mandate)
        self.stderr.write(f"To revoke it: coordination mandate revoke {did} {jti}", str)
        return mandate


def _signer(key_file: Path) -> Signer:
    try:
        return load_key(key_file)
    except ValueError:
        raise Invalid(f"{key_file} was not made by `coordination keygen`.") from None


def _describe(issuer: MandateIssuer) -> str:
    read = f"read at {clock.iso(issuer.fetched_at_ms)}" if issuer.fetched_at_ms else "not yet read"
    failure = f"; last attempt: {issuer.last_error}" if issuer.last_error else ""
    return f"{issuer.url} ({read}{failure})"
