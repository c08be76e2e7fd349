"""Model fields that behave the same on PostgreSQL and SQLite."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

T = TypeVar("T")

if TYPE_CHECKING:
    _TextField = models.TextField[Any, Any]
else:
    _TextField = models.TextField


def escape_nul(text: str) -> str:
    """PostgreSQL text cannot hold NUL. This escape keeps both order and prefixes."""
    return text.replace("\x01", "\x01\x02").replace("\x00", "\x01\x01")


def unescape_nul(stored: str) -> str:
    return stored.replace("\x01\x01", "\x00").replace("\x01\x02", "\x01")


class AnyTextField(_TextField):
    """Text from users: holds any character, NUL included, and sorts by code point."""

    def db_parameters(self, connection: BaseDatabaseWrapper) -> dict[str, Any]:
        parameters = super().db_parameters(connection)
        if connection.vendor == "postgresql":
            parameters["collation"] = "C"
        return parameters

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else escape_nul(str(value))

    def from_db_value(self, value: str | None, *_: object) -> str | None:
        return None if value is None else unescape_nul(value)


class StructField(_TextField, Generic[T]):
    """A typed value (a msgspec struct, dataclass, list or dict) kept as JSON text."""

    def __init__(self, shape: type[T], **options: Any) -> None:
        super().__init__(**options)
        self._decode = msgspec.json.Decoder(shape).decode

    if TYPE_CHECKING:

        def __get__(self, instance: Any, owner: Any) -> T: ...  # type: ignore[override]

    def deconstruct(self) -> tuple[str, str, Sequence[Any], dict[str, Any]]:
        # Migrations see plain text, so they never import a class that may later move.
        name, _, arguments, options = super().deconstruct()
        options.pop("default", None)
        return name, "django.db.models.TextField", arguments, options

    def clone(self) -> Any:
        return models.TextField(**self.deconstruct()[3])

    def get_prep_value(self, value: object) -> str | None:
        return None if value is None else msgspec.json.encode(value).decode()

    def from_db_value(self, value: str | None, *_: object) -> T | None:
        return None if value is None else self._decode(value)

    def to_python(self, value: Any) -> T | None:
        return self._decode(value) if isinstance(value, str) else value

    def value_to_string(self, obj: models.Model) -> Any:
        return self.get_prep_value(self.value_from_object(obj))
