"""A seat that does shared work, reading counters before each write as the official CLI does."""

from contextlib import contextmanager

from provenance.models import Head
from tests.cast import Member, ok

PLAN = "# Plan\n\nShip on Friday.\n\nTell support.\n"
COMMIT = {
    "provider": "git",
    "uri": "https://example.org/team/repo.git",
    "path": "docs/plan.md",
    "provider_revision": "a" * 40,
    "verification": "asserted",
}


def text(reference):
    return {"kind": "text", "reference": reference}


@contextmanager
def nothing_changes(worker):
    before = Head.objects.get().rev, ok(worker.get(since=0))
    yield
    assert (Head.objects.get().rev, ok(worker.get(since=0))) == before


class Worker(Member):
    @classmethod
    def of(cls, member):
        return cls(member.http, member.slug, member.id, member.token)

    def put(self, path, **body):
        return self.request("PUT", path, body)

    def guard(self):
        return {"X-GRP-Expected-Room-Revision": ok(self.get(since=0))["state_revision"]}

    def watch(self, wait=0, **query):
        return ok(self.get("/next-action", wait=wait, **{"for": "activity"}, **query))

    def start(self, title="Write the plan", **fields):
        return ok(self.post("/actions", title=title, **fields))["action"]

    def current(self, action):
        return ok(self.get(f"/actions/{action['id']}"))["action"]

    def history(self, action):
        return ok(self.get(f"/actions/{action['id']}", reviews=1))

    def act(self, verb, action, headers=None, **body):
        body = {"expected_revision": self.current(action)["revision"], **body}
        return self.post(f"/actions/{action['id']}/{verb}", headers, **body)

    def write(self, content=PLAN, action=None, **fields):
        """Create a native artifact."""
        if action:
            revision = self.current(action)["revision"]
            fields |= {"action_id": action["id"], "expected_action_revision": revision}
        made = self.post("/artifacts", name="Plan", kind="native", content=content, **fields)
        return ok(made)["artifact"]

    def open(self, artifact, **query):
        return ok(self.get(f"/artifacts/{artifact['id']}", **query))

    def claim(self, artifact, **body):
        revision = self.open(artifact)["artifact"]["revision"]
        return self.post(f"/artifacts/{artifact['id']}/claim", expected_revision=revision, **body)

    def publish(self, artifact, action=None, **body):
        now = self.open(artifact)["artifact"]
        pins = {
            "expected_revision": now["revision"],
            "base_revision_id": now["current_revision_id"],
        }
        if action:
            pins["action_id"] = action["id"]
        return self.post(f"/artifacts/{artifact['id']}/revisions", **pins | body)

    def draft(self):
        """A group action with its artifact."""
        action = self.start(completion="group")
        return action, self.write(action=action)

    def submit(self, action, **body):
        action = self.current(action)
        artifact = self.open({"id": action["target_artifact_id"]})["artifact"]
        pins = {
            "expected_action_revision": action["revision"],
            "expected_artifact_revision": artifact["revision"],
            "artifact_revision_id": artifact["current_revision_id"],
        }
        return self.post(f"/actions/{action['id']}/request-review", **pins | body)

    def answer(self, seen, disposition="approve", **body):
        """Respond to the round shown in `seen`, an action as it was last read."""
        pins = {
            "expected_action_revision": seen["revision"],
            "artifact_revision_id": seen["review"]["artifact_revision_id"],
        }
        return self.put(f"/actions/{seen['id']}/review", disposition=disposition, **pins | body)

    def object_to(self, seen, **body):
        return self.answer(seen, "changes_requested", body="Not Friday.", **body)


def approve(action, editor, *reviewers):
    """Run one round in which everyone approves; returns the completed action."""
    action = ok(editor.submit(action))["action"]
    for reviewer in reviewers:
        action = ok(reviewer.answer(action))["action"]
    return action
