"""The way of a reply for `Tools`: find the calls, then fit and validate the arguments of each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from zlib import crc32

from jiter import from_json

from unfence.data.coerce.coercer import Coercer, refuse_half_characters
from unfence.data.coerce.locate import locate
from unfence.data.fast import is_within_bounds
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.errors import Path, Problem, ReplyError
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reasoning import may_hold_markers
from unfence.result import Locate, Located, Repair, Trail
from unfence.schema.offer import Offer
from unfence.tools.arguments import coerced, in_call
from unfence.tools.definitions import Tool
from unfence.tools.found import find_calls
from unfence.tools.json_calls import Placer
from unfence.tools.turn import ToolCall, Turn
from unfence.tools.written import Names, WrittenCall, without_namespace

_MOST_BAD_CALLS = 20
_MOST_NAMES_TOLD = 40


class TurnReader:
    """All that is derived from one set of tools."""

    def __init__(self, offer: Offer, tools: Mapping[str, tuple[Tool, Coercer]]) -> None:
        self._offer = offer
        self._tools = tools
        self.names = Names({name: coercer.shape for name, (_, coercer) in tools.items()})

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Turn:
        found = find_calls(outline, self.names, reading)
        written, reply = found.page.calls, outline.reply
        if not outline.cut:
            for call in written:
                if call.name not in self._tools:
                    self._respell(written, reply, found.page.repairs)
                    break
        found.accept(outline, trail)
        found.refuse_doubt()
        if not written:
            if self._offer.required:
                raise ReplyError("no_answer", [Problem(f"a call is required; call {self._choice()}")], reply)
            if outline.ends_in_calls:
                raise ReplyError(
                    "no_answer", [Problem("the service reports a call, but none arrived")], reply
                )
            return Turn((), found.text, found.reasoning)
        if len(written) > 1 and not self._offer.parallel:
            message = f"got {len(written)} calls; make one call, and wait for its result"
            raise ReplyError("invalid", [Problem(message, ("calls",))], reply)
        return Turn(self._validated(written, reply, reading, trail), found.text, found.reasoning)

    def read_clean(self, reply: str, max_depth: int) -> Turn | None:
        """The turn of the commonest reply: nothing but Hermes calls, in which there is nothing to repair."""
        *bodies, rest = reply.split("</tool_call>")
        if not bodies or rest.strip() or "\\" in reply or (len(bodies) > 1 and not self._offer.parallel):
            return None
        calls = []
        for body, call_id in zip(bodies, _ids([None] * len(bodies), reply), strict=True):
            before, _, body = body.partition("<tool_call>")
            try:
                value = from_json(data := body.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
                name, arguments, coercer = value["name"], value["arguments"], self._tools[value["name"]][1]
            except (ValueError, TypeError, KeyError):
                return None
            if before.strip() or len(value) > 2 or not is_within_bounds(value, data, max_depth):
                return None
            if not (coercer.validator.plain and coercer.is_exact(arguments)):
                return None
            calls.append(ToolCall(call_id, name, arguments, arguments))
        return None if may_hold_markers(reply) else Turn(tuple(calls))

    def _respell(self, written: list[WrittenCall], reply: str, repairs: list[Repair]) -> None:
        """Gives each call the name of its tool. Raises if there is no such tool."""
        problems: list[Problem] = []
        for index, call in enumerate(written):
            path = ("calls", index, "name")
            if name := self.names.offered(call.name):
                if name not in (call.name, without_namespace(call.name)):
                    repairs.append(Repair("name_spelling", call.start, path))
                call.name = name
            elif len(problems) < _MOST_BAD_CALLS:
                message = f"{show(call.name)} is not a tool; call {self._choice()}"
                problems.append(replace(Problem.at(reply, call.start, message), path=path))
        if problems:
            raise ReplyError("invalid", problems, reply)

    def _choice(self) -> str:
        names = ", ".join(map(show, list(self._tools)[:_MOST_NAMES_TOLD]))
        more = " and the others" if len(self._tools) > _MOST_NAMES_TOLD else ""
        return f"one of {names}{more}" if len(self._tools) > 1 else names

    def _validated(
        self, written: list[WrittenCall], reply: str, reading: Reading, trail: Trail
    ) -> tuple[ToolCall, ...]:
        placer = Placer(reply, reading.limits.depth)
        calls: list[ToolCall] = []
        parts: list[Locate | tuple[Any, Place]] = []
        errors: list[ReplyError] = []
        for index, (call, call_id) in enumerate(
            zip(written, _ids([call.id for call in written], reply), strict=True)
        ):
            tool, coercer = self._tools[call.name]
            if coercer.validator.plain and coercer.is_exact(arguments := call.arguments):
                refuse_half_characters(placer.reply, call.place)
                calls.append(ToolCall(call_id, call.name, arguments, arguments))
                parts.append((arguments, call.place))
                continue
            path, own = ("calls", index, "arguments"), Trail()
            try:
                value = coerced(call, coercer, placer, reading, own)
            except ReplyError as error:
                errors.append(ReplyError(error.kind, (in_call(p, call.name, path) for p in error.problems)))
                if len(errors) == _MOST_BAD_CALLS:
                    break
            else:
                assert own.locate is not None
                arguments = value if coercer.validator.plain else own.locate()[()].value
                calls.append(ToolCall(call_id, call.name, arguments, tool.value_of(value)))
                parts.append(own.locate)
            trail.repairs += (replace(each, path=(*path, *(each.path or ()))) for each in own.repairs)
            trail.unchecked += (in_call(each, call.name, path) for each in own.unchecked)
        if errors:
            raise ReplyError(errors[0].kind, (each for error in errors for each in error.problems), reply)
        trail.locate = partial(_locate_calls, parts, placer)
        return tuple(calls)


def _ids(given: list[str | None], reply: str) -> list[str]:
    """The model's own where they are distinct. The others are nine letters and digits, as Mistral demands."""
    number = crc32(reply.encode(errors="replace"))
    ids: dict[str, None] = {}
    for call_id in given:
        while not call_id or call_id in ids:
            call_id = f"c{number % (1 << 32):08x}"
            number += 1
        ids[call_id] = None
    return list(ids)


def _locate_calls(parts: list[Locate | tuple[Any, Place]], placer: Placer) -> dict[Path, Located]:
    located: dict[Path, Located] = {}
    for index, part in enumerate(parts):
        inside = locate(part[0], placer.placed(part[1])) if isinstance(part, tuple) else part()
        located |= {("calls", index, "arguments", *path): each for path, each in inside.items()}
    return located
