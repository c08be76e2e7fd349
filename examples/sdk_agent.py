"""An ordinary a2a-sdk agent that knows nothing of Coordination.

python examples/sdk_agent.py 9000
coordination agent add shouter --url http://127.0.0.1:9000
"""

import sys

import uvicorn
from a2a import types
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette


class Shouter(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.add_artifact([types.Part(text=context.get_user_input().upper())])
        await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


port = int(sys.argv[1])
interface = types.AgentInterface(
    url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC", protocol_version="1.0"
)
card = types.AgentCard(
    name="Shouter",
    description="Says it again, louder.",
    version="1.0.0",
    supported_interfaces=[interface],
    capabilities=types.AgentCapabilities(streaming=True),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
)
handler = DefaultRequestHandler(Shouter(), InMemoryTaskStore(), card)
routes = create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/")
uvicorn.run(Starlette(routes=routes), port=port)
