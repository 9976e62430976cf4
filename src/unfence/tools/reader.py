"""The way of a reply for `Tools`: find the calls, then fit and validate the arguments of each."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from zlib import crc32

from unfence.data.coerce.coercer import Coercer, needs_repairs, refuse_half_characters
from unfence.data.coerce.locate import locate
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.errors import Path, Problem, ReplyError
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reply import Reply
from unfence.result import Locate, Located, Repair, Trail
from unfence.schema.offer import Offer
from unfence.tools.definitions import Tool
from unfence.tools.json_calls import Placer
from unfence.tools.preview import TurnPreview
from unfence.tools.raw_call import RawCall, ToolNames, without_namespace
from unfence.tools.shortcuts import (
    may_quote_a_result,
    plain_words,
    service_calls,
    span_of_calls,
    written_calls,
)
from unfence.tools.split import SplitReply
from unfence.tools.turn import ToolCall, Turn, WordsCut, made_id

_MOST_BAD_CALLS = 20
_MOST_NAMES_TOLD = 40


class TurnReader:
    """All that is derived from one set of tools."""

    def __init__(self, offer: Offer, tools: Mapping[str, tuple[Tool, Coercer]]) -> None:
        self._offer = offer
        self._tools = tools
        self._plain = {name: coercer for name, (_, coercer) in tools.items() if coercer.validator.plain}
        shapes = {name: coercer.shape for name, (_, coercer) in tools.items()}
        self.names = ToolNames(shapes, required=offer.required)

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Turn:
        is_whole = not (outline.cut or outline.unknown_ending)
        turn = self.read_quickly(outline.reply, outline.response, reading.limits.depth) if is_whole else None
        if turn is None or (outline.ends_in_calls and not turn.calls):
            return self._read_fully(outline, reading, trail)
        if turn.calls:
            trail.span = span_of_calls(outline)
            trail.locate, trail.locate_can_wait = partial(self._locate, outline, reading), True
        return turn

    def _locate(self, outline: Outline, reading: Reading) -> Mapping[Path, Located]:
        self._read_fully(outline, reading, trail := Trail())
        return trail.locate() if trail.locate else {}

    def _read_fully(self, outline: Outline, reading: Reading, trail: Trail) -> Turn:
        split, reply = SplitReply(outline, self.names, reading), outline.reply
        calls = split.calls
        named = [*calls, *split.scanner.unfinished.calls] if split.scanner.unfinished else calls
        if not (outline.cut or all(call.name in self._tools for call in named)):
            self._respell(named, reply, split.repairs)
        split.accept(trail)
        if not calls:
            self._refuse_no_call(outline, reading, turn := Turn((), split.text, split.reasoning))
            return turn
        if len(calls) > 1 and not self._offer.parallel:
            message = f"got {len(calls)} calls; make one call, and wait for its result"
            raise ReplyError("invalid", [Problem(message, ("calls",))], reply)
        return Turn(self._validated(calls, reply, reading, trail), split.text, split.reasoning)

    def read_quickly(self, reply: str, response: Reply | None, max_depth: int) -> Turn | None:
        """What `_read_fully` would give, for a finished reply with nothing to judge or repair."""
        own = reply if response is None else response.text or ""
        text = plain_words(own, self._tools)
        reasoning = response.reasoning.strip() if response and response.reasoning else ""
        if response and response.calls:
            plain = None if text is None else service_calls(response, max_depth)
        elif text is not None:
            return None if self._offer.required else Turn((), text, reasoning)
        elif self.names.forced or (response and may_quote_a_result(response)):
            return None
        else:
            plain = written_calls(own, max_depth)
        if not plain or (len(plain) > 1 and not self._offer.parallel):
            return None
        calls = []
        for call_id, (_, name, arguments) in zip(
            _ids([each[0] for each in plain], reply), plain, strict=True
        ):
            if not self._is_exact(name, arguments):
                return None
            calls.append(ToolCall(call_id, name, arguments, arguments))
        return Turn(tuple(calls), text or "", reasoning)

    def _is_exact(self, name: str, arguments: object) -> bool:
        return name in self._plain and type(arguments) is dict and self._plain[name].is_exact(arguments)

    def _refuse_no_call(self, outline: Outline, reading: Reading, turn: Turn) -> None:
        if self._offer.required:
            raise ReplyError("no_answer", [Problem(f"a call is required; {self._choice()}")])
        if outline.ends_in_calls:
            raise ReplyError("no_answer", [Problem("the service reports a call, but none arrived")])
        if outline.cut:
            preview = TurnPreview(self.names, reading.limits)
            preview.feed(outline.reply[: len(outline.text)])
            if preview.value["calls"] or not preview.value["text"] or outline.unknown_tokens:
                raise ReplyError("truncated", [Problem("the reply stops inside what may be a call")])
            raise WordsCut(turn)

    def _respell(self, calls: list[RawCall], reply: str, repairs: list[Repair]) -> None:
        """Gives each call the name of its tool. Raises if there is no such tool."""
        problems: list[Problem] = []
        for index, call in enumerate(calls):
            path = ("calls", index, "name")
            if name := self.names.offered(call.name):
                if name not in (call.name, without_namespace(call.name)):
                    repairs.append(Repair("name_spelling", call.start, path))
                call.name = name
            elif len(problems) < _MOST_BAD_CALLS:
                message = f"{show(call.name)} is not a tool; {self._choice()}"
                problems.append(replace(Problem.at(reply, call.start, message), path=path))
        if problems:
            raise ReplyError("invalid", problems, reply)

    def _choice(self) -> str:
        names = ", ".join(map(show, list(self._tools)[:_MOST_NAMES_TOLD]))
        more = " and the others" if len(self._tools) > _MOST_NAMES_TOLD else ""
        return f"call {'one of ' * (len(self._tools) > 1)}{names}{more}" if names else "answer in words"

    def _validated(
        self, raw: list[RawCall], reply: str, reading: Reading, trail: Trail
    ) -> tuple[ToolCall, ...]:
        placer = Placer(reply, reading.limits.depth)
        calls: list[ToolCall] = []
        parts: list[Locate | tuple[Any, Place]] = []
        errors: list[ReplyError] = []
        for index, call_id in enumerate(_ids([call.id for call in raw], reply)):
            call = raw[index]
            tool, coercer = self._tools[call.name]
            if self._is_exact(call.name, arguments := call.arguments):
                refuse_half_characters(reply, call.place)
                calls.append(ToolCall(call_id, call.name, arguments, arguments))
                parts.append((arguments, call.place))
                continue
            try:
                value, locate_own = _fitted(call, index, coercer, placer, reading, trail)
            except ReplyError as error:
                errors.append(error)
                if len(errors) == _MOST_BAD_CALLS:
                    break
            else:
                arguments = value if coercer.validator.plain else locate_own()[()].value
                calls.append(ToolCall(call_id, call.name, arguments, tool.value_of(value)))
                parts.append(locate_own)
        if errors:
            raise ReplyError(errors[0].kind, (each for error in errors for each in error.problems), reply)
        trail.locate = partial(_locate_calls, parts, placer)
        return tuple(calls)


def _fitted(
    call: RawCall, index: int, coercer: Coercer, placer: Placer, reading: Reading, trail: Trail
) -> tuple[Any, Locate]:
    """The validated arguments. Their repairs and problems become those of the turn."""
    path, own, suffix = ("calls", index, "arguments"), Trail(), f" (in the call of {call.name})"

    def of_the_turn(problem: Problem) -> Problem:
        rule = problem.rule and problem.rule + suffix
        return replace(
            problem, message=problem.message + suffix, path=(*path, *(problem.path or ())), rule=rule
        )

    try:
        arguments, place = placer.arguments(call, own.repairs, keep_latex=False)
        if own.repairs and not reading.repair:
            raise needs_repairs("invalid", own.repairs, placer.reply)
        value = coercer.coerce(arguments, place, placer.reply, reading, own)
    except ReplyError as error:
        raise ReplyError(error.kind, map(of_the_turn, error.problems)) from None
    finally:
        trail.repairs += (replace(each, path=(*path, *(each.path or ()))) for each in own.repairs)
        trail.unchecked += map(of_the_turn, own.unchecked)
    assert own.locate is not None
    return value, own.locate


def _ids(given: Iterable[str | None], reply: str) -> dict[str, None]:
    """The model's own where they are distinct."""
    number = crc32(reply.encode(errors="replace"))
    ids: dict[str, None] = {}
    for call_id in given:
        while not call_id or call_id in ids:
            call_id, number = made_id(number), number + 1
        ids[call_id] = None
    return ids


def _locate_calls(parts: list[Locate | tuple[Any, Place]], placer: Placer) -> dict[Path, Located]:
    located: dict[Path, Located] = {}
    for index, part in enumerate(parts):
        inside = locate(part[0], placer.placed(part[1])) if isinstance(part, tuple) else part()
        located |= {("calls", index, "arguments", *path): each for path, each in inside.items()}
    return located
