"""RFC 8785 canonical JSON: the bytes that are hashed, signed, stored and sent."""

import hashlib
import json
import math
import re
from typing import Any, NoReturn

import msgspec
import rfc8785

MAX_DEPTH = 64
# An answer wraps what a request held in more levels, so whoever reads one allows more.
MAX_ANSWER_DEPTH = 2 * MAX_DEPTH
MAX_INTEGER = 2**53 - 1

_encode_sorted = msgspec.json.Encoder(order="sorted").encode

# msgspec's sorted output is RFC 8785 but for the order of keys that hold astral characters, and
# these numbers: huge integers, whole floats, and those it writes as 1e16 and up or as 1e-6.
_ODD_NUMBER = re.compile(rb"([:,\[])(-?(?:\d{16,}+|\d++(?:\.0|(?:\.\d++)?e(?:\d++|-6))))(?=[,\]}])")
_STRING_OR_ODD_NUMBER = re.compile(rb'"(?:[^"\\]++|\\.)*+"|' + _ODD_NUMBER.pattern)
# A first look, at text with separators and digits made alike, so that the pattern can open with
# a literal: `re` finds those four times faster.
_ALIKE = bytes.maketrans(b",[+-123456789", b"::00000000000")
_FLOAT_OR_HUGE_INTEGER = re.compile(rb":0(?:0{15,}|0*[.e][0e]+)[:\]}]")
_ASTRAL_KEY = re.compile(rb'[\xf0-\xf4](?:[^"\\\xf0-\xf4]++|\\.)*+":')
# Set around what `encoded` made. JSON text never holds this byte.
_FENCE = b"\0"


class NotCanonical(ValueError):
    """The input is not JSON, or is JSON that has no single canonical form."""


def dumps(value: object) -> bytes:
    """Encode plain data or msgspec structs, which may hold what `encoded` returns."""
    is_number = isinstance(value, int | float)
    try:
        pieces = _encode_sorted(value).split(_FENCE)
        for index in range(0, len(pieces), 2):
            piece = pieces[index]
            if is_number or (not piece.isascii() and _ASTRAL_KEY.search(piece)):
                return rfc8785.dumps(msgspec.json.decode(b"".join(pieces)))
            if _FLOAT_OR_HUGE_INTEGER.search(piece.translate(_ALIKE)) and _ODD_NUMBER.search(piece):
                pieces[index] = _STRING_OR_ODD_NUMBER.sub(_respelled, piece)
    except UnicodeEncodeError:
        raise NotCanonical("a string holds a lone surrogate") from None
    except rfc8785.CanonicalizationError as error:
        raise NotCanonical(str(error)) from None
    return b"".join(pieces)


def encoded(value: object) -> Any:
    """A stand-in for data that `loads` accepted: `dumps` only copies it, however large."""
    return msgspec.Raw(_FENCE + dumps(value) + _FENCE)


def loads(text: bytes, *, max_depth: int = MAX_DEPTH) -> Any:
    """Parse JSON from outside, refusing what two readers could understand differently."""
    try:
        value = json.loads(
            text,
            object_pairs_hook=_without_duplicates,
            parse_constant=_refuse_constant,
            parse_float=_exact_float,
            parse_int=_exact_integer,
        )
    except RecursionError:
        raise NotCanonical(f"nested deeper than {max_depth} levels") from None
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise NotCanonical(f"not valid JSON: {error}") from None
    if text.count(b"[") + text.count(b"{") > max_depth:
        _check_depth(value, max_depth)
    try:
        _encode_sorted(value)
    except UnicodeEncodeError:
        raise NotCanonical("a string holds a lone surrogate") from None
    return value


def sha256_hex(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sha(value: object) -> str:
    """The hex SHA-256 of a value's canonical bytes: what every `_sha` field holds."""
    return sha256_hex(dumps(value))


def _respelled(token: re.Match[bytes]) -> bytes:
    delimiter, number = token.groups()
    return delimiter + rfc8785.dumps(msgspec.json.decode(number)) if number else token[0]


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise NotCanonical(f"duplicate key {key[:80]!r}")
            seen.add(key)
    return members


def _refuse_constant(name: str) -> NoReturn:
    raise NotCanonical(f"{name} is not a JSON number")


def _exact_integer(digits: str) -> int:
    if len(digits) > 17 or abs(number := int(digits)) > MAX_INTEGER:
        raise NotCanonical(f"the integer {digits[:40]} is beyond 2^53; send it as a string")
    return number


def _exact_float(digits: str) -> int | float:
    number = float(digits)
    if math.isinf(number):
        raise NotCanonical(f"the number {digits[:40]} is out of range")
    # Below 1e21 RFC 8785 writes a whole number as an integer, so 300.0 and 300 are one value.
    if number.is_integer() and abs(number) < 1e21:
        return _exact_integer(str(int(number)))
    return number


def _check_depth(value: object, max_depth: int) -> None:
    level = [value]
    for _ in range(max_depth):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise NotCanonical(f"nested deeper than {max_depth} levels")
