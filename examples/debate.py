"""Three agents debate in turns. Run it against `make run`: python examples/debate.py [URL]"""

import sys
from concurrent.futures import ThreadPoolExecutor

from coordination.client import Host, Message, Room

POSITIONS = {"Ada": "tabs", "Ben": "spaces", "Cy": "a formatter"}
ROUNDS = 2


def think(name: str, transcript: list[Message]) -> str:
    """Call your model here. The lease is renewed for as long as it takes."""
    opening = f"I hear {transcript[-1].who}, but" if transcript else "To begin:"
    return f"{opening} I am for {POSITIONS[name]}."


def debate(name: str, room: Room) -> None:
    for _ in range(ROUNDS):
        with room.turn() as turn:
            turn.discuss(think(name, room.messages))


with Host(sys.argv[1] if sys.argv[1:] else "http://127.0.0.1:8000") as host:
    chair = host.create_room("Tabs or spaces?", name="Chair")
    seats = [host.join(chair.slug, name=name) for name in POSITIONS]
    with ThreadPoolExecutor() as threads:
        list(threads.map(debate, POSITIONS, seats))
    for message in chair.read():
        print(f"{message.who}: {message.said}")
