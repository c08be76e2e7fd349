"""The promises that must survive any fault. Each check yields a sentence for each breach."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from benchmarks.faults.history import Post, Stored, Told, TurnTaken


def breaches(told: Told, stored: Stored) -> list[str]:
    found = [*told.wrong_answers, *_writes(told, stored), *_revisions(stored)]
    found += [
        f"The waiter for {request_id} slept through its turn." for request_id in told.stranded
    ]
    turns, posts = defaultdict(list), defaultdict(list)
    for turn in told.turns:
        if turn.epoch:
            turns[turn.room].append(turn)
    for post in sorted(stored.posts, key=lambda post: post.seq):
        posts[post.room].append(post)
    for room in turns.keys() | posts.keys():
        granted = sorted(turns[room], key=lambda turn: turn.epoch)
        found += [*_grants(granted, posts[room]), *_queue_order(granted)]
    return found


def _writes(told: Told, stored: Stored) -> Iterator[str]:
    for text in told.acknowledged | told.refused | stored.texts.keys():
        expected = int(text in told.acknowledged)
        if stored.texts[text] != expected:
            yield f"The write {text} is stored {stored.texts[text]} times, not {expected}."
    for leaf in told.manifest_leaves - stored.manifest_leaves:
        yield f"A client holds the manifest {leaf}, and the log does not."


def _revisions(stored: Stored) -> Iterator[str]:
    if stored.revisions != list(range(1, stored.head + 1)):
        yield f"The revisions are not 1 to {stored.head} without a gap."


def _grants(granted: list[TurnTaken], posts: list[Post]) -> Iterator[str]:
    for earlier, later in pairwise(granted):
        if earlier.epoch == later.epoch:
            yield f"Epoch {later.epoch} of {later.room} had two holders."
    for first, second in pairwise(posts):
        if first.epoch >= second.epoch:
            yield f"Event {second.seq} of {second.room} spent a grant that was already over."
    by_epoch, last_seq = {post.epoch: post for post in posts}, 0
    for turn in granted:
        if turn.read_through is not None and turn.read_through < last_seq:
            yield f"An earlier holder spoke in {turn.room} while epoch {turn.epoch} had the floor."
        if post := by_epoch.get(turn.epoch):
            last_seq = post.seq
            if post.request_id != turn.request_id:
                yield f"Epoch {turn.epoch} of {turn.room} was spent by another request."


def _queue_order(granted: list[TurnTaken]) -> Iterator[str]:
    latest_sent = 0.0
    for turn in granted:
        if turn.accepted_at < latest_sent:
            yield f"{turn.request_id} was overtaken by a request sent after it was accepted."
        latest_sent = max(latest_sent, turn.sent_at)
