import json
import subprocess
import sys

import pytest

from coordination import verify
from provenance.signing import Signer, encode_base64url
from provenance.verify import EXTENSION_URI
from runtime import canonical
from tests.evidence.test_verify_response import REQUEST, SIGNER, history, response

KEY = ("--key", SIGNER.public_text)
PRETTY = json.dumps(response(), indent=2, ensure_ascii=False)


@pytest.fixture
def save(tmp_path):
    def write(content, name="saved.json"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return str(path)

    return write


@pytest.fixture
def run(capsys):
    return lambda *arguments: (verify.main(arguments), capsys.readouterr().out)


@pytest.mark.parametrize(
    "content",
    [
        canonical.dumps(response()),
        json.dumps(dict(reversed(response().items()))).encode(),
        PRETTY.replace("\n", "\r\n").encode(),
        PRETTY.replace('"hydrate_log_rev": 3', '"hydrate_log_rev": 3.0').encode(),
        PRETTY.encode("utf-8-sig"),
        PRETTY.encode("utf-16"),
        PRETTY.encode("utf-16-be"),
    ],
    ids=["as sent", "reordered", "crlf", "whole float", "bom", "utf-16", "utf-16-be"],
)
def test_a_response_verifies_however_it_was_saved(save, run, content):
    assert run(save(content), *KEY) == (
        0,
        f"Valid. Key {SIGNER.key_id} signed that agent:alice called GetTask "
        "at 2027-01-15 08:00:00 UTC, revision 3.\n",
    )


@pytest.mark.parametrize(
    ("content", "sentence"),
    [
        (response() | {"extensions": {}}, "carries no manifest"),
        (response() | {"result": {}}, "result is not the one"),
        (PRETTY.replace("alice", "alicf").encode(), "changed after it was signed"),
        (PRETTY.replace('"id": 1,', '"id": 1, "result": {},').encode(), "duplicate key"),
        (response(Signer(b"x" * 32)), "different key"),
        ([], "not a JSON-RPC 2.0 response"),
        (b"", "not valid JSON"),
        (b"\xff\x00\xfe", "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_exits_1_with_one_sentence(save, run, content, sentence):
    code, output = run(save(content), *KEY)

    assert (code, output.count("\n")) == (1, 1)
    assert output.startswith("Not valid.")
    assert sentence in output


def test_a_response_does_not_pass_without_a_key(save, run):
    code, output = run(save(response()))

    assert code == 1
    assert "signer is unconfirmed" in output


def test_a_missing_file_a_bad_key_and_a_misplaced_option_are_named(save, run):
    path = save(response())

    assert "No such file" in run("absent.json", *KEY)[1]
    assert "--key is not a public key" in run(path, "--key", "abc")[1]
    assert run(path, *KEY, "--checkpoint", path)[0] == 1


def test_a_header_is_checked_against_the_body_and_request_given(save, run):
    header = encode_base64url(canonical.dumps(response()["extensions"][EXTENSION_URI]))
    manifest = save(header.encode() + b"\r\n", "header.txt")
    body, request = save(response()["result"], "body.json"), save(REQUEST, "request.json")

    assert "no result was compared" in run(manifest, *KEY)[1]
    assert run(manifest, *KEY, "--result", body, "--request", request)[0] == 0
    assert run(manifest, *KEY, "--result", request)[0] == 1


def test_todays_key_and_the_history_verify_a_response_from_before_a_rotation(save, run):
    today = Signer.generate()
    arguments = (save(response()), "--key", today.public_text)

    assert run(*arguments)[0] == 1
    assert run(*arguments, "--key-history", save(history(SIGNER, today), "keys.json"))[0] == 0


def test_verifying_never_loads_django(save):
    script = (
        "import sys; from coordination import verify; "
        "sys.exit(verify.main(sys.argv[1:]) or 'django' in sys.modules)"
    )
    finished = subprocess.run([sys.executable, "-c", script, save(response()), *KEY])

    assert finished.returncode == 0
