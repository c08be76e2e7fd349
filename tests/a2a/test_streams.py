from tests.a2a.calling import change_grant, message, refusal, state
from tests.cast import manifest_of


def summary(frame):
    [(kind, body)] = frame.items()
    return body["artifact"]["parts"][0]["text"] if kind == "artifactUpdate" else state(body)


def test_chunks_pass_through_in_order(carol):
    frames = carol.frames(message("chunks"))

    assert list(map(summary, frames)) == ["SUBMITTED", "WORKING", "one", "two", "COMPLETED"]
    last_chunk = frames[3]["artifactUpdate"]
    assert (last_chunk["append"], last_chunk["lastChunk"]) == (True, True)
    assert last_chunk["taskId"] == frames[0]["task"]["id"]


def test_a_send_stream_ends_when_input_is_required(carol):
    first = carol.frames(message("input-required"))
    second = carol.frames(message(taskId=first[0]["task"]["id"]))

    assert list(map(summary, first)) == ["SUBMITTED", "INPUT_REQUIRED"]
    assert (list(second[0]), summary(second[-1])) == (["task"], "COMPLETED")


def test_work_outlives_a_dropped_stream_and_a_subscription_starts_with_a_snapshot(carol, upstream):
    with carol.stream("SendStreamingMessage", message=message("held", "dropped")) as replies:
        task_id = next(replies)["result"]["task"]["id"]
        assert "one" in (summary(reply["result"]) for reply in replies)

    with carol.stream("SubscribeToTask", id=task_id) as replies:
        snapshot = next(replies)["result"]["task"]
        upstream.release("dropped")
        rest = [summary(reply["result"]) for reply in replies]

    assert snapshot["artifacts"][0]["parts"] == [{"text": "one"}]
    assert rest == ["two", "COMPLETED"]


def test_subscribers_get_equal_frames_across_turns(carol):
    task_id = carol.start(message("input-required"))["id"]
    with (
        carol.stream("SubscribeToTask", 1, id=task_id) as first,
        carol.stream("SubscribeToTask", 2, id=task_id) as second,
    ):
        carol.start(message("input-required", taskId=task_id))
        carol.start(message(taskId=task_id))
        seen = [[(each["result"], manifest_of(each)) for each in it] for it in (first, second)]

    assert seen[0] == seen[1]
    assert summary(seen[0][-1][0]) == "COMPLETED"


def test_revocation_ends_a_stream_with_a_signed_error(carol, upstream):
    task_id, text = carol.hold()
    with carol.stream("SubscribeToTask", id=task_id) as replies:
        next(replies)
        change_grant("revoke", "carol", "delegate:agent/echo")
        upstream.release(text)
        assert list(map(refusal, replies)) == [(-32005, "capability.not_granted")]
