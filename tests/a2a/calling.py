"""A caller that verifies every answer and frame against the request that it sent."""

import json
import uuid
from contextlib import contextmanager
from dataclasses import dataclass

from provenance import authority, log, principals
from provenance.verify import Keyring, verify_response
from tests.cast import OPERATOR, A2AAgent, bearer
from tests.servers import eventually

ROW = {"workspace": "alice", "table": "customer", "id": "c1"}


def message(scenario="plain", text="hello", **members):
    message_id = f"{scenario}-{uuid.uuid4()}"
    return {"messageId": message_id, "role": "ROLE_USER", "parts": [{"text": text}], **members}


def operation(name, **arguments):
    return message(parts=[{"data": {"operation": name, **arguments}}])


def state(holder):
    return holder["status"]["state"].removeprefix("TASK_STATE_")


def refusal(reply):
    """The error's code, and its reason in either form."""
    data = reply["error"]["data"]
    return reply["error"]["code"], (data[0] if isinstance(data, list) else data)["reason"]


def reason(task):
    return task["status"]["message"]["parts"][1]["data"]["reason"]


def keys_of(http):
    [extension] = http.get("/.well-known/agent-card.json").json()["extensions"]
    return Keyring.of(extension["config"]["provenance_signer_pubkey"])


def head():
    return authority.now().rev


def change_grant(change, name, capability=None):
    function = getattr(principals, change)
    log.perform(OPERATOR, f"principals.{change}", lambda call: function(call, name, capability))


@dataclass
class Caller:
    agent: A2AAgent
    keys: Keyring
    path: str = "/a2a"

    def post(self, headers=None, **options):
        headers = bearer(self.agent.token) | {"Content-Type": "application/json"} | (headers or {})
        return self.agent.http.post(self.path, headers=headers, **options)

    def rpc(self, method, headers=None, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = self.post(headers, json=request).json()
        verify_response(reply, self.keys, request=request)
        return reply

    def result(self, method, **params):
        reply = self.rpc(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def send(self, name, params=None, headers=None, **arguments):
        sent = operation(name, **arguments)
        return self.rpc("SendMessage", headers, message=sent, **(params or {}))

    def start(self, sent=None, **configuration):
        params = {"message": sent or message(), "configuration": configuration}
        return self.result("SendMessage", **params)["task"]

    def hold(self, scenario="held"):
        """Start a task that stops after its first chunk, until `upstream.release(its text)`."""
        text = str(uuid.uuid4())
        task_id = self.start(message(scenario, text), returnImmediately=True)["id"]
        eventually(lambda: "artifacts" in self.get(task_id))
        return task_id, text

    def get(self, task_id, **params):
        return self.result("GetTask", id=task_id, **params)

    def until(self, task_id, wanted, seconds=30):
        return eventually(lambda: state(task := self.get(task_id)) == wanted and task, seconds)

    @contextmanager
    def stream(self, method, rpc_id=1, **params):
        request = {"jsonrpc": "2.0", "id": rpc_id, "method": method, "params": params}

        def replies(response):
            for line in response.iter_lines():
                if line.startswith("data:"):
                    reply = json.loads(line[5:])
                    verify_response(reply, self.keys, request=request)
                    yield reply

        http, headers = self.agent.http, bearer(self.agent.token)
        with http.stream("POST", self.path, json=request, headers=headers) as response:
            assert response.headers["content-type"] == "text/event-stream", response.read()
            yield replies(response)

    def frames(self, sent):
        with self.stream("SendStreamingMessage", message=sent) as replies:
            return [reply["result"] for reply in replies]
