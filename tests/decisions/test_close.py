import pytest

from provenance import integrity, keys
from provenance.authority import Authority
from rooms.decisions import ending
from rooms.visits import Caller
from tests.cast import OPERATOR, error_code, ok
from tests.decisions.cast import AT_ONCE, choose, verify


def test_receipts_chain_in_the_order_sealed_and_end_with_the_conclusion(jury):
    seated = jury(max_open_decisions=2, **AT_ONCE)
    ok(seated.ask(question="Dinner?"))
    ok(seated.ann.post("/discuss", body="Soup, surely", decision=2))
    seated.vote("soup", "soup", decision=2)
    seated.vote("pie", "pie")
    closed = ok(seated.creator.post("/close", statement="Fed."))
    outcome = seated.outcome()
    lunch, dinner = outcome["decisions"]
    assert (dinner["prev_hash"], lunch["prev_hash"]) == (None, dinner["receipt_hash"])
    assert closed["prev_hash"] == lunch["receipt_hash"]
    assert outcome["conclusion"]["closing_statement"] == "Fed."
    assert [seated.receipt(seq)["deliberation_message_count"] for seq in (1, 2)] == [0, 1]
    report = verify(outcome)
    assert (report.receipts, report.recounted, report.notes) == (3, 2, [])
    assert integrity.check().findings == []


def test_a_concluded_room_is_read_only(jury):
    seated = jury(ask=None, conversation_policy="speaking_turns")
    request_id = seated.ann.request_turn()
    ok(seated.creator.post("/close"))
    assert seated.ann.wait_for_turn(request_id)["speaking_turn"]["target"]["status"] == "concluded"
    for refused in (seated.ask(), choose(seated.ann, "1"), seated.creator.post("/close")):
        assert error_code(refused) == (400, "room.concluded")
    assert "read-only" in seated.view()["brief"]
    assert seated.view(since=0)["new"][-1]["type"] == "room_concluded"
    assert verify(seated.outcome()).problems == []


def test_closing_and_canceling_need_the_conclusion_authority(jury):
    ann = jury().ann
    assert error_code(ann.post("/close")) == (403, "authority.denied")
    assert error_code(ann.post("/decisions/1/cancel", reason="No")) == (403, "authority.denied")


def test_a_room_closes_once_its_open_decision_is_canceled(jury):
    seated = jury()
    seated.vote("pie")
    assert error_code(seated.creator.post("/close")) == (400, "decision.not_open")
    [listed] = ok(seated.ann.get("/decisions"))["decisions"]
    ok(seated.creator.post(f"/decisions/{listed['id']}/cancel", reason="Wrong day"))
    ok(seated.creator.post("/close"))
    receipt = seated.receipt()
    assert (receipt["outcome"]["status"], receipt["outcome"]["winning_option"]) == (
        "canceled",
        None,
    )
    assert receipt["cancellation"] == {
        "reason": "Wrong day",
        "canceled_by": f"participant:{seated.creator.id}",
        "authority": "conclusion_authority:operator",
    }


@pytest.mark.parametrize("reference", ["0", "2", "9" * 30, "%00", "é"])
def test_canceling_an_unknown_decision_lists_the_open_ones(jury, reference):
    refused = jury().creator.post(f"/decisions/{reference}/cancel", reason="No")
    assert error_code(refused) == (404, "decision.not_found")
    assert "Lunch?" in refused.json()["error"]["message"]


def test_an_operator_of_the_server_concludes_past_an_open_decision(jury):
    seated = jury(conclusion_authority={"kind": "none"})
    ending.close.run(Caller(operator=OPERATOR), seated.room.slug, ending.Close("Halted"))
    assert seated.view()["status"] == "concluded"
    assert seated.receipt()["cancellation"]["canceled_by"] == "user:admin"


def test_no_outcome_is_committed_without_its_receipt(jury, monkeypatch):
    def missing(_):
        raise keys.KeyUnavailable("The key is gone.")

    seated = jury(**AT_ONCE)
    seated.vote("pie")
    with monkeypatch.context() as patch:
        patch.setattr(Authority, "signer", property(missing))
        assert error_code(choose(seated.ben, "pie"))[1] == "signing.key_unavailable"
    assert seated.view()["decision"]["choices_cast"] == 1
