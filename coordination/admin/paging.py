"""Newest-first pages found by key, so that the last page costs what the first does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, Q, QuerySet, Value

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

    Rows that no one index holds in order may name `parts` that together cover them: each a value
    of a column whose index ends in that order.
    """

    every: QuerySet[M]
    rows: QuerySet[M]
    order: str = "pk"
    parts: Sequence[tuple[str, str]] = ()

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
        if 0 < len(self.parts) <= MAX_PARTS:
            # Named twice, the value stays in the sort key, so that only its own index gives the
            # order. Otherwise PostgreSQL may walk the whole table back to an old, busy room.
            heads = (
                rows.filter(**{f"{column}__in": [value, Value(value)]})
                .order_by(sign + column, *columns)
                .values("pk")[:count]
                for column, value in self.parts
            )
            # SQLite allows a limit in a union's members only one level down.
            keys = self.every.order_by().values("pk")
            first, *others = (keys.filter(pk__in=head) for head in heads)
            rows = self.every.filter(pk__in=first.union(*others, all=True) if others else first)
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
