"""A tool as Ollama takes it. It drops `$ref`, so each definition is written out in place."""

from __future__ import annotations

from itertools import count
from typing import Any

from unfence.schema.nodes import Node, map_children

_MOST_COPIES = 500  # Definitions that each use the next one twice would double at every step.


def ollama_tool(name: str, description: str, schema: Node) -> dict[str, Any]:
    """`schema` is a translated one, so every reference is to its `$defs`."""
    copies = count()

    def inlined(node: Node, within: tuple[str, ...]) -> Node:
        if "$ref" in node:
            defined = schema["$defs"][key := node["$ref"].rpartition("/")[2]]
            if key in within or next(copies) >= _MOST_COPIES:
                return {"type": defined.get("type", "object")}
            return inlined(defined, (*within, key))
        written = map_children(node, lambda child: inlined(child, within))
        # A template shows a property's own type, and none inside `anyOf`.
        return written.pop("anyOf")[0] | written if len(written.get("anyOf", ())) == 1 else written

    parameters = inlined({keyword: held for keyword, held in schema.items() if keyword != "$defs"}, ())
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }
