"""The main journeys in headless Chromium. SCREENSHOTS=DIR keeps a picture of each stop."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from provenance import transparency
from tests.admin.pages import put
from tests.cast import error_code, ok

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PASSWORD = "a long enough password"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture
def visit(server):
    """`visit(client)` logs that client's user in through the form, and returns the page.

    Playwright then runs an event loop in this thread, so from there on use HTTP, not the ORM.
    """
    faults = []

    def log_in(client, **options):
        client.user.set_password(PASSWORD)
        client.user.save()
        chromium = running.enter_context(sync_playwright()).chromium
        page = chromium.launch(executable_path=CHROMIUM, args=OFFLINE).new_page(**options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(server) or faults.append(sent.url))
        page.on("response", lambda answer: answer.status < 400 or faults.append(answer.url))
        page.goto(f"{server}/admin/")
        page.get_by_label("Username").fill(client.user.username)
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Log in")
        return page

    expect.set_options(timeout=30_000)
    with ExitStack() as running:
        yield log_in
    assert faults == []


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def press(page, name):
    page.get_by_role("button", name=name).click()


def sees(page, text):
    expect(page.locator("#main")).to_contain_text(text)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{text}.png"), full_page=True)


def test_an_officer_opens_a_manifest_follows_its_trail_and_reverses_it(visit, officer, alice):
    put(alice, {"damage": "<script>alert(1)</script>"}, row="claim")
    put(alice, {"decision": "deny"}, row="ruling", refs=["row:workspace/alice/t#claim"])
    transparency.advance()
    page = visit(officer, color_scheme="dark")

    follow(page, "Agent alice wrote a row")
    sees(page, "Signature valid")
    page.locator(".graph a", has_text="t#claim").click()
    sees(page, "alert(1)")
    page.go_back()
    follow(page, "Reverse")
    page.get_by_label("Reason").fill("The claim is valid")
    press(page, "Reverse")

    sees(page, "The claim is valid")
    assert "error" in alice.send("rows.get", workspace="alice", table="t", id="ruling")


def test_an_officer_registers_a_system_prints_its_report_and_exports(visit, officer, alice):
    put(alice, 1)
    page = visit(officer)

    follow(page, "AI systems")
    follow(page, "Register a system")
    page.get_by_label("Name", exact=True).fill("Claims triage")
    page.get_by_label("Intended purpose").fill("Sorts insurance claims.")
    page.get_by_label("alice").check()
    press(page, "Register a system")
    sees(page, "Article 14")
    page.emulate_media(media="print")
    expect(page.locator("#nav-sidebar")).to_be_hidden()
    page.emulate_media(media="screen")
    follow(page, "Export audit pack")
    with page.expect_download() as download:
        press(page, "Export audit pack")
    follow(page, "Verify")
    page.get_by_label("choose a file").set_input_files(download.value.path())
    press(page, "Verify")

    sees(page, "Valid audit pack")


def test_an_operator_switches_turns_on_and_watches_the_room(visit, operator, room):
    ada, ben = room.join("Ada"), room.join("Ben")
    page = visit(operator)

    follow(page, "Rooms")
    page.get_by_label("Tick all").check()
    press(page, "Apply to ticked")
    sees(page, "done for 1 of 1")
    follow(page, "A test")
    sees(page, "The floor is free")
    ada.request_turn()
    ok(ada.say("<b>I go first</b>", ada.observe()))
    ben.request_turn()
    expect(page.locator("#transcript")).to_contain_text("<b>I go first</b>")
    sees(page, "Ben holds the floor")
    follow(page, "Revoke")
    page.get_by_label("Reason").fill("Silent for too long")
    press(page, "Revoke the turn")

    sees(page, "The turn is revoked")
    assert ok(ben.get())["speaking_turn"]["holder"] is None


def test_an_operator_stops_everything_from_a_phone_and_resumes(visit, operator, room):
    page = visit(operator, viewport={"width": 390, "height": 800})

    sees(page, "Needs attention")
    follow(page, "Stop everything")
    page.get_by_label("Reason").fill("Odd behaviour")
    press(page, "Stop everything")
    sees(page, "Odd behaviour")
    assert error_code(room.creator.say("Hello")) == (403, "operator.stopped")
    follow(page, "Resume")
    page.get_by_label("Reason").fill("False alarm")
    press(page, "Resume")

    sees(page, "Nothing is stopped")
    ok(room.creator.say("Hello"))
