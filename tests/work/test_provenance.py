import base64
import json
import re
from html import unescape
from unittest.mock import Mock

import pytest
from django.utils.html import strip_tags

from coordination.admin import work
from provenance import integrity, lineage, records
from provenance.models import Head, Manifest, Record
from rooms.models import ActionEntry, Room
from runtime import canonical
from tests.cast import OPERATOR, bearer, ok
from tests.cohorts.team import authored, range_of
from tests.work.cast import PLAN, Worker, approve


@pytest.fixture
def story(room, ada, alice):
    """Ada drafts, Alice objects and rewrites, and both approve. Returns the artifact's address."""
    editor = Worker.of(room.join("Alice", bearer(alice.token)))
    action = ada.start(mode="handoff", completion="group")
    artifact = ada.write(action=action)
    ok(editor.object_to(ok(ada.submit(action))["action"]))
    ok(ada.act("handoff", action, to_participant_id=editor.id))
    ok(editor.publish(artifact, action, sync_content=PLAN.replace("Friday", "Monday")))
    approve(action, editor, ada)
    return f"room:{room.slug}/artifact#{artifact['id']}"


def test_each_change_is_one_delta_whose_manifest_binds_the_answer(ada, bo):
    action, artifact = ada.draft()
    seen = ok(ada.submit(action))["action"]
    before = Head.objects.get().rev

    response = bo.answer(seen)

    manifest = json.loads(base64.urlsafe_b64decode(response.headers["Provenance-Manifest"] + "=="))
    assert manifest["hydrate_log_rev"] == Head.objects.get().rev == before + 1
    assert manifest["acting_agent"] == f"participant:{bo.id}"
    assert manifest["result_sha"] == canonical.sha(ok(response))
    shown = [action["id"], artifact["id"], artifact["current_revision_id"]]
    shown += [review["id"] for review in ok(response)["reviews"]]
    assert {step["source"].partition("#")[2] for step in manifest["provenance_trail"]} > set(shown)


def test_an_approved_artifacts_lineage_has_every_revision_editor_and_reviewer(alice, story):
    found = sorted(alice.do("lineage.get", address=story)["records"], key=lambda r: r["rev"])

    signed = Manifest.objects.filter(is_write=True)
    assert [
        (
            signed.get(rev=record["rev"]).acting_agent,
            record["data"].get("disposition") or record["data"]["ordinal"],
        )
        for record in found
    ] == [
        ("agent:founder", 1),
        ("agent:founder", "approve"),
        ("agent:alice", "changes_requested"),
        ("agent:alice", 2),
        ("agent:alice", "approve"),
        ("agent:founder", "approve"),
    ]
    assert integrity.check().findings == []


def test_a_cohort_cites_an_artifact_only_from_inside_its_room(enrol, alice, story):
    outsider = enrol("mallory", grants=["write:workspace/alice"], emails=["m@example.com"])
    insider = enrol(
        "rita", grants=["write:workspace/alice", "read:room/*"], emails=["r@example.com"]
    )
    change = {"workspace": "alice", "change": "pr-1"}
    fanout = alice.do("cohorts.open", **change, members=["rita", "mallory"])["fanout"]
    commit = {**change, "fanout": fanout, "paths": ["plan.py"], "refs": [story]}

    refused = outsider.send("cohorts.commit", **commit, sha="a" * 40, author_email="m@example.com")
    cited = insider.do("cohorts.commit", **commit, sha="b" * 40, author_email="r@example.com")

    assert refused["error"]["data"]["invariant"] == "I1"
    assert "error" in outsider.send("lineage.get", address=story)
    assert cited["commit"]


def test_a_seal_leads_to_the_approval_that_a_commit_cited(enrol, story):
    grants = ["write:workspace/web", "read:workspace/web", "read:room/*"]
    rita = enrol("rita", grants=grants, emails=["rita@example.com"])
    ci = enrol("ci", grants=["attest:workspace/web"])
    enrol("sam", emails=["sam@example.com"])
    change, commits = {"workspace": "web", "change": "pr-1"}, [authored("rita"), authored("sam")]
    fanout = rita.do("cohorts.open", **change, members=["rita", "sam"])["fanout"]
    approval = ActionEntry.objects.get().address
    rita.do("cohorts.commit", **change, **commits[0], fanout=fanout, refs=[approval])

    seal = ci.do("cohorts.seal", **change, range=range_of(*commits))["seal"]

    found = {r["address"]: r["data"] for r in rita.do("lineage.get", address=seal)["records"]}
    assert found[approval]["review"]["state"] == "approved"
    assert sum("/review#" in address for address in found) == 4


def test_lineage_keeps_an_objection_that_was_withdrawn(room, ada, bo, cy):
    action, artifact = ada.draft()
    seen = ok(ada.submit(action))["action"]
    ok(bo.object_to(seen))
    ok(bo.answer(seen, expected_review_revision="1"))

    latest = Record.objects.filter(address__endswith=f"artifact#{artifact['id']}").latest("pk")

    assert "Not Friday." in [r.content.get("body") for r in lineage.ancestors(OPERATOR, latest)]


def test_a_lineage_reads_no_further_than_it_shows(monkeypatch, room, alice):
    editor = Worker.of(room.join("Alice", bearer(alice.token)))
    artifact = editor.write()
    for number in range(10):
        ok(editor.publish(artifact, content=f"{number}" * 10_000))
    monkeypatch.setattr(records, "ANSWER_BYTES", 25_000)
    monkeypatch.setattr(records, "at", read := Mock(wraps=records.at))

    found = alice.do("lineage.get", address=f"room:{room.slug}/artifact#{artifact['id']}")

    assert ([r["data"]["ordinal"] for r in found["records"]], found["truncated"]) == (
        [11, 10],
        True,
    )
    assert sum("/revision#" in call.args[0] for call in read.call_args_list) == 3


def lineage_page(client):
    listing = client.get(f"/admin/rooms/room/{Room.objects.get().pk}/work/").text
    assert "Write the plan" in listing
    return re.search(r'href="([^"]+/lineage/)"', listing)[1]


def test_the_admin_shows_that_lineage_with_links_to_its_evidence(auditor, story):
    page = auditor.get(lineage_page(auditor)).text

    assert re.findall(
        r"Version \d|Authoritative|\w+ by \w+|Changes requested", strip_tags(page)
    ) == [
        *("Version 2", "Authoritative", "Written by Alice"),
        *("Reviewed by Alice", "Reviewed by Creator"),
        *("Version 1", "Written by Creator"),
        *("Reviewed by Creator", "Reviewed by Alice", "Changes requested"),
    ]
    links = re.findall(r'href="([^"]+)">(?:Record|Manifest)<', page)
    assert [auditor.get(unescape(link), follow=True).status_code for link in links] == [200] * 12


def test_the_admin_pages_through_a_long_history(monkeypatch, auditor, story):
    monkeypatch.setattr(work, "REVISIONS_PER_PAGE", 1)
    url = lineage_page(auditor)

    newest, oldest = auditor.get(url).text, auditor.get(url, {"before": 2}).text

    assert ("Version 1" in newest, "?before=2" in newest) == (False, True)
    assert ("Version 1" in oldest, "Older revisions" in oldest) == (True, False)
