import asyncio

import pytest

from coordination.a2a import upstream


def parse(body, size):
    async def chunks():
        for start in range(0, len(body), size):
            yield body[start : start + size]

    async def collect():
        return [data.split() async for data in upstream.events(chunks())]

    return asyncio.run(collect())


@pytest.mark.parametrize("size", [1, 2, 3, 1000])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_events_survive_any_chunking_and_line_ending(end, size):
    lines = [": ping", "", "event: x", "data: a\u2028b", "data:c", "", "data: d", "", "data: cut"]
    assert parse(end.join(lines).encode(), size) == [["a\u2028b".encode(), b"c"], [b"d"]]
