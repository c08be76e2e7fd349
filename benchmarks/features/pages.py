"""Every admin page that a link leads to, and the searches that a list offers."""

import html
import re
from datetime import UTC, datetime

import httpx

from benchmarks.features.cast import OTHER_PRINCIPALS
from benchmarks.features.rounds import Scene, Visitor
from benchmarks.features.sites import Site
from tests.servers import ADMIN_PASSWORD

MANIFESTS, RECORDS = "/admin/provenance/manifest/", "/admin/provenance/record/"
SYSTEMS, INCIDENTS = "/admin/coordination/aisystem/", "/admin/coordination/incident/"
ROOMS = "/admin/rooms/room/"
UNKNOWN_HASH = "0" * 64

_LINK = re.compile(r'(?:href|hx-get)="(/admin/[^"#]*)')


class Overseer(Visitor):
    """A logged-in superuser. `pages` names each page's address on this installation."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.pages: dict[str, str] = {}
        with httpx.Client(base_url=site.url, timeout=600, follow_redirects=True) as browser:
            _submit(browser, "/admin/login/", username="admin", password=ADMIN_PASSWORD)
            self.cookie = {"Cookie": f"sessionid={browser.cookies['sessionid']}"}
            self._register(browser)
            self._crawl(browser)

    def _register(self, browser: httpx.Client) -> None:
        """An AI system that covers the long room and an agent, and an incident."""
        declared = {"role": "deployer", "risk_class": "annex_iii", "purpose": "Plans work."}
        covers = {"agents": f"agent:{OTHER_PRINCIPALS[0]}", "rooms": self.cast.long_room.slug}
        _submit(browser, f"{SYSTEMS}add/", name="Planning", **declared, **covers)
        system = _first_row(browser, SYSTEMS).split("/")[-3]
        facts = {"severity": "serious", "aware_on": _today(), "system": system}
        _submit(browser, f"{INCIDENTS}add/", title="A wrong plan", description="…", **facts)

    def _crawl(self, browser: httpx.Client) -> None:
        """Follow the first link of each shape. The long room stands for all rooms."""
        long_room, crowded_room = (
            _first_row(browser, f"{ROOMS}?q={room.slug}")
            for room in (self.cast.long_room, self.cast.crowded_room)
        )
        pending = [long_room, "/admin/"]
        for url in pending:
            # An export's form is the same whatever filters it carries along.
            url = re.sub(r"(?<=/)(csv|export)/\?.*", r"\1/", url).removesuffix("?")
            shape = re.sub(r"/[0-9a-f-]{36}/|/\d+/", "/N/", re.sub(r"=[^&]*", "", url))
            if url.startswith(ROOMS) and "/N/" in shape:
                url = re.sub(r"^.*?/\d+/", long_room.removesuffix("change/"), url)
            if shape not in self.pages:
                page = browser.get(url).raise_for_status()
                self.pages[shape] = page.url.raw_path.decode()
                pending += map(html.unescape, _LINK.findall(page.text))
        self.pages[f"{ROOMS}N/change/, {len(self.cast.crowded_room.tokens)} seats"] = crowded_room
        for search in self._searches():
            name = search.replace(self.cast.long_room.slug, "SLUG").replace(UNKNOWN_HASH, "HASH")
            self.pages[name] = search

    def _searches(self) -> list[str]:
        agent, slug = OTHER_PRINCIPALS[0], self.cast.long_room.slug
        of_manifests = [
            *(
                "before=100",
                "q=7",
                f"q={UNKNOWN_HASH}",
                "q=nothing",
                f"agent={agent}",
                "agent=nobody",
            ),
            *(f"scope={slug}", f"scope={agent}", f"capability=write:workspace/{agent}"),
            *("operation=rooms.ask", "operation=none", "invariant=I5", "until=2020-01-01"),
            *(f"outcome={kind}" for kind in ("ok", "writes", "refused", "denied", "exempted")),
        ]
        of_records = ["rev=7", f"q=row:workspace/{agent}/", f"q=room:{slug}/", "q=task:"]
        return [
            *(f"{MANIFESTS}?{query}" for query in of_manifests),
            *(f"{RECORDS}?{query}" for query in of_records),
            *(f"{ROOMS}?{query}" for query in ("q=nothing", "state=concluded")),
        ]


def scenes(overseers: list[Overseer]) -> list[Scene]:
    """One for each page that both installations have."""

    def opening(name: str) -> Scene:
        async def scene(overseer: Overseer) -> None:
            await overseer.fetch(name, overseer.pages[name], overseer.cookie)

        return scene

    return list(map(opening, sorted(set.intersection(*(set(each.pages) for each in overseers)))))


def _submit(browser: httpx.Client, url: str, **fields: str) -> None:
    browser.get(url)
    page = browser.post(url, data=fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    assert page.raise_for_status().history, page.text


def _first_row(browser: httpx.Client, listing: str) -> str:
    return re.search(rf"{listing.partition('?')[0]}\d+/change/", browser.get(listing).text)[0]


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
