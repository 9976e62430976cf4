"""Parsing that stalls no other request.

A schema is a small program: a pattern or a chain of references can run for hours. So only work that is surely
short is done in the event loop. The rest goes to a worker, which has a time limit.
"""

from __future__ import annotations

import math
import time
from dataclasses import replace
from functools import partial
from typing import Any

import unfence
from unfence import Problem, Reply, ReplyError, Result, TargetError
from unfence.gateway.definitions import MOST_KEPT, TargetText
from unfence.gateway.workers import GaveUp, Workers
from unfence.schema import dialects
from unfence.schema.describe import tell_shape
from unfence.schema.translate import translate
from unfence.targets.prepare import prepared
from unfence.wire.http_error import HttpError, invalid
from unfence.wire.recent import Recent

SECONDS_TO_PARSE = 10
_SECONDS_TO_PREPARE = 1  # Of processor time. It is spent once more in the event loop.
_LONGEST_QUICK_REPLY = 4 * 1024
# Each value may meet each branch of a union. At this product of the lengths, that takes a tenth of a second.
_MOST_QUICK_WORK = 2**20


class Parser:
    def __init__(self) -> None:
        self._workers = Workers()
        self._costs: Recent[float] = Recent(MOST_KEPT)

    async def target(self, definition: TargetText) -> Any:
        """The target to ask a model for, once a worker has shown that preparing it is quick."""
        try:
            if not definition.is_simple and await self._cost_of(definition) > _SECONDS_TO_PREPARE:
                raise HttpError(413, "schema_too_large", "the schema takes too long to prepare")
            return definition.target
        except TargetError as error:
            raise invalid(definition.param, str(error)) from None

    async def parse(
        self, definition: TargetText, reply: Reply, target: object = None, **options: Any
    ) -> Result[Any]:
        """As `try_parse`. `target` is only named in the result."""
        if _is_quick(definition, reply, options.get("source") or ""):
            return unfence.try_parse(reply, definition.target, **options)
        try:
            job = partial(_parsed, definition, replace(reply, raw=None), options)
            result = await self._workers.run(job, SECONDS_TO_PARSE)
        except GaveUp:
            problem = Problem(f"the reply could not be checked in {SECONDS_TO_PARSE} s")
            result = Result(reply.text, error=ReplyError("too_large", [problem], reply.text))
        return replace(result, target=target)

    def close(self) -> None:
        self._workers.close()

    async def _cost_of(self, definition: TargetText) -> float:
        if (seconds := self._costs.get(definition)) is None:
            try:
                seconds = await self._workers.run(partial(_seconds_to_prepare, definition), SECONDS_TO_PARSE)
            except GaveUp:
                return math.inf
            # A worker that has it in its cache would say less.
            seconds = max(seconds, self._costs.get(definition) or 0)
            self._costs.keep(definition, seconds)
        return seconds


def _is_quick(definition: TargetText, reply: Reply, source: str) -> bool:
    size = len(reply.text or "") + sum(len(call.arguments) for call in reply.calls)
    return (
        size + len(source) // 8 <= _LONGEST_QUICK_REPLY
        and size * len(definition.text) <= _MOST_QUICK_WORK
        and definition.is_simple
    )


def _seconds_to_prepare(definition: TargetText) -> float:
    _prepare_to_ask(TargetText("tools", '{"tools":[{"name":"imports"}]}'))
    began = time.process_time()
    _prepare_to_ask(definition)
    return time.process_time() - began


def _prepare_to_ask(definition: TargetText) -> None:
    """What a client does with a target before it sends a request."""
    target = prepared(definition.target)
    for schema in [tool.parameters for tool in target.offer.tools] if target.offer else [target.schema or {}]:
        tell_shape([{"role": "user", "content": ""}], schema, where="system", constrained=False)
        for dialect in (dialects.GRAMMAR, dialects.OPENAI, dialects.ANTHROPIC, dialects.LOOSE):
            translate(schema, dialect)


def _parsed(definition: TargetText, reply: Reply, options: dict[str, Any]) -> Result[Any]:
    return replace(unfence.try_parse(reply, definition.target, **options), target=None, locate=None)
