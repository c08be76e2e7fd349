"""How fast a caller may ask, and how often a password may be guessed."""

import threading
import time
from collections import OrderedDict

from django.conf import settings
from django.contrib.auth.hashers import check_password
from django.utils.crypto import salted_hmac

from provenance.actors import ANONYMOUS, Actor
from rooms import tallies
from rooms.models import Room
from rooms.visits import Caller
from runtime import clock, ratelimit
from runtime.errors import Unauthenticated

ANONYMOUS_REQUESTS_PER_MINUTE = 6000
GUESS_WINDOW_SECONDS = 300
GUESSES_PER_ADDRESS = 10
GUESSES_PER_ROOM = 100
REMEMBERED_PASSWORDS = 1024

allowances = ratelimit.Allowances()

# Hashing is slow on purpose, and a reader sends the password with every request.
_right_passwords: OrderedDict[bytes, None] = OrderedDict()
_remembering = threading.Lock()


def count_request(caller: Caller, actor: Actor, *, is_admitted: bool) -> None:
    """A caller without a name is known by its address, and without a credential, allowed less."""
    if actor.is_operator or caller.is_resumed:
        return
    per_minute = settings.REQUESTS_PER_MINUTE
    if actor is not ANONYMOUS:
        name = actor.name
    elif is_admitted and (caller.token or caller.mandate or caller.password_checked):
        name = f"admitted {caller.client_address}"
    else:
        name = caller.client_address
        # An open server asks for no credential, so a whole team behind one address has none.
        default = per_minute if settings.OPEN_ROOMS else ANONYMOUS_REQUESTS_PER_MINUTE
        per_minute = settings.ANONYMOUS_REQUESTS_PER_MINUTE or default
    allowances.spend(name, per_minute=per_minute, now=time.monotonic())


def try_password(room: Room, password: str, client_address: str) -> None:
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
    pair = salted_hmac(password_hash, password, algorithm="sha256").digest()
    if pair not in _right_passwords:
        if not check_password(password, password_hash):
            return False
        with _remembering:
            _right_passwords[pair] = None
            if len(_right_passwords) > REMEMBERED_PASSWORDS:
                _right_passwords.popitem(last=False)
    return True
