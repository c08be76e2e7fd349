"""The OpenAPI document, and the page that shows it."""

import re

import pytest
from jsonschema import Draft202012Validator
from playwright.sync_api import expect, sync_playwright
from schemathesis.specs.openapi.definitions import OPENAPI_31

from coordination.a2a.methods import METHODS
from coordination.a2a.operations import OPERATIONS
from tests.admin.test_browser import CHROMIUM, OFFLINE
from tests.cast import bearer, ok


@pytest.fixture
def document(http):
    return ok(http.get("/api/openapi.json"))


def operations(document):
    return [operation for methods in document["paths"].values() for operation in methods.values()]


def test_the_document_is_valid_openapi(document):
    Draft202012Validator(OPENAPI_31).validate(document)
    for schema in document["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)
    referred_to = set(re.findall("#/components/schemas/([^']+)", str(document)))
    assert referred_to <= document["components"]["schemas"].keys()


def test_every_route_has_a_plain_path_a_summary_and_an_id_of_its_own(document):
    assert [path for path in document["paths"] if not re.fullmatch(r"[\w/.{}-]+", path)] == []
    assert [each["operationId"] for each in operations(document) if not each["summary"]] == []
    assert len({each["operationId"] for each in operations(document)}) == len(operations(document))


def test_every_a2a_method_and_operation_is_described(document):
    description = document["paths"]["/a2a"]["post"]["description"]
    assert [name for name in (*METHODS, *OPERATIONS) if f"`{name}`" not in description] == []
    schemas = document["components"]["schemas"]
    assert [name for name in OPERATIONS if not schemas[name]["description"]] == []


@pytest.mark.parametrize("path", ["/a2a", "/mcp", "/mcp/host"])
def test_the_examples_fit_their_schema_and_work(document, http, alice, path):
    body = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]
    validator = Draft202012Validator(body["schema"] | {"components": document["components"]})
    assert body["examples"]
    for example in body["examples"].values():
        validator.validate(example["value"])
        assert "result" in ok(http.post(path, json=example["value"], headers=bearer(alice.token)))


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_the_page_sends_an_example_and_loads_nothing_from_elsewhere(server, alice, document):
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type != "error" or faults.append(line.text))
        page.on("request", lambda r: r.url.startswith(server) or faults.append(r.url))
        page.goto(f"{server}/api/docs")
        expect(page.locator(".opblock")).to_have_count(len(operations(document)), timeout=30_000)

        page.get_by_role("button", name="Authorize").click()
        page.get_by_label("auth-bearer-value").fill(alice.token)
        page.get_by_role("button", name="Apply credentials").first.click()
        page.get_by_role("button", name="Close").first.click()
        page.locator("#operations-A2A-post_a2a .opblock-summary-control").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()

        answer = page.locator(".live-responses-table")
        expect(answer).to_contain_text("TASK_STATE_COMPLETED", timeout=30_000)
    assert faults == []
