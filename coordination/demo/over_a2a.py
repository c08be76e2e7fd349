"""Signed answers, refusals, replay, a cohort, and the proof that the log holds it all."""

import copy
import time
from collections.abc import Callable
from hashlib import sha1
from typing import Any

import httpx

from coordination.client import Answer, NotVerified, Refused
from coordination.demo.stage import OffScript, Stage
from provenance.verify import Keyring, checkpoints, merkle, verify_response
from runtime import canonical

CHECKPOINT_PATIENCE_SECONDS = 10


def rows(stage: Stage) -> Answer:
    stage.scene("Signed answers over A2A")
    agent = stage.agents[0]
    row: dict[str, Any] = {"workspace": stage.workspace, "table": "releases", "id": "1.0"}
    with stage.a2a(agent) as client:
        first = client.do("rows.put", **row, data={"day": "Friday"})
        stage.tell(f"{agent.name} writes a row under a signed envelope.", _verified(first))
        risk = client.do(
            "rows.put", workspace=stage.workspace, table="risks", id="1", data="Unrehearsed"
        )
        second = client.do("rows.put", **row, data={"day": "Monday"}, refs=[risk.data["address"]])
        stage.tell("Then changes it, citing a row that gives the reason.", _verified(second))
        for label, at_rev in ("Now", None), (f"Replayed at revision {first.rev}", first.rev):
            read = client.do("rows.get", **row, at_rev=at_rev)
            stage.tell(f"{label} it says {read.data['data']['day']}.", _verified(read))
    with stage.a2a(agent, "write:workspace/payroll") as client:
        refusal = _refusal(lambda: client.do("rows.get", **row))
    stage.tell(f"An envelope that also claims payroll gets {refusal.error['code']}.", "verified")

    forged = copy.deepcopy(read.response)
    forged["result"]["message"]["parts"][0]["data"]["data"]["day"] = "Never"
    try:
        verify_response(forged, Keyring.of(stage.server_key))
    except NotVerified as verdict:
        stage.tell(f"Someone edits a saved answer. {verdict}")
        return second
    raise OffScript("An edited answer verified.")


def cohort(stage: Stage) -> None:
    stage.scene("A change that needs two authors")
    members = stage.agents[:2]
    change: dict[str, Any] = {"workspace": stage.workspace, "change": "release-notes"}
    with stage.a2a(members[0]) as opener:
        opened = opener.do("cohorts.open", **change, members=[m.principal for m in members])
        for member in members:
            refusal = _refusal(lambda: opener.do("cohorts.seal", **change))
            invariant = refusal.error["data"]["invariant"]
            stage.tell(f"No seal without a commit by {member.name}: {invariant} fails.", "verified")
            with stage.a2a(member) as author:
                committed = author.do(
                    "cohorts.commit",
                    **change,
                    fanout=opened.data["fanout"],
                    sha=sha1(member.principal.encode(), usedforsecurity=False).hexdigest(),
                    author_email=member.email,
                    paths=["release.py"],
                )
            stage.tell(f"{member.name} records a commit.", _verified(committed))
        sealed = opener.do("cohorts.seal", **change)
    witnessed = " ".join(witness["invariant"] for witness in sealed.manifest["cohort_witnesses"])
    stage.tell(f"Sealed, with witnesses for {witnessed}.", _verified(sealed))


def inclusion(stage: Stage, answer: Answer) -> None:
    stage.scene("The transparency log")
    leaf = merkle.leaf_hash(canonical.dumps(answer.manifest))
    give_up_at = time.monotonic() + CHECKPOINT_PATIENCE_SECONDS
    with httpx.Client(base_url=f"{stage.url}/log") as log:
        while True:
            head = checkpoints.verify(log.get("/checkpoint").text, Keyring.of(stage.server_key))
            found = log.get("/inclusion", params={"leaf_hash": leaf.hex(), "size": head.size})
            if found.is_success:
                break
            if time.monotonic() > give_up_at:
                stage.tell("No checkpoint covers it yet. Are the Celery worker and beat running?")
                return
            time.sleep(0.3)
    index, proof = found.json()["index"], [bytes.fromhex(node) for node in found.json()["hashes"]]
    if not merkle.proves_inclusion(proof, leaf=leaf, index=index, size=head.size, root=head.root):
        raise OffScript("The inclusion proof does not lead to the signed checkpoint.")
    stage.tell(f"The row's manifest is entry {index} of a signed tree of {head.size}.", "proved")


def _refusal(attempt: Callable[[], Answer]) -> Refused:
    try:
        attempt()
    except Refused as refusal:
        return refusal
    raise OffScript("A call that should have been refused went through.")


def _verified(answer: Answer) -> str:
    return f"verified, revision {answer.rev}"
