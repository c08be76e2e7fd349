"""Checking a room's password, and limiting guesses at it."""

import hmac
import threading
from collections import OrderedDict

from django.contrib.auth.hashers import check_password, make_password

from rooms import tallies
from rooms.models import Room
from runtime import clock, ratelimit
from runtime.errors import Unauthenticated

GUESS_WINDOW_SECONDS = 300
GUESSES_PER_ADDRESS = 10
GUESSES_PER_ROOM = 100
REMEMBERED_PASSWORDS = 10_000

# Hashing is slow on purpose, and a few hashes at once would occupy every request thread. So once
# this process has seen a room's password, it compares others with a quick digest of that.
_digests_by_hash: OrderedDict[str, bytes] = OrderedDict()
_remembering = threading.Lock()


def hashed(password: str) -> str:
    password_hash = make_password(password)
    _remember(password, password_hash)
    return password_hash


def check(room: Room, password: str, client_address: str) -> None:
    """Call outside any transaction: hashing must hold no lock, and a wrong guess must be kept."""
    now_ms = clock.now_ms()
    limits = {
        f"guess {room.slug} {client_address}": GUESSES_PER_ADDRESS,
        f"guess {room.slug}": GUESSES_PER_ROOM,
    }
    # The right password is refused too, or the refusal would still tell right from wrong.
    if wait := max(tallies.seconds_until_allowed(*limit, now_ms) for limit in limits.items()):
        raise ratelimit.exceeded("wrong passwords for this room", wait)
    if not _matches(password, room.password_hash):
        for key in limits:
            tallies.add(key, GUESS_WINDOW_SECONDS, now_ms)
        raise Unauthenticated("auth.invalid_password", "That is not the room's password.")


def _matches(password: str, password_hash: str) -> bool:
    if right := _digests_by_hash.get(password_hash):
        return hmac.compare_digest(right, _digest(password, password_hash))
    if is_right := check_password(password, password_hash):
        _remember(password, password_hash)
    return is_right


def _remember(password: str, password_hash: str) -> None:
    with _remembering:
        _digests_by_hash[password_hash] = _digest(password, password_hash)
        if len(_digests_by_hash) > REMEMBERED_PASSWORDS:
            _digests_by_hash.popitem(last=False)


def _digest(password: str, password_hash: str) -> bytes:
    # The password is the HMAC's key, as in PBKDF2, so both take the same spellings for equal.
    return hmac.digest(password.encode(), password_hash.encode(), "sha256")
