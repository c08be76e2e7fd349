"""Newest-first pages found by key, so that the last page costs what the first does."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Generic, TypeVar

from django.db.models import Model, Q, QuerySet

M = TypeVar("M", bound=Model)

MAX_PARTS = 200


@dataclass(frozen=True, slots=True)
class Page(Generic[M]):
    """`older` is the next page's `before`, and `newer` the previous page's `after`."""

    rows: list[M]
    older: int | None
    newer: int | None


@dataclass(frozen=True, slots=True)
class Listing(Generic[M]):
    """`rows` is a part of `every`, ordered by `order` and then by primary key.

    Rows that no one index holds in order may name `parts` that together cover them, each of which
    one index does.
    """

    every: QuerySet[M]
    rows: QuerySet[M]
    order: str = "pk"
    parts: Sequence[Q] = ()

    def page(self, size: int, before: int | None, after: int | None) -> Page[M]:
        """Cursors are primary keys."""
        if after is not None:
            found = self._first(size + 1, self._beyond("gt", after), "")
            if len(found) > size:
                shown = found[size - 1 :: -1]
                return Page(shown, older=shown[-1].pk, newer=shown[0].pk)
            before = None
        rows = self.rows if before is None else self._beyond("lt", before)
        found = self._first(size + 1, rows, "-")
        shown = found[:size]
        return Page(
            shown,
            older=shown[-1].pk if len(found) > size else None,
            newer=shown[0].pk if shown and before is not None else None,
        )

    def _first(self, count: int, rows: QuerySet[M], sign: str) -> list[M]:
        columns = [sign + column for column in dict.fromkeys([self.order, "pk"])]
        if 1 < len(self.parts) <= MAX_PARTS:
            keys = rows.order_by(*columns).values("pk")
            heads = (Q(pk__in=keys.filter(part)[:count]) for part in self.parts)
            rows = self.every.filter(reduce(operator.or_, heads))
        return list(rows.order_by(*columns)[:count])

    def _beyond(self, side: str, pk: int) -> QuerySet[M]:
        past = Q(**{f"pk__{side}": pk})
        if self.order != "pk":
            edge = self.every.filter(pk=pk).values_list(self.order, flat=True).first()
            if edge is None:
                return self.every.none()
            reached, passed = (Q(**{f"{self.order}__{to}": edge}) for to in (f"{side}e", side))
            past = reached & (past | passed)
        # Of two bounds on one column SQLite seeks by the one written first, so this one leads.
        return self.every.filter(past) & self.rows
