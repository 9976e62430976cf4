"""Targets from a request's JSON, and the parsing of replies for them, which must stall no other request.

A schema is a small program: a pattern or a chain of references can run for hours, and a thread would hold the
interpreter's lock meanwhile. So only work that is surely short is done in the event loop. The rest goes to a
worker process, which is killed at the time limit.
"""

from __future__ import annotations

import asyncio
import math
import re
import signal
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Literal, TypeVar

import anyio.to_process
import jiter

import unfence
from unfence import Code, Problem, Reply, ReplyError, Result, Tools
from unfence.gateway.errors import HttpError, invalid
from unfence.plain import as_json

T = TypeVar("T")
TargetKind = Literal["schema", "tools", "code"]

LARGEST_SCHEMA = 256 * 1024
SECONDS_TO_PARSE = 10
_SECONDS_TO_PREPARE = 0.5  # Of processor time. It is spent once more in the event loop.
_MOST_WORKERS = 8
_MOST_KEPT = 64
_LONGEST_QUICK_TEXT = 8 * 1024
# In compact JSON, a quote that follows `{` or `,` and is not escaped opens a key or an item.
_REFERENCE = r'[{,]"\$(?:ref|dynamicRef|recursiveRef)":"'
_OUTSIDE_REFERENCE = re.compile(rf"{_REFERENCE}(?!#)")
_MAY_BE_SLOW = re.compile(
    rf'{_REFERENCE}|"(?:pattern|patternProperties|uniqueItems|unevaluated\w+)":|"regex"'
)


@dataclass(frozen=True)
class Definition:
    """A target as JSON text, which a worker can be sent."""

    kind: TargetKind
    text: str

    @property
    def is_simple(self) -> bool:
        """Whether a reply's length bounds the work of parsing it."""
        is_short = len(self.text) <= _LONGEST_QUICK_TEXT
        return self.kind != "code" and is_short and not _MAY_BE_SLOW.search(self.text)

    @property
    def target(self) -> Any:
        return _prepared(self)


def definition_of(kind: TargetKind, given: object, param: str) -> Definition:
    """`given` is a JSON Schema or None, or else the keywords of `Tools` or `Code`."""
    text = as_json(given)
    if len(text) > LARGEST_SCHEMA:
        message = f"{param} has {len(text):,} characters; the limit is {LARGEST_SCHEMA:,}"
        raise HttpError(413, "schema_too_large", message, param)
    if _OUTSIDE_REFERENCE.search(text):  # The upstream might fetch it, even where it is never used.
        raise invalid(param, 'a $ref must point into its own schema, and so start with "#"')
    return Definition(kind, text)


class Parser:
    def __init__(self) -> None:
        self._workers = anyio.CapacityLimiter(math.inf)
        self._turns = asyncio.Semaphore(_MOST_WORKERS)
        self._tried: OrderedDict[Definition, None] = OrderedDict()

    async def target(self, definition: Definition) -> Any:
        """The prepared target, once a worker has shown that preparing it is quick."""
        if not (definition.is_simple or definition in self._tried):
            try:
                seconds = await self._in_worker(partial(_seconds_to_prepare, definition))
            except TimeoutError:
                seconds = math.inf
            if seconds > _SECONDS_TO_PREPARE:
                raise HttpError(413, "schema_too_large", "the schema takes too long to prepare")
            self._tried[definition] = None
            if len(self._tried) > _MOST_KEPT:
                self._tried.popitem(last=False)
        return definition.target

    async def parse(
        self, definition: Definition, reply: Reply, target: object = None, **options: Any
    ) -> Result[Any]:
        """As `try_parse`. `target` is only named in the result."""
        size = len(reply.text or "") + sum(len(call.arguments) for call in reply.calls)
        if definition.is_simple and size + len(options.get("source") or "") // 8 <= _LONGEST_QUICK_TEXT:
            return unfence.try_parse(reply, definition.target, **options)
        try:
            result = await self._in_worker(partial(_parsed, definition, replace(reply, raw=None), options))
        except (TimeoutError, anyio.BrokenWorkerProcess):
            problem = Problem(f"the reply could not be checked in {SECONDS_TO_PARSE} s")
            result = Result(reply.text, error=ReplyError("too_large", [problem], reply.text))
        return replace(result, target=target)

    async def _in_worker(self, job: Callable[[], T]) -> T:
        async with self._turns, asyncio.timeout(SECONDS_TO_PARSE):  # The wait for a turn does not count.
            return await anyio.to_process.run_sync(_work, job, cancellable=True, limiter=self._workers)


@lru_cache(_MOST_KEPT)
def _prepared(definition: Definition) -> Any:
    given = jiter.from_json(definition.text.encode())
    if definition.kind != "schema":
        given = (Tools if definition.kind == "tools" else Code)(**given)
    return unfence.prepare(given)


def _work(job: Callable[[], T]) -> T:
    # A terminal or a service manager signals the whole group, and running requests still need their workers.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    return job()


def _seconds_to_prepare(definition: Definition) -> float:
    unfence.prepare(Tools([{"name": "imports"}]))
    began = time.process_time()
    _prepared.__wrapped__(definition)
    return time.process_time() - began


def _parsed(definition: Definition, reply: Reply, options: dict[str, Any]) -> Result[Any]:
    return replace(unfence.try_parse(reply, definition.target, **options), target=None, locate=None)
