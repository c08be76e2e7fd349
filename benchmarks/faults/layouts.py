"""The two ways to deploy, and what can go wrong with each. A fault ends as a supervisor would
end it: by starting again whatever died, and nothing else."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from tests.servers import Deployment, free_port
from tests.services import PostgreSQL, Redis, Service

OUTAGE_SECONDS = 0.5


class Layout:
    servers = 1

    def __init__(self, stack: ExitStack, directory: Path) -> None:
        self.deployment = stack.enter_context(Deployment(directory))
        self.ports = [free_port() for _ in range(self.servers)]
        self.urls = [f"http://127.0.0.1:{port}" for port in self.ports]
        self.deployment.env["COORDINATION_PUBLIC_URL"] = self.urls[0]
        self.running: dict[int, subprocess.Popen] = {}
        self.faults: dict[str, Callable[[], None]] = {
            f"kill server {number + 1}": partial(self._kill_server, port)
            for number, port in enumerate(self.ports)
        }

    def start(self) -> None:
        for port in self.ports:
            self._serve(port)

    def _serve(self, port: int) -> None:
        self.deployment.serve(port=port)
        self.running[port] = self.deployment.processes[-1]

    def _kill_server(self, port: int) -> None:
        self.running[port].kill()
        self.running[port].wait()
        self._serve(port)


class Embedded(Layout):
    def __init__(self, stack: ExitStack, directory: Path) -> None:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        # A disk of its own, so that filling it harms nothing else. Mounting one takes root.
        self.disk = directory / "data"
        self.disk.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=1g,mode=700", "tmpfs", self.disk]
        has_own_disk = subprocess.run(mount, capture_output=True).returncode == 0
        if has_own_disk:
            stack.callback(subprocess.run, ["umount", "--lazy", self.disk], check=True)
        super().__init__(stack, directory)
        if has_own_disk:
            self.faults["fill the disk"] = self._fill_disk

    def _fill_disk(self) -> None:
        filler = self.disk / "filler"
        with filler.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        # SQLite reuses its journal for a while before it needs to grow.
        time.sleep(6 * OUTAGE_SECONDS)
        filler.unlink()


class Cluster(Layout):
    servers = 2

    def __init__(self, stack: ExitStack, directory: Path) -> None:
        postgresql, redis = stack.enter_context(PostgreSQL()), stack.enter_context(Redis())
        os.environ.update(DATABASE_URL=postgresql.url(), REDIS_URL=redis.url())
        super().__init__(stack, directory)
        self.faults |= {
            "crash PostgreSQL": partial(self._restart, postgresql),
            "kill Redis": partial(self._restart, redis),
            "stop the Celery worker": self._stop_worker,
        }

    def start(self) -> None:
        super().start()
        self.deployment.celery("beat")
        self._start_worker()

    def _start_worker(self) -> None:
        self.worker = self.deployment.celery("worker", "--concurrency", "2")

    def _stop_worker(self) -> None:
        self.worker.send_signal(signal.SIGTERM)
        self.worker.wait()
        time.sleep(OUTAGE_SECONDS)
        self._start_worker()

    def _restart(self, service: Service) -> None:
        service.stop()
        time.sleep(OUTAGE_SECONDS)
        service.start()
