import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from coordination.a2a.gateway import agents, cancel, dispatch, journal
from coordination.models import GatewayAgent, Relay
from provenance import integrity
from provenance.models import Manifest, Principal, Record
from provenance.verify import EXTENSION_URI
from runtime import db
from runtime.errors import Refusal
from tests.a2a import scenario_agent
from tests.a2a.calling import Caller, change_grant, head, message, reason, refusal, state
from tests.cast import OPERATOR, manifest_of
from tests.database import needs_postgresql
from tests.servers import eventually

STORY = [{"artifactId": "story", "parts": [{"text": "one"}, {"text": "two"}]}]
both_kinds = pytest.mark.parametrize("kind", ["", "/polled"], ids=["streaming", "polled"])


@both_kinds
def test_a_conversation_passes_through(behind, kind):
    carol, text = behind(kind), "nul \0, 😀 and \u2028"
    asked = carol.start(message("input-required"))
    again = carol.start(message("input-required", taskId=asked["id"]))
    done = carol.start(message(text=text, taskId=asked["id"]))

    assert [state(each) for each in (asked, again, done)] == ["INPUT_REQUIRED"] * 2 + ["COMPLETED"]
    assert done["artifacts"][0]["parts"] == [{"text": text}]
    assert [each["role"][5:] for each in done["history"]] == ["USER", "AGENT"] * 2 + ["USER"]
    assert carol.start(message("chunks"))["artifacts"] == STORY


@both_kinds
def test_a_bare_message_passes_through(behind, kind):
    carol = behind(kind)
    answers = [carol.result("SendMessage", message=message("message-response"))]
    answers += carol.frames(message("message-response"))
    assert [each["message"]["parts"] for each in answers] == [
        [{"text": "Direct message response"}]
    ] * 2


def test_the_agents_output_is_logged_against_the_request_and_marked_as_ai(carol, enrol):
    human = enrol("hilda", is_human=True, grants=["delegate:agent/*"])
    reply = Caller(human, carol.keys, carol.path).rpc("SendMessage", message=message("chunks"))

    manifest = manifest_of(reply)
    logged = Manifest.objects.filter(is_write=True, capability="delegate:agent/echo").order_by(
        "rev"
    )
    assert [each.document["content_origin"] for each in logged] == ["human"] + ["ai"] * 4
    assert {each.document["request_sha"] for each in logged} == {manifest["request_sha"]}
    assert manifest["content_origin"] == "ai"
    assert [step["capability"] for step in manifest["provenance_trail"]] == ["delegate:agent/echo"]


def test_a_call_without_the_capability_never_reaches_the_agent(carol, alice, upstream):
    stranger = Caller(alice, carol.keys, carol.path).rpc("SendMessage", message=message())
    narrow = carol.rpc("SendMessage", message=message(), capability_envelope=carol.agent.envelope())

    assert refusal(stranger) == (-32005, "capability.not_granted")
    assert refusal(narrow) == (-32005, "envelope.exceeded")
    assert upstream.calls == []


def test_the_agent_sees_its_own_token_and_none_of_the_callers_secrets(behind, upstream, webhook):
    carol = behind(token="agents-own-token")
    extension = {"capability_envelope": carol.agent.envelope("delegate:agent/echo")}
    carol.result(
        "SendMessage",
        message=message(),
        metadata={"trace": "t1", EXTENSION_URI: extension},
        configuration={"taskPushNotificationConfig": {"url": webhook.url}},
    )

    [(headers, body)] = upstream.calls
    assert headers[b"authorization"] == b"Bearer agents-own-token"
    assert body["params"]["metadata"] == {"trace": "t1"}
    assert webhook.url not in str(body)
    assert not any(b"agents-own-token" in bytes(each.body) for each in Record.objects.all())


def test_ids_are_mapped_per_principal(behind, upstream):
    carol, dave = behind(), behind(caller="dave")
    same = message(contextId="shared")
    first, daves = carol.start(same), dave.start(same)
    second = carol.start(message(contextId="shared", referenceTaskIds=[first["id"]]))

    sent = [each["message"] for each in upstream.received("SendStreamingMessage")]
    carols, his = (Relay.objects.get(pk=task["id"]) for task in (first, daves))
    assert sent[0]["messageId"] != sent[1]["messageId"]
    assert sent[2]["contextId"] == carols.upstream_context_id != his.upstream_context_id
    assert sent[2]["referenceTaskIds"] == [carols.upstream_task_id]
    assert carols.upstream_task_id not in str([first, second])


def test_a_resend_reaches_the_agent_once(carol, upstream):
    opening = message("input-required")
    follow_up = message(taskId=carol.start(opening)["id"])
    done, before = carol.start(follow_up), head()

    assert carol.start(follow_up) == carol.start(opening) == done
    assert (len(upstream.calls), head()) == (2, before)


def test_a_message_to_a_working_task_is_refused(carol):
    task_id, _ = carol.hold()
    assert refusal(carol.rpc("SendMessage", message=message(taskId=task_id)))[0] == -32004


@both_kinds
def test_cancel_reaches_the_agent_and_is_final(behind, upstream, kind):
    carol = behind(kind)
    task_id, text = carol.hold()

    canceled = carol.result("CancelTask", id=task_id)
    upstream.release(text)

    assert state(canceled) == "CANCELED"
    assert upstream.received("CancelTask") == [{"id": Relay.objects.get().upstream_task_id}]
    assert carol.get(task_id) == canceled


def test_an_agent_may_refuse_a_cancel(carol):
    task_id, _ = carol.hold("held-stubborn")
    assert refusal(carol.rpc("CancelTask", id=task_id)) == (-32002, "TASK_NOT_CANCELABLE")
    assert state(carol.get(task_id)) != "CANCELED"


def test_a_cancel_before_the_agent_has_named_its_task_is_passed_on_later(carol, upstream):
    task_id = carol.start(message("late-start", "late"), returnImmediately=True)["id"]
    eventually(lambda: upstream.calls)

    canceled = carol.result("CancelTask", id=task_id)
    upstream.release("late")

    eventually(lambda: upstream.received("CancelTask"))
    assert (state(canceled), carol.get(task_id)) == ("CANCELED", canceled)


def test_an_operator_cancels_one_principals_tasks(behind, upstream):
    carol, dave = behind(), behind(caller="dave")
    (carols, _), (daves, _) = carol.hold(), dave.hold()

    assert cancel.cancel_all(OPERATOR, Principal.objects.get(name="carol")) == 1

    assert reason(carol.get(carols)) == "operator.canceled"
    assert state(dave.get(daves)) == "WORKING"
    eventually(lambda: upstream.received("CancelTask"))


def test_removing_an_agent_cancels_its_tasks_and_keeps_them_readable(carol, http):
    task_id, _ = carol.hold()
    agents.remove(OPERATOR, "echo")

    assert state(carol.get(task_id)) == "CANCELED"
    assert refusal(carol.rpc("SendMessage", message=message())) == (-32602, "agent.removed")
    assert http.get(f"{carol.path}/.well-known/agent-card.json").status_code == 404


@pytest.mark.parametrize(
    ("how", "why"),
    [
        ("html", "invalid_response"),
        ("empty", "invalid_response"),
        ("unknown-state", "invalid_response"),
        ("other-task", "invalid_response"),
        ("stray-chunk", "invalid_response"),
        ("http-500", "unavailable"),
        ("redirect", "unavailable"),
        ("refusing", "refused"),
        ("huge", "too_large"),
    ],
)
def test_a_broken_agent_fails_the_task_with_a_signed_reason(behind, how, why):
    task = behind(f"/broken/{how}").start()
    assert (state(task), reason(task)) == ("FAILED", f"upstream.{why}")


def test_an_agent_that_has_gone_down_fails_the_task_without_naming_its_address(carol):
    with scenario_agent.running() as short_lived:
        agents.add(OPERATOR, "echo", short_lived.url, replace=True)
    task = carol.start()
    assert reason(task) == "upstream.unavailable"
    assert "127.0.0.1" not in str(task)


def test_a_late_update_does_not_reopen_a_finished_task(behind):
    carol = behind("/broken/late-update")
    assert state(carol.get(carol.start()["id"])) == "COMPLETED"


def test_a_silent_agent_times_out(behind):
    assert reason(behind("/broken/silent", timeout_seconds=1).start()) == "upstream.timeout"


def test_waiting_on_an_agent_holds_no_thread_or_lock(behind, own, upstream, settings):
    carol, waiting = behind("/broken/silent"), 3 * settings.API_THREADS
    with ThreadPoolExecutor(waiting) as threads:
        blocked = [threads.submit(carol.start) for _ in range(waiting)]
        eventually(lambda: len(upstream.calls) == waiting)

        assert state(own.start()) == "COMPLETED"
        assert cancel.cancel_all(OPERATOR) == waiting
        assert {state(each.result()) for each in blocked} == {"CANCELED"}


def test_tasks_beyond_the_limit_wait_their_turn_at_that_agent_only(carol, upstream, settings):
    settings.GATEWAY_TASKS_PER_AGENT = 2
    agents.add(OPERATOR, "other", upstream.url)
    change_grant("grant", "carol", "delegate:agent/other")
    (_, text), _ = carol.hold(), carol.hold()
    withdrawn, queued = (carol.start(returnImmediately=True)["id"] for _ in range(2))

    assert state(Caller(carol.agent, carol.keys, "/a2a/agents/other").start()) == "COMPLETED"
    assert state(carol.get(queued)) == "SUBMITTED"
    assert state(carol.result("CancelTask", id=withdrawn)) == "CANCELED"
    upstream.release(text)

    carol.until(queued, "COMPLETED")
    assert len(upstream.received("SendStreamingMessage")) == 4


def test_a_caller_cannot_grow_a_task_without_end(carol, monkeypatch):
    monkeypatch.setattr(journal, "MAX_TASK_BYTES", 5000)
    task_id = carol.start(message("input-required", "x" * 3000))["id"]

    refused = carol.rpc("SendMessage", message=message(text="x" * 3000, taskId=task_id))

    assert refusal(refused) == (-32602, "task.too_large")
    assert state(carol.start(message(taskId=task_id))) == "COMPLETED"


def test_an_agent_may_repeat_the_deepest_message_that_a_caller_can_send(behind):
    data = json.loads("[" * 59 + "]" * 59)
    assert state(behind("/broken/parroting").start(message(parts=[{"data": data}]))) == "COMPLETED"


def test_an_agent_pointed_elsewhere_behind_the_logs_back_is_named(carol):
    agent = GatewayAgent.objects.get()
    GatewayAgent.objects.update(endpoint=f"{agent.endpoint}elsewhere")
    [finding] = integrity.check().findings
    agent.save()

    assert "gateway:echo has another endpoint" in finding


def test_another_worker_takes_over_once_the_lease_has_run_out(carol, upstream, later):
    task_id, text = carol.hold()
    Relay.objects.update(holder="a worker that died")
    later(dispatch.LEASE_MS / 1000 + 1)
    upstream.release(text)

    dispatch.nudge()

    assert carol.until(task_id, "COMPLETED")["artifacts"] == STORY
    assert len(upstream.received("SendStreamingMessage")) == 1


@needs_postgresql
def test_a_relay_that_is_locked_at_the_nudge_need_not_wait_for_a_sweep(carol, monkeypatch):
    task_id = carol.start(message("input-required"))["id"]
    nudge, claim, claims = dispatch.nudge, dispatch._claim, []
    monkeypatch.setattr(dispatch, "nudge", lambda: None)
    carol.start(message(taskId=task_id), returnImmediately=True)
    monkeypatch.setattr(dispatch, "_claim", lambda: claims.append(found := claim()) or found)

    with db.writing():
        journal.lock(task_id)
        nudge()
        eventually(lambda: claims)

    assert carol.until(task_id, "COMPLETED", seconds=10)


@pytest.mark.parametrize(
    ("name", "path", "cause"),
    [
        ("echo", "", "already an agent"),
        ("Bad Name", "", "not an agent's name"),
        ("other", "/nothing", "HTTP 404"),
        ("other", "/broken/elsewhere", "outside"),
    ],
)
def test_adding_names_what_is_wrong(carol, upstream, name, path, cause):
    with pytest.raises(Refusal, match=cause):
        agents.add(OPERATOR, name, upstream.url + path)
    assert GatewayAgent.objects.count() == 1


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1", "http://[bad", "http://127.0.0.1:99999", "http://me:pw@127.0.0.1"]
)
def test_a_malformed_url_is_refused_before_any_dial(db, monkeypatch, url):
    monkeypatch.delattr("coordination.a2a.upstream.discover")
    with pytest.raises(Refusal, match="valid http"):
        agents.add(OPERATOR, "echo", url)


def test_the_callers_messages_count_against_the_agents_updates(carol, monkeypatch):
    monkeypatch.setattr(journal, "MAX_TASK_BYTES", 5000)
    task_id = carol.start(message("input-required"))["id"]

    echoed = carol.start(message(text="x" * 2500, taskId=task_id))
    at_once = carol.start(message(text="x" * 2500))

    assert reason(echoed) == reason(at_once) == "upstream.too_large"
