"""How fast a caller may ask."""

import time

from django.conf import settings

from provenance.actors import ANONYMOUS, Actor
from rooms.visits import Caller
from runtime import ratelimit

ANONYMOUS_REQUESTS_PER_MINUTE = 6000

allowances = ratelimit.Allowances()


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
