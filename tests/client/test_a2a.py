import asyncio
import subprocess
import sys

import httpx
import pytest

from coordination.client import A2AClient, NotVerified, Refused, load_key, verify_answers
from coordination.client.a2a import advertised_key
from provenance.verify import EXTENSION_URI
from runtime import canonical

ROW = {"workspace": "alice", "table": "customer", "id": "c1"}


@pytest.fixture
def connect(server, alice):
    clients = []

    def client(*capabilities):
        envelope = {"key": alice.signer, "capabilities": capabilities} if capabilities else {}
        clients.append(
            A2AClient(server, alice.token, server_key=advertised_key(server), **envelope)
        )
        return clients[-1]

    yield client
    for each in clients:
        each.close()


def test_a_call_goes_under_its_envelope(connect):
    written = connect("write:workspace/alice").do("rows.put", **ROW, data=1)
    reader = connect("read:workspace/alice")

    assert written.manifest["capability_envelope_sha"]
    assert reader.do("rows.get", **ROW).data["rev"] == written.rev
    with pytest.raises(Refused) as refusal:
        reader.do("rows.put", **ROW, data=2)
    assert refusal.value.code == "envelope.exceeded"


def test_a_request_that_is_too_large_is_refused_for_that_reason(connect, settings):
    with pytest.raises(Refused, match="larger than") as refusal:
        connect().do("rows.put", **ROW, data="x" * settings.MAX_BODY_BYTES)

    assert refusal.value.code == "input.too_large"


def test_an_envelope_is_signed_again_before_it_expires(connect, later):
    client = connect("write:workspace/alice")
    first = client.do("rows.put", **ROW, data=1).manifest["capability_envelope_sha"]

    later(301)

    assert client.do("rows.put", **ROW, data=2).manifest["capability_envelope_sha"] != first


def without_manifest(answer, earlier):
    return {**answer, "extensions": {}}


def with_another_result(answer, earlier):
    return {**answer, "result": earlier["result"]}


def the_answer_to_another_call(answer, earlier):
    return {**earlier, "id": answer["id"]}


@pytest.mark.parametrize(
    "tamper", [without_manifest, with_another_result, the_answer_to_another_call]
)
def test_it_fails_closed(connect, tamper):
    client = connect()
    earlier = client.do("rows.put", **ROW, data=1).response

    def in_the_middle(response):
        response._content = canonical.dumps(tamper(canonical.loads(response.read()), earlier))

    client.http.event_hooks["response"] = [in_the_middle]

    with pytest.raises(NotVerified):
        client.do("rows.put", **ROW, data=2)


def test_the_sdk_hook_passes_no_frame_after_a_forged_one(server, connect):
    client = connect()
    sent = []
    client.http.event_hooks["request"] = [sent.append]
    true = client.do("rows.put", **ROW, data=1).response
    forged = true | {"result": {}}
    assert EXTENSION_URI in forged["extensions"]
    stream = b"".join(b"data: %s\r\n\r\n" % canonical.dumps(each) for each in (true, forged, true))
    answer = httpx.Response(200, content=stream, headers={"content-type": "text/event-stream"})
    received = []

    async def listen():
        async with (
            httpx.AsyncClient(
                transport=httpx.MockTransport(lambda _: answer),
                event_hooks={"response": [verify_answers(advertised_key(server))]},
            ) as http,
            http.stream("POST", server, content=sent[0].content) as response,
        ):
            async for line in response.aiter_lines():
                received.append(line)

    with pytest.raises(NotVerified):
        asyncio.run(listen())
    assert len([line for line in received if line]) == 1


def test_keygen_makes_a_key_once(deployment, tmp_path):
    path = tmp_path / "alice.key"

    public_key = deployment.run("keygen", path).stdout.strip()
    again = deployment.run("keygen", path)

    assert load_key(path).public_text == public_key
    assert "File exists" in again.stderr


def test_the_client_imports_no_django():
    check = "import sys, coordination.client; sys.exit('django' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
