import subprocess

import pytest

from coordination.client import A2AClient, Host
from coordination.client.a2a import advertised_key
from tests.database import ON_POSTGRESQL, needs_postgresql
from tests.servers import Deployment, admin_session

ROW = {"workspace": "alice", "table": "notes", "id": "a\0b"}


class Installation:
    """A served installation with something in it, and the check that a copy has all of it."""

    def __init__(self, deployment):
        self.token = deployment.add_principal("alice")
        url = deployment.serve()
        self.key = advertised_key(url)
        with A2AClient(url, self.token, server_key=self.key) as a2a, Host(url, self.token) as host:
            a2a.do("rows.put", **ROW, data="kept 🦉")
            self.room = host.create_room("Before the copy", name="Ada")
            with self.room.turn() as turn:
                turn.discuss("Said before.")

    def check_carries_on_in(self, deployment):
        url = deployment.serve()
        with A2AClient(url, self.token, server_key=self.key) as a2a, Host(url) as host:
            read = a2a.do("rows.get", **ROW)
            assert read.data["data"] == "kept 🦉"
            assert a2a.do("rows.put", **ROW, data="new").rev == read.rev + 1
            with host.join(self.room.slug, name="Ben").turn() as turn:
                assert [message.said for message in turn.messages] == ["Said before."]
        with admin_session(url) as browser:
            assert "Before the copy" in browser.get("/admin/rooms/room/").text
        checked = deployment.run("log", "check")
        assert checked.returncode == 0, checked.stdout + checked.stderr


def test_a_backup_taken_while_serving_restores(deployment, tmp_path_factory):
    original = Installation(deployment)

    with Deployment(tmp_path_factory.mktemp("restored")) as restored:
        backup = restored.directory / "data"
        assert deployment.run("database", "backup", backup).returncode == 0
        if ON_POSTGRESQL:
            target, dump = restored.env["DATABASE_URL"], backup / "coordination.pgdump"
            subprocess.run(["pg_restore", "--no-owner", "--dbname", target, dump], check=True)

        original.check_carries_on_in(restored)


def test_a_backup_never_overwrites(deployment, tmp_path):
    deployment.add_principal("alice")

    assert "File exists" in deployment.run("database", "backup", tmp_path).stderr


@needs_postgresql
@pytest.mark.timeout(240)
def test_the_embedded_database_moves_to_postgresql(deployment):
    production = {name: deployment.env.pop(name) for name in ("DATABASE_URL", "REDIS_URL")}
    original = Installation(deployment)
    assert "Stop the embedded" in deployment.run("database", "move", **production).stderr
    deployment.processes[0].terminate()
    deployment.processes[0].wait()

    deployment.env |= production
    moved = deployment.run("database", "move")

    assert moved.returncode == 0, moved.stderr
    original.check_carries_on_in(deployment)
