"""The body of `POST /v1/parse`. No field can name a program, a connection, a file or a Python type."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from unfence import BackendError, Reply
from unfence.gateway.definitions import TargetText, definition_of
from unfence.wire.fields import RequestFields
from unfence.wire.http_error import invalid, unsupported

_CODE_OPTIONS = {
    "defines": list,
    **dict.fromkeys(("dialect", "ddl"), str),
    **dict.fromkeys(("queries_only", "allow_elided", "gate"), bool),
}


@dataclass(frozen=True)
class ParseRequest:
    reply: Reply
    definition: TargetText
    finish_reason: str | None
    source: str | None


def read_parse_request(given: dict[str, Any]) -> ParseRequest:
    body = RequestFields(given)
    if "reply" not in given:
        raise invalid("reply", "is required")
    try:
        reply = Reply.of(body.rest.pop("reply", None))
    except (TypeError, BackendError):
        raise invalid("reply", "give the model's text, or a service's whole response with a reply") from None
    request = ParseRequest(
        reply, _definition(body), body.maybe("finish_reason", str), body.maybe("source", str)
    )
    _refuse_the_rest(body)
    return request


def _definition(body: RequestFields) -> TargetText:
    if len(body.rest.keys() & {"schema", "code", "tools"}) > 1:
        raise invalid(None, "give only one of schema, code and tools")
    if "tools" in body.rest:
        return definition_of("tools", {"tools": [tool.rest for tool in body.children("tools")]}, "tools")
    if body.holds("code", str):
        return definition_of("code", {"language": body.take("code", str)}, "code")
    if "code" in body.rest:
        return definition_of("code", _code(body.child("code")), "code")
    return definition_of("schema", body.maybe("schema", dict), "schema")


def _code(code: RequestFields) -> dict[str, Any]:
    keywords = {name: code.take(name, kind) for name, kind in _CODE_OPTIONS.items() if name in code.rest}
    if not all(isinstance(name, str) for name in keywords.get("defines", ())):
        raise code.invalid("defines", "must be a list of strings")
    keywords["language"] = code.take("language", str)
    _refuse_the_rest(code)
    return keywords


def _refuse_the_rest(fields: RequestFields) -> None:
    if fields.rest:
        raise unsupported(fields.param(next(iter(fields.rest))))
