import os
import socket
import tempfile
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import connection

from coordination import installation
from coordination.management.base import LocalCommand
from provenance import keys
from runtime import db
from runtime.http.protocol import BoundedProtocol

SHUTDOWN_SECONDS = 10


class Command(LocalCommand):
    help = "Migrate, make keys and the admin user on the first start, and serve."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1)
        parser.add_argument(
            "--open", action="store_true", help="Let anyone who can reach it create rooms."
        )

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1 or port < 1:
            raise CommandError("--workers and --port must be 1 or more.")
        if workers > 1 and not (db.is_postgresql() and settings.REDIS_URL):
            raise CommandError(
                "Several workers need PostgreSQL and Redis, to share writes and wake-ups: "
                "set DATABASE_URL and REDIS_URL."
            )
        signer = keys.load_current()
        _check_address_is_free(host, port)
        _configure(host, port, is_open=options["open"] or settings.OPEN_ROOMS)
        self._greet(signer.public_text, installation.ensure_admin())
        connection.close()
        with tempfile.TemporaryDirectory(prefix="coordination-metrics-") as shared_metrics:
            if workers > 1:
                os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared_metrics
            self._serve(host, port, workers)

    def _serve(self, host: str, port: int, workers: int) -> None:
        uvicorn.run(
            "coordination.asgi:application",
            host=host,
            port=port,
            workers=workers,
            lifespan="on",
            http=BoundedProtocol,
            ws="none",
            access_log=False,
            log_config=None,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=60,
        )

    def _greet(self, public_key: str, password: str | None) -> None:
        self.stdout.write(f"Coordination is serving at {settings.PUBLIC_URL}")
        self.stdout.write(f"Admin: {settings.PUBLIC_URL}/admin/")
        if password:
            self.stdout.write(
                f"Log in as {installation.ADMIN_USERNAME} with the password {password} "
                "(shown only now)"
            )
        self.stdout.write(f"Manifests are signed by {public_key}")
        if settings.OPEN_ROOMS:
            self.stdout.write(
                "Open mode: anyone who can reach this server can create rooms "
                "and use unregistered did:key mandates."
            )
        self.stdout.flush()


def _check_address_is_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.args[0]) if isinstance(error.args[0], int) else error
        raise CommandError(f"Cannot listen on {host} port {port}: {reason}.") from None


def _configure(host: str, port: int, *, is_open: bool) -> None:
    """Apply the options to this process, and through the environment to its workers."""
    url = settings.CONFIGURED_URL
    if not url:
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        # So that other commands, such as `demo`, find this server.
        (settings.DATA_DIR / "bound_url").write_text(url)
    os.environ.update(COORDINATION_PUBLIC_URL=url, COORDINATION_OPEN=str(is_open))
    settings.PUBLIC_URL, settings.OPEN_ROOMS = url, is_open
    settings.ALLOWED_HOSTS.append(str(urlsplit(url).hostname))
