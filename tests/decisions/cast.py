from dataclasses import dataclass

from provenance import authority
from rooms.receipts import jws
from rooms.receipts.verify import verify_outcome
from tests.cast import Member, RoomUnderTest, ok

AT_ONCE = {"early_close": True, "settle_window": 0}


def signer():
    return authority.now().authority.signer


def verify(document):
    return verify_outcome(document, [signer().public_key])


def choose(member, choice, **body):
    return member.post("/choose", choice=choice, **body)


@dataclass
class Jury:
    room: RoomUnderTest
    creator: Member
    ann: Member
    ben: Member

    def ask(self, **body):
        return self.creator.post(
            "/ask", **{"question": "Lunch?", "options": ["soup", "pie"]} | body
        )

    def vote(self, *choices, **body):
        """Ann, Ben and the creator choose, in that order. Returns the last reply."""
        voters = (self.ann, self.ben, self.creator)
        return [ok(choose(*pair, **body)) for pair in zip(voters, choices, strict=False)][-1]

    def change(self, **settings):
        ok(self.creator.request("PATCH", "/settings", {"settings": settings}))

    def view(self, **query):
        return ok(self.creator.get(**query))

    def outcome(self):
        return ok(self.creator.get("/outcome"))

    def receipt(self, seq=1):
        """The `grp` claim of a decision's receipt, once the whole chain has verified."""
        outcome = self.outcome()
        assert verify(outcome).problems == []
        signed = outcome["decisions"][seq - 1]["receipt_jws"]
        return jws.verified_claims(signed, [signer().public_key])["grp"]
