from coordination.models.a2a import GatewayAgent, PushTarget, Relay, TaskEntry
from coordination.models.checks import CheckSchedule
from coordination.models.heartbeats import Heartbeat
from coordination.models.indexes import DailyCount, Fingerprint, IndexCursor, Span
from coordination.models.logins import LoginAttempt
from coordination.models.oversight import AISystem, Incident, Intervention, Overseer

__all__ = [
    "AISystem",
    "CheckSchedule",
    "DailyCount",
    "Fingerprint",
    "GatewayAgent",
    "Heartbeat",
    "Incident",
    "IndexCursor",
    "Intervention",
    "LoginAttempt",
    "Overseer",
    "PushTarget",
    "Relay",
    "Span",
    "TaskEntry",
]
