"""The definition of a request's target, as JSON text: a cache can key on it, and a worker be sent it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import jiter

import unfence
from unfence.result import as_json
from unfence.schema.offer import Offer
from unfence.wire.http_error import HttpError, invalid

TargetKind = Literal["schema", "tools", "code"]

LARGEST_SCHEMA = 256 * 1024
MOST_KEPT = 64
_LONGEST_SIMPLE = 8 * 1024
# In compact JSON, a quote that follows `{` or `,` and is not escaped opens a key or an item.
_REFERENCE = r'[{,]"\$(?:ref|dynamicRef|recursiveRef)":"'
_OUTSIDE_REFERENCE = re.compile(rf"{_REFERENCE}(?!#)")
_MAY_BE_SLOW = re.compile(
    rf'{_REFERENCE}|"(?:pattern|patternProperties|uniqueItems|unevaluated\w+)":|"regex"'
)


@dataclass(frozen=True)
class TargetText:
    kind: TargetKind
    text: str
    param: str = "tools"
    """Where the request has it, for an error."""

    @property
    def is_simple(self) -> bool:
        """Whether its length and a reply's bound the work of parsing."""
        is_short = len(self.text) <= _LONGEST_SIMPLE
        return self.kind != "code" and is_short and not _MAY_BE_SLOW.search(self.text)

    @property
    def target(self) -> Any:
        return _prepared(self)


def tools_definition(offer: Offer) -> TargetText:
    tools = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in offer.tools]
    keywords = {"tools": tools, "required": offer.required, "parallel": offer.parallel}
    return definition_of("tools", keywords, "tools")


def definition_of(kind: TargetKind, given: object, param: str) -> TargetText:
    """`given` is a JSON Schema or None, or else the keywords of `Tools` or `Code`."""
    text = as_json(given)
    if len(text) > LARGEST_SCHEMA:
        message = f"{param} has {len(text):,} characters; the limit is {LARGEST_SCHEMA:,}"
        raise HttpError(413, "schema_too_large", message, param)
    if _OUTSIDE_REFERENCE.search(text):  # The upstream might fetch it, even where it is never used.
        raise invalid(param, 'a $ref must point into its own schema, and so start with "#"')
    return TargetText(kind, text, param)


@lru_cache(MOST_KEPT)
def _prepared(definition: TargetText) -> Any:
    given = jiter.from_json(definition.text.encode())
    if definition.kind != "schema":
        given = (unfence.Tools if definition.kind == "tools" else unfence.Code)(**given)
    return unfence.prepare(given)
