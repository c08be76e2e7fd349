from typing import Any


class Refused(Exception):
    """The server said no. `code` is its dotted reason, and `error` all that it sent."""

    def __init__(self, code: str, error: dict[str, Any]) -> None:
        super().__init__(" ".join(filter(None, [error.get("message"), error.get("hint")])))
        self.code = code
        self.error = error


class ConversationChanged(Exception):
    """Nothing was posted, and the turn is still yours. `turn.messages` now has what you missed."""


class TurnEnded(Exception):
    """The turn is over, or never came. `status` says how it ended."""

    def __init__(self, status: str) -> None:
        super().__init__(f"The turn has ended: {status}.")
        self.status = status
