"""Check a saved outcome offline: signatures, the chain, and a recount of every ballot.

It reads the body of `GET /api/rooms/{slug}/outcome`, or the output of `grp outcome --json`.
"""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from rooms import mechanisms
from rooms.receipts import jws
from rooms.receipts.claims import Claims, Grp, Outcome

Entry = dict[str, Any]


class OutcomeReport(msgspec.Struct):
    """The outcome is valid if `problems` is empty. `notes` say what could not be checked."""

    receipts: int = 0
    recounted: int = 0
    problems: list[str] = []
    notes: list[str] = []


class _Chain(msgspec.Struct):
    decisions: list[Entry]
    conclusion: Entry | None = None


def is_outcome(document: object) -> bool:
    return isinstance(document, dict) and ("chain" in document or "decisions" in document)


def verify_outcome(document: Mapping[str, Any], keys: Collection[bytes]) -> OutcomeReport:
    try:
        chain = msgspec.convert(document.get("chain", document), _Chain)
    except msgspec.ValidationError as error:
        return OutcomeReport(problems=[f"this is not a saved outcome: {error}"])
    report = OutcomeReport()
    entries = [(f"decision {entry.get('seq')}", entry) for entry in chain.decisions]
    if chain.conclusion is not None:
        entries.append(("the conclusion", chain.conclusion))
    signed: dict[str, Grp] = {}
    for name, entry in entries:
        if entry is not chain.conclusion and _is_open(entry):
            report.notes.append(f"{name} is still open, and has no receipt")
            continue
        try:
            grp = _read_receipt(entry, keys, concludes=entry is chain.conclusion)
            if entry["receipt_hash"] in signed:
                raise ValueError("it is listed twice")
            signed[entry["receipt_hash"]] = grp
            if entry is not chain.conclusion:
                _recount(name, grp, report)
        except ValueError as error:
            report.problems.append(f"{name}: {error}")
    report.receipts = len(signed)
    if not report.problems:
        try:
            _check_summary(document, _in_seal_order(signed))
        except ValueError as error:
            report.problems.append(str(error))
    if chain.conclusion is None:
        report.notes.append("the room had not concluded, so later receipts may exist")
    return report


def _is_open(entry: Entry) -> bool:
    endings = ("receipt_jws", "receipt_hash", "resolved_winner", "resolved_outcome")
    return all(entry.get(field) is None for field in endings)


def _read_receipt(entry: Entry, keys: Collection[bytes], *, concludes: bool) -> Grp:
    receipt = entry.get("receipt_jws")
    if not isinstance(receipt, str):
        raise ValueError("it has no receipt")
    grp = msgspec.convert(jws.verified_claims(receipt, keys), Claims).grp
    if entry.get("receipt_hash") != jws.receipt_hash(receipt):
        raise ValueError("receipt_hash is not the hash of its receipt")
    if concludes != (grp.decision_kind == "conclusion"):
        raise ValueError(f"its receipt is of kind {grp.decision_kind!r}")
    stated: dict[str, Any]
    if concludes:
        stated = {
            "closing_statement": grp.closing_statement,
            "concluded_at": grp.windows.voting_ended_at,
        }
    else:
        stated = {"seq": grp.sequence, **_decision_facts(grp)}
    _require_same(entry, {"prev_hash": grp.prev_hash, **stated})
    return grp


def _decision_facts(grp: Grp) -> dict[str, Any]:
    """What a receipt proves, under the names that an outcome repeats it by."""
    parameters = grp.mechanism.parameters
    return {
        "question": parameters.get("question"),
        "context": parameters.get("context"),
        "options": parameters.get("options"),
        "resolved_winner": grp.outcome.winning_option,
        "resolved_outcome": grp.outcome.resolved_outcome,
        "resolved_at": grp.windows.voting_ended_at,
    }


def _require_same(unsigned: Mapping[str, Any], signed: Mapping[str, Any]) -> None:
    for field, value in signed.items():
        if unsigned.get(field, value) != value:
            raise ValueError(f"{field} differs from what the receipt signs")


def _recount(name: str, grp: Grp, report: OutcomeReport) -> None:
    outcome = grp.outcome
    if outcome.status == "canceled":
        if outcome.winning_option is not None:
            raise ValueError("it was canceled, yet names a winner")
        report.notes.append(f"{name} was canceled, so nothing was counted")
        return
    if outcome.diagnostics.cast_votes and not grp.votes:
        report.notes.append(f"{name} keeps its ballots secret, so it cannot be recounted")
        return
    voters = [vote.agent_id for vote in grp.votes] + [each.agent_id for each in grp.abstentions]
    if len(set(voters)) < len(voters):
        raise ValueError("a voter responded twice")
    poll = mechanisms.Poll(
        ballots=[vote.choice for vote in grp.votes],
        eligible_voters=outcome.diagnostics.eligible_voters,
        seed=grp.decision_id,
        abstentions=len(grp.abstentions),
    )
    result = mechanisms.build(grp.mechanism.kind, grp.mechanism.parameters).count(poll)
    if Outcome.of(result) != outcome:
        raise ValueError("a recount of its ballots does not give the signed outcome")
    report.recounted += 1


def _in_seal_order(signed: Mapping[str, Grp]) -> list[Grp]:
    """Follow the links: with several decisions open, they do not run in the order asked."""
    successors = {grp.prev_hash: digest for digest, grp in signed.items()}
    ordered = []
    digest = successors.get(None)
    while digest is not None:
        ordered.append(signed[digest])
        digest = successors.get(digest)
    if not signed:
        raise ValueError("there is no receipt to verify yet")
    if len(ordered) < len(signed):
        raise ValueError("the receipts do not form one chain: one is missing or out of place")
    if any(grp.decision_kind == "conclusion" for grp in ordered[:-1]):
        raise ValueError("a receipt follows the conclusion")
    return ordered


def _check_summary(document: Mapping[str, Any], ordered: list[Grp]) -> None:
    """The unsigned summary on top must repeat the receipts: it is what a person reads."""
    slug = document.get("slug")
    if any(grp.room_id.rpartition("/")[2] != slug for grp in ordered):
        raise ValueError(f"the receipts are not those of room {slug}")
    if document.get("status") == "concluded" and ordered[-1].decision_kind != "conclusion":
        raise ValueError("the room is said to have concluded, but that receipt is missing")
    decided = [grp for grp in ordered if grp.decision_kind != "conclusion"]
    match document.get("outcome"):
        case {"question": question, "winner": winner}:
            # The CLI gives the last decision asked, or the last sealed; and with none, "unknown".
            known = [_decision_facts(grp) for grp in decided]
            pairs = [(facts["question"], facts["resolved_winner"]) for facts in known]
            if (question, winner) not in pairs and (decided or winner is not None):
                raise ValueError("the outcome on top is not one that a receipt signs")
    if any(document.get(field) is not None for field in ("resolved_at", "resolved_winner")):
        if not decided:
            raise ValueError("the outcome on top is not one that a receipt signs")
        _require_same(document, _decision_facts(decided[-1]))
        if isinstance(payload := document.get("resolution_payload"), dict):
            outcome = decided[-1].outcome
            counted = {"winner": outcome.winning_option, "per_option_score": outcome.tallies}
            _require_same(payload, counted | msgspec.structs.asdict(outcome.diagnostics))
