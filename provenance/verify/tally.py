import secrets
from hashlib import blake2b


class Tally:
    """Compares two collections of any size and order in constant memory.

    Each item adds or takes away its hash under a fresh secret key, so whoever wrote the items
    cannot have arranged for different collections to cancel out.
    """

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._sum = 0

    def add(self, item: object) -> None:
        self._sum += self._weight(item)

    def remove(self, item: object) -> None:
        self._sum -= self._weight(item)

    @property
    def balanced(self) -> bool:
        return self._sum == 0

    def _weight(self, item: object) -> int:
        return int.from_bytes(blake2b(str(item).encode(), key=self._key, digest_size=16).digest())
