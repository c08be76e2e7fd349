"""Reading admin pages as a person would: their words and their links."""

import html
import re

from coordination.admin.sections import url_of
from provenance.models import Manifest
from rooms.models import Room
from tests.cast import manifest_of


def words(response):
    assert response.status_code == 200, response
    content = response.text.partition('<div id="main"')[2] or response.text
    content = re.sub(r'<span class="material-symbols[^>]*>[^<]*', "", content)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", content)).split())


def link(response, label):
    """The address of the first link whose markup holds `label`."""
    for url, inside in re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', response.text, re.S):
        if label in html.unescape(inside):
            url = html.unescape(url)
            return response.request["PATH_INFO"] + url if url.startswith("?") else url
    raise AssertionError(f"no link says {label!r}")


def submit(client, url, /, **fields):
    """Post a form that must be accepted, and return the page that follows."""
    response = client.post(url, fields, follow=True)
    assert response.redirect_chain, words(response)
    return response


def listed(client, model, **filters):
    return client.get(url_of(model), filters).context["page"].rows


def stored(reply):
    return Manifest.objects.get(manifest_id=manifest_of(reply)["manifest_id"])


def room_url(room, page=""):
    return url_of(Room.objects.get(slug=room.slug), page)


def put(agent, data, row="c1", **more):
    """Write a row in the agent's own workspace, and return the response."""
    return agent.send("rows.put", workspace=agent.name, table="t", id=row, data=data, **more)


def register(officer, name="Claims triage", **fields):
    """Returns the new system's page."""
    declared = {"role": "deployer", "risk_class": "annex_iii", "purpose": "Sorts claims."}
    page = submit(officer, "/admin/coordination/aisystem/add/", name=name, **declared | fields)
    return page.request["PATH_INFO"]
