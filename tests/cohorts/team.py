import hashlib
from dataclasses import dataclass

from cohorts import policies
from cohorts.entries import Mode, Terms
from provenance import authority, log, principals
from runtime import clock
from tests.cast import OPERATOR, A2AAgent, manifest_of

CHANGE = {"workspace": "web", "change": "pr-1"}


def sha(text):
    return hashlib.sha1(text.encode()).hexdigest()


def authored(name, *paths):
    paths = paths or [f"{name}.py"]
    return {
        "sha": sha(name + "".join(paths)),
        "author_email": f"{name}@example.com",
        "paths": paths,
    }


def range_of(*commits):
    return {"base": sha("base"), "head": commits[-1]["sha"], "commits": commits}


def witnesses(reply):
    found = manifest_of(reply)["cohort_witnesses"]
    return {witness["invariant"]: witness["witness_row"] for witness in found}


def set_policy(workspace="web", **terms):
    log.perform(OPERATOR, "policy", lambda call: policies.save(call, workspace, Terms(**terms)))


def lower_to_warn(seconds=3600, workspace="web"):
    until_ms = clock.now_ms() + seconds * 1000
    set_policy(workspace, mode=Mode.WARN, warn_reason="Trial", warn_until_ms=until_ms)


def revoke(name):
    log.perform(OPERATOR, "principals.revoke", lambda call: principals.revoke(call, name))


def violation(agent, operation, **arguments):
    """Send what must break an invariant, check that it changed nothing, and name the invariant."""
    before = authority.now().rev
    reply = agent.send(operation, **CHANGE | arguments)
    assert reply.get("error", {}).get("code") == -32006, reply
    assert authority.now().rev == before
    assert witnesses(reply) == {}
    return reply["error"]["data"]["invariant"]


@dataclass
class Team:
    """Two agents and a human who work in the workspace `web`, and its CI."""

    ada: A2AAgent
    ben: A2AAgent
    hana: A2AAgent
    ci: A2AAgent

    def open(self, *members, **arguments):
        arguments = CHANGE | {"members": members or ["ada", "ben"]} | arguments
        return self.ada.do("cohorts.open", **arguments)["fanout"]

    def commit(self, agent, fanout, *paths, **arguments):
        arguments = CHANGE | authored(agent.name, *paths) | arguments
        return agent.do("cohorts.commit", fanout=fanout, **arguments)["commit"]

    def finish(self, **arguments):
        """Open the change and record a commit by each agent. Returns the fanout."""
        fanout = self.open(**arguments)
        self.commit(self.ada, fanout)
        self.commit(self.ben, fanout)
        return fanout

    def seal(self, *commits, **arguments):
        submitted = {"range": range_of(*commits)} if commits else {}
        return self.ci.do("cohorts.seal", **CHANGE, **submitted, **arguments)

    def get(self, params=None):
        return self.ada.do("cohorts.get", params, **CHANGE)
