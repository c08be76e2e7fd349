"""The peer: the official a2a-sdk server with its database task store, signing nothing."""

import os
from contextlib import asynccontextmanager

from a2a import types
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import DatabaseTaskStore, TaskUpdater
from sqlalchemy.ext.asyncio import create_async_engine
from starlette.applications import Starlette

RESULT = [types.Part(text="done")]


def _task(context: RequestContext, state: int, **members) -> types.Task:
    return types.Task(
        id=context.task_id,
        context_id=context.context_id,
        status=types.TaskStatus(state=state),
        history=[context.message],
        **members,
    )


class Completes(AgentExecutor):
    """Completes a task with one artifact, in the steps that the SDK's own samples take."""

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        await event_queue.enqueue_event(_task(context, types.TaskState.TASK_STATE_SUBMITTED))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.add_artifact(RESULT)
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


class CompletesInOneEvent(Completes):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        artifacts = [types.Artifact(artifact_id="result", parts=RESULT)]
        await event_queue.enqueue_event(
            _task(context, types.TaskState.TASK_STATE_COMPLETED, artifacts=artifacts)
        )


def application() -> Starlette:
    url = os.environ["DATABASE_URL"].replace("postgres://", "postgresql+asyncpg://")
    engine = create_async_engine(url)
    store = DatabaseTaskStore(engine)
    executor = CompletesInOneEvent() if os.environ.get("PEER_TUNED") else Completes()
    handler = DefaultRequestHandler(executor, store, types.AgentCard(name="Peer"))

    @asynccontextmanager
    async def lifespan(_):
        # Workers start together, and only one may create the table.
        async with engine.begin() as lock:
            await lock.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")
            await store.initialize()
        yield

    return Starlette(routes=create_jsonrpc_routes(handler, "/a2a"), lifespan=lifespan)
