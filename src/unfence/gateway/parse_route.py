"""`POST /v1/parse`. No field can name a program, a connection, a file or a Python type."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import Any

from unfence import BackendError, Reply
from unfence.gateway.definitions import TargetText, definition_of
from unfence.gateway.errors import http_error
from unfence.gateway.exchange import Exchange
from unfence.gateway.parser import Parser
from unfence.runlog import RunLog
from unfence.wire.decoder import Event
from unfence.wire.fields import RequestFields
from unfence.wire.http_error import invalid, unsupported

_CODE_OPTIONS = {
    "defines": list,
    **dict.fromkeys(("dialect", "ddl"), str),
    **dict.fromkeys(("queries_only", "allow_elided", "gate"), bool),
}


async def parsed(parser: Parser, log: RunLog | None, given: Event, exchange: Exchange) -> Event:
    body = RequestFields(given)
    if "reply" not in given:
        raise invalid("reply", "is required")
    try:
        reply = Reply.of(body.rest.pop("reply", None))
    except (TypeError, BackendError):
        raise invalid("reply", "give the model's text, or a service's whole response with a reply") from None
    definition = _definition(body)
    options = {name: body.maybe(name, str) for name in ("finish_reason", "source")}
    _refuse_the_rest(body)
    result = await parser.parse(definition, reply, **options)
    # What was too much for a worker must not be prepared here.
    if log and not (result.error and result.error.kind == "too_large"):
        await asyncio.to_thread(lambda: log.record(replace(result, target=definition.target)))
    if result.error is None:
        return result.to_dict()
    exchange.status = 422
    return result.to_dict() | exchange.encoder.error(http_error(result.error))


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
