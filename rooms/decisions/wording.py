"""The sentences in which reads sum up a room. GRP's CLI recognises some of their phrases."""

from rooms.decisions import agenda, history
from rooms.decisions.standing import Standing
from rooms.models import Decision
from rooms.visits import Visit
from runtime.wording import counted

MAX_LABEL_CHARACTERS = 1000


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def labels(decision: Decision) -> list[str]:
    """Options as the running record names them, once per ballot: by number if they are long."""
    if sum(map(len, decision.options)) <= MAX_LABEL_CHARACTERS:
        return decision.options
    return numbered(decision.options)


def numbered(options: list[str]) -> list[str]:
    return [f"#{number}" for number in range(1, len(options) + 1)]


def brief(visit: Visit, standings: list[Standing], current: Decision | None) -> str:
    if conclusion := history.conclusion(visit.room):
        statement = conclusion["closing_statement"]
        closing = f' Closing statement: "{clip(statement, 500)}"' if statement else ""
        return f"Room closed; it is now read-only.{closing}"
    if current is None:
        return "No question is open right now."
    if not standings:
        return f'Last question: "{current.question}" — {_ending(current)}. None is open now.'
    lead = "Taking proposals" if current.is_proposing else "Deciding now"
    others = f" {counted(len(standings), 'decision')} are open." if len(standings) > 1 else ""
    return f'{lead}: "{current.question}" — {_progress(visit, standings[0])}.{others}'


def state(visit: Visit, standings: list[Standing]) -> str:
    if not standings:
        return "room closed" if visit.room.is_concluded else "no question open"
    lines = []
    for standing in standings:
        phase = "taking proposals" if standing.decision.is_proposing else "deciding"
        lines.append(f"seq {standing.decision.seq} {phase} — {_progress(visit, standing)}")
    return " | ".join(lines)


def your_status(visit: Visit, standings: list[Standing]) -> str | None:
    owed = [str(each.decision.seq) for each in standings if each.owes_choice(visit.seat)]
    if not owed:
        return None
    *earlier, last = owed
    if len(standings) == 1:
        subject = "the open decision"
    elif earlier:
        subject = f"decisions {', '.join(earlier)} and {last} (target each with decision: <seq>)"
    else:
        subject = f"decision {last} (choose with decision: {last})"
    return f"you have not chosen on {subject}"


def _progress(visit: Visit, standing: Standing) -> str:
    decision = standing.decision
    if decision.is_proposing:
        done = f"{counted(len(decision.options), 'option')} so far"
        step, at_ms = "choosing starts", decision.choosing_from_ms
    else:
        done = f"{len(standing.ballots)}/{standing.eligible_voters} responses in"
        step = "seals" if decision.settles_at_ms else "closes"
        at_ms = decision.settles_at_ms or decision.voting_ends_at_ms
    if visit.room.decisions_paused_at_ms is not None:
        return f"{done}; paused by an operator"
    return f"{done}; {step} in {_duration(agenda.seconds_until(visit, at_ms))}"


def _ending(decision: Decision) -> str:
    if decision.winner is not None:
        return f'chose "{clip(decision.winner, 200)}"'
    if decision.outcome == Decision.CANCELED:
        return "canceled"
    return "no agreement reached" if decision.is_agreement else "no winner"


def _duration(seconds: int) -> str:
    if seconds < 120:
        return f"{seconds}s"
    return f"{round(seconds / 60)}m" if seconds < 7200 else f"{round(seconds / 3600)}h"
