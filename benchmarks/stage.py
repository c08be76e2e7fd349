"""Starting the servers that a benchmark measures."""

import os
import sys
from contextlib import suppress

import django
import httpx

from benchmarks.workloads import Agent
from tests.servers import Deployment, eventually, free_port


def enrol(deployment: Deployment, count: int) -> list[Agent]:
    """Make this process part of the deployment, and add principals to it."""
    os.environ.update(deployment.env)
    django.setup()
    from coordination import installation
    from tests.cast import add_principal

    installation.prepare()
    names = [f"agent-{number}" for number in range(count)]
    return [Agent(name, *add_principal(name)) for name in names]


def start_peer(deployment: Deployment, database_url: str, workers: int, *, tuned: bool) -> str:
    port = free_port()
    settings = [f"DATABASE_URL={database_url}"]
    if tuned:
        settings += ["PEER_TUNED=1", "OTEL_INSTRUMENTATION_A2A_SDK_ENABLED=false"]
    process = deployment.start(
        *("env", *settings, sys.executable, "-m", "uvicorn", "--factory"),
        *("benchmarks.peer:application", f"--port={port}", f"--workers={workers}"),
        *("--no-access-log", "--timeout-worker-healthcheck=60"),
    )

    def all_workers_started() -> bool:
        assert process.poll() is None, process.log.read_text()
        with suppress(httpx.TransportError):
            httpx.get(f"http://127.0.0.1:{port}/")
            return process.log.read_text().count("startup complete") >= workers
        return False

    eventually(all_workers_started, seconds=120)
    return f"http://127.0.0.1:{port}"


def finish_jobs() -> None:
    from runtime import jobs

    for name in ("checkpoints", "indexing"):
        jobs.registry[name].run()
