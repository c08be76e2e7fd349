from coordination.models.heartbeats import Heartbeat
from coordination.models.indexes import Fingerprint, IndexCursor, Tally
from coordination.models.logins import LoginAttempt
from coordination.models.oversight import AISystem, Incident, Intervention, Overseer

__all__ = [
    "AISystem",
    "Fingerprint",
    "Heartbeat",
    "Incident",
    "IndexCursor",
    "Intervention",
    "LoginAttempt",
    "Overseer",
    "Tally",
]
