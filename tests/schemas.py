"""Checks REST responses against GRP's published schemas, where a copy lies beside the checkout."""

import json
import re
from datetime import datetime
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match

from rooms.turns.validator import validate_speaking_turn_projection

PROTOCOLS = Path(__file__).parent.parent.parent / "shared" / "protocols"
COORDINATION = PROTOCOLS / "grp-coordination.schemas.json"
BASE = PROTOCOLS / "grp-v0.1.openapi.json"
AVAILABLE = COORDINATION.exists() and BASE.exists()

needs_schemas = pytest.mark.skipif(not AVAILABLE, reason=f"GRP's schemas are not in {PROTOCOLS}")

_formats = FormatChecker()


@_formats.checks("date-time", raises=ValueError)
def _is_date_time(value):
    return not isinstance(value, str) or ("T" in value and datetime.fromisoformat(value).tzinfo)


def check_response(method, url, status, body):
    """Fail unless `body`, parsed from JSON, is what GRP allows for this request and status.

    Routes that GRP does not describe pass, except that errors under /api/rooms need the envelope.
    """
    path = urlsplit(str(url)).path
    if status == 200 and isinstance(body, dict) and "speaking_turn" in body:
        surface = "wait" if path.endswith("/next-action") else "operation"
        if "page" in body:
            surface = "read"
        validate_speaking_turn_projection(body["speaking_turn"], surface=surface)
    if AVAILABLE and (validator := _validator_for(method.upper(), path, status)):
        error = best_match(validator.iter_errors(body))
        assert error is None, (
            f"{method} {path} -> {status} breaks GRP's schema at {error.json_path}: "
            f"{error.message[:500]}\n{json.dumps(body)[:2000]}"
        )


def _validator_for(method, path, status):
    errors, routes = _validators()
    if status >= 400:
        return errors if path.startswith("/api/rooms") else None
    matching = (found for route, found in routes if route.fullmatch(f"{method} {path}"))
    return next(matching, None) if status == 200 else None


@cache
def _validators():
    coordination = json.loads(COORDINATION.read_bytes())
    base = json.loads(BASE.read_bytes())

    def validator(schema):
        if isinstance(schema, str):
            schema = {"$ref": f"#/$defs/{schema}"}
        root = {**schema, "$defs": coordination["$defs"], "components": base["components"]}
        return Draft202012Validator(root, format_checker=_formats)

    schemas = {
        f"{method.upper()} {path}": content["schema"]
        for path, operations in base["paths"].items()
        for method, operation in operations.items()
        if (content := operation["responses"]["200"].get("content", {}).get("application/json"))
    }
    # The coordination profile restates reads and waits, and its versions replace the base's.
    schemas |= {route: entry["response"] for route, entry in coordination["operations"].items()}
    routes = [
        (re.compile(re.sub(r"\{\w+\}", "[^/]+", route)), validator(schema))
        for route, schema in schemas.items()
    ]
    return validator("Error"), routes
