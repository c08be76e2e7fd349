"""The processes of compose.yaml behind deploy/nginx.conf, run natively."""

import os
import shlex
import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml

from tests.cast import RoomUnderTest, bearer, ok
from tests.database import needs_postgresql
from tests.servers import ADMIN_PASSWORD, eventually, free_port

ROOT = Path(__file__).parents[2]
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")

pytestmark = [
    needs_postgresql,
    pytest.mark.skipif(not NGINX, reason="needs nginx"),
    pytest.mark.timeout(300),
]


def start_nginx(deployment, public_port, web_port):
    here = deployment.directory
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", here / "key.pem", "-out", here / "certificate.pem"]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    site = (
        (ROOT / "deploy/nginx.conf")
        .read_text()
        .replace("listen 443", f"listen 127.0.0.1:{public_port}")
        .replace("127.0.0.1:8000", f"127.0.0.1:{web_port}")
        .replace("/etc/ssl/coordination", str(here))
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {here};" for kind in kinds)
    (here / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {here}/nginx.pid; error_log stderr; events {{}}\n"
        f"http {{ {temporary}\n{site} }}"
    )
    deployment.start(NGINX, "-c", here / "nginx.conf")
    return ssl.create_default_context(cafile=here / "certificate.pem")


def test_the_production_layout_works_through_the_proxy(deployment):
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    public_port, web_port = free_port(), free_port()
    url = deployment.env["COORDINATION_PUBLIC_URL"] = f"https://127.0.0.1:{public_port}"
    trusted = start_nginx(deployment, public_port, web_port)
    web = services["web"]["command"].replace("0.0.0.0", "127.0.0.1")
    deployment.serve(*shlex.split(web.removeprefix("coordination serve")), port=web_port)
    token = deployment.add_principal("alice")

    with httpx.Client(base_url=url, verify=trusted, timeout=70) as http:
        assert http.get("/readyz").status_code == 503
        for name in ("worker", "beat"):
            command = services[name]["command"].removeprefix("celery -A coordination.celery")
            deployment.celery(*shlex.split(command))
        eventually(lambda: http.get("/readyz").is_success, seconds=120)

        assert http.get("/.well-known/agent-card.json").json()["service_endpoint"] == f"{url}/a2a"
        check_admin_login(http, url)
        check_waits_and_streams(http, token)
        check_a_dead_database_is_noticed(http, deployment.env["DATABASE_URL"])


def check_admin_login(http, url):
    token = http.get("/admin/login/").cookies["csrftoken"]
    form = {"username": "admin", "password": ADMIN_PASSWORD, "csrfmiddlewaretoken": token}
    logged_in = http.post("/admin/login/", data=form, headers={"Origin": url})
    assert "Secure" in logged_in.headers["Set-Cookie"]
    assert http.get("/admin/").status_code == 200


def check_waits_and_streams(http, token):
    room = RoomUnderTest.create(http, token, conversation_policy="speaking_turns")
    ada, ben = room.creator, room.join("Ben")
    ada.request_turn()
    stream_path = f"/api/rooms/{room.slug}/events/stream"
    with http.stream("GET", stream_path, headers=bearer(ben.token)) as stream:
        with ThreadPoolExecutor() as threads:
            bens_request = ben.request_turn()
            assert ben.wait_for_turn(bens_request, wait=50)["status"] == "timeout"
            waiting = threads.submit(ben.wait_for_turn, bens_request)
            ok(ada.say("Through the proxy.", ada.observe()))
            assert waiting.result()["speaking_turn"]["target"]["status"] == "granted"
        assert any("Through the proxy." in line for line in stream.iter_lines())


def check_a_dead_database_is_noticed(http, database_url):
    name = database_url.rpartition("/")[2]
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as cluster:
        cluster.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        cluster.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
            [name],
        )
        assert "database" in http.get("/readyz").json()["reason"]
        assert http.get("/healthz").status_code == 200
        cluster.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    eventually(lambda: http.get("/readyz").is_success)
