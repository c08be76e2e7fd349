import httpx
import pytest
from django.contrib.auth.models import User
from django.test import Client

from coordination.admin import login

PASSWORD = "a long enough password"


@pytest.fixture(autouse=True)
def _olga(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    User.objects.create_user("olga", password=PASSWORD, is_staff=True)


def attempt(password, name="olga", address="192.0.2.1"):
    client = Client(SERVER_NAME="localhost", REMOTE_ADDR=address)
    return client.post("/admin/login/", {"username": name, "password": password})


def test_after_five_wrong_passwords_even_the_right_one_waits(later):
    for _ in range(5):
        assert "correct username and password" in attempt("wrong").text

    assert "Too many failed logins" in attempt(PASSWORD).text
    later(login.WINDOW_MINUTES * 60 + 1)
    assert attempt(PASSWORD).url == "/admin/"


def test_a_strangers_guesses_do_not_lock_the_owner_out():
    for _ in range(8):
        attempt("wrong", address="192.0.2.66")

    assert attempt(PASSWORD).status_code == 302


def test_one_address_cannot_try_a_password_on_every_name():
    for number in range(login.LIMITS["address"]):
        attempt("wrong", name=f"user{number}")

    assert "Too many failed logins" in attempt(PASSWORD).text


def test_logging_in_often_is_never_throttled():
    assert {attempt(PASSWORD).status_code for _ in range(35)} == {302}


def test_behind_a_local_proxy_each_visitor_is_counted_apart(server):
    def through_proxy(password, address):
        with httpx.Client(base_url=server, headers={"X-Forwarded-For": address}) as browser:
            token = browser.get("/admin/login/").cookies["csrftoken"]
            typed = {"username": "olga", "password": password, "csrfmiddlewaretoken": token}
            return browser.post("/admin/login/", data=typed)

    for _ in range(5):
        through_proxy("wrong", "192.0.2.66")

    assert "Too many failed logins" in through_proxy(PASSWORD, "192.0.2.66").text
    assert through_proxy(PASSWORD, "192.0.2.1").status_code == 302
