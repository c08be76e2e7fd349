"""a2aproject/a2a-tck, branch 1.0-dev, against the gateway in front of the scenario agent."""

import json
import os
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

from coordination.a2a.deliveries import deliver_due
from tests.cast import add_principal

CHECKOUT = os.environ.get("A2A_TCK_DIR", "")
MOST_TESTS = 300


def outcomes(report):
    found = defaultdict(list)
    for case in ElementTree.parse(report).iter("testcase"):
        found[next((child.tag for child in case), "passed")].append(case.get("name"))
    return found


@pytest.mark.skipif(not CHECKOUT, reason="A2A_TCK_DIR does not name a checkout of the TCK")
@pytest.mark.timeout(900)
def test_the_tck_fails_only_what_the_extension_forces(server, carol, webhook, tmp_path):
    grants, report = ["delegate:agent/echo"], tmp_path / "report.xml"
    tokens = [add_principal(f"tck{number}", grants=grants)[0] for number in range(MOST_TESTS)]
    command = [
        *(Path(CHECKOUT, ".venv/bin/python"), "-m", "pytest", "tests/compatibility", "-q", "-rs"),
        *("-p", "tck_plugin", "--transport=jsonrpc", "--webhook-host=127.0.0.1", "--tb=short"),
        *(f"--sut-host={server}{carol.path}", f"--junitxml={report}"),
    ]
    env = {
        "PYTHONPATH": str(Path(__file__).parent),
        "TCK_TOKENS": json.dumps(tokens),
        "TCK_WEBHOOK": webhook.url,
    }

    with subprocess.Popen(command, cwd=CHECKOUT, env=env) as tck:
        while tck.poll() is None:
            deliver_due()
            time.sleep(0.1)

    found = outcomes(report)
    assert sorted(found["failure"] + found["error"]) == [
        # The card's `extensions` and `service_endpoint`, on the public and the extended card.
        "test_agent_card_validates_against_schema",
        "test_must_requirement[CARD-EXT-001-jsonrpc]",
        # The manifest's member names.
        "test_no_snake_case_keys",
    ]
    # A set-up step that fails shows as a skip, so the passes are counted too.
    assert len(found["passed"]) == 99
