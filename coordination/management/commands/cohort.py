import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import httpx
import msgspec
from django.core.management.base import BaseCommand, CommandError, CommandParser
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from cohorts.entries import Finding, Mode
from cohorts.git import GitError, read_range
from cohorts.invariants import APPROVAL_REQUIRED, TITLES
from coordination.client import A2AClient, Answer, NotVerified, Refused
from coordination.client.a2a import advertised_key

VERDICTS = {
    "pass": ("pass", "green"),
    "fail": ("FAIL", "bold red"),
    "not_applicable": ("n/a", "dim"),
}
LOG_WIDTH = 160


class Command(BaseCommand):
    help = "Check a git range against the cohort invariants, and seal it. Needs no database."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        check = parser.add_subparsers(dest="action", required=True).add_parser(
            "check",
            help="Submit this checkout's range and seal it.",
            epilog="COORDINATION_TOKEN holds the token of a principal with attest:workspace/W.",
        )
        check.add_argument("--url", required=True, help="The server's address.")
        check.add_argument("--workspace", required=True, metavar="W")
        check.add_argument("--change", required=True, metavar="ID", help="Such as pr-42.")
        check.add_argument("--base", required=True, metavar="REF", help="Such as origin/main.")
        check.add_argument("--head", default="HEAD", metavar="REF")
        check.add_argument("--exempt", metavar="REASON", help="Claim it for the range's paths.")
        check.add_argument(
            "--key", metavar="ed25519:…", help="The server's key. Default: its Agent Card's."
        )
        check.add_argument("--save", type=Path, metavar="FILE", help="Keep the signed answer.")

    def handle(self, *args: Any, url: str, **options: Any) -> None:
        if not (token := os.environ.get("COORDINATION_TOKEN", "").strip()):
            raise CommandError("Set COORDINATION_TOKEN to the token of your CI principal.")
        try:
            submission = {
                "workspace": options["workspace"],
                "change": options["change"],
                "range": msgspec.to_builtins(read_range(Path(), options["base"], options["head"])),
                "exempt": options["exempt"],
            }
            with A2AClient(url, token, server_key=options["key"] or advertised_key(url)) as client:
                answer = self._seal(client, submission)
            self._report(answer.data)
            if options["save"]:
                options["save"].write_text(json.dumps(answer.response))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise CommandError(f"Cannot reach {url}: {error}") from None
        except NotVerified as error:
            raise CommandError(f"The answer from {url} does not verify: {error}") from None
        except (GitError, Refused, OSError, ValueError) as error:
            raise CommandError(str(error)) from None

    def _seal(self, client: A2AClient, submission: dict[str, Any]) -> Answer:
        try:
            return client.do("cohorts.seal", **submission)
        except Refused as refused:
            refusal = refused.error.get("data")
            if not isinstance(refusal, dict) or "findings" not in refusal:
                raise
            if refusal["mode"] == Mode.WARN and refusal["invariant"] != "I6":
                return client.do("cohorts.flag", **submission)
            self._print_table(refusal["findings"])
            if refused.code == APPROVAL_REQUIRED:
                client.do("cohorts.submit", **submission)
                query = urlencode(
                    {"workspace": submission["workspace"], "name": submission["change"]}
                )
                self.stdout.write(
                    f"Waiting for approval: {client.url}/admin/cohorts/change/?{query}"
                )
            invariant = refusal["invariant"]
            raise CommandError(f"Not sealed: {invariant} ({TITLES[invariant]}) fails.") from None

    def _report(self, report: dict[str, Any]) -> None:
        self._print_table(report["findings"])
        count = report["commits"]["attested"]
        span = (
            f"{report['base'][:12]}..{report['head'][:12]} ({count:,} commit{'s' * (count != 1)})"
        )
        if report["sealed"]:
            self.stdout.write(f"Sealed {span} as {report['seal']}.")
        else:
            self.stdout.write(f"Warn mode: {span} is not sealed, and is flagged for the auditor.")

    def _print_table(self, findings: object) -> None:
        detail = Column("Witness, or what to do", overflow="fold")
        table = Table("", "Invariant", "Verdict", detail, box=box.SIMPLE_HEAD, pad_edge=False)
        for finding in msgspec.convert(findings, list[Finding]):
            table.add_row(
                finding.invariant,
                TITLES[finding.invariant],
                Text(*VERDICTS[finding.verdict]),
                Text(finding.witness or finding.advice or ""),
            )
        terminal = self.stdout.isatty()
        console = Console(force_terminal=terminal, width=None if terminal else LOG_WIDTH)
        with console.capture() as captured:
            console.print(table)
        self.stdout.write("\n".join(line.rstrip() for line in captured.get().splitlines()) + "\n")
