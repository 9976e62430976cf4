"""A result in words: the reply with the chosen span marked, each repair, each loser, each problem."""

from __future__ import annotations

import json
import unicodedata
from bisect import bisect_right
from functools import partial
from typing import Any

from unfence.cli.terminal import harmless
from unfence.errors import format_path
from unfence.result import Result, line_starts

_WIDTH = 100
_EXCERPT = 60
_CONTEXT = 20


def explain(result: Result[Any]) -> str:
    lines = (result.reply or "").split("\n")
    starts = line_starts(lines)
    place = partial(_place, starts)

    out = ["reply:", *_marked(lines, starts, result)]
    if result.span:
        out.append(f"chosen: {place(result.span.start)} to {place(max(result.span.end - 1, 0))} (marked >)")
    for repair in result.repairs:
        out.append(
            f"repair: {place(repair.offset)} {repair.name} {format_path(repair.path) if repair.path else ''}"
        )
    for loser in result.passed_over:
        excerpt = _excerpt((result.reply or "")[slice(*loser.span)])
        out.append(f"passed over: {place(loser.span.start)} {loser.reason}: {excerpt}")
    out += _evidence(result)
    out += [f"unchecked: {problem}" for problem in result.unchecked]
    for problem in result.error.problems if result.error else ():
        if problem.line and problem.column and problem.line <= len(lines):
            path = f"{format_path(problem.path)}: " if problem.path else ""
            out.append(f"problem: {problem.line}:{problem.column} {path}{problem.message}")
            out += _with_caret(lines[problem.line - 1], problem.column - 1)
        else:
            out.append(f"problem: {problem}")
    return harmless("\n".join(line.rstrip() for line in out))


def _evidence(result: Result[Any]) -> list[str]:
    """Each value beside its place in the source."""
    source = result.source or ""
    starts = line_starts(source.split("\n"))
    out = []
    for path, each in result.evidence.items():
        value = _excerpt(json.dumps(each.value, ensure_ascii=False))
        sure = "" if each.confidence is None else f" (confidence {each.confidence:.2f})"
        found = "not in the source"
        if each.source:
            start, end = each.source
            before, after = source[max(0, start - _CONTEXT) : start], source[end : end + _CONTEXT]
            around = f"{before}[{_excerpt(source[start:end])}]{after}"
            place = f"page {each.page}" if each.page else _place(starts, start)
            found = f"source {place} {' '.join(around.split())}"
        out.append(f"value: {format_path(path)} = {value}{sure}: {found}")
    return out


def _place(starts: list[int], offset: int) -> str:
    number = bisect_right(starts, offset)
    return f"{number}:{offset - starts[number - 1] + 1}"


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _EXCERPT else text[:_EXCERPT] + "…"


def _marked(lines: list[str], starts: list[int], result: Result[Any]) -> list[str]:
    start, end = result.span or (0, 0)
    digits = len(str(len(lines)))
    return [
        f"{'>' if start < starts[index + 1] and starts[index] < end else ' '} {index + 1:{digits}} | {line}"
        for index, line in enumerate(lines)
        if line or index < len(lines) - 1
    ]


def _with_caret(line: str, column: int) -> list[str]:
    first = max(0, column - _WIDTH // 2)
    before = harmless(line[first:column]).replace("\t", " ")
    cells = sum(
        2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in before
    )
    return [f"    {before}{line[column : first + _WIDTH]}", f"    {' ' * cells}^"]
