"""Each page's `sh` and `python` blocks, pasted in order into one terminal beside `make run`.

The pages share a server, as they do for a reader, so each must add principals of its own.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT
from tests.servers import MANAGE, Deployment, free_port, needs_programs

RUNNABLE = ("sh", "python")
# Where the pages put the server, and an agent of the reader's own.
SERVER_PORT, AGENT_PORT = "8000", "9000"

pytestmark = needs_programs("bash", "curl", "git", "jq")


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("installation")) as deployed:
        for name in ("DATABASE_URL", "REDIS_URL"):
            deployed.env.pop(name, None)
        yield deployed.env, urlsplit(deployed.serve("--open")).port


@pytest.fixture
def paste(installation, tmp_path):
    """Runs a script where the reader stands: a checkout, with its environment activated."""
    env, port = installation
    programs = tmp_path / ".venv" / "bin"
    programs.mkdir(parents=True)
    for name, command in ("coordination", MANAGE), ("python", [sys.executable]), ("activate", []):
        body = f'exec {shlex.join(command)} "$@"' if command else ""
        (programs / name).write_text(f"#!/bin/sh\n{body}\n")
        (programs / name).chmod(0o755)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / ".curlrc").write_text("fail-with-body\nshow-error\n")
    env = env | {
        "PATH": f"{programs}{os.pathsep}{env['PATH']}",
        "CURL_HOME": str(tmp_path),
        "GIT_CONFIG_GLOBAL": os.devnull,
    }
    ports = {SERVER_PORT: str(port), AGENT_PORT: str(free_port())}

    def run(script):
        for address in re.findall(r"https?://([\w.:-]+)", script):
            assert address in (f"127.0.0.1:{known}" for known in ports), f"it would call {address}"
        script = re.sub(rf"\b({'|'.join(ports)})\b", lambda named: ports[named[0]], script)
        transcript = tmp_path.with_suffix(".log")
        with transcript.open("w") as output:
            terminal = subprocess.Popen(
                ["bash", "-euxo", "pipefail", "-c", script],
                env=env,
                cwd=tmp_path,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            assert terminal.wait() == 0, transcript.read_text()
        finally:
            # What the page left running in the background.
            with suppress(ProcessLookupError):
                os.killpg(terminal.pid, signal.SIGKILL)

    return run


def as_shell(block):
    return f"python - <<'END'\n{block.content}END\n" if block.info == "python" else block.content


@pytest.mark.parametrize("page", [page for page in PAGES if page.blocks(*RUNNABLE)], ids=str)
def test_a_pages_snippets_run(page, paste):
    paste("".join(map(as_shell, page.blocks(*RUNNABLE))))


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("curl -s http://127.0.0.1:8000/api/rooms/none | cat; true", "room.not_found"),
        ("echo $NEVER_SET; true", "unbound variable"),
        ("echo https://example.com", "it would call example.com"),
    ],
)
def test_a_broken_snippet_is_noticed(paste, script, complaint):
    with pytest.raises(AssertionError, match=complaint):
        paste(script)
