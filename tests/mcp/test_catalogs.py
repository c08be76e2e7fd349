import json

import pytest
from jsonschema import Draft202012Validator
from mcp import MCPError

SHARED = {"ask", "start_choosing", "close_room"}


def test_both_revisions_that_discovery_lists_are_spoken(connect, http):
    spoken = [connect("/mcp", mode).client.protocol_version for mode in ("auto", "legacy")]

    transports = http.get("/.well-known/grp.json").json()["transports"]
    assert spoken == transports["mcp_protocol_versions"] == ["2026-07-28", "2025-11-25"]


def test_the_catalogs_share_only_the_authority_gated_tools(tools, host_tools):
    participant, host = set(tools.listed()), set(host_tools.listed())

    assert participant & host == SHARED
    assert participant >= {"join_room", "read_room", "discuss", "propose", "choose", "abstain"}
    assert participant >= {"wait", "outcome", "request_turn", "composing"}
    assert host >= {"create_room", "list_rooms", "list_decisions", "wait_outcome", "list_events"}


def test_a_host_tool_cannot_be_called_at_the_participants_address(tools):
    with pytest.raises(MCPError, match="No such tool"):
        tools.call("create_room")


def test_every_tool_has_a_description_and_a_valid_schema_without_a_mandate(connect):
    for tool in (connect("/mcp").listed() | connect("/mcp/host").listed()).values():
        schema = tool.input_schema
        Draft202012Validator.check_schema(schema)
        assert tool.description
        assert set(schema["required"]) <= set(schema["properties"])
        assert "mandate" not in schema["properties"]
        assert "\\Z" not in json.dumps(schema)


def test_a_schema_joins_the_request_struct_to_the_rooms_arguments(connect):
    listed = connect("/mcp").listed()

    assert listed["discuss"].input_schema["required"] == ["slug", "body"]
    assert listed["request_turn"].input_schema["required"] == ["slug"]
    assert listed["read_room"].annotations.read_only_hint
    signal = {"slug": "s", "kind": "drafting", "scope": {"kind": "room"}}
    validator = Draft202012Validator(listed["start_working_signal"].input_schema)
    assert validator.is_valid(signal)
    assert not validator.is_valid(signal | {"scope": {"kind": "galaxy"}})
