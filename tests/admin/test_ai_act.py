import io
import zipfile
from datetime import timedelta

import pytest

from coordination.admin.sections import url_of
from coordination.models import AISystem, Incident
from coordination.oversight import indexing
from coordination.oversight.periods import today
from provenance import integrity, retention, transparency
from provenance.models import Erasure, Hold, Manifest
from rooms.models import Room
from tests.admin.pages import listed, put, register, room_url, stored, submit, words

ROW = "row:workspace/alice/t#c1"


def figures(client, url, **period):
    transparency.advance()
    report = client.get(url, period).context["report"]
    return {figure.name: figure for part in report.parts for figure in part.figures}


def open_incident(officer, **fields):
    facts = {"title": "Wrong refusals", "description": "It denied valid claims."}
    facts |= {"severity": "serious", "aware_on": today()}
    submit(officer, url_of(Incident, "add"), **facts | fields)
    return Incident.objects.last()


def erase(officer, kind, name):
    fields = {"kind": kind, "name": name, "reason": "Article 17", "counted": f"{kind} {name}"}
    return words(officer.post(url_of(Erasure, "erase"), fields, follow=True))


def test_each_figure_is_the_number_of_records_that_it_links_to(officer, alice, enrol, monkeypatch):
    monkeypatch.setattr(indexing, "BATCH", 3)
    url = register(officer, agents=["agent:alice"])
    put(enrol("bob"), "not part of the system")
    submit(officer, url_of(stored(put(alice, 1)), "approve"), reason="Right")
    put(alice, 2)
    alice.do("rows.get", workspace="alice", table="t", id="c1")
    alice.send("rows.get", workspace="alice", table="t", id="absent")
    alice.send("rows.get", workspace="bob", table="t", id="c1")
    transparency.advance()
    indexing.index_all()

    report = figures(officer, url)

    for name, count in {
        "Calls logged and signed": 5,
        "Of which changed state": 2,
        "Of which were refused": 2,
        "Calls denied for lack of authority": 1,
        "Outputs approved": 1,
        "Outputs reversed": 0,
    }.items():
        linked = officer.get(report[name].url).context["page"].rows
        assert (report[name].value, len(linked)) == (str(count), count), name
    assert report["Writes signed as made by AI"].value.startswith("2 of 2")


def test_a_period_counts_only_its_own_days(officer, alice, later):
    url, first_day = register(officer, agents=["agent:alice"]), today()
    put(alice, 1)
    later(86_400)
    put(alice, 2)
    put(alice, 3)

    assert figures(officer, url, until=first_day)["Calls logged and signed"].value == "1"
    assert figures(officer, url, since=today())["Calls logged and signed"].value == "2"


def test_figures_are_missing_until_declared_and_never_called_compliant(officer):
    url = register(officer)
    assert figures(officer, url)["Instructions for use"].status.name == "MISSING"
    assert figures(officer, url)["Calls logged and signed"].status.name == "MISSING"

    system = AISystem.objects.get()
    declared = {"name": "Triage", "role": "provider", "risk_class": "annex_iii", "purpose": "Sort"}
    submit(officer, url_of(system, "edit"), **declared, instructions="Read this first.")

    report = figures(officer, url)
    assert report["Instructions for use"].status.name == "DECLARED"
    assert report["Overseers' competence"].status.name == "NOT_APPLICABLE"
    assert report["Changes to its registration"].value == "2"
    assert "complian" not in words(officer.get(url)).lower()


def test_only_article_50_applies_to_a_system_that_is_not_high_risk(officer):
    report = officer.get(register(officer, risk_class="not_high")).context["report"]

    applying = {
        part.article.number
        for part in report.parts
        for figure in part.figures
        if figure.status.name != "NOT_APPLICABLE"
    }
    assert applying == {50}


def test_the_report_leads_the_audit_pack(officer, alice):
    put(alice, 1)
    register(officer, name="<b>Triage</b>", agents=["agent:alice"])

    response = officer.post(url_of(AISystem.objects.get(), "pack"))

    report = zipfile.ZipFile(io.BytesIO(response.getvalue())).read("report.html").decode()
    assert report.index("&lt;b&gt;Triage") < report.index("Article 50") < report.index("this pack<")
    assert "<th>Calls logged and signed</th>" in report


def test_a_systems_pack_holds_its_oversight_and_not_other_agents_work(officer, alice, enrol):
    submit(officer, url_of(stored(put(alice, "by alice")), "override"), reason="Overruled")
    put(enrol("bob"), "by bob")
    register(officer, agents=["agent:alice"])

    response = officer.post(url_of(AISystem.objects.get(), "pack"))

    records = zipfile.ZipFile(io.BytesIO(response.getvalue())).read("records.jsonl").decode()
    held = [text for text in ("by alice", "Overruled", "Sorts claims", "by bob") if text in records]
    assert held == ["by alice", "Overruled", "Sorts claims"]


def test_a_room_is_overseen_directly_or_through_its_system(officer, auditor, make_room):
    direct, through_system, alone = make_room(), make_room(), make_room()
    register(officer, rooms=through_system.slug)

    submit(officer, room_url(direct, "assign"), user=officer.user.pk)
    submit(officer, url_of(AISystem.objects.get(), "assign"), user=officer.user.pk)

    assert [room.slug for room in listed(officer, Room, state="unwatched")] == [alone.slug]
    powerless = officer.post(room_url(alone, "assign"), {"user": auditor.user.pk})
    assert "Select a valid choice" in words(powerless)
    submit(officer, room_url(direct, "unassign"), user=officer.user.pk)
    assert "2 open rooms without an overseer" in words(officer.get("/admin/"))


@pytest.mark.parametrize(("severity", "days"), [("serious", 15), ("death", 10), ("widespread", 2)])
def test_an_incident_is_due_as_article_73_says(officer, later, severity, days):
    incident = open_incident(officer, severity=severity)

    assert incident.report_by == today() + timedelta(days)
    assert "its report is due by" in words(officer.get("/admin/"))
    later((days + 1) * 86_400)
    assert "Overdue" in words(officer.get(url_of(incident)))


def test_an_incident_holds_its_systems_records_until_it_lets_go(officer, alice, enrol):
    put(alice, 1)
    put(enrol("bob"), 2)
    register(officer, agents=["agent:alice"])
    incident = open_incident(officer, system=AISystem.objects.get().pk)

    assert "Incident: Wrong refusals" in erase(officer, "row", ROW)
    assert "Erased" in erase(officer, "row", "row:workspace/bob/t#c1")
    closing = {"note": "Fixed", "release_hold": "on"}
    assert "Record its report first" in words(officer.post(url_of(incident, "close"), closing))
    submit(officer, url_of(incident, "report"), on=today(), note="Sent to the authority")
    timeline = words(submit(officer, url_of(incident, "close"), **closing))
    assert timeline.index("Opened") < timeline.index("Sent to the") < timeline.index("Fixed")
    assert "Erased" in erase(officer, "row", ROW)
    assert integrity.check().findings == []


def test_erasing_asks_first_and_then_leaves_nothing_to_see_or_count(officer, alice):
    url, manifest = register(officer, agents=["agent:alice"]), stored(put(alice, "Jane Doe"))
    submit(officer, url_of(manifest, "override"), reason="Not Jane Doe")
    assert figures(officer, url)["Calls logged and signed"].value == "1"

    fields = {"kind": "person", "name": "alice", "reason": "Article 17"}
    asked = officer.post(url_of(Erasure, "erase"), fields)
    assert "cannot be undone" in words(asked)
    assert not Erasure.objects.exists()
    submit(
        officer,
        url_of(Erasure, "erase"),
        **fields,
        counted=asked.context["form"]["counted"].value(),
    )

    assert "An erased manifest" in words(officer.get(url_of(manifest)))
    assert "Jane" not in words(officer.get("/admin/coordination/intervention/"))
    assert figures(officer, url)["Calls logged and signed"].value == "0"
    assert integrity.check().findings == []


def test_retention_is_at_least_six_months(officer):
    url = url_of(Erasure, "retention")

    assert "from 6 to" in words(officer.post(url, {"months": 5, "reason": "Short"}))
    submit(officer, url, months=24, reason="Policy")
    assert retention.months() == 24


def test_a_hold_on_a_mistyped_name_is_refused(officer, alice):
    url = url_of(Erasure, "hold")

    assert "no principal named alcie" in words(officer.post(url, {"principals": "alcie"}))
    assert "nothing of a room named x" in words(officer.post(url, {"room": "x"}))
    submit(officer, url, principals="alice", reason="Litigation")
    submit(officer, url_of(Erasure, "release"), hold=Hold.objects.get().pk, reason="Settled")
    assert Hold.objects.get().released_at_ms


def test_the_ground_for_refusing_an_erasure_is_logged(officer):
    page = submit(officer, url_of(Erasure, "refuse"), reference="DSR-7", ground="Legal claims")

    assert "DSR-7 Legal claims" in words(page)
    assert Manifest.objects.get().acting_agent == "user:olga"
