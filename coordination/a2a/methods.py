"""A2A's methods: what each takes, and the function that answers it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.http.response import HttpResponseBase

from coordination.a2a import cards, listing, push, sends, streams, tasks, updates, wire
from coordination.a2a.exchange import Exchange
from coordination.a2a.gateway import cancel
from runtime.http.responses import json_response
from runtime.shapes import Nothing

Handler = Callable[[Exchange, Any], HttpResponseBase]
Result = Callable[[Exchange, Any], object]


class Method(NamedTuple):
    params_type: type
    answer: Handler
    may_replay: bool = False


def _reading(result: Result) -> Handler:
    return lambda exchange, params: exchange.answer_read(result(exchange, params))


def _writing(result: Result) -> Handler:
    return lambda exchange, params: json_response(exchange.commit(lambda: result(exchange, params)))


def _get_task(exchange: Exchange, query: wire.TaskQuery) -> wire.Task:
    task = tasks.read(exchange.call, exchange.agent_name, query.id).task
    return updates.with_history(task, query.history_length)


def _extended_card(exchange: Exchange, _: Nothing) -> dict[str, Any]:
    return cards.build(exchange.agent, exchange.call.authority.signer, exchange.call.actor)


METHODS = {
    "SendMessage": Method(wire.Send, sends.send, may_replay=True),
    "SendStreamingMessage": Method(wire.Send, sends.send_streaming, may_replay=True),
    "GetTask": Method(wire.TaskQuery, _reading(_get_task), may_replay=True),
    "ListTasks": Method(wire.TaskFilter, _reading(listing.page)),
    "CancelTask": Method(wire.TaskQuery, cancel.cancel),
    "SubscribeToTask": Method(wire.TaskQuery, streams.subscribe),
    "CreateTaskPushNotificationConfig": Method(wire.PushConfig, _writing(push.create)),
    "GetTaskPushNotificationConfig": Method(wire.PushConfigQuery, _reading(push.get)),
    "ListTaskPushNotificationConfigs": Method(wire.PushConfigFilter, _reading(push.page)),
    "DeleteTaskPushNotificationConfig": Method(wire.PushConfigQuery, _writing(push.delete)),
    "GetExtendedAgentCard": Method(Nothing, _reading(_extended_card)),
}
