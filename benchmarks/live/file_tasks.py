"""Tasks from a file. A line is {"id": "payment-0", "prompt": ..., "schema": ..., "expect": ...}.

An id is a family and a number. A schema has objects, lists, options, dates and plain values, all required.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import create_model
from task import Task

PLAIN = {"string": str, "integer": int, "number": float, "boolean": bool}


def file_tasks(path: Path, count: int, families: list[str] | None) -> Iterator[Task]:
    for row in map(json.loads, path.read_text(encoding="utf-8-sig").splitlines()):
        family, _, number = row["id"].rpartition("-")
        if int(number) < count and (families is None or family in families):
            target = type_of({"title": family.title()} | row["schema"], row["schema"].get("$defs", {}))
            yield Task(family, int(number), row["prompt"], row["expect"], target, schema=row["schema"])


def type_of(schema: dict[str, Any], definitions: dict[str, Any]) -> Any:
    """The Python type for a schema, for the contenders that validate only types."""
    if "$ref" in schema:
        return type_of(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema["type"] == "object":
        fields = {name: (type_of(held, definitions), ...) for name, held in schema["properties"].items()}
        return create_model(schema["title"], **fields)
    if schema["type"] == "array":
        return list[type_of(schema["items"], definitions)]
    return date if schema.get("format") == "date" else PLAIN[schema["type"]]
