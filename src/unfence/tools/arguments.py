"""From a call as it was written to its validated arguments."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from unfence.data.coerce.coercer import Coercer
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.errors import Path, Problem, ReplyError
from unfence.reply.options import Reading
from unfence.result import Trail
from unfence.tools.json_calls import Placer
from unfence.tools.written import WrittenCall


def plain_arguments(call: WrittenCall, reply: str, max_depth: int) -> Any:
    """Nothing stands for no arguments. JSON text is only checked here: fitting reads it, with repairs."""
    arguments = call.arguments
    if arguments is None or arguments == [] or (isinstance(arguments, str) and not arguments.strip()):
        return {}
    if isinstance(arguments, str) and (text := arguments.strip()).startswith("{"):
        try:
            Reader((), max_depth).read(text, 0)
        except Unreadable as fault:
            message = "the arguments stop before they are complete" if type(fault) is Cut else fault.message
            raise ReplyError(fault.kind, [Problem.at(reply, call.place.start, message)], reply) from None
    return arguments


def coerced(call: WrittenCall, coercer: Coercer, placer: Placer, reading: Reading, trail: Trail) -> Any:
    arguments = plain_arguments(call, placer.reply, reading.limits.depth)
    return coercer.coerce(arguments, placer.placed(call.place), placer.reply, reading, trail)


def in_call(problem: Problem, name: str, path: Path) -> Problem:
    """A problem of the arguments, as one of the turn."""
    suffix = f" (in the call of {name})"
    rule = problem.rule and problem.rule + suffix
    return replace(problem, message=problem.message + suffix, path=(*path, *(problem.path or ())), rule=rule)
