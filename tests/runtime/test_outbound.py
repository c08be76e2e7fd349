"""Only loopback servers started here are dialled. Every other address ends at a mock network."""

import asyncio
import socket
import ssl
from ipaddress import ip_address

import httpx
import pytest

from runtime import outbound
from runtime.errors import Invalid
from runtime.outbound import AddressRefused, Guard
from tests.receiver import receiver, self_signed

PUBLIC = "93.184.216.34"


def to_loopback(host):
    return ["127.0.0.1"]


def post(guard, url, network=None):
    """Post through the guard, over the real network or a mock one."""

    async def send():
        client = outbound.async_client(guard)
        if network:
            client = httpx.AsyncClient(transport=outbound.GuardedTransport(guard, network))
        async with client:
            return await client.post(url, content=b"hello")

    return asyncio.run(send())


class Network(httpx.MockTransport):
    def __init__(self, down=()):
        self.dialled, self.down = [], down

    def handler(self, request):
        self.dialled.append(request.url.host)
        if request.url.host in self.down:
            raise httpx.ConnectError("down")
        return httpx.Response(200)


@pytest.mark.parametrize(
    "address",
    [
        *["0.0.0.0", "127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.100.100.200"],
        *["169.254.169.254", "168.63.129.16", "192.0.0.192", "224.0.0.1", "255.255.255.255"],
        *["::", "::1", "fe80::1", "fd00:ec2::254", "fec0::1", "ff0e::1", "::10.0.0.1"],
        *["::ffff:10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::", "2001::1"],
    ],
)
def test_private_and_special_addresses_are_not_admitted(address):
    assert not Guard().admits(ip_address(address))


@pytest.mark.parametrize("address", [PUBLIC, "2606:4700::1111", f"64:ff9b::{PUBLIC}"])
def test_public_addresses_are_admitted(address):
    assert Guard().admits(ip_address(address))


@pytest.mark.parametrize(
    "url",
    [
        *["", "hook", "file:///tmp/x", "https://", "https://a:b@hook.test", "https://hook.test:x"],
        *["https://hook.test:99999", "https://hook.test/\x00", "https://hook.test/" + "x" * 2000],
        *["http://localhost", "http://a.localhost.", "http://[::1]", "http://10.0.0.1", "http://["],
        *["http://127.1", "http://2130706433", "http://0x7f000001", "https://xn--a.test"],
    ],
)
def test_a_url_that_can_never_be_dialled_is_refused_when_registered(url):
    with pytest.raises(Invalid):
        Guard().check(url)


def test_registering_a_name_looks_nothing_up():
    lookups = []
    Guard(resolver=lookups.append).check("https://hook.test/path?key=1")
    assert lookups == []


def test_one_private_answer_refuses_the_name():
    network = Network()
    with pytest.raises(AddressRefused):
        post(Guard(resolver=lambda host: [PUBLIC, "10.0.0.1"]), "https://hook.test", network)
    assert network.dialled == []


def test_a_name_that_changes_its_answer_is_dialled_only_where_it_was_checked():
    answers, network = iter([[PUBLIC], ["10.0.0.1"]]), Network()
    guard = Guard(resolver=lambda host: next(answers))
    post(guard, "https://hook.test", network)
    with pytest.raises(AddressRefused):
        post(guard, "https://hook.test", network)
    assert network.dialled == [PUBLIC]


def test_the_next_address_is_tried_when_one_is_down():
    network = Network(down=["2606:4700::1111"])
    post(Guard(resolver=lambda host: ["2606:4700::1111", PUBLIC]), "https://hook.test", network)
    assert network.dialled == ["2606:4700::1111", PUBLIC]


def test_an_unknown_name_is_a_connection_error():
    def unknown(host):
        raise socket.gaierror("no such name")

    with pytest.raises(httpx.ConnectError, match="cannot resolve"):
        post(Guard(resolver=unknown), "https://hook.test", Network())


def test_a_private_server_is_reached_only_once_its_network_is_allowed():
    with receiver() as server:
        url = f"http://hook.test:{server.server_port}/in"
        with pytest.raises(AddressRefused):
            post(Guard(resolver=to_loopback), url)
        post(Guard(["127.0.0.1/32"], to_loopback), url)
    [seen] = server.requests
    assert (seen.headers["Host"], seen.body) == (f"hook.test:{server.server_port}", b"hello")


def test_redirects_and_proxies_are_not_followed(monkeypatch):
    with receiver() as server, receiver() as elsewhere:
        monkeypatch.setenv("HTTP_PROXY", elsewhere.url)
        server.status, server.headers = 307, {"Location": elsewhere.url}
        assert post(Guard(["127.0.0.1/32"]), server.url).status_code == 307
    assert elsewhere.requests == []


def test_the_certificate_is_checked_against_the_name(tmp_path, monkeypatch):
    certificate = self_signed("hook.test", tmp_path)
    trusting = ssl.create_default_context(cafile=certificate)
    monkeypatch.setattr(outbound, "tls_context", lambda: trusting)
    guard = Guard(["127.0.0.1/32"], to_loopback)
    with receiver(certificate) as server:
        assert post(guard, f"https://hook.test:{server.server_port}").status_code == 200
        with pytest.raises(httpx.ConnectError, match="Hostname mismatch"):
            post(guard, f"https://other.test:{server.server_port}")
