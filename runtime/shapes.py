"""Turning untrusted data into the request structs that operations take."""

from typing import Any, TypeVar

import msgspec

from runtime.errors import Invalid

T = TypeVar("T")


class Nothing(msgspec.Struct):
    """The request of an operation that takes no arguments."""


def parse(data: object, shape: type[T], *, from_text: bool = False) -> T:
    """`from_text` reads numbers and flags from strings, as a query string gives them."""
    try:
        return msgspec.convert(data, shape, strict=not from_text)
    except msgspec.ValidationError as error:
        raise Invalid(str(error)) from None


def with_portable_patterns(schema: dict[str, Any]) -> dict[str, Any]:
    """JSON Schema's `^` and `$` mean what Python's `\\A` and `\\Z` do."""
    encoded = msgspec.json.encode(schema).replace(rb"\\A", b"^").replace(rb"\\Z", b"$")
    return msgspec.json.decode(encoded, type=dict)
