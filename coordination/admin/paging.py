"""Newest-first pages found by key, so that the last page costs what the first does."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)


@dataclass(frozen=True, slots=True)
class Page(Generic[M]):
    """`older` is the next page's `before`, and `newer` the previous page's `after`."""

    rows: list[M]
    older: int | None
    newer: int | None


def page_of(rows: QuerySet[M], size: int, before: int | None, after: int | None) -> Page[M]:
    if after is not None:
        found = list(rows.filter(pk__gt=after).order_by("pk")[: size + 1])
        if len(found) > size:
            shown = found[size - 1 :: -1]
            return Page(shown, older=shown[-1].pk, newer=shown[0].pk)
        before = None
    if before is not None:
        rows = rows.filter(pk__lt=before)
    found = list(rows.order_by("-pk")[: size + 1])
    shown = found[:size]
    return Page(
        shown,
        older=shown[-1].pk if len(found) > size else None,
        newer=None if before is None else before - 1,
    )
