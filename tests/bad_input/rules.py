"""Who may do what, as the specifications and the docs state it."""

from typing import NamedTuple

OK = "ok"
NO_CREDENTIAL = "auth.required"
BAD_TOKEN = "auth.invalid_token"
NOT_JOINED = "room.join_required"
NOT_INVITED = "room.invite_required"
DENIED = "authority.denied"
INELIGIBLE = "turn.ineligible"
STOPPED = "operator.stopped"
NOT_GRANTED = "capability.not_granted"
NO_TASK = "a2a.task_not_found"
NO_WEBHOOK = "webhook.not_found"


class Rule(NamedTuple):
    """What each kind of caller is told. The owner comes last, and shows the request to be sound."""

    anonymous: str = NO_CREDENTIAL
    # Knows the room's password, and has no seat.
    password: str = NO_CREDENTIAL
    # Has a seat in another room.
    outsider: str = BAD_TOKEN
    # These two could do all that a participant or a member of the workspace can, until an
    # operator revoked or stopped them.
    revoked: str = BAD_TOKEN
    stopped: str = STOPPED
    # A principal that holds `audit:log/all`, and has no seat.
    auditor: str = NO_CREDENTIAL
    observer: str = DENIED
    owner: str = OK


PUBLIC = Rule(*[OK] * len(Rule._fields))
# It takes a token of its own.
METRICS = Rule(*[NO_CREDENTIAL] * len(Rule._fields))

# Inside a room, its seats and admission rules decide. A stop refuses writes, and reads go on.
PARTICIPANT = Rule()
READER = Rule(anonymous=NOT_JOINED, password=OK, stopped=OK, auditor=NOT_JOINED, observer=OK)
SEAT_READS = Rule(stopped=OK, observer=OK)
SEAT_WRITES = Rule(observer=OK)
OWN_WEBHOOK = Rule(observer=NO_WEBHOOK)
PARTICIPANT_READS = Rule(stopped=OK)
SPEAKER = Rule(observer=INELIGIBLE)
ROOM_OPERATOR = Rule(stopped=DENIED)
JOINER = Rule(
    anonymous=NOT_INVITED, password=OK, auditor=NOT_INVITED, observer=NOT_INVITED, owner=NOT_INVITED
)
# Any token lists its own seats, which may be none.
OWN_SEATS = Rule(outsider=OK, stopped=OK, auditor=OK, observer=OK)

# Outside a room a seat's token is no credential, and grants decide.
_PRINCIPAL = Rule(observer=BAD_TOKEN, auditor=NOT_GRANTED)
CREATOR = _PRINCIPAL._replace(auditor=OK)
GRANTED_WRITE = _PRINCIPAL
GRANTED_READ = _PRINCIPAL._replace(stopped=OK)
LOG_READ = GRANTED_READ._replace(auditor=OK)
# A note goes to the caller's own workspace, and a listing holds the caller's own tasks.
OWN_WRITE = _PRINCIPAL._replace(auditor=OK)
OWN_READ = OWN_WRITE._replace(stopped=OK)
# A task is visible to its principal only.
OWN_TASK = _PRINCIPAL._replace(stopped=NO_TASK, auditor=NO_TASK)
