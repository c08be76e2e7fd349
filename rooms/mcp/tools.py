"""A tool: an operation's request struct, plus arguments for what REST puts in paths and headers."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from provenance.log import Answer
from rooms.operations import without_credentials
from rooms.visits import Caller
from runtime import canonical, shapes

Arguments = dict[str, Any]
# Given the caller, the room's slug, the request struct and its `request_sha`.
Run = Callable[[Caller, str, Any, str], Awaitable[Answer[Any]]]

Slug = Annotated[str, Meta(max_length=100, description="The last part of the room's URL.")]
Token = Annotated[
    str,
    Meta(
        description="Your participant_token or creator_token; to create or join, a principal's "
        "token. Defaults to the connection's bearer token."
    ),
]
Password = Annotated[str, Meta(description="A private room's password, if you have no seat.")]
IdempotencyKey = Annotated[
    str, Meta(description="Any unique text. A retry with the same key changes nothing more.")
]
Observation = Annotated[
    str, Meta(description="Where the room takes turns: speaking_turn.observation from read_room.")
]
Revision = Annotated[
    str,
    Meta(description="state_revision from read_room. You are refused if others have spoken since."),
]


class Anywhere(msgspec.Struct, kw_only=True):
    token: Token | None = None


class Creating(Anywhere, kw_only=True):
    idempotency_key: IdempotencyKey | None = None


class InRoom(Anywhere, kw_only=True):
    slug: Slug


class Reading(InRoom, kw_only=True):
    password: Password | None = None


class Writing(InRoom, kw_only=True):
    idempotency_key: IdempotencyKey | None = None


class Contributing(Writing, kw_only=True):
    observation: Observation | None = None
    expected_revision: Revision | None = None


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    run: Run
    request_type: type[Any]
    # Those of its members that `Caller` also has are passed on in it.
    envelope: type[Anywhere]
    writes: bool
    # Members of the request that the tool does not offer, and what fills them in.
    hidden: Collection[str] = ()
    optional: Collection[str] = ()
    complete: Callable[[Any, Arguments], Arguments] = lambda envelope, arguments: {}

    def input_schema(self) -> dict[str, Any]:
        roots, definitions = msgspec.json.schema_components([self.envelope, self.request_type])
        envelope, request = (definitions.pop(root["$ref"].rpartition("/")[2]) for root in roots)
        properties = envelope["properties"] | request["properties"]
        required = [*envelope["required"], *request["required"]]
        schema = {
            "type": "object",
            "properties": {name: of for name, of in properties.items() if name not in self.hidden},
            "required": [name for name in required if name not in (*self.hidden, *self.optional)],
        }
        if definitions:
            schema["$defs"] = definitions
        return shapes.with_portable_patterns(schema)

    async def call(self, connection: Caller, arguments: Arguments) -> Answer[Any]:
        """`connection` has what came in headers and `_meta`. Arguments win over it."""
        envelope = shapes.parse(arguments, self.envelope)
        members = msgspec.structs.asdict(envelope)
        given = {name: value for name, value in members.items() if value and hasattr(Caller, name)}
        if not isinstance(envelope, Writing | Creating):
            # Turn calls repeat safely as they are, and a retry may be given a new request id.
            given["idempotency_key"] = None
        completed = arguments | self.complete(envelope, arguments)
        request = shapes.parse(completed, self.request_type)
        slug, request_sha = members.get("slug", ""), ""
        if self.writes:
            public = {
                name: value
                for name, value in without_credentials(arguments).items()
                if name not in ("token", "idempotency_key")
            }
            request_sha = canonical.sha({"tool": self.name, "arguments": public})
        return await self.run(replace(connection, **given), slug, request, request_sha)
