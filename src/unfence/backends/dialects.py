"""The part of a JSON Schema that each service can take."""

from __future__ import annotations

from unfence.backends.choose import split_model
from unfence.errors import Path
from unfence.schema.nodes import ANNOTATIONS, DEFINITIONS, Node
from unfence.schema.translate import BOUNDS, Dialect, translate

_HOSTED_FORMATS = frozenset(
    {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
)
_GRAMMAR_FORMATS = frozenset({"date-time", "time", "date", "uuid"})

# No dialect has maxLength: a grammar meets it by closing the string mid-word, and that passes as valid.
# OpenAI's is also safe for a grammar, since local servers are reached under its name.
_COUNTS = frozenset({"pattern", "format", "minItems", "maxItems"})
GRAMMAR = Dialect(_COUNTS | BOUNDS | {"minLength"}, _GRAMMAR_FORMATS, seen_by_model=False)
LOOSE = Dialect(_COUNTS | BOUNDS, _GRAMMAR_FORMATS)
OPENAI = Dialect(
    _COUNTS | BOUNDS | {"multipleOf"}, _HOSTED_FORMATS, closed=True, all_required=True, number_bounds=True
)
ANTHROPIC = Dialect(
    _COUNTS - {"maxItems"}, _HOSTED_FORMATS | {"uri"}, closed=True, recursion=False, most_min_items=1
)


def is_cloud_model(name: str) -> bool:
    return name.endswith(("-cloud", ":cloud"))


def unenforced(model: str, schema: Node) -> list[tuple[Path, str]]:
    """The keywords that only validation will hold `model` to, each after the path of its subschema.

    Where the service can enforce nothing of the schema, the keyword that prevents it is among them.
    """
    provider, name = split_model(model)
    if provider == "ollama" and is_cloud_model(name):
        return [((), keyword) for keyword in schema if keyword not in ANNOTATIONS | DEFINITIONS | {"$schema"}]
    return translate(schema, {"ollama": GRAMMAR, "openai": OPENAI, "anthropic": ANTHROPIC}[provider]).left_out
