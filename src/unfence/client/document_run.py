"""Asking about a document: whole if it fits, else part by part, and then once more where parts disagree."""

from __future__ import annotations

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

from unfence.client import document_prompts as prompts
from unfence.client.cache import Cache
from unfence.client.cached_replies import key_of
from unfence.client.driver import Driver, RunEvent, run_of
from unfence.client.progress import progress_of
from unfence.client.prompts import Prompt, task_of
from unfence.client.question import Question
from unfence.client.run import (
    Attempt,
    AttemptsExhausted,
    DocumentFailed,
    DocumentStopped,
    Done,
    Partial,
    Run,
)
from unfence.client.scheduler import Scheduler
from unfence.client.settings import Options
from unfence.data.coerce.locate import locate_clean
from unfence.documents.document import Document
from unfence.documents.joining import (
    AnswerLeaf,
    AnswerTree,
    Joined,
    PartAnswer,
    as_text,
    at,
    cut_records,
    facts,
    leaves,
    plain,
    tree_of,
)
from unfence.documents.part_target import part_target
from unfence.documents.parts import SMALLEST_PART, smaller, split
from unfence.errors import BackendError, Path, Problem, ReplyError, TargetError
from unfence.evidence.places import OwnPlaces
from unfence.files.secrets import is_secret
from unfence.parsing import try_parse
from unfence.reply.reply import Usage
from unfence.result import Repair, Result, Span
from unfence.schema.model import Schema
from unfence.schema.target_of import as_given
from unfence.targets.prepare import prepared

_LARGEST_DEFAULT_PART = 4000
"""With more, a small model passes over much of what it should list."""
_MOST_RIVALS = 8
_LINE = 100


class DocumentRun:
    def __init__(self, driver: Driver, prompt: Prompt, target: Any, settings: Options) -> None:
        given = settings["document"]
        self._document = document = given if isinstance(given, Document) else Document(given or "")
        if not document.text.strip():
            raise ValueError("the document is empty")
        if prepared(target).stored().kind not in ("any", "schema", "type"):
            raise TargetError("a document goes with a type or a JSON Schema; put other text in the prompt")
        self._task = task_of(prompt, settings["system"])
        self._settings = settings = settings | {"system": None, "source": None}
        if is_secret(document.name.replace("\\", "/"), document.text):
            settings |= {"log": False, "cache": False}
        self._question = Question(target, settings | {"source": ""})
        self._driver, self._target, self._schema = driver, target, Schema(prepared(target).schema or True)
        self._finished: dict[Span, Run[Any]] = {}
        self._answers: list[PartAnswer] = []
        self._attempts: list[Attempt] = []
        self._usage = Usage()

    async def events(self, *, stream: bool, items: bool) -> AsyncGenerator[RunEvent]:
        text, began = self._document.text, time.perf_counter()
        whole, size = Span(0, len(text)), await self._part_size()
        # What follows a cue is a verdict on the whole text. No part's grade could stand for it.
        has_a_cue = not prepared(self._target).is_json
        parts = [whole] if has_a_cue else list(split(text, size))
        if parts == [whole]:
            try:
                async with aclosing(self._asked(whole, self._settings, stream=stream, items=items)) as events:
                    async for event in events:
                        yield event
                return
            except BackendError as error:
                if error.kind != "too_long" or has_a_cue or not (parts := smaller(text, whole)):
                    raise
        async with aclosing(self._ask_parts(parts, stream=stream)) as partials:
            async for partial in partials:
                yield partial
        if bridges := self._bridges():
            async for _ in self._ask_parts(bridges, stream=False):
                pass
            self._answers.sort(key=lambda each: each.part)
        result = await self._validated(await self._agreed())
        if items:
            for item in self._question.items(result):
                yield item
        last, seconds = self._finished[max(self._finished)], time.perf_counter() - began
        cached = all(run.cached for run in self._finished.values())
        run = Run(result.value, tuple(self._attempts), last.messages, self._usage, seconds, last.id)
        yield Done(replace(run, cached=cached, parts=self._finished, in_document=result))

    def _bridges(self) -> list[Span]:
        """A further part that begins with each record that no part has shown whole."""
        text, bridges = self._document.text, set()
        for start, part in cut_records(self._answers):
            start = text.rfind("\n", max(part.start, start - _LINE), start) + 1 or start
            bridges.add(next(split(text, part.end - part.start, Span(start, len(text)))))
        starts = {part.start for part in self._finished}
        return sorted(each for each in bridges if each.start not in starts)

    async def _part_size(self) -> int:
        if size := self._settings["part_size"]:
            return size
        if len(self._document.text) <= SMALLEST_PART:
            return SMALLEST_PART
        pinned = (self._settings["options"] or {}).get("num_ctx")
        context = pinned if isinstance(pinned, int) else (await self._driver.service.facts()).context
        # Half of the context is for the part, and in Chinese a character takes about a token.
        half = context // 2 if context else _LARGEST_DEFAULT_PART
        return min(max(half, SMALLEST_PART), _LARGEST_DEFAULT_PART)

    @cached_property
    def _part_target(self) -> Any:
        return part_target(as_given(self._target))

    async def _asked(
        self, part: Span, settings: Options, *, stream: bool = False, items: bool = False
    ) -> AsyncGenerator[RunEvent]:
        """The cache also keeps that a part was too long, so that a second run makes no call."""
        text = self._document.text[part.start : part.end]
        is_whole = len(text) == len(self._document.text)
        prompt = prompts.about(self._task, text, is_whole=is_whole)
        where = {"document": self._document.name, "part": list(part)}
        settings = settings | {"source": text, "metadata": {**(settings["metadata"] or {}), **where}}
        if not is_whole:
            settings["check"] = None
        cache, key = Cache(settings["cache"]) if settings["cache"] and len(text) > SMALLEST_PART else None, ""
        if cache:
            sent = prompt, self._question.schema, settings["options"], settings["max_tokens"]
            if message := cache.get(key := key_of("too long", await self._driver.identity(), *sent)):
                raise BackendError(message, kind="too_long")
        target = self._target if is_whole else self._part_target
        try:
            events = self._driver.events(prompt, target, settings, stream=stream, items=items)
            async with aclosing(events):
                async for event in events:
                    yield Done(self._in_document(event.run, part.start)) if isinstance(event, Done) else event
        except BackendError as error:
            if cache and error.kind == "too_long":
                cache.put(key, str(error))
            raise

    def _in_document(self, run: Run[Any], offset: int) -> Run[Any]:
        evidence = dict(run.evidence)
        for path, each in evidence.items():
            if each.source:
                place = Span(each.source.start + offset, each.source.end + offset)
                evidence[path] = replace(each, source=place, page=self._document.page_of(place.start))
        return replace(run, in_document=replace(run.result, evidence=evidence, source=self._document.text))

    async def _ask_part(
        self, part: Span, **options: Unpack[Options]
    ) -> tuple[Run[Any], AnswerTree] | AttemptsExhausted:
        try:
            run = await run_of(self._asked(part, self._settings | options))
        except AttemptsExhausted as error:
            return error
        values = {path: each.value for path, each in run.evidence.items()}
        anchors = OwnPlaces(values, self._document.text[part.start : part.end]).anchors
        return run, tree_of(run.result, anchors)

    async def _ask_other(self, prompt: Any, **options: Unpack[Options]) -> Run[Any]:
        settings = self._settings | {"check": None} | options
        return await run_of(self._driver.events(prompt, self._part_target, settings, stream=False))

    async def _ask_parts(self, parts: list[Span], *, stream: bool) -> AsyncGenerator[Partial]:
        scheduler = Scheduler[Span, tuple[Run[Any], AnswerTree] | AttemptsExhausted](
            self._ask_part,
            self._ask_other,
            jobs=self._settings["jobs"],
            smaller=lambda part: smaller(self._document.text, part),
        )
        missing: dict[Span, ReplyError | BackendError] = {}
        ends, shown = {part.end for part in parts}, 0
        with progress_of(self._settings["progress"], len(parts)) as advance:
            advance(0)
            async with aclosing(scheduler.outcomes(parts, blocking=self._driver.blocking)) as outcomes:
                async for part, outcome in outcomes:
                    advance(int(part.end in ends))
                    if isinstance(outcome, tuple):
                        self._finished[part] = self._counted(outcome[0])
                        self._answers.append(PartAnswer(part, outcome[1]))
                    else:
                        missing[part] = self._counted(outcome)
                    # Ever more seldom, or a long document would take quadratic time.
                    if stream and len(self._answers) > shown * 1.1:
                        shown = len(self._answers)
                        yield Partial(1, plain(Joined(self._answers, self._schema, {}).tree))
        if missing:
            raise self._incomplete(missing, scheduler.gave_up)

    def _counted(self, outcome: Any) -> Any:
        if not isinstance(outcome, BackendError):
            self._attempts += outcome.attempts
            self._usage += outcome.usage
        return outcome

    def _incomplete(
        self, missing: dict[Span, ReplyError | BackendError], stop: BackendError | None
    ) -> Exception:
        refusals = [error for error in missing.values() if isinstance(error, ReplyError)]
        if refusals and not stop:
            problems = [Problem(f"{self._document.where(part)}: {error}") for part, error in missing.items()]
            return DocumentFailed(
                ReplyError(refusals[0].kind, problems), self._attempts, self._finished, missing
            )
        cause = stop or next(error for error in missing.values() if isinstance(error, BackendError))
        count, first = len(missing) + len(self._finished), self._document.where(min(missing))
        message = f"{len(missing)} of {count} parts have no answer, the first at {first}: {cause}"
        return DocumentStopped(message, cause, self._finished, missing)

    async def _agreed(self) -> AnswerTree:
        joined = Joined(self._answers, self._schema, {})
        if not joined.disputes:
            return joined.tree
        settled = {path: await self._choice(path, rivals) for path, rivals in joined.disputes.items()}
        joined = Joined(self._answers, self._schema, settled)
        if problems := [
            Problem(prompts.disagreement(self._document, rivals[:_MOST_RIVALS]), path)
            for path, rivals in joined.disputes.items()
        ]:
            raise DocumentFailed(ReplyError("ambiguous", problems), self._attempts, self._finished, {})
        return joined.tree

    async def _choice(self, path: Path, rivals: list[PartAnswer]) -> PartAnswer | None:
        """The rival that the model names when it sees their passages side by side."""
        if len(rivals) > _MOST_RIVALS:
            return None
        passages = [prompts.passage(self._document, rival) for rival in rivals]
        try:
            run = await self._ask_other(
                prompts.to_settle(self._task, path, passages), source="\n\n".join(passages)
            )
        except AttemptsExhausted as error:
            self._counted(error)
            return None
        except BackendError as error:
            if error.kind != "too_long":
                raise
            return None
        chosen = facts(at(tree_of(self._counted(run).result, {}), path))
        return next((rival for rival in rivals if facts(rival.tree) == chosen), None)

    async def _validated(self, tree: AnswerTree) -> Result[Any]:
        settings, text = self._settings, as_text(tree)
        limits = replace(settings["limits"], size=len(text))
        source = self._document.text if prepared(self._target).needs_source else None
        result = try_parse(text, self._target, context=settings["context"], limits=limits, source=source)
        if result.ok:
            result = await self._driver.checked(result, settings)
        if result.error:
            problems = [replace(each, line=None, column=None, source=None) for each in result.error.problems]
            raise DocumentFailed(
                ReplyError(result.error.kind, problems, text), self._attempts, self._finished, {}
            )
        # A type may write a field under another name than it reads, so a value is known by its span.
        as_read = result.located if isinstance(tree, AnswerLeaf) else locate_clean(text, 0, limits.depth)
        known = {as_read[path].span: leaf.evidence for path, leaf in leaves(tree)}
        evidence = {
            path: replace(each, span=span)
            for path, (_, span) in result.located.items()
            if (each := known.get(span))
        }
        names = {repair.name: None for run in self._finished.values() for repair in run.result.repairs}
        repairs = tuple(Repair(name, 0) for name in names)
        return replace(result, source=self._document.text, evidence=evidence, repairs=repairs)
