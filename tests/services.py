"""Throw-away PostgreSQL and Redis servers on loopback, for CI, benchmarks and fault runs.

`python -m tests.services COMMAND…` runs a command with DATABASE_URL and REDIS_URL pointing at them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

from tests.servers import eventually, free_port


def _postgres_program(name):
    # Debian keeps the server's programs off the PATH.
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")) or [shutil.which(name)]
    return found[-1] or sys.exit(f"{name} was not found; install PostgreSQL.")


class Service:
    def __enter__(self):
        self.port = free_port()
        self.directory = Path(tempfile.mkdtemp(prefix="coordination-service-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)

    def prepare(self):
        pass


class PostgreSQL(Service):
    # It refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None

    def __init__(self, *, durable=True):
        self.durable = durable

    def url(self, database="postgres"):
        return f"postgres://postgres@127.0.0.1:{self.port}/{database}"

    def create(self, database):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {database}")
        return self.url(database)

    def prepare(self):
        if self.user:
            shutil.chown(self.directory, self.user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")

    def start(self):
        options = (
            f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' "
            f"-c max_connections=300 -c fsync={'on' if self.durable else 'off'}"
        )
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", self.directory / "log")

    def stop(self):
        """Without a checkpoint, as in a crash."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def _run(self, program, *arguments):
        command = [_postgres_program(program), "-D", self.directory / "data", *arguments]
        subprocess.run(
            command, user=self.user, cwd=self.directory, check=True, stdout=subprocess.DEVNULL
        )


class Redis(Service):
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        program = shutil.which("redis-server") or sys.exit("redis-server was not found.")
        command = [program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.directory, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        with suppress(redis.ConnectionError), redis.from_url(self.url()) as client:
            return client.ping()


if __name__ == "__main__":
    with PostgreSQL(durable=False) as postgresql, Redis() as broker:
        urls = {"DATABASE_URL": postgresql.url(), "REDIS_URL": broker.url()}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | urls).returncode)
