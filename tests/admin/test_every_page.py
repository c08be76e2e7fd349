"""What must hold on every page, found by walking the site so that a new page cannot be missed."""

import html
import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from coordination.admin.sections import Section, url_of
from coordination.models import AISystem, Incident
from coordination.oversight import indexing
from coordination.oversight.periods import today
from provenance import transparency
from provenance.models import Head, Manifest, Principal, Record
from tests.admin.pages import put, register, room_url, stored, submit, words
from tests.cast import ok

MARKUP = "<img src=x onerror=alert(1)>\"'"

EVIDENCE = {"manifest", "record", "aisystem", "intervention", "incident", "erasure"}
EXPORTS_AND_CHECKS = {"manifest/csv", "manifest/export", "aisystem/pack", "integritycheck/run"}
STOPPING = {"stop/add", "stop/resume", "room/stop", "room/revoke", "principal/stop"}


@pytest.fixture
def populate(superuser, enrol, make_room):
    """Each call adds a row to most lists, with markup wherever someone can type."""

    def add(name):
        agent, room = enrol(name), make_room(conversation_policy="speaking_turns")
        put(agent, {MARKUP: MARKUP + "\0"}, row=MARKUP + "\0")
        cites = [f"row:workspace/{name}/t#{MARKUP}\0"]
        manifest = stored(put(agent, MARKUP, refs=cites))
        speaker = room.join(MARKUP)
        speaker.request_turn()
        ok(speaker.say(MARKUP + "\0", speaker.observe()))
        speaker.request_turn()
        submit(superuser, url_of(manifest, "override"), reason=MARKUP)
        submit(superuser, url_of(Principal.objects.get(name=name), "stop"), reason=MARKUP)
        register(superuser, name + MARKUP, agents=[f"agent:{name}"], rooms=room.slug)
        system = AISystem.objects.last()
        for url in (url_of(system, "assign"), room_url(room, "assign")):
            submit(superuser, url, user=superuser.user.pk, competence=MARKUP)
        facts = {"severity": "serious", "aware_on": today(), "system": system.pk}
        submit(superuser, url_of(Incident, "add"), title=MARKUP, description=MARKUP, **facts)
        transparency.advance()
        indexing.index_all()

    return add


def sections():
    return admin.site._registry.values()


def actions():
    """The name and address of every action that has a row to act on."""
    for section in sections():
        model, row = section.model, section.model.objects.first()
        for action in section.list_actions:
            yield f"{model._meta.model_name}/{action.slug}", url_of(model, action.slug)
        for action in section.row_actions if row else ():
            yield f"{model._meta.model_name}/{action.slug}", url_of(row, action.slug)


def crawl(client):
    """Follow every link that the user is offered, a few of each shape."""
    pending, shapes = ["/admin/"], {}
    while pending:
        url = pending.pop()
        seen = shapes.setdefault(re.sub(r"\d+|=[^&]*", "", url), set())
        if url not in seen and len(seen) < 4:
            seen.add(url)
            response = client.get(url, follow=True)
            yield url, response
            if "html" in response["Content-Type"]:
                pending += map(html.unescape, re.findall(r'href="(/admin/[^"]*)"', response.text))


def test_the_three_groups_exist_from_the_start(db):
    names = set(Group.objects.values_list("name", flat=True))

    assert names == {"Compliance officer", "Operator", "Auditor"}


def test_an_empty_installation_says_how_to_get_data(superuser):
    assert "No activity yet" in words(superuser.get("/admin/"))
    for section in sections():
        page = superuser.get(url_of(section.model))
        assert page.context["page"].rows or re.search(r'"empty">.*?<p>', page.text, re.S), section


@pytest.mark.parametrize("role", ["officer", "operator", "auditor"])
def test_every_link_offered_to_a_role_works_and_shows_text_as_text(request, populate, role):
    populate("ada")

    pages = dict(crawl(request.getfixturevalue(role)))

    assert {url for url, page in pages.items() if page.status_code != 200} == set()
    shown = {url: page.text for url, page in pages.items() if "html" in page["Content-Type"]}
    assert {url for url, text in shown.items() if "<img src=x" in text} == set()
    assert sum("&lt;img src=x" in text for text in shown.values()) >= 3


def test_each_role_may_do_what_its_name_says_and_no_more(populate, officer, operator, auditor):
    populate("ada")

    def allowed(client):
        shown = {name for name, url in actions() if client.get(url).status_code != 403}
        refused = [url for name, url in actions() if name not in shown]
        assert {client.post(url, {"reason": "x"}).status_code for url in refused} == {403}
        return shown

    every = {name for name, _ in actions()}
    of_evidence = {name for name in every if name.partition("/")[0] in EVIDENCE}
    of_users = {name for name in every if name.startswith("user/")}
    assigning = {"room/assign", "room/unassign"}
    assert allowed(auditor) == EXPORTS_AND_CHECKS
    assert allowed(officer) == of_evidence | assigning | STOPPING | EXPORTS_AND_CHECKS
    assert allowed(operator) == every - of_evidence - assigning - of_users
    assert (
        auditor.post("/admin/rooms/room/", {"action": "enable_speaking_turns"}).status_code == 403
    )


def test_only_officers_and_auditors_read_evidence(populate, operator, login):
    populate("ada")
    manifest, record = Manifest.objects.first(), Record.objects.first()
    urls = [url_of(s.model) for s in sections() if s.opts.model_name in EVIDENCE]
    urls += [url_of(row, page) for row in (manifest, record) for page in ("change", "bytes")]
    urls += [url_of(Manifest, "verify"), url_of(Record, "at")]
    without_role = login("nina")

    for client, status in [(operator, 403), (without_role, 403), (Client(), 302)]:
        assert {client.get(url, SERVER_NAME="localhost").status_code for url in urls} == {status}
    assert without_role.get("/admin/rooms/room/").status_code == 403
    assert "You have no role here" in words(without_role.get("/admin/"))


def test_not_even_a_superuser_can_edit_or_delete_anything(populate, superuser):
    populate("ada")
    before = Head.objects.get().rev

    for section in sections():
        assert isinstance(section, Section)
        if row := section.model.objects.first():
            delete = {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"}
            own_page = [] if section.model is User else [url_of(row)]
            for url in (*own_page, url_of(row, "delete"), url_of(section.model)):
                assert superuser.post(url, delete).status_code == 403, url

    assert superuser.post(url_of(Manifest, "add")).status_code == 403
    assert Head.objects.get().rev == before


def test_more_rows_take_no_more_queries(populate, superuser):
    def queries():
        counts = {}
        for url in ["/admin/", *(url_of(section.model) for section in sections())]:
            with CaptureQueriesContext(connection) as captured:
                superuser.get(url)
            counts[url] = len(captured)
        return counts

    populate("ada")
    few = queries()
    populate("ben")
    populate("cy")

    assert queries() == few


def test_the_dashboard_counts_calls_and_notices_stalled_checkpoints(officer, alice, later):
    put(alice, 1)
    alice.send("rows.get", workspace="other", table="t", id="c1")
    transparency.advance()
    later(3600)

    page = words(officer.get("/admin/"))
    assert "Signed calls 3" in page
    assert "capability.not_granted 1" in page
    assert "not being checkpointed" not in page
    put(alice, 2)
    later(120)
    assert "not being checkpointed" in words(officer.get("/admin/"))
