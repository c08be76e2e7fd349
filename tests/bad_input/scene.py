"""A private room and a workspace, and ways to make what a request about them must name."""

import uuid
from functools import cached_property

from provenance import transparency
from provenance.models import Manifest
from tests.a2a.calling import Caller, keys_of
from tests.cast import RoomUnderTest, bearer, ok
from tests.cohorts.team import authored, range_of
from tests.work.cast import Worker

GRANTS = [
    "read:workspace/alice",
    "write:workspace/alice",
    "attest:workspace/alice",
    "delegate:agent/echo",
]
PLENTY = 1_000_000
CONFIG = {
    "invite_authority": {"kind": "any_participant"},
    "conclusion_authority": {"kind": "any_participant"},
    "max_deliberation_messages_per_participant": PLENTY,
    "max_total_deliberation_messages": PLENTY,
}


def unique():
    return str(uuid.uuid4())


class Scene:
    """Alice owns everything. Each method makes a new thing, so no request depends on another."""

    password = "open the pod bay doors"

    def __init__(self, enrol, hook_url):
        self.enrol, self.hook_url = enrol, hook_url
        self.alice = enrol("alice", grants=GRANTS, emails=["alice@example.com"])
        self.http = self.alice.http
        self.new_room()

    @cached_property
    def keys(self):
        return keys_of(self.http)

    @cached_property
    def ben(self):
        return self.enrol("ben", grants=GRANTS, emails=["ben@example.com"])

    def new_room(self, **config):
        body = {"about": "A test", "password": self.password, "config": CONFIG | config}
        made = self.http.post("/api/rooms", json=body, headers=bearer(self.alice.token))
        self.room = RoomUnderTest.of(self.http, ok(made))
        self.owner = Worker.of(self.room.creator)
        self.peer = Worker.of(self.join("Peer"))

    def join(self, name, principal=None):
        return self.room.join(name, principal and bearer(principal.token), password=self.password)

    def decision(self, **fields):
        asked = ok(self.owner.post("/ask", question="Which?", options=["a", "b"], **fields))
        return asked["decision"]

    def signal(self):
        made = ok(self.owner.post("/working-signals", scope={"kind": "room"}, kind="drafting"))
        return {"signal_id": made["working_signal"]["id"], "lease_token": made["lease_token"]}

    def invite(self):
        return ok(self.owner.post("/invites", label=unique()))["invite"]["code"]

    def webhook(self):
        return ok(self.owner.post("/webhooks", url=self.hook_url))["webhook_id"]

    def action(self, holder=None, **fields):
        return _pinned((holder or self.owner).start(**fields))

    def action_lease(self):
        action = self.owner.start()
        return {"action_id": action["id"], "claim_epoch": action["holder_epoch"]}

    def proposed_completion(self):
        action = self.owner.start(completion="group")
        result = {"kind": "text", "reference": "Done"}
        proposed = self.owner.act("complete", action, self.owner.guard(), result=result)
        return _pinned(ok(proposed)["action"]) | {"headers": self.owner.guard()}

    def draft(self):
        action, artifact = self.owner.draft()
        return {
            "action_id": action["id"],
            "expected_action_revision": self.owner.current(action)["revision"],
            "expected_artifact_revision": artifact["revision"],
            "artifact_revision_id": artifact["current_revision_id"],
        }

    def review_round(self):
        """One that the peer has asked for."""
        action = ok(self.peer.submit(self.peer.draft()[0]))["action"]
        return {
            "action_id": action["id"],
            "expected_action_revision": action["revision"],
            "artifact_revision_id": action["review"]["artifact_revision_id"],
        }

    def artifact(self, **fields):
        artifact = self.owner.write(**fields)
        return {
            "artifact_id": artifact["id"],
            "expected_revision": artifact["revision"],
            "revision_id": artifact["current_revision_id"],
            "base_revision_id": artifact["current_revision_id"],
        }

    def artifact_lease(self):
        artifact = ok(self.owner.claim(self.owner.write(exclusive=True)))["artifact"]
        return {"artifact_id": artifact["id"], "claim_epoch": artifact["claim"]["epoch"]}

    def leaf(self):
        size = transparency.advance().size
        return {"leaf_hash": Manifest.objects.first().leaf_hash, "size": size}

    def row_key(self):
        return {"workspace": "alice", "table": "t", "id": unique()}

    def row(self):
        self.alice.do("rows.put", **(key := self.row_key()), data={"n": 1})
        return key

    def address(self):
        return f"row:workspace/alice/t#{self.row()['id']}"

    def change(self):
        return {"workspace": "alice", "change": unique()}

    def members(self):
        return [self.alice.name, self.ben.name]

    def fanout(self):
        change = self.change()
        return change, self.alice.do("cohorts.open", **change, members=self.members())["fanout"]

    def commit(self):
        change, fanout = self.fanout()
        return change | authored("alice") | {"fanout": fanout}

    def submission(self):
        return self.fanout()[0] | {"range": range_of(authored("alice"), authored("ben"))}

    def task(self, path):
        return Caller(self.alice, self.keys, path).start()["id"]

    def push_config(self, path):
        config = {"taskId": self.task(path), "id": "hook"}
        self.alice.rpc("CreateTaskPushNotificationConfig", path, **config, url=self.hook_url)
        return config


def _pinned(action):
    return {"action_id": action["id"], "expected_revision": action["revision"]}
