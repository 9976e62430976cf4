"""A parse by tree-sitter, in bounded time and memory."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from unfence.checks.base import LONGEST_CODE, Flaw

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MOST_FLAWS = 10
_CHUNK = 512
_MOST_PASSES = 30
_DEEPEST = 500
_LONGEST_CHAIN = 2000
# An operator that nests what follows it, or what ends a chain of those.
_LINK = re.compile(r"(?P<link>(?:[|&?:=!]|->)[|&?:=!>]*+\s*+)|[;,]|\n(?=[ \t]*+[\w#/*-])")
_BRACKET = re.compile(r"[][(){}>;]|<(?![<=/])")


class Tree:
    def __init__(self, code: str, grammar: Language) -> None:
        from tree_sitter import Parser

        self.grammar = grammar
        fits = len(code) <= LONGEST_CODE and not _is_too_deep(code) and not _has_a_long_chain(code)
        self._source = code.encode(errors="replace") if fits else b""
        feed = _Feed(self._source + b"\n")
        # A parser cannot be shared between threads, and is cheap to make.
        self.root = Parser(grammar).parse(feed.read).root_node
        self.is_whole = feed.finish() and fits
        self.is_sound = self.is_whole and not self.root.has_error

    def flaws(self) -> list[Flaw]:
        if not self.is_whole:
            return [Flaw(None, "the code is too tangled or too deeply nested to be parsed", "too_large")]
        errors = islice(_errors(self.root), MOST_FLAWS) if self.root.has_error else ()
        return [Flaw(self.offset(byte), message) for byte, message in errors]

    def offset(self, byte: int) -> int:
        return len(self._source[:byte].decode(errors="ignore"))

    def spans(self, nodes: Iterable[Node]) -> Iterator[tuple[int, int]]:
        """In characters, for nodes that follow each other."""
        byte = end = 0
        for node in nodes:
            start = end + len(self._source[byte : node.start_byte].decode(errors="ignore"))
            byte = node.end_byte
            end = start + len(self._source[node.start_byte : byte].decode(errors="ignore"))
            yield start, end


def _is_too_deep(code: str) -> bool:
    """Each open bracket may have several readings, and at an error the parser copies the stack of each.

    Strings are not left out: a parser that recovers from an error reads into them.
    """
    if sum(map(code.count, "([{<")) <= _DEEPEST:
        return False
    angles = [0]  # How many `<` are open in each open bracket.
    depth = 0
    for found in _BRACKET.finditer(code):
        mark = found[0]
        if mark in "([{":
            angles.append(0)
            depth += 1
        elif mark in ")]}" and len(angles) > 1:
            depth -= angles.pop() + 1
        else:
            change = {"<": 1, ">": -min(angles[-1], 1)}.get(mark, -angles[-1])
            angles[-1] += change
            depth += change
        if depth > _DEEPEST:
            return True
    return False


def _has_a_long_chain(code: str) -> bool:
    if sum(map(code.count, "|&?:=!>")) <= _LONGEST_CHAIN:
        return False
    links = 0
    for found in _LINK.finditer(code):
        links = links + 1 if found["link"] else 0
        if links > _LONGEST_CHAIN:
            return True
    return False


class _Feed:
    """Hands tree-sitter the source, and ends it early if recovering from errors turns quadratic.

    Mostly that shows as the rest being read again at each error. The clock, set far beyond what valid code
    takes, is for the cases where it does not.
    """

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.reads_left: float = _MOST_PASSES * (len(source) // _CHUNK + 30)
        self.deadline = time.thread_time() + seconds_for(len(source))

    def read(self, offset: int, point: object) -> bytes:
        self.reads_left = self.reads_left - 1 if time.thread_time() < self.deadline else -1
        return self.source[offset : offset + _CHUNK] if self.reads_left >= 0 else b""

    def finish(self) -> bool:
        """Whether all was handed over. The limits are lifted, since the tree reads its nodes' text here."""
        whole = self.reads_left >= 0
        self.reads_left = self.deadline = math.inf
        return whole


def seconds_for(size: int) -> float:
    return 2 + size * 10e-6


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _errors(root: Node) -> Iterator[tuple[int, str]]:
    nodes = [root]
    while nodes:
        node = nodes.pop()
        broken = [child for child in node.children if child.has_error]
        if node.is_missing:
            yield node.start_byte, f"expected {node.type if node.is_named else repr(node.type)}"
        elif broken:
            nodes += reversed(broken)
        elif node.end_byte >= root.end_byte - 1 and node.child_count > 1:
            yield node.start_byte, "what begins here is never completed; is a bracket or a quote left open?"
        else:
            excerpt = text_of(node)[:40].partition("\n")[0]
            yield node.start_byte, f"unexpected {excerpt!r}"
