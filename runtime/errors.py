"""Refusals that operations raise and every door translates into its own wire format."""

from typing import Any, ClassVar


class Refusal(Exception):
    """A call that was understood and not carried out. `code` is a stable dotted name."""

    status: ClassVar[int] = 400

    def __init__(self, code: str, message: str, *, hint: str | None = None, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.details = details


class Invalid(Refusal):
    def __init__(self, message: str, *, hint: str | None = None, **details: Any) -> None:
        super().__init__("input.invalid", message, hint=hint, **details)


class Unauthenticated(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class Gone(Refusal):
    status = 410


class Stale(Refusal):
    status = 412


class TooLarge(Refusal):
    status = 413


class UnsupportedMedia(Refusal):
    status = 415


class RateLimited(Refusal):
    """Pass `retry_after_seconds`; HTTP doors repeat it in `Retry-After`."""

    status = 429


class Unavailable(Refusal):
    status = 503


class MethodNotAllowed(Refusal):
    status = 405


class Internal(Refusal):
    status = 500
