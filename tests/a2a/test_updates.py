from functools import reduce

import pytest

from coordination.a2a import updates
from coordination.a2a.wire import Artifact, ArtifactUpdate, Frame, Part, State, Status, Task

WORKING = Task("t", Status(State.WORKING), "c")


def story(*words, name="story"):
    return Artifact(name, [Part(text=word) for word in words])


def chunk(artifact, append=False):
    return Frame(artifact_update=ArtifactUpdate("t", artifact, "c", append))


def test_chunks_merge_by_artifact_id():
    frames = [chunk(story("a")), chunk(story("x", name="other")), chunk(story("b"), append=True)]
    task = reduce(updates.apply, frames, WORKING)
    assert task.artifacts == [story("a", "b"), story("x", name="other")]


def test_a_chunk_for_an_unknown_artifact_is_an_error():
    with pytest.raises(updates.UnknownArtifact, match="story"):
        updates.apply(WORKING, chunk(story("a"), append=True))


def test_a_late_update_leaves_a_terminal_state_alone():
    done = Task("t", Status(State.CANCELED), "c")
    assert updates.apply(done, updates.status_frame(done, Status(State.WORKING))) == done


@pytest.mark.parametrize("later", [story("a"), story("a", "b"), story("rewritten"), story()])
def test_the_updates_between_two_snapshots_lead_from_one_to_the_other(later):
    known = Task("t", Status(State.WORKING), "c", [story("a")])
    seen = Task("t", Status(State.COMPLETED), "c", [later], metadata={"cost": 3})
    assert reduce(updates.apply, updates.between(known, seen), known) == seen


def test_an_artifact_that_grew_is_sent_as_its_new_parts():
    known = Task("t", Status(State.WORKING), "c", [story("a")])
    seen = Task("t", Status(State.WORKING, timestamp="later"), "c", [story("a", "b")])
    assert list(updates.between(known, seen)) == [chunk(story("b"), append=True)]
