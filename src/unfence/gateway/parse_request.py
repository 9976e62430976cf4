"""The body of `POST /v1/parse`. No field can name a program, a connection, a file or a Python type."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from unfence import BackendError, Reply
from unfence.gateway.definitions import Definition, definition_of
from unfence.gateway.errors import invalid
from unfence.gateway.fields import Fields


class _Code(Fields):
    language: str
    defines: list[str] = Field([])
    dialect: str | None = None
    ddl: str | None = None
    queries_only: bool = False
    allow_elided: bool = False
    gate: bool = True


class ParseRequest(Fields):
    reply: Any = None
    json_schema: dict[str, Any] | None = Field(None, alias="schema")
    code: Any = None
    tools: list[dict[str, Any]] | None = None
    finish_reason: str | None = None
    source: str | None = None

    def definition(self) -> Definition:
        if sum(target is not None for target in (self.json_schema, self.code, self.tools)) > 1:
            raise invalid(None, "give only one of schema, code and tools")
        if self.tools is not None:
            return definition_of("tools", {"tools": self.tools}, "tools")
        if self.code is not None:
            code = _Code.of({"language": self.code} if isinstance(self.code, str) else self.code, "code")
            return definition_of("code", code.model_dump(), "code")
        return definition_of("schema", self.json_schema, "schema")

    def whole_reply(self) -> Reply:
        try:
            return Reply.of(self.reply)
        except (TypeError, BackendError):
            raise invalid(
                "reply", "give the model's text, or a service's whole response with a reply"
            ) from None
