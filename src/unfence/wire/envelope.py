"""Tools, and OpenAI's structured output, want an object at the root. Any other answer travels in one."""

from __future__ import annotations

import re

from unfence.schema.nodes import Node, closed_object
from unfence.wire.decoder import is_json

TOOL = "answer"
TOOL_DESCRIPTION = "Give the answer."
ASK_FOR_ENVELOPE = 'Put the whole answer in a JSON object, under the key "answer".'

_OPENING = re.compile(r'\s*\{\s*"answer"\s*:\s*')
_LONGEST_OPENING = 40


class Envelope:
    """`schema` is what to send. The answer is taken out as text, so that its digits stay as written."""

    def __init__(self, schema: Node | None) -> None:
        self.schema = schema
        self._used = schema is not None and schema.get("type") != "object"
        self._held = "" if self._used else None
        if schema is not None and self._used:
            inner = {keyword: held for keyword, held in schema.items() if keyword != "$defs"}
            self.schema = closed_object({"answer": inner})
            if "$defs" in schema:
                self.schema["$defs"] = schema["$defs"]

    def piece(self, text: str) -> str:
        """A streamed piece, less what belongs to the envelope's opening."""
        if self._held is None:
            return text
        self._held += text
        opening = _OPENING.match(self._held)
        if not opening and len(self._held) < _LONGEST_OPENING:
            return ""
        text, self._held = self._held[opening.end() if opening else 0 :], None
        return text

    def opened(self, text: str) -> str:
        if not (self._used and (opening := _OPENING.match(text))):
            return text
        inner = text[opening.end() :]
        before, brace, after = inner.rpartition("}")
        if brace and not after.strip() and is_json(answer := before.rstrip().removesuffix(",")):
            return answer
        # The last brace may be a container's own. A scalar stays inside, since only the envelope
        # shows that it is whole: 12 may be the start of 125.
        return inner if inner.startswith(("{", "[")) else text
