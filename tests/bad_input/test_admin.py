"""The admin's filters and forms, with one awkward value in them."""

import html
import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from tests.admin.test_every_page import actions, crawl, populate  # noqa: F401
from tests.bad_input.strategies import TEXTS, run_of

TYPED = [*(text for text in TEXTS if text != "\ud800"), "0001-01-01", "9999-12-31"]
# By an input's type, what a form will take.
SOUND = {"date": "2026-01-01", "number": "1", "checkbox": "on"}


@pytest.fixture
def superuser(db):
    client = Client(SERVER_NAME="localhost")
    client.user = User.objects.create(username="root", is_staff=True, is_superuser=True)
    client.force_login(client.user)
    return client


def fields_of(page):
    """Each field of its forms, and each parameter of its links, with a likely value."""
    fields = dict(re.findall(r"[?&](?:amp;)?(\w+)=([^&\"]*)", page))
    for tag in re.findall(r"<(?:input|textarea)[^>]*>", page):
        given = dict(re.findall(r'(\w+)="([^"]*)"', tag))
        usual = SOUND.get(given.get("type"), "x") if " required" in tag else ""
        fields[given.get("name")] = html.unescape(given.get("value") or usual)
    for name, options in re.findall(r'<select[^>]* name="(\w+)"(.*?)</select>', page, re.S):
        fields[name] = next(iter(re.findall(r'value="([^"]+)"', options)), "")
    # The server would dial it.
    return {name: value for name, value in fields.items() if name not in (None, "url", "next")}


@pytest.fixture
def forms(scene, superuser, populate):  # noqa: F811
    """(method, address, fields, the one to spoil) for every field of every page."""
    populate("ada")
    pages = {url.partition("?")[0]: page for url, page in crawl(superuser)}
    posted = {url for _, url in actions()}
    # Changing a user could end this one's session.
    found = {
        url: fields_of(page.text)
        for url, page in pages.items()
        if "html" in page["Content-Type"] and "/user/" not in url
    }
    return [
        ("post" if url in posted else "get", url, fields, name)
        for url, fields in found.items()
        for name in fields
        if name != "csrfmiddlewaretoken"
    ]


@run_of(60)
@given(st.integers(0, 9999), st.sampled_from(TYPED))
def test_no_field_makes_a_server_error(superuser, forms, which, text):
    method, url, fields, name = forms[which % len(forms)]
    others = fields if method == "post" else {}

    assert getattr(superuser, method)(url, others | {name: text}).status_code < 500
