"""The arguments of the `cohorts.*` operations."""

from typing import Annotated

import msgspec

from cohorts.entries import Mode
from cohorts.ranges import Email, Paths, Range, Sha
from provenance.lineage import Address
from provenance.rows import MAX_REFS, Name

Reason = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]
MemberName = Annotated[str, msgspec.Meta(max_length=100)]


class ChangeKey(msgspec.Struct, forbid_unknown_fields=True):
    workspace: Name
    change: Annotated[str, msgspec.Meta(min_length=1, max_length=256)]


class Open(ChangeKey):
    members: Annotated[list[MemberName], msgspec.Meta(max_length=100)]
    mode: Mode | None = None


class RecordCommit(ChangeKey):
    fanout: Address
    sha: Sha
    author_email: Email
    paths: Paths
    refs: Annotated[list[Address], msgspec.Meta(max_length=MAX_REFS)] = []


class Exempt(ChangeKey):
    reason: Reason
    paths: Paths


class Submit(ChangeKey):
    """`exempt` claims that reason for all the paths of the range."""

    range: Range
    exempt: Reason | None = None


class SealChange(ChangeKey):
    range: Range | None = None
    exempt: Reason | None = None
