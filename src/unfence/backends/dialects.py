"""What a model's service will not enforce of a JSON Schema."""

from __future__ import annotations

from unfence.backends.choose import split_model
from unfence.errors import Path
from unfence.schema.dialects import ANTHROPIC, GRAMMAR, OPENAI
from unfence.schema.nodes import ANNOTATIONS, DEFINITIONS, Node
from unfence.schema.translate import translate
from unfence.wire.ollama.request_writer import is_cloud_model


def unenforced(model: str, schema: Node) -> list[tuple[Path, str]]:
    """The keywords that only validation will hold `model` to, each after the path of its subschema.

    Where the service can enforce nothing of the schema, the keyword that prevents it is among them.
    """
    provider, name = split_model(model)
    if provider == "ollama" and is_cloud_model(name):
        return [((), keyword) for keyword in schema if keyword not in ANNOTATIONS | DEFINITIONS | {"$schema"}]
    return translate(schema, {"ollama": GRAMMAR, "openai": OPENAI, "anthropic": ANTHROPIC}[provider]).left_out
