"""A record before and after a change, field by field."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

MAX_FIELDS = 200
MAX_CHARACTERS = 4000


@dataclass(frozen=True, slots=True)
class Field:
    """`before` and `after` are None where the field does not exist."""

    path: str
    before: str | None
    after: str | None
    changed: bool


@dataclass(frozen=True, slots=True)
class Diff:
    fields: list[Field]
    left_out: int
    has_before: bool


def compare(before: object, after: object) -> Diff:
    """Changed fields come first. None stands for a record that does not exist."""
    old, new = (dict(leaves(side)) if side is not None else {} for side in (before, after))
    fields = [
        Field(
            ".".join(path) or "value",
            _text(old[path]) if path in old else None,
            _text(new[path]) if path in new else None,
            # Compared as JSON, since Python holds True equal to 1.
            changed=path not in old or path not in new or _json(old[path]) != _json(new[path]),
        )
        for path in old | new
    ]
    fields.sort(key=lambda field: not field.changed)
    return Diff(fields[:MAX_FIELDS], len(fields[MAX_FIELDS:]), has_before=before is not None)


def leaves(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from leaves(member, (*path, key))
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, f"[{index}]"))
    else:
        yield path, value


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _text(value: object) -> str:
    text = value if isinstance(value, str) and value else _json(value)
    if len(text) > MAX_CHARACTERS:
        return f"{text[:MAX_CHARACTERS]}… ({len(text) - MAX_CHARACTERS:,} more characters)"
    return text
