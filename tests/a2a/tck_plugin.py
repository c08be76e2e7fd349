"""A pytest plugin that runs inside the A2A TCK, which sends no credentials of its own.

Each TCK test calls as a new principal. The TCK sends one message, id and all, to set up many
tests; from one principal that would be a resend, and get the first task back.
"""

import json
import os

import httpx
from tck.transport.jsonrpc_client import JsonRpcClient
from tck.webhook.server import WebhookReceiver

TOKENS = json.loads(os.environ["TCK_TOKENS"])


def pytest_configure():
    send, start = httpx.Client.send, WebhookReceiver.start
    create = JsonRpcClient.create_push_notification_config

    def send_with_token(client, request, **options):
        request.headers["Authorization"] = f"Bearer {TOKENS[-1]}"
        return send(client, request, **options)

    def start_on_loopback(receiver):
        receiver.host = "127.0.0.1"
        start(receiver)

    def create_on_loopback(client, task_id, config):
        return create(client, task_id, config | {"url": os.environ["TCK_WEBHOOK"]})

    httpx.Client.send = send_with_token
    WebhookReceiver.start = start_on_loopback
    JsonRpcClient.create_push_notification_config = create_on_loopback


def pytest_runtest_logfinish():
    TOKENS.pop()
