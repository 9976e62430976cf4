"""A schema's constraints in words, for the prompt and for feedback."""

from __future__ import annotations

import json

from unfence.schema.nodes import Node

_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters long",
    "maxLength": "at most {} characters long",
    "pattern": "matching the regular expression {}",
    "minItems": "at least {} items long",
    "maxItems": "at most {} items long",
    "minProperties": "with at least {} keys",
    "maxProperties": "with at most {} keys",
}
_BOUNDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")
FORMATS = {
    "date": "a date as YYYY-MM-DD",
    "time": "a time as HH:MM:SS with its UTC offset",
    "date-time": "a date and time as YYYY-MM-DDTHH:MM:SS with its UTC offset",
    "duration": "an ISO 8601 duration",
    "email": "an email address",
    "uri": "a full URL",
}
# No short wording is exact for these, so they are quoted.
_QUOTED = frozenset(
    {"not", "if", "then", "else", "contains", "minContains", "maxContains", "propertyNames"}
    | {"dependentRequired", "dependentSchemas", "dependencies"}
)
WORDED = frozenset({*_LIMITS, "format", "uniqueItems"})


def rules_of(node: Node) -> list[str]:
    """Each one completes "it is …"."""
    limits = dict(node)
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(limits.get(flag), bool) and limits.pop(flag) and bound in limits:  # Draft 4.
            limits[flag] = limits.pop(bound)
    if node.get("type") == "number":  # Told "at most 5", a small model looks for a whole number.
        limits |= {bound: f"{limits[bound]}.0" for bound in _BOUNDS if type(limits.get(bound)) is int}
    rules = [wording.format(limits[keyword]) for keyword, wording in _LIMITS.items() if keyword in limits]
    if "format" in node:
        rules.append(FORMATS.get(node["format"], f"in {node['format']} format"))
    if node.get("uniqueItems"):
        rules.append("without repeats")
    if examples := node.get("examples"):
        rules.append(f"such as {as_json(examples[0] if isinstance(examples, list) else examples)}")
    if quoted := {keyword: held for keyword, held in node.items() if keyword in _QUOTED}:
        rules.append(f"valid under {as_json(quoted)}")
    return rules


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
