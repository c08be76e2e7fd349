"""Live servers for tests: one in a thread, or real processes."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest
import uvicorn

from runtime import wakeups
from runtime.http.protocol import BoundedProtocol

MANAGE = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]
ADMIN_PASSWORD = "correct horse battery"


def needs_programs(*names):
    missing = [name for name in names if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=30):
    """Return the first true value of `condition()`, or fail."""
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up_at, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


@contextmanager
def wake_delivered(topic):
    """Ends once the in-process server has heard the wake-up that the block causes."""
    began = time.monotonic_ns()
    yield
    eventually(lambda: wakeups._hub._woken_at[hash(topic) % wakeups._SLOTS] > began)


@contextmanager
def serving_in_thread(application):
    """Serve any ASGI application on loopback and yield its URL."""
    port = free_port()
    config = uvicorn.Config(
        application,
        port=port,
        http=BoundedProtocol,
        ws="none",
        log_config=None,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    eventually(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join(10)


@contextmanager
def admin_session(url, password=ADMIN_PASSWORD):
    """An HTTP client that has logged in through the admin's form."""
    with httpx.Client(base_url=url, timeout=60) as browser:
        token = browser.get("/admin/login/").cookies["csrftoken"]
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": token}
        assert browser.post("/admin/login/", data=form).status_code == 302
        yield browser


class Deployment:
    """An installation with its own data directory and, on PostgreSQL, its own database."""

    def __init__(self, directory):
        self.directory = directory
        self.processes = []
        self.env = os.environ | {
            "COORDINATION_DATA_DIR": str(directory / "data"),
            "COORDINATION_ADMIN_PASSWORD": ADMIN_PASSWORD,
            "DJANGO_SETTINGS_MODULE": "coordination.settings",
            "PYTHONPATH": str(Path(MANAGE[1]).parent),
        }
        self._cluster = os.environ.get("DATABASE_URL")
        self._database = f"deployment_{uuid.uuid4().hex}"

    def __enter__(self):
        if self._cluster:
            self._administer(f"CREATE DATABASE {self._database}")
            self.env["DATABASE_URL"] = (
                urlsplit(self._cluster)._replace(path=self._database).geturl()
            )
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(30)
        if self._cluster:
            self._administer(f"DROP DATABASE {self._database} WITH (FORCE)")

    def run(self, *arguments, **env):
        """Run `coordination ARGUMENTS` to its end."""
        return subprocess.run(
            [*MANAGE, *map(str, arguments)], env=self.env | env, capture_output=True, text=True
        )

    def add_principal(self, name, *options):
        added = self.run("principal", "add", name, "--json", *options)
        assert added.returncode == 0, added.stderr
        return json.loads(added.stdout)["token"]

    def start(self, *command):
        """Start a process that lasts until the test ends. Its output goes to `process.log`."""
        log = self.directory / f"process-{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command, env=self.env, cwd=self.directory, stdout=output, stderr=output
            )
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, *options, port=None):
        """Start `coordination serve` and return its URL once it answers."""
        port = port or free_port()
        process = self.start(*MANAGE, "serve", "--port", str(port), *options)
        url = f"http://127.0.0.1:{port}"

        def answers():
            assert process.poll() is None, process.log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/healthz", verify=False).is_success

        eventually(answers, seconds=90)
        return url

    def celery(self, *arguments):
        return self.start(sys.executable, "-m", "celery", "-A", "coordination.celery", *arguments)

    def _administer(self, statement):
        with psycopg.connect(self._cluster, autocommit=True) as connection:
            connection.execute(statement)
