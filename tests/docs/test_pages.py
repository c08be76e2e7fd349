import argparse
import json
import re
from urllib.parse import urlsplit

import anyio
import pytest
from django.core.management import get_commands, load_command_class
from mcp import Client

from rooms.webhooks.delivery import deliver_due
from tests.cast import ok
from tests.docs.pages import PAGES, README, ROOT, Page, page
from tests.receiver import receiver

PACKAGES = ("cohorts", "coordination", "provenance", "rooms", "runtime")
SETTINGS = page("settings.md").path.read_text(encoding="utf-8")

every_page = pytest.mark.parametrize("each", PAGES, ids=str)


def variables_in(text):
    return set(re.findall(r"\bCOORDINATION_[A-Z_]+", text))


def commands():
    """Such as `serve` and `principal add`."""
    for name in (name for name, app in get_commands().items() if app in PACKAGES):
        parser = load_command_class("coordination", name).create_parser("coordination", name)
        groups = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
        yield from (f"{name} {verb}" for verb in groups[0].choices) if groups else [name]


@every_page
def test_links_and_anchors_resolve(each):
    for link in map(urlsplit, each.links()):
        if not link.scheme:
            target = each.path.parent / link.path if link.path else each.path
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in Page(target).anchors(), link.geturl()


@every_page
def test_no_block_is_in_a_language_that_goes_unchecked(each):
    assert each.languages() <= {"sh", "python", "json", "text"}


@every_page
def test_json_blocks_are_objects(each):
    for block in each.blocks("json"):
        assert isinstance(json.loads(block.content), dict)


def test_the_readme_links_every_page():
    linked = {ROOT / urlsplit(link).path for link in README.links()}

    assert set(ROOT.glob("docs/*.md")) <= linked


def test_the_settings_page_has_exactly_the_variables_that_the_code_reads():
    sources = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    code = "".join(path.read_text(encoding="utf-8") for path in sources)

    assert variables_in(SETTINGS) == variables_in(code)


def test_the_settings_page_has_every_command():
    assert [command for command in commands() if f"`{command}" not in SETTINGS] == []


def test_the_mcp_configuration_connects_the_official_client(server):
    [block] = page("mcp.md").blocks("json")
    [entry] = json.loads(block.content)["mcpServers"].values()

    assert (entry["type"], urlsplit(entry["url"]).netloc) == ("http", "127.0.0.1:8000")

    async def tool_names():
        async with Client(entry["url"].replace("http://127.0.0.1:8000", server)) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    assert {"join_room", "request_turn", "discuss"} <= anyio.run(tool_names)


def test_the_webhook_check_accepts_a_real_delivery_and_no_other_body(room, settings):
    [block], defined = page("events.md").blocks("python"), {}
    exec(block.content, defined)
    settings.OUTBOUND_NETWORKS = ["127.0.0.1/32"]
    with receiver() as hook:
        secret = ok(room.creator.post("/webhooks", url=hook.url))["signing_secret"]
        ok(room.creator.say("Hello"))
        deliver_due()
    [sent] = hook.requests

    assert defined["is_genuine"](sent.headers["Webhook-Signature"], sent.body, secret)
    assert not defined["is_genuine"](sent.headers["Webhook-Signature"], b"{}", secret)
