"""Walk a large table in short queries, since a long-open snapshot slows every writer down."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import models

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)

PAGE = 500


def pages(rows: models.QuerySet[M]) -> Iterator[list[M]]:
    """In primary key order."""
    rest = rows = rows.order_by("pk")
    while page := list(rest[:PAGE]):
        yield page
        rest = rows.filter(pk__gt=page[-1].pk)


def each(rows: models.QuerySet[M]) -> Iterator[M]:
    for page in pages(rows):
        yield from page


def batches(items: Iterable[T], size: int = PAGE) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
