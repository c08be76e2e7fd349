"""A2A 1.0 objects as they travel in JSON. Imports no Django."""

import uuid
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import replace

from provenance.signing import decode_base64
from runtime import shapes

PROTOCOL_VERSION = "1.0"
MAX_ID_LENGTH = 1024

Id = Annotated[str, Meta(max_length=MAX_ID_LENGTH)]
RequiredId = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
HistoryLength = Annotated[int, Meta(ge=0)]
PageSize = Annotated[int, Meta(ge=1, le=100)]
# These end up in HTTP headers, where a line break would start a header of the caller's choosing.
HeaderText = Annotated[str, Meta(pattern=r"\A([!-~]([ -~]*[!-~])?)?\Z", max_length=4096)]

T = TypeVar("T")


class State(StrEnum):
    SUBMITTED = "TASK_STATE_SUBMITTED"
    WORKING = "TASK_STATE_WORKING"
    INPUT_REQUIRED = "TASK_STATE_INPUT_REQUIRED"
    AUTH_REQUIRED = "TASK_STATE_AUTH_REQUIRED"
    COMPLETED = "TASK_STATE_COMPLETED"
    FAILED = "TASK_STATE_FAILED"
    CANCELED = "TASK_STATE_CANCELED"
    REJECTED = "TASK_STATE_REJECTED"


TERMINAL = frozenset({State.COMPLETED, State.FAILED, State.CANCELED, State.REJECTED})
INTERRUPTED = frozenset({State.INPUT_REQUIRED, State.AUTH_REQUIRED})
ANY_STATE = "TASK_STATE_UNSPECIFIED"
# Where a blocking send returns and a send stream ends.
SETTLED = TERMINAL | INTERRUPTED


class Wire(msgspec.Struct, rename="camel", omit_defaults=True, frozen=True):
    def _require_one_of(self, *fields: str, absent: object = None) -> None:
        if sum(getattr(self, field) is not absent for field in fields) != 1:
            raise ValueError(f"Expected exactly one of {', '.join(map(_camel, fields))}")


class Part(Wire, frozen=True):
    text: str | UnsetType = UNSET
    raw: str | UnsetType = UNSET
    url: str | UnsetType = UNSET
    data: Any = UNSET
    metadata: dict[str, Any] | None = None
    filename: str = ""
    media_type: str = ""

    def __post_init__(self) -> None:
        self._require_one_of("text", "raw", "url", "data", absent=UNSET)
        if self.raw is not UNSET:
            decode_base64(self.raw)


class Message(Wire, frozen=True):
    role: Literal["ROLE_USER", "ROLE_AGENT"]
    parts: Annotated[list[Part], Meta(min_length=1)]
    message_id: Id = ""
    context_id: Id = ""
    task_id: Id = ""
    metadata: dict[str, Any] | None = None
    extensions: list[str] = []
    reference_task_ids: Annotated[list[Id], Meta(max_length=100)] = []


class Artifact(Wire, frozen=True):
    artifact_id: RequiredId
    parts: list[Part] = []
    name: str = ""
    description: str = ""
    metadata: dict[str, Any] | None = None
    extensions: list[str] = []


class Status(Wire, frozen=True):
    state: State
    message: Message | None = None
    timestamp: str = ""


class Task(Wire, frozen=True):
    id: RequiredId
    status: Status
    context_id: Id = ""
    artifacts: list[Artifact] = []
    history: list[Message] = []
    metadata: dict[str, Any] | None = None


class StatusUpdate(Wire, frozen=True):
    task_id: RequiredId
    status: Status
    context_id: Id = ""
    metadata: dict[str, Any] | None = None


class ArtifactUpdate(Wire, frozen=True):
    task_id: RequiredId
    artifact: Artifact
    context_id: Id = ""
    append: bool = False
    last_chunk: bool = False
    metadata: dict[str, Any] | None = None


class Frame(Wire, frozen=True):
    """A2A's StreamResponse, of which a send's result is the first two cases."""

    task: Task | None = None
    message: Message | None = None
    status_update: StatusUpdate | None = None
    artifact_update: ArtifactUpdate | None = None

    def __post_init__(self) -> None:
        self._require_one_of(*self.__struct_fields__)


class Authentication(Wire, frozen=True):
    scheme: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9._+-]+\Z", max_length=64)]
    credentials: HeaderText = ""


class PushConfig(Wire, frozen=True):
    url: str
    id: Id = ""
    task_id: Id = ""
    token: HeaderText = ""
    authentication: Authentication | None = None


class SendConfiguration(Wire, frozen=True):
    accepted_output_modes: list[str] = []
    task_push_notification_config: PushConfig | None = None
    history_length: HistoryLength | None = None
    return_immediately: bool = False


class Send(Wire, frozen=True):
    message: Message
    configuration: SendConfiguration = SendConfiguration()
    metadata: dict[str, Any] | None = None


class TaskQuery(Wire, frozen=True):
    id: RequiredId
    history_length: HistoryLength | None = None


class TaskFilter(Wire, frozen=True):
    context_id: Id = ""
    status: str = ""
    page_size: PageSize = 50
    page_token: Annotated[str, Meta(pattern=r"\A([0-9]{1,15}-[0-9]{1,15})?\Z")] = ""
    history_length: HistoryLength | None = None
    status_timestamp_after: Annotated[datetime, Meta(tz=True)] | None = None
    include_artifacts: bool = False

    def __post_init__(self) -> None:
        if self.status not in ("", ANY_STATE):
            State(self.status)


class PushConfigQuery(Wire, frozen=True):
    task_id: RequiredId
    id: RequiredId


class PushConfigFilter(Wire, frozen=True):
    task_id: RequiredId


def parse(value: object, kind: type[T]) -> T:
    """Read decoded JSON as `kind`, naming the member at fault."""
    return shapes.parse(normalise(value), kind)


def normalise(value: object) -> Any:
    """Apply ProtoJSON's leniencies: a member may be snake_case, and null means absent."""
    if isinstance(value, list):
        return [normalise(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        _camel(name) if "_" in name else name: (
            member if name in ("data", "metadata") else normalise(member)
        )
        for name, member in value.items()
        if member is not None or name == "data"
    }


def placed(message: Message, task_id: str, context_id: str) -> Message:
    """The message as a task's history keeps it."""
    message_id = message.message_id or str(uuid.uuid4())
    return replace(message, message_id=message_id, task_id=task_id, context_id=context_id)


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)
