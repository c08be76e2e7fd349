"""Cancelling gateway tasks: at the caller's request, or all at once for an operator."""

import asyncio
from functools import partial

from django.http.response import HttpResponseBase

from coordination.a2a import tasks, upstream, wire
from coordination.a2a.errors import A2AError, Reason
from coordination.a2a.exchange import Exchange
from coordination.a2a.gateway import dispatch, journal
from coordination.a2a.gateway.relay import connect
from coordination.models import Relay
from provenance import log
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Principal
from runtime import pool
from runtime.http.responses import Parked, json_response

# Shorter than the five seconds after which the official Python client gives up.
AGENT_SECONDS = 4


def cancel(exchange: Exchange, query: wire.TaskQuery) -> HttpResponseBase:
    """Ask the agent first: it may refuse. If it cannot be asked now, it is told later."""
    snapshot = tasks.read(exchange.call, exchange.agent_name, query.id)
    if snapshot.state in wire.TERMINAL:
        raise _too_late(snapshot.state)
    exchange.call.refuse_if_stopped()
    relay = Relay.objects.select_related("agent").get(pk=query.id)
    if not relay.upstream_task_id:
        return _conclude(exchange, query.id, agent_knows=False)

    async def answer() -> HttpResponseBase:
        try:
            agent_knows = await _ask(relay)
            return await pool.run(partial(_conclude, exchange, query.id, agent_knows=agent_knows))
        except Exception as error:
            return await pool.run(exchange.refuse, error)

    # Once the agent has been asked, the outcome is logged even if the caller has left.
    return Parked(lambda: asyncio.shield(answer()))


def cancel_all(actor: Actor, principal: Principal | None = None, agent: str = "") -> int:
    """Cancel every unfinished task, or one principal's or agent's. Returns how many."""
    relays = Relay.objects.exclude(entry__state__in=[state.value for state in wire.TERMINAL])
    if principal:
        relays = relays.filter(entry__owner=principal.name)
    if agent:
        relays = relays.filter(agent__name=agent)
    status = journal.explained(wire.State.CANCELED, "operator.canceled", "An operator ended it.")

    def end(task_id: str, call: Call) -> wire.Task:
        relay = journal.lock(task_id)
        call.capability = relay.agent.capability
        return journal.end(call, relay, status).task

    task_ids = list(relays.values_list("pk", flat=True))
    for task_id in task_ids:
        log.perform(actor, "gateway.cancel", partial(end, task_id), {"task": task_id})
    dispatch.nudge()
    return len(task_ids)


async def _ask(relay: Relay) -> bool:
    try:
        async with asyncio.timeout(AGENT_SECONDS), connect(relay.agent) as agent:
            state = (await agent.cancel(relay.upstream_task_id)).status.state
    except upstream.UpstreamRefusal as refusal:
        if refusal.code == Reason.TASK_NOT_FOUND:
            return True
        raise A2AError(Reason.TASK_NOT_CANCELABLE, str(refusal)) from None
    except (upstream.UpstreamFailure, TimeoutError):
        return False
    if state in wire.TERMINAL - {wire.State.CANCELED}:
        raise _too_late(state)
    return True


def _conclude(exchange: Exchange, task_id: str, *, agent_knows: bool) -> HttpResponseBase:
    call = exchange.renew()

    def end() -> wire.Task:
        status = wire.Status(wire.State.CANCELED)
        snapshot = journal.end(call, journal.lock(task_id), status, tell_agent=not agent_knows)
        if snapshot.state != wire.State.CANCELED:
            raise _too_late(snapshot.state)
        if not call.records:
            # The agent's own stream reported the cancellation first.
            _, sources = tasks.load(task_id)
            call.read_rev = max(call.read_rev, sources[0].rev)
            tasks.show(call, snapshot.reading, sources)
        call.after_commit.append(dispatch.nudge)
        return snapshot.task

    return json_response(exchange.commit(end))


def _too_late(state: wire.State) -> A2AError:
    return A2AError(Reason.TASK_NOT_CANCELABLE, f"The task is already {state}.")
