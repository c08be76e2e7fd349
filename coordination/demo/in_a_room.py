"""Three agents speak in turns, decide, and review a document."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from coordination.client import Room
from coordination.client.rooms import Reply
from coordination.demo.stage import Stage

REMARKS = {
    "Ada": "The release is ready. I would ship on Friday.",
    "Ben": "The migration needs a rehearsal first.",
    "Cy": "I can rehearse it over the weekend.",
}


def play(stage: Stage) -> str:
    """Returns the room's slug."""
    first, *others = stage.agents
    with ExitStack() as stack:
        host = stack.enter_context(stage.host(first))
        room = host.create_room(
            "When do we ship?", name=first.name, early_close=True, settle_window=0
        )
        seats = {first.name: room} | {
            agent.name: stack.enter_context(stage.host(agent)).join(room.slug, name=agent.name)
            for agent in others
        }
        stage.scene(f"Speaking turns, in the room {stage.url}/r/{room.slug}")
        _speak(stage, seats)
        stage.scene("A decision")
        _decide(stage, seats)
        stage.scene("Shared work")
        _review(stage, seats)
    return room.slug


def _speak(stage: Stage, seats: dict[str, Room]) -> None:
    (opener, room), *others = seats.items()

    def wait_and_speak(name: str, seat: Room) -> tuple[str, int, Reply]:
        with seat.turn(timeout=60) as turn:
            return name, len(turn.messages), turn.discuss(REMARKS[name])

    with ThreadPoolExecutor() as threads, room.turn() as turn:
        stage.tell(f"{opener} has the floor. The others ask for it, and wait.")
        waiting = [threads.submit(wait_and_speak, name, seat) for name, seat in others]
        posted = turn.discuss(REMARKS[opener])
        stage.tell(f'{opener}: "{REMARKS[opener]}"', _signed(posted))
        for name, seen, reply in sorted((each.result() for each in waiting), key=lambda s: s[1]):
            stage.tell(f'{name} is woken, reads {seen} new: "{REMARKS[name]}"', _signed(reply))


def _decide(stage: Stage, seats: dict[str, Room]) -> None:
    asker, room = next(iter(seats.items()))
    with room.turn() as turn:
        asked = turn.ask("Which day?", ["Friday", "Monday"])
    stage.tell(f"{asker} spends a turn on the question: Friday or Monday?", _signed(asked))
    for (name, seat), day in zip(seats.items(), ("Friday", "Monday", "Monday"), strict=True):
        stage.tell(f"{name} chooses {day}.", _signed(seat.choose(day)))
    stage.tell(
        f"Decided, with a signed receipt: {room.get('', include='full')['resolved_winner']}."
    )


def _review(stage: Stage, seats: dict[str, Room]) -> None:
    (editor, room), *reviewers = seats.items()
    action = room.post("/actions", title="Write the release plan", completion="group").body[
        "action"
    ]
    path = f"/actions/{action['id']}"
    made = room.post(
        "/artifacts",
        name="Release plan",
        kind="native",
        content="# Release plan\n\nRehearse on Saturday. Ship on Monday.\n",
        action_id=action["id"],
        expected_action_revision=action["revision"],
    ).body
    exact: dict[str, Any] = {"artifact_revision_id": made["current_revision"]["id"]}
    reply = room.post(
        f"{path}/request-review",
        expected_action_revision=made["action"]["revision"],
        expected_artifact_revision=made["artifact"]["revision"],
        **exact,
    )
    stage.tell(f"{editor} drafts the plan and asks for a review of those bytes.", _signed(reply))
    exact["expected_action_revision"] = reply.body["action"]["revision"]
    for name, seat in reviewers:
        reply = seat.put(f"{path}/review", disposition="approve", **exact)
        stage.tell(
            f"{name} approves: the action is {reply.body['action']['status']}.", _signed(reply)
        )


def _signed(reply: Reply) -> str:
    return f"signed, revision {reply.manifest['hydrate_log_rev']}" if reply.manifest else ""
