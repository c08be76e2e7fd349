from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class NotVerified(Exception):
    """The evidence does not hold. The message is one plain sentence that says why."""


def shaped(value: Any, shape: type[T], what: str) -> T:
    """Read parsed JSON as `shape`, or say what is wrong with `what`."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise NotVerified(f"{what} is malformed: {error}.") from None
