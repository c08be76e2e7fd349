"""A range of git commits, as CI submits it."""

from typing import Annotated

import msgspec

MAX_COMMITS = 5_000

Sha = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-fA-F]{4,64}\Z")]
Email = Annotated[str, msgspec.Meta(max_length=320)]
Paths = list[Annotated[str, msgspec.Meta(min_length=1, max_length=4096)]]


class GitCommit(msgspec.Struct, frozen=True):
    sha: Sha
    author_email: Email
    paths: Paths


class Range(msgspec.Struct, frozen=True):
    base: Sha
    head: Sha
    commits: Annotated[list[GitCommit], msgspec.Meta(max_length=MAX_COMMITS)]
