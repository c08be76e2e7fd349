import json

import pytest

from coordination.a2a import deliveries
from coordination.a2a.deliveries import deliver_due
from coordination.models import PushTarget
from provenance.models import Record
from provenance.verify import manifest_from_header, verify_manifest
from tests.a2a.calling import change_grant, head, message, refusal, state

CREATE = "CreateTaskPushNotificationConfig"


def config(webhook):
    authentication = {"scheme": "Bearer", "credentials": "s3cret"}
    return {"url": f"{webhook.url}/s3cret", "token": "t0ken", "authentication": authentication}


def test_updates_are_pushed_in_order_with_credentials_and_manifests(carol, webhook):
    sent = message("chunks")
    carol.start(sent, taskPushNotificationConfig=config(webhook))
    deliver_due()
    deliver_due()

    frames = [json.loads(request.body) for request in webhook.requests]
    assert [next(iter(frame))[0] for frame in frames] == list("saas")
    assert state(frames[-1]["statusUpdate"]) == "COMPLETED"
    for frame, request in zip(frames, webhook.requests, strict=True):
        assert request.headers["Authorization"] == "Bearer s3cret"
        assert request.headers["X-A2A-Notification-Token"] == "t0ken"
        manifest = manifest_from_header(request.headers["Provenance-Manifest"])
        verify_manifest(manifest, carol.keys, result=frame)
    assert not any(b"s3cret" in bytes(record.body) for record in Record.objects.all())


def test_a_failed_delivery_is_tried_again_later(own, webhook, later):
    task = own.start(taskPushNotificationConfig=config(webhook))
    webhook.status = 503
    deliver_due()
    webhook.status = 200
    for _ in range(2):
        later(60)
        deliver_due()

    assert [json.loads(request.body) for request in webhook.requests] == [{"task": task}] * 2


def test_configurations_are_created_read_and_deleted_once(carol, webhook):
    task_id = carol.start(message("input-required"))["id"]
    key, before = {"taskId": task_id, "id": "mine\0"}, head()

    created = [carol.result(CREATE, **key, **config(webhook)) for _ in range(2)]
    assert created == [carol.result("GetTaskPushNotificationConfig", **key)] * 2
    assert (
        carol.result("ListTaskPushNotificationConfigs", task_id=task_id)["configs"] == created[:1]
    )
    assert created[0]["authentication"] == {"scheme": "Bearer"}

    assert [carol.result("DeleteTaskPushNotificationConfig", **key) for _ in range(2)] == [{}, {}]
    assert head() == before + 2
    assert refusal(carol.rpc("GetTaskPushNotificationConfig", **key))[0] == -32001
    carol.start(message(taskId=task_id))
    deliver_due()
    assert webhook.requests == []


def test_a_private_address_is_refused_inline_when_created_and_when_dialled(own, webhook, settings):
    task_id = own.start(taskPushNotificationConfig=config(webhook))["id"]
    settings.OUTBOUND_NETWORKS, before = [], head()

    inline = {"taskPushNotificationConfig": config(webhook)}
    assert (
        own.rpc("SendMessage", message=message(), configuration=inline)["error"]["code"] == -32602
    )
    assert own.rpc(CREATE, taskId=task_id, **config(webhook))["error"]["code"] == -32602
    deliver_due()
    assert (webhook.requests, head()) == ([], before)


def test_a_redirect_is_not_followed(own, webhook):
    webhook.status, webhook.headers = 307, {"Location": f"{webhook.url}/elsewhere"}
    own.start(taskPushNotificationConfig={"url": f"{webhook.url}/hook"})
    deliver_due()
    assert {request.path for request in webhook.requests} == {"/hook"}


@pytest.mark.parametrize(
    "fault",
    [{"token": "a\r\nX: y"}, {"authentication": {"scheme": "Bearer", "credentials": "a\n"}}],
)
def test_line_breaks_in_credentials_are_refused(own, webhook, fault):
    reply = own.rpc(CREATE, taskId=own.start()["id"], url=webhook.url, **fault)
    assert refusal(reply) == (-32602, "input.invalid")


def test_nothing_is_pushed_to_a_principal_that_has_lost_access(carol, webhook):
    carol.start(taskPushNotificationConfig=config(webhook))
    change_grant("revoke", "carol", "delegate:agent/echo")
    deliver_due()
    assert webhook.requests == []


@pytest.mark.parametrize("location", ["mailto:a@b", "http://xn--/", ":https://a]"])
def test_a_redirect_that_cannot_be_parsed_is_that_receivers_failure(own, webhook, location):
    webhook.status, webhook.headers = 302, {"Location": location}
    own.start(taskPushNotificationConfig={"url": webhook.url})
    deliver_due()
    assert PushTarget.objects.get().failures == 1


def test_a_fault_with_one_configuration_holds_up_no_other(own, webhook, monkeypatch):
    faulty, sound = (own.start(taskPushNotificationConfig={"url": webhook.url}) for _ in "ab")
    sign = deliveries._signed_frames
    monkeypatch.setattr(
        deliveries,
        "_signed_frames",
        lambda each: 1 / 0 if each.task_id == faulty["id"] else sign(each),
    )
    deliver_due()
    assert [json.loads(each.body)["task"]["id"] for each in webhook.requests] == [sound["id"]]
