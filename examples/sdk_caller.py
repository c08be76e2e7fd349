"""The official a2a-sdk client calling that agent through the gateway, verifying every frame.

coordination principal add alice --grant delegate:agent/shouter
python examples/sdk_caller.py http://127.0.0.1:8000 ALICES_TOKEN SERVER_KEY
"""

import asyncio
import sys

import httpx
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_text_message

from coordination.client import verify_answers


async def main(url: str, token: str, server_key: str) -> None:
    async with httpx.AsyncClient(
        headers={"Authorization": f"Bearer {token}"},
        event_hooks={"response": [verify_answers(server_key)]},
    ) as http:
        client = await create_client(f"{url}/a2a/agents/shouter", ClientConfig(httpx_client=http))
        message = new_text_message("hello", role=types.Role.ROLE_USER)
        async for frame in client.send_message(types.SendMessageRequest(message=message)):
            for part in frame.artifact_update.artifact.parts:
                print(part.text)


asyncio.run(main(*sys.argv[1:]))
