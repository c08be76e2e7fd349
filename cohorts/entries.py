"""The rows of the cooperation log, as their records hold them."""

from enum import StrEnum
from typing import Literal

import msgspec

from runtime import canonical

Invariant = Literal["I1", "I2", "I3", "I4", "I5", "I6", "I7"]
Verdict = Literal["pass", "fail", "not_applicable"]


class Mode(StrEnum):
    STRICT = "strict"
    WARN = "warn"


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """A pass names its `witness`; a failure has a `reason` code and says what to do next."""

    invariant: Invariant
    verdict: Verdict
    witness: str | None = None
    reason: str | None = None
    advice: str | None = None


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    address: str
    recorded_by: str


class Fanout(Entry, frozen=True, kw_only=True):
    members: list[str]
    # None follows the workspace's policy, whatever it is at the time.
    mode: Mode | None = None


class Commit(Entry, frozen=True, kw_only=True):
    fanout: str | None
    sha: str
    author_email: str
    paths: list[str]
    attested: bool = False


class Exemption(Entry, frozen=True, kw_only=True):
    reason: str
    paths: list[str]


class Approval(Entry, frozen=True, kw_only=True):
    member: str
    commits_sha: str


class Seal(Entry, frozen=True, kw_only=True):
    base: str | None
    head: str | None
    commits_sha: str
    findings: list[Finding]


class Flag(Entry, frozen=True, kw_only=True):
    """Stands where a seal would, for a change that went through in `warn` mode."""

    base: str | None
    head: str | None
    findings: list[Finding]


class Standing(msgspec.Struct, kw_only=True):
    """Which rows make up a change. Rows never change; this record gets a new version instead."""

    fanout: str | None = None
    exemption: str | None = None
    commits: list[str] = []
    # Set while the commits are exactly a range that CI submitted.
    base: str | None = None
    head: str | None = None
    approval: str | None = None
    seal: str | None = None
    flag: str | None = None

    @property
    def rows(self) -> list[str]:
        singles = (self.fanout, self.exemption, self.approval, self.seal, self.flag)
        return [*filter(None, singles), *self.commits]


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    """A workspace's policy. One that was never edited has these defaults and no address."""

    address: str | None = None
    mode: Mode = Mode.STRICT
    warn_reason: str = ""
    warn_until_ms: int | None = None
    require_human: bool = False
    exemption_rules: dict[str, list[str]] = {}

    def at(self, now_ms: int) -> "Terms":
        if self.warn_until_ms and self.warn_until_ms <= now_ms:
            return msgspec.structs.replace(
                self, mode=Mode.STRICT, warn_reason="", warn_until_ms=None
            )
        return self


def commits_sha(commits: list[Commit]) -> str:
    """Identifies what a reader of these commits sees, whoever recorded them and in what order."""
    return canonical.sha(sorted((c.sha, c.author_email, c.paths) for c in commits))
