import re
import socket
import stat

import httpx
import pytest

import coordination
from tests.servers import admin_session, free_port


def one_line(finished):
    assert finished.returncode == 1
    [line] = finished.stderr.splitlines()
    return line


def test_the_first_start_prints_a_password_that_works_and_later_ones_do_not(deployment):
    del deployment.env["COORDINATION_ADMIN_PASSWORD"]
    url = deployment.serve("--open")
    greeting = deployment.processes[0].log.read_text()
    [password] = re.findall(r"password (\S+)", greeting)

    with admin_session(url, password) as browser:
        assert browser.get("/admin/").status_code == 200

    assert "anyone who can reach this server" in greeting
    assert httpx.get(f"{url}/.well-known/grp.json").json()["operator"]["contact"] == url
    deployment.serve()
    assert "password" not in deployment.processes[1].log.read_text()


def test_only_its_owner_can_read_the_data_directory_and_keys(deployment):
    deployment.add_principal("alice")
    data = deployment.directory / "data"

    secrets = [data / "secret_key", *(data / "keys").iterdir()]

    assert stat.S_IMODE(data.stat().st_mode) == 0o700
    assert [stat.S_IMODE(path.stat().st_mode) for path in secrets] == [0o600, 0o600]


def test_a_busy_port_is_one_line(deployment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = one_line(deployment.run("serve", "--port", port))

    assert f"port {port}: Address already in use" in line


def test_an_unreachable_database_is_one_line_without_its_password(deployment):
    url = f"postgres://someone:hunter2@127.0.0.1:{free_port()}/nothing"

    line = one_line(deployment.run("serve", DATABASE_URL=url))

    assert "Cannot use the database" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COORDINATION_PUBLIC_URL", "coordination.example.com"),
        ("COORDINATION_PUBLIC_URL", "https://example.com/coordination"),
        ("COORDINATION_REQUESTS_PER_MINUTE", "0"),
        ("COORDINATION_SPEAKING_TURNS", "enabled"),
        ("COORDINATION_OUTBOUND_NETWORKS", "intranet"),
        ("DATABASE_URL", "mysql://someone:hunter2@127.0.0.1/name"),
        ("REDIS_URL", "localhost"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_it(deployment, name, value):
    line = one_line(deployment.run("key", "list", **{name: value}))

    assert line.startswith(f"{name} must be")
    assert "hunter2" not in line


@pytest.mark.parametrize("command", ["log check", "evidence export --out", "database backup"])
def test_nothing_vouches_for_an_installation_that_does_not_exist(deployment, tmp_path, command):
    output = [] if command == "log check" else [tmp_path / "output"]

    assert "There is no installation" in one_line(deployment.run(*command.split(), *output))
    assert list(tmp_path.iterdir()) == []


def test_the_command_knows_its_own_version_and_every_subcommand(deployment):
    assert deployment.run("--version").stdout == f"{coordination.__version__}\n"
    assert "--key-history" in deployment.run("help", "verify").stdout


def test_a_missing_key_is_one_line_and_is_not_replaced(deployment):
    deployment.add_principal("alice")
    keys = deployment.directory / "data" / "keys"
    [key] = keys.iterdir()
    key.unlink()

    assert key.stem in one_line(deployment.run("serve", "--port", free_port()))
    assert list(keys.iterdir()) == []


def test_several_workers_are_refused_without_redis(deployment):
    assert "REDIS_URL" in one_line(deployment.run("serve", "--workers", "2", REDIS_URL=""))


def test_deployment_checks_pass_with_an_https_address(deployment):
    deployment.add_principal("alice")

    checked = deployment.run(
        *("check", "--deploy", "--fail-level", "WARNING"),
        COORDINATION_PUBLIC_URL="https://coordination.example.com",
    )

    assert checked.returncode == 0, checked.stderr
