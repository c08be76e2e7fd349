import pytest

from tests.admin.conftest import auditor, login, operator, superuser  # noqa: F401
from tests.cohorts.checkout import Checkout
from tests.cohorts.team import Team


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "checkout")


@pytest.fixture
def team(enrol):
    def member(name, **details):
        grants = ["read:workspace/web", "write:workspace/web"]
        return enrol(name, grants=grants, emails=[f"{name}@example.com"], **details)

    ci = enrol("ci", grants=["attest:workspace/web"])
    return Team(member("ada"), member("ben"), member("hana", is_human=True), ci)
