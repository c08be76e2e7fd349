"""The README and the pages under docs/, parsed."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
NOT_RUN = re.compile(r"<!-- not run: \S.* -->\n")


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return self.path.name

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    def blocks(self, *languages):
        """Its fenced blocks in these languages, less those that follow a "not run" comment."""
        return [
            token
            for before, token in pairwise(self._tokens)
            if token.info in languages and not NOT_RUN.fullmatch(before.content)
        ]

    def languages(self):
        return {token.info for token in self._tokens if token.type == "fence"}

    def links(self):
        inline = (child for token in self._tokens for child in token.children or ())
        return [link for each in inline if (link := each.attrGet("href") or each.attrGet("src"))]

    def anchors(self):
        """As GitHub names headings."""
        return {
            re.sub(r"[^\w\- ]", "", text.content.lower()).replace(" ", "-")
            for opening, text in pairwise(self._tokens)
            if opening.type == "heading_open"
        }


README = Page(ROOT / "README.md")
PAGES = [README, *map(Page, sorted(ROOT.glob("docs/*.md")))]


def page(name):
    return Page(ROOT / "docs" / name)
