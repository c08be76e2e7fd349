"""JSON Schemas of structs, and the OpenAPI objects that wrap them."""

from collections.abc import Iterable
from typing import Any

import msgspec

Json = dict[str, Any]

REFERENCE = "#/components/schemas/{name}"


class Schemas:
    """Made together, so that two structs of one name get different components."""

    def __init__(self, shapes: Iterable[type]) -> None:
        distinct = list(dict.fromkeys(shapes))
        references, self.components = msgspec.json.schema_components(
            distinct, ref_template=REFERENCE
        )
        self.references: dict[type, Json] = dict(zip(distinct, references, strict=True))

    def of(self, shape: type) -> Json:
        schema: Json = self.components[self.references[shape]["$ref"].rpartition("/")[2]]
        return schema


def content(schema: object, media_type: str = "application/json", **more: object) -> Json:
    return {"content": {media_type: {"schema": schema, **more}}}


def parameter(name: str, place: str, schema: object, required: bool = False) -> Json:
    return {"name": name, "in": place, "required": required, "schema": schema}


def headers(descriptions: dict[str, str]) -> list[Json]:
    return [
        parameter(name, "header", {"type": "string"}) | {"description": description}
        for name, description in descriptions.items()
    ]
