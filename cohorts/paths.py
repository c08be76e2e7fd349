"""The classifier behind I5: whether a changed path falls under an exempt reason."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

DOCS_ONLY = "docs-only"

# Files that steer CI or an agent can pass for documentation, and are anything but harmless.
# Most live under a dotted name (.github, .gitlab-ci.yml, .cursorrules); these are the others.
_STEERING_NAMES = (
    "agent.md",
    "agents.md",
    "agents.*.md",
    "claude.md",
    "claude.*.md",
    "conventions.md",
    "copilot-instructions.md",
    "gemini.md",
    "qwen.md",
    "skill.md",
    "warp.md",
    "*.agent.md",
    "*.chatmode.md",
    "*.instructions.md",
    "*.mdc",
    "*.prompt.md",
    "action.y*ml",
    "appveyor.y*ml",
    "azure-pipelines*.y*ml",
    "bitbucket-pipelines.y*ml",
    "buildspec*.y*ml",
    "cloudbuild*.y*ml",
    "codeowners",
    "jenkinsfile*",
    "*.gitlab-ci.y*ml",
)
_PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".adoc")
_PROSE_NAMES = {"authors", "changelog", "changes", "copying", "license", "notice", "readme"}
_DOCS_FOLDERS = ("doc/", "docs/")
_DOCS_ASSET_SUFFIXES = (".txt", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf")
_BUILD_INPUTS = ("*requirements*.txt", "*constraints*.txt", "*/cmakelists.txt")


def is_exempt(path: str, reason: str, rules: Mapping[str, Sequence[str]]) -> bool:
    """`rules` maps each of the operator's own reasons to its glob patterns."""
    if is_protected(path):
        return False
    if reason == DOCS_ONLY:
        return _is_documentation(path)
    return _matches(path, rules.get(reason, ()))


def is_protected(path: str) -> bool:
    """Whether no rule may exempt the path: it steers CI or agents, or is not a plain path."""
    if ".." in path or "\\" in path or not (path.isprintable() or all(map(_is_plain, path))):
        return True
    segments = path.casefold().split("/")
    if any(not segment or segment.startswith(".") for segment in segments):
        return True
    # Windows drops trailing dots and spaces, so "AGENTS.md." would be checked out as AGENTS.md.
    return _matches(segments[-1].rstrip(". "), _STEERING_NAMES)


def _is_plain(character: str) -> bool:
    # macOS puts a narrow no-break space in the name of each screenshot.
    return character.isprintable() or unicodedata.category(character) == "Zs"


def _is_documentation(path: str) -> bool:
    path = path.casefold()
    if path.endswith(_PROSE_SUFFIXES) or path.removesuffix(".txt") in _PROSE_NAMES:
        return True
    return (
        path.startswith(_DOCS_FOLDERS)
        and path.endswith(_DOCS_ASSET_SUFFIXES)
        and not _matches(path, _BUILD_INPUTS)
    )


def _matches(text: str, patterns: Iterable[str]) -> bool:
    return _any_of(tuple(patterns)).match(text) is not None


@lru_cache(maxsize=256)
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """One expression for all, since paths are judged while every other writer waits."""
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)")
