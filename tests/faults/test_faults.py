"""Short runs of the fault harness, and proof that its judge can see each kind of breach."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.faults.history import Post, Stored, Told, TurnTaken
from benchmarks.faults.judge import breaches
from tests.database import needs_postgresql


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "options",
    [
        pytest.param("--embedded --faults 2 --operations 1500", id="embedded"),
        pytest.param("--faults 5 --operations 3000", id="cluster", marks=needs_postgresql),
    ],
)
def test_nothing_is_lost_or_repeated(options):
    command = [sys.executable, "-m", "benchmarks.faults", *options.split()]

    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.endswith(" 0 breaches.\n")


@pytest.fixture
def clean_run():
    turns = [TurnTaken("r", "first", 0, 1, 1, 2), TurnTaken("r", "second", 2, 3, 2, 3)]
    posts = [Post("r", 3, 1, "first"), Post("r", 4, 2, "second")]
    told = Told(acknowledged={"a"}, refused={"b"}, manifest_leaves={"m"}, turns=turns)
    return told, Stored(2, [1, 2], Counter(a=1), {"m"}, posts)


@pytest.mark.parametrize(
    ("damage", "verdict"),
    [
        (lambda told, stored: stored.texts.clear(), "stored 0 times"),
        (lambda told, stored: stored.texts.update("a"), "stored 2 times"),
        (lambda told, stored: stored.texts.update("b"), "stored 1 times, not 0"),
        (lambda told, stored: stored.manifest_leaves.clear(), "holds the manifest"),
        (lambda told, stored: stored.revisions.remove(1), "gap"),
        (lambda told, stored: stored.posts.append(Post("r", 5, 2, "second")), "already over"),
        (lambda told, stored: told.turns.extend([TurnTaken("r", "x", 4, 5, 3)] * 2), "two holders"),
        (lambda told, stored: setattr(told.turns[1], "read_through", 2), "earlier holder spoke"),
        (lambda told, stored: told.turns.append(TurnTaken("r", "x", 0, 1, 3)), "overtaken"),
        (lambda told, stored: told.stranded.append("x"), "slept through"),
    ],
)
def test_the_judge_sees(clean_run, damage, verdict):
    assert breaches(*clean_run) == []

    damage(*clean_run)

    [breach] = breaches(*clean_run)
    assert verdict in breach
