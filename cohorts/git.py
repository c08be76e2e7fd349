"""Reads a range of commits from a checkout as git stored them, whatever its settings say."""

import os
import subprocess
from pathlib import Path

from cohorts.ranges import MAX_COMMITS, GitCommit, Range

# Each flag overrides something that the checkout's configuration or contents could set.
_LOG = (
    "log",
    "-z",
    "--raw",
    "--root",
    "--format=%H %ae",
    "--encoding=UTF-8",
    "--no-color",
    "--no-mailmap",
    "--no-relative",
    "--no-show-signature",
    "--ignore-submodules=none",
    # Without rename detection a move is a deletion and an addition, so both sides are listed.
    "--no-renames",
)


class GitError(Exception):
    """The range cannot be read. The message says why, and what to do."""


def read_range(checkout: Path, base: str, head: str = "HEAD") -> Range:
    """The commits that `head` has and `base` lacks, oldest first."""
    if _git(checkout, "rev-parse", "--is-shallow-repository").strip() == "true":
        raise GitError(
            "This is a shallow clone, which hides commits and their authors. "
            "Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
        )
    base, head = _resolve(checkout, base), _resolve(checkout, head)
    span = f"{base}..{head}"
    shas = _git(checkout, "rev-list", "--reverse", "--topo-order", span).split()
    if len(shas) > MAX_COMMITS:
        raise GitError(
            f"The range has {len(shas):,} commits and the limit is {MAX_COMMITS:,}. "
            "Check that --base names the branch this change will be merged into."
        )
    # A merge's own paths are those where it differs from what git would have merged unaided.
    commits = _log(checkout, span, "--max-parents=2", "--diff-merges=remerge")
    # Git cannot redo an octopus merge, so that answers for its difference from every parent.
    commits |= _log(checkout, span, "--min-parents=3", "--diff-merges=separate")
    return Range(base, head, [commits[sha] for sha in shas])


def _resolve(checkout: Path, ref: str) -> str:
    answer = _git(checkout, "cat-file", "--batch-check", stdin=f"{ref}^{{commit}}\n").split()
    if answer[1:2] != ["commit"]:
        raise GitError(f"{ref!r} names no commit in this checkout. Fetch it first.")
    return answer[0]


def _log(checkout: Path, span: str, *options: str) -> dict[str, GitCommit]:
    commits: dict[str, GitCommit] = {}
    fields = iter(_git(checkout, *_LOG, *options, span, "--").split("\0"))
    for field in fields:
        sha, _, email = field.lstrip("\n").partition(" ")
        if sha.startswith(":"):
            next(reversed(commits.values())).paths.append(next(fields))
        elif sha:
            commits.setdefault(sha, GitCommit(sha, email, []))
    return commits


def _git(checkout: Path, *arguments: str, stdin: str = "") -> str:
    try:
        finished = subprocess.run(
            ["git", "--no-replace-objects", *arguments],
            cwd=checkout,
            env=os.environ | {"GIT_GRAFT_FILE": os.devnull},
            input=os.fsencode(stdin),
            capture_output=True,
            check=True,
        )
    except FileNotFoundError:
        raise GitError("git is not installed. Install version 2.36 or later.") from None
    except subprocess.CalledProcessError as error:
        raise GitError(f"git {arguments[0]}: {_text(error.stderr).strip()}") from None
    return _text(finished.stdout)


def _text(output: bytes) -> str:
    return output.decode(errors="backslashreplace")
