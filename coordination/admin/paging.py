"""Newest-first pages found by key, so that the last page costs what the first does."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, Q, QuerySet

M = TypeVar("M", bound=Model)


@dataclass(frozen=True, slots=True)
class Page(Generic[M]):
    """`older` is the next page's `before`, and `newer` the previous page's `after`."""

    rows: list[M]
    older: int | None
    newer: int | None


def page_of(
    every: QuerySet[M],
    rows: QuerySet[M],
    order: str,
    size: int,
    before: int | None,
    after: int | None,
) -> Page[M]:
    """A page of `rows`, a part of `every`. Cursors are primary keys, which also break ties.

    Of two bounds on one column SQLite seeks by the one written first, so the cursor's leads.
    """
    columns = list(dict.fromkeys([order, "pk"]))
    if after is not None:
        newer = _beyond(every, order, "gt", after) & rows
        found = list(newer.order_by(*columns)[: size + 1])
        if len(found) > size:
            shown = found[size - 1 :: -1]
            return Page(shown, older=shown[-1].pk, newer=shown[0].pk)
        before = None
    if before is not None:
        rows = _beyond(every, order, "lt", before) & rows
    found = list(rows.order_by(*columns).reverse()[: size + 1])
    shown = found[:size]
    return Page(
        shown,
        older=shown[-1].pk if len(found) > size else None,
        newer=shown[0].pk if shown and before is not None else None,
    )


def _beyond(every: QuerySet[M], order: str, side: str, pk: int) -> QuerySet[M]:
    past_key = Q(**{f"pk__{side}": pk})
    if order == "pk":
        return every.filter(past_key)
    edge = every.filter(pk=pk).values_list(order, flat=True).first()
    if edge is None:
        return every.none()
    reached = every.filter(**{f"{order}__{side}e": edge})
    return reached.filter(past_key | Q(**{f"{order}__{side}": edge}))
