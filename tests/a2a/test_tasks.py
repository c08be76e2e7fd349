import pytest

from runtime import clock
from tests.a2a.calling import ROW, Caller, head, message, operation, refusal, state

NOT_FOUND = (-32001, "TASK_NOT_FOUND")


def test_plain_text_becomes_a_note_in_one_delta_with_its_task(own, alice):
    text, before = "nul \0 and 😀", head()
    task = own.start(message(text=text, contextId=text))

    assert (state(task), head()) == ("COMPLETED", before + 1)
    assert own.get(task["id"]) == task
    assert own.result("ListTasks", contextId=text, includeArtifacts=True)["tasks"] == [task]
    note = alice.do("rows.get", workspace="alice", table="notes", id=task["id"])
    assert note["data"] == task["history"][0]["parts"][0] == {"text": text}


def test_a_stream_from_the_server_itself_is_one_frame(own):
    assert [list(each) for each in own.frames(operation("rows.put", **ROW, data=1))] == [["task"]]
    assert [list(each) for each in own.frames(operation("rows.get", **ROW))] == [["message"]]


@pytest.mark.parametrize("task_id", ["unknown", "\0", "x/update#000000001"])
def test_an_unknown_task_id_starts_nothing(own, carol, task_id):
    before = head()
    for caller in own, carol:
        assert refusal(caller.rpc("SendMessage", message=message(taskId=task_id))) == NOT_FOUND
        assert refusal(caller.rpc("GetTask", id=task_id)) == NOT_FOUND
    assert head() == before


def test_a_mismatched_context_is_refused_and_a_missing_one_inferred(carol):
    task = carol.start(message("input-required"))
    before = head()

    wrong = carol.rpc("SendMessage", message=message(taskId=task["id"], contextId="other"))

    assert (refusal(wrong), head()) == ((-32602, "task.context_mismatch"), before)
    assert carol.start(message(taskId=task["id"]))["contextId"] == task["contextId"]


def test_a_finished_task_takes_no_message_cancel_or_subscriber(own, carol):
    for caller in own, carol:
        task_id = caller.start()["id"]
        assert refusal(caller.rpc("SendMessage", message=message(taskId=task_id)))[0] == -32004
        assert refusal(caller.rpc("SubscribeToTask", id=task_id))[0] == -32004
        assert refusal(caller.rpc("CancelTask", id=task_id)) == (-32002, "TASK_NOT_CANCELABLE")


def test_history_length_keeps_the_last_messages(carol):
    task_id = carol.start(message("input-required", "first"))["id"]
    assert "history" not in carol.start(message(text="last", taskId=task_id), historyLength=0)

    def texts(**params):
        return [
            each["parts"][0]["text"] for each in carol.get(task_id, **params).get("history", [])
        ]

    assert texts() == texts(historyLength=9) == ["first", "Go on.", "last"]
    assert texts(history_length=2) == ["Go on.", "last"]
    assert texts(historyLength=0) == []


def test_anothers_task_looks_like_a_missing_one(behind, keys):
    carol, dave = behind(), behind(caller="dave")
    task_id = carol.start(message("input-required"))["id"]
    for caller in dave, Caller(carol.agent, keys):
        for method, params in {
            "GetTask": {"id": task_id},
            "CancelTask": {"id": task_id},
            "SubscribeToTask": {"id": task_id},
            "SendMessage": {"message": message(taskId=task_id)},
            "ListTaskPushNotificationConfigs": {"taskId": task_id},
            "DeleteTaskPushNotificationConfig": {"taskId": task_id, "id": "x"},
        }.items():
            assert refusal(caller.rpc(method, **params)) == NOT_FOUND
        assert caller.result("ListTasks")["totalSize"] == 0
    assert (
        refusal(dave.rpc("SendMessage", message=message(referenceTaskIds=[task_id]))) == NOT_FOUND
    )


def test_a_list_pages_through_tasks_newest_first(own, monkeypatch):
    now_ms = clock.now_ms()
    monkeypatch.setattr(clock, "now_ms", lambda: now_ms)
    ids = [own.start()["id"] for _ in range(5)]

    pages = [own.result("ListTasks", pageSize=2)]
    while token := pages[-1]["nextPageToken"]:
        pages.append(own.result("ListTasks", pageSize=2, pageToken=token))

    assert [task["id"] for page in pages for task in page["tasks"]] == ids[::-1]
    assert [page["totalSize"] for page in pages] == [5, 5, 5]
    assert "artifacts" not in pages[0]["tasks"][0]


def test_large_tasks_end_a_page_early(own, monkeypatch):
    monkeypatch.setattr("provenance.records.ANSWER_BYTES", 25_000)
    ids = [own.start(message(text="x" * 10_000))["id"] for _ in range(3)]

    first = own.result("ListTasks")
    last = own.result("ListTasks", pageToken=first["nextPageToken"])

    assert [[task["id"] for task in page["tasks"]] for page in (first, last)] == [
        ids[:0:-1],
        ids[:1],
    ]
    assert last["nextPageToken"] == ""


def test_a_list_filters_by_state_and_time(carol, later):
    waiting = carol.start(message("input-required"))
    later(60)
    done = carol.start()

    def ids(**params):
        return [task["id"] for task in carol.result("ListTasks", **params)["tasks"]]

    assert ids(status="TASK_STATE_INPUT_REQUIRED") == [waiting["id"]]
    assert ids(statusTimestampAfter=done["status"]["timestamp"]) == [done["id"]]
    for bad in (
        {"pageSize": 101},
        {"pageToken": "x"},
        {"status": "x"},
        {"statusTimestampAfter": "x"},
    ):
        assert carol.rpc("ListTasks", **bad)["error"]["code"] == -32602
