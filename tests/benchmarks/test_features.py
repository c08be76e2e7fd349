import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import MANAGE


@pytest.mark.timeout(600)
def test_the_feature_benchmark_reaches_every_door_at_tiny_sizes():
    database = "postgresql" if os.environ.get("DATABASE_URL") else "sqlite"
    options = f"--database {database} --deltas 600 --events 30 --seats 3 --waits 8 --rounds 1"

    run = subprocess.run(
        [sys.executable, "-m", "benchmarks.features", *options.split()],
        cwd=Path(MANAGE[1]).parent,
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stderr
    timed = ["REST review", "A2A rows.list", "MCP wait", "Gateway SendMessage", "cohort check"]
    timed += ["/admin/rooms/room/N/work/", "log check", "Bare Ed25519", "8 parked waits"]
    assert [feature for feature in timed if feature not in run.stdout] == []
