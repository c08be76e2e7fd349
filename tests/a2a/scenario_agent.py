"""An ordinary agent on the official SDK's server, for the gateway to stand in front of.

A message's id picks what it does. Under /broken/HOW/ are agents that misbehave.
"""

import asyncio
import json
import socket
import threading
import time
from collections import defaultdict
from contextlib import contextmanager

import uvicorn
from a2a.helpers import new_data_part, new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Part
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

FILE = {"filename": "output.txt", "media_type": "text/plain"}
ARTIFACTS = {
    "artifact-text": Part(text="Generated text content"),
    "artifact-file-url": Part(url="http://127.0.0.1/output.txt", **FILE),
    "artifact-file": Part(raw=b"file content", **FILE),
    "artifact-data": new_data_part({"key": "value", "count": 42}),
}


def card(url, streaming=True):
    return {
        "name": "Scenario agent",
        "description": "Does what the message id says.",
        "version": "1.0.0",
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        ],
        "capabilities": {"streaming": streaming},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "echo", "name": "Echo", "description": "Repeats.", "tags": ["test"]}],
    }


class Scenarios(AgentExecutor):
    def __init__(self):
        self.released = defaultdict(threading.Event)

    async def execute(self, context, event_queue):
        scenario = context.message.message_id.removeprefix("tck-")
        text = context.get_user_input()
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        if scenario.startswith("message-response"):
            reply = task.new_agent_message([Part(text="Direct message response")])
            reply.ClearField("task_id")
            return await event_queue.enqueue_event(reply)
        if scenario.startswith("late-start"):
            await self._until_released(text)
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        if scenario.startswith("input-required"):
            return await task.requires_input(task.new_agent_message([Part(text="Go on.")]))
        await task.start_work()
        if scenario.startswith(("chunks", "held")):
            await task.add_artifact([Part(text="one")], "story")
            if scenario.startswith("held"):
                await self._until_released(text)
            await task.add_artifact([Part(text="two")], "story", append=True, last_chunk=True)
        else:
            parts = (part for name, part in ARTIFACTS.items() if scenario.startswith(name))
            await task.add_artifact([next(parts, Part(text=text))])
        return await task.complete()

    async def _until_released(self, text):
        while not self.released[text].is_set():
            await asyncio.sleep(0.05)

    async def cancel(self, context, event_queue):
        if context.current_task.history[0].message_id.startswith("held-stubborn"):
            raise NotImplementedError("this work cannot be cancelled")
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def _stream(*results):
    frames = (json.dumps({"jsonrpc": "2.0", "id": 1, "result": result}) for result in results)
    return Response("".join(f"data: {each}\n\n" for each in frames), media_type="text/event-stream")


async def _broken(request):
    working = {"task": {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}}
    chunk = {"artifactId": "nowhere", "parts": [{"text": "lost"}]}
    done = {"taskId": "t", "status": {"state": "TASK_STATE_COMPLETED"}}
    how = request.path_params["how"]
    if how == "parroting":
        working["task"]["history"] = [(await request.json())["params"]["message"]]
        return _stream(working, {"statusUpdate": done})
    if how == "silent":
        await request.body()
        await request.receive()
    return {
        "silent": Response(),
        "html": Response("<h1>Hello</h1>", media_type="text/html"),
        "http-500": Response(status_code=500),
        "redirect": RedirectResponse("/", 307),
        "refusing": JSONResponse({"error": {"code": -32603, "message": "out of ideas"}}),
        "empty": _stream(),
        "unknown-state": _stream({"task": {"id": "t", "status": {"state": "DAYDREAMING"}}}),
        "other-task": _stream(working, {"statusUpdate": done | {"taskId": "someone else's"}}),
        "stray-chunk": _stream(
            working, {"artifactUpdate": {"taskId": "t", "artifact": chunk, "append": True}}
        ),
        "late-update": _stream(working, {"statusUpdate": done}, working),
        "huge": Response(b" " * (9 * 1024 * 1024), media_type="application/json"),
    }[how]


class ScenarioAgent:
    """`calls` holds the headers and body of every JSON-RPC request received."""

    def __init__(self, url):
        self.url = url
        self.calls = []
        self.scenarios = Scenarios()
        routes = [
            Route("/broken/{how}/", _broken, methods=["POST"]),
            Route("/broken/{how}/.well-known/agent-card.json", self._broken_card),
        ]
        for path, streaming in (("/", True), ("/polled/", False)):
            own_card = ParseDict(card(url + path, streaming), AgentCard())
            handler = DefaultRequestHandler(self.scenarios, InMemoryTaskStore(), own_card)
            card_url = f"{path}.well-known/agent-card.json"
            routes += create_agent_card_routes(own_card, card_url=card_url)
            routes += create_jsonrpc_routes(handler, path)
        self._app = Starlette(routes=routes)

    def release(self, text):
        self.scenarios.released[text].set()

    def received(self, method):
        return [body["params"] for _, body in self.calls if body["method"] == method]

    async def _broken_card(self, request):
        how = request.path_params["how"]
        # Same machine and port, but another origin.
        origin = self.url.replace("127.0.0.1", "localhost") if how == "elsewhere" else self.url
        return JSONResponse(card(f"{origin}/broken/{how}/"))

    async def __call__(self, scope, receive, send):
        body = bytearray()

        async def recording():
            event = await receive()
            body.extend(event.get("body", b""))
            if event["type"] == "http.request" and body and not event.get("more_body"):
                self.calls.append((dict(scope["headers"]), json.loads(body)))
            return event

        await self._app(scope, recording, send)


@contextmanager
def running():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        agent = ScenarioAgent(f"http://127.0.0.1:{listener.getsockname()[1]}")
        config = uvicorn.Config(
            agent, log_config=None, lifespan="off", interface="asgi3", timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield agent
        finally:
            server.should_exit = True
            thread.join(5)
