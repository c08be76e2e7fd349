import json
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client


class Tools:
    """The official client, for a test that is not async."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def listed(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, name, meta=None, **arguments):
        """Returns a future of the raw result."""
        return self.portal.start_task_soon(
            lambda: self.client.call_tool(name, arguments, meta=meta)
        )

    def call(self, name, meta=None, **arguments):
        """Call a tool that must succeed, and return what a model would read."""
        result = self.start(name, meta, **arguments).result()
        assert not result.is_error, result.content[0].text
        return json.loads(result.content[0].text)

    def refusal(self, name, meta=None, **arguments):
        result = self.start(name, meta, **arguments).result()
        assert result.is_error, result.content[0].text
        return json.loads(result.content[0].text)["error"]


@pytest.fixture
def connect(server):
    """`connect("/mcp", mode)`; `target` is a URL's path or a transport."""
    with start_blocking_portal() as portal, ExitStack() as stack:

        def open_client(target, mode="auto"):
            client = Client(server + target if isinstance(target, str) else target, mode=mode)
            return Tools(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield open_client


@pytest.fixture(params=["2026-07-28", "legacy"])
def mode(request):
    return request.param


@pytest.fixture
def tools(connect, mode):
    return connect("/mcp", mode)


@pytest.fixture
def host_tools(connect, mode):
    return connect("/mcp/host", mode)


def seat_in(tools, slug, name):
    """Join, and return the arguments that every later call needs."""
    joined = tools.call("join_room", slug=slug, display_name=name)
    return {"slug": slug, "token": joined["participant_token"]}
