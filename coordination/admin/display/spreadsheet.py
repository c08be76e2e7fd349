"""CSV that a spreadsheet opens as text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import IO

FORMULA_STARTS = ("=", "+", "-", "@", "\N{FULLWIDTH EQUALS SIGN}")


def write_csv(file: IO[bytes], rows: Iterable[Sequence[object]]) -> None:
    # Without the byte order mark Excel reads UTF-8 as the local code page. Quoting every cell
    # keeps a semicolon inside one from starting a new cell where that is the list separator.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    text.detach()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\0", "\N{SYMBOL FOR NULL}")
    return "'" + text if text.lstrip().startswith(FORMULA_STARTS) else text
