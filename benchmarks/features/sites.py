"""An installation that was filled to a size: its database, its data directory and its server."""

import os
import re
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from benchmarks.features.cast import Cast, Size
from tests.servers import Deployment, free_port
from tests.services import PostgreSQL

# Django must be set up before the module can be imported, so it cannot be run with `-m`.
_FILL = "import django; django.setup(); from benchmarks.features import fill; fill.main()"
_SERVICES = ("DATABASE_URL", "REDIS_URL")


class Cluster(PostgreSQL):
    """A PostgreSQL server whose files outlast it."""

    def __init__(self, directory: Path, *, durable: bool) -> None:
        super().__init__(durable=durable)
        self.directory = directory

    def __enter__(self) -> "Cluster":
        self.port = free_port()
        if not self.directory.exists():
            self.directory.mkdir()
            self.prepare()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._run("pg_ctl", "stop", "-w", "-m", "fast", "-t", "600")


class Site(Deployment):
    """Its own directory holds everything, so that a later run can take it up again."""

    metrics_token = secrets.token_hex()

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        super().__init__(directory)
        self._cluster = None
        self.env = {name: value for name, value in self.env.items() if name not in _SERVICES}
        self.env["COORDINATION_REQUESTS_PER_MINUTE"] = str(10**8)
        self.env["COORDINATION_METRICS_TOKEN"] = self.metrics_token

    @property
    def cast(self) -> Cast:
        return Cast.load(self.directory / "cast.json")

    def fill(self, size: Size) -> None:
        arguments = msgspec.json.encode(size).decode(), self.directory / "cast.json"
        filling = self.start(sys.executable, "-c", _FILL, *arguments)
        assert filling.wait() == 0, filling.log.read_text()

    def serve_one_worker(self) -> None:
        self.url = self.serve()
        self.server = self.processes[-1]

    def command(self, *arguments: object, **env: str) -> None:
        done = self.run(*arguments, **env)
        assert done.returncode == 0, done.stdout + done.stderr


def status(pid: int, name: str) -> int:
    """A figure from Linux's account of a process, or 0 once it has ended. Memory is in KB."""
    found = re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) if found else 0


@contextmanager
def opened(database: str, directory: Path, *, durable: bool) -> Iterator[Site]:
    with ExitStack() as stack:
        site = Site(directory)
        if database == "postgresql":
            cluster = stack.enter_context(Cluster(directory / "cluster", durable=durable))
            site.env["DATABASE_URL"] = cluster.url()
        yield stack.enter_context(site)


@contextmanager
def filled(database: str, directory: Path, size: Size, kept: Path | None = None) -> Iterator[Site]:
    """Filled with durability off, then opened with it on. What is `kept` is only ever copied."""
    with opened(database, kept or directory, durable=False) as site:
        site.fill(size)
    if kept:
        # Unlike shutil, it keeps the owner, on which PostgreSQL insists.
        subprocess.run(["cp", "-a", kept, directory], check=True)
    os.sync()
    with opened(database, directory, durable=True) as site:
        yield site
