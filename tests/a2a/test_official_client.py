"""The official a2a-sdk client, unmodified."""

import asyncio

import httpx
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_data_parts
from a2a.utils import errors
from a2a.utils.signing import InvalidSignaturesError, create_signature_verifier
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from google.protobuf.json_format import ParseDict

from coordination.client import verify_answers
from provenance import authority
from provenance.verify import EXTENSION_URI
from tests.a2a.calling import ROW, message, operation
from tests.cast import bearer

STATE = types.TaskState


def card_verifier():
    key = Ed25519PublicKey.from_public_bytes(authority.now().authority.signer.public_key)
    return create_signature_verifier(lambda kid, jku: key, ["EdDSA"])


def run(url, token, story, streaming=False):
    """The hook only looks: the test fails on any answer or frame whose manifest does not hold."""
    verifier = card_verifier()
    hooks = {"response": [verify_answers(authority.now().authority.signer.public_text)]}

    async def main():
        async with httpx.AsyncClient(headers=bearer(token), timeout=30, event_hooks=hooks) as http:
            config = ClientConfig(httpx_client=http, streaming=streaming)
            await story(await create_client(url, config, signature_verifier=verifier))

    asyncio.run(main())


async def send(client, sent, **params):
    request = ParseDict({"message": sent, **params}, types.SendMessageRequest())
    return [frame async for frame in client.send_message(request)]


@pytest.mark.parametrize("streaming", [False, True])
def test_it_writes_and_reads_rows_under_an_envelope(server, alice, streaming):
    metadata = {EXTENSION_URI: {"capability_envelope": alice.envelope("write:workspace/alice")}}

    async def story(client):
        [written] = await send(client, operation("rows.put", **ROW, data="😀\0"), metadata=metadata)
        rev = get_data_parts(written.task.artifacts[0].parts)[0]["rev"]
        await send(client, operation("rows.put", **ROW, data="later", if_rev=rev))
        replay = {EXTENSION_URI: {"hydrate_log_rev": rev}}
        [read] = await send(client, operation("rows.get", **ROW), metadata=replay)

        assert get_data_parts(read.message.parts)[0]["data"] == "😀\0"
        assert await client.get_task(types.GetTaskRequest(id=written.task.id)) == written.task
        assert (await client.list_tasks(types.ListTasksRequest())).total_size == 2
        with pytest.raises(errors.A2AError, match=r"envelope\.exceeded"):
            await send(client, operation("rows.get", **ROW), metadata=metadata)
        with pytest.raises(errors.TaskNotFoundError):
            await client.get_task(types.GetTaskRequest(id="nope"))

    run(server, alice.token, story, streaming)


def test_it_drives_an_agent_through_the_gateway(server, carol, webhook):
    async def story(client):
        frames = await send(client, message("chunks"))
        assert frames[-1].status_update.status.state == STATE.TASK_STATE_COMPLETED

        task_id = (await send(client, message("input-required")))[0].task.id
        config = types.TaskPushNotificationConfig(task_id=task_id, id="a", url=webhook.url)
        assert await client.create_task_push_notification_config(config) == config

        subscription = client.subscribe(types.SubscribeToTaskRequest(id=task_id))
        assert (await anext(subscription)).task.status.state == STATE.TASK_STATE_INPUT_REQUIRED
        canceled = await client.cancel_task(types.CancelTaskRequest(id=task_id))
        assert canceled.status.state == STATE.TASK_STATE_CANCELED
        assert [frame.status_update.status async for frame in subscription] == [canceled.status]

        card = await client.get_extended_agent_card(types.GetExtendedAgentCardRequest())
        verify(card)
        assert "delegate:agent/echo" in card.capabilities.extensions[0].params["grants"]

    verify = card_verifier()
    run(server + carol.path, carol.agent.token, story, streaming=True)


def test_it_notices_a_changed_card(http):
    served = http.get("/.well-known/agent-card.json").json()
    card = ParseDict(served, types.AgentCard(), ignore_unknown_fields=True)
    card_verifier()(card)
    card.supported_interfaces[0].url += "/elsewhere"
    with pytest.raises(InvalidSignaturesError):
        card_verifier()(card)
