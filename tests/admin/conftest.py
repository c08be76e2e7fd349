import pytest
from django.contrib.auth.models import Group, User
from django.test import Client


@pytest.fixture
def login(db):
    """`login("olga", "Compliance officer")` returns a test client with that user's session."""

    def as_user(name, *groups, **flags):
        user = User.objects.create(username=name, is_staff=True, **flags)
        user.groups.set(Group.objects.get(name=group) for group in groups)
        client = Client(SERVER_NAME="localhost")
        client.force_login(user)
        client.user = user
        return client

    return as_user


@pytest.fixture
def officer(login):
    return login("olga", "Compliance officer")


@pytest.fixture
def operator(login):
    return login("otto", "Operator")


@pytest.fixture
def auditor(login):
    return login("audrey", "Auditor")


@pytest.fixture
def superuser(login):
    return login("root", is_superuser=True)
