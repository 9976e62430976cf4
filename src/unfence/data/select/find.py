"""Finds the candidates: the outermost objects and arrays of a reply, whole or broken."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import INVISIBLE, SCALAR
from unfence.reply.scan import Scan
from unfence.result import Repair, Span

_QUOTE = "[\"'“”„‘`]"
_SPACE = rf"[\s{INVISIBLE}]*+"
# A comment, JSON that was escaped once more, a gap, the end, or anything on the opener's next line.
_BROKEN_START = r"""/[/*]|#\s|\\"|\\n\s|\.\.\.,|\Z|(?<=[\n\t]).|(?<=  )."""
_STARTS_OBJECT = rf"""{_QUOTE}|[}},]|{_BROKEN_START}|[\w$@][\w$ .-]{{0,60}}+"?\s*+(?:[:："'“]|=\s*+["'\[])"""
_STARTS_ARRAY = rf"(?P<data>{_QUOTE}|[{{\[(\],]|{_BROKEN_START})|{SCALAR}(?![\w-])|(?P<words>\w)"
# A pattern for each bracket, since one that starts with a single character is searched for much faster.
OPENERS = {
    "{": re.compile(rf"\{{(?={_SPACE}(?:\{{{_SPACE})?(?P<data>{_STARTS_OBJECT}))"),
    # A bracket after a word is a subscript, unless the word is a fence's tag.
    "[": re.compile(rf"\[(?:(?<![\w\\]\[)|(?<=json\[))(?={_SPACE}(?:{_STARTS_ARRAY}))"),
}
_TUPLE = re.compile(r"""\((?<![^\n]\()(?=\s*+(?:["'(\[{]|-?\d[\d.]*+\s*+,)(?P<words>))""")
_LINE_START = re.compile(rf"(?:\A|\n|```[\w-]*+|<\w++>)(?>(?:[^\S\n]|[{INVISIBLE}])*)\Z")
_LINE_END = re.compile(rf"(?>(?:[^\S\n]|[,;.{INVISIBLE}])*)(?:\n|\Z|```|</\w|/[/*]|\#)")
_AFTER_LABEL = re.compile(r"[:：][\s*`]*+\Z")
_AFTER_KEY = re.compile(r"(?:\A|[\n,])\s*+\"[^\"\n]*+\"\s*+:\s*+\Z")
_CITATION = re.compile(r"\[\d++\]")
_STRAY_CLOSERS = re.compile(r"(?>(?:\s*+[}\]])+)(?=[^\S\n]*+(?:[\n,`]|\Z))")
# After the root has closed: a key, an item, or the rest of a string.
_GOES_ON = re.compile(
    r"""
      \s*+ ,? \s*+ (?: "[^"\n]*+" | '[^'\n]*+' ) \s*+ :
    | \s*+ , (?: \s*+ (?://|\#) [^\n]{0,500}+ )? \s*+ (?: "[^"\n]*+" | \w++ ) \s*+ :
      (?: \s*+ ["'\[{] | [^\n{}]{0,500}+ (?: \s*+ } | (?<=,) ) )
    | \s*+ , \s*+ (?: ["'] | -?\d | \.\.\. ) [^\n\[\]{]*+ (?: \] | \Z )
    | [^\n{\["]*+ (?>(?: "[^\n{\["]*+" [^\n{\["]*+ )*) " \s*+ (?: [}\]] | ,\s*+" )
    """,
    re.VERBOSE,
)
_IN_BROKEN_VALUE = re.compile(r'"(?>(?:[^"\\\n]|\\.)*)"?|[{}\[\]()]|^[^\S\n]*+```', re.MULTILINE)
_LOOK_BACK = 200


@dataclass(slots=True)
class Candidate:
    span: Span
    value: Any
    """Of a broken one, the part that was read."""
    place: Place
    repairs: list[Repair] = field(default_factory=list)
    fault: Unreadable | None = None
    stands_alone: bool = True
    """It is fenced or has its own lines."""
    labelled: bool = False
    """It follows a colon and ends its line."""


def find_candidates(scan: Scan, keys: Collection[str], max_depth: int, *, repair: bool) -> list[Candidate]:
    text = scan.text.rstrip()
    # Strings are read from the reply itself, so that nothing set aside by mistake is lost from one.
    source = scan.reply[: len(text)]
    found = []
    pos = 0
    # Most replies start with their object, and then only what follows it needs a search.
    first = OPENERS["{"].match(text, len("```json\n") if text.startswith("```json\n") else 0)
    ahead = [first] if first else openers(text)
    while ahead:
        opener = min(ahead, key=re.Match.start)
        start = opener.start()
        if start < pos:
            ahead.remove(opener)
            if following := opener.re.search(text, pos):
                ahead.append(following)
            continue
        like_data, words = opener.lastgroup == "data", opener.lastgroup == "words"
        pos = start + 1
        before = text[max(0, start - _LOOK_BACK) : start]
        starts_line = _starts_line(before)
        fenced = "```" in before[-20:]
        if (words and not starts_line) or before.endswith("\\"):
            continue
        # Prose is full of parentheses: a tuple must start the reply or a fence.
        if opener.re is _TUPLE and before.strip() and not fenced:
            continue
        reader = Reader(keys, max_depth, keep_latex=repair)
        candidate = _read(reader, text, source, start, scan.finished, like_data=like_data)
        pos = max(pos, candidate.span.end)
        is_last = text[pos : pos + 5] in ("", "\n```")
        ends_line = is_last or isinstance(candidate.fault, Cut) or _LINE_END.match(text, pos) is not None
        candidate.stands_alone = starts_line and (ends_line or (like_data and candidate.fault is not None))
        if not candidate.stands_alone:
            candidate.labelled = ends_line and _AFTER_LABEL.search(before) is not None
        if not candidate.fault and ":" in before and '"' in before and _AFTER_KEY.search(before):
            candidate.fault = Unreadable(start, "the { that opens the object is missing")
            candidate.stands_alone = True
        if not _is_prose(candidate, text, words=words, fenced=fenced):
            found.append(candidate)
        if is_last:
            break
        if opener is first:
            ahead = openers(text, pos)
    return found


def openers(text: str, pos: int = 0) -> list[re.Match[str]]:
    """The first place, of each kind, where a value may open."""
    found = []
    for bracket, pattern in OPENERS.items():
        if bracket in text and (match := pattern.search(text, pos)):
            found.append(match)
    if (text.startswith("(") or "\n(" in text) and (match := _TUPLE.search(text, pos)):
        found.append(match)
    return found


def _starts_line(before: str) -> bool:
    line = before[before.rfind("\n") + 1 :]
    return not line.strip() or _LINE_START.search(line) is not None


def _read(
    reader: Reader, text: str, source: str, start: int, finished: bool, *, like_data: bool
) -> Candidate:
    try:
        reader.read(source, start, finished=finished)
        end = reader.pos
        if stray := _STRAY_CLOSERS.match(text, end):
            if reader.guessed_closer:
                raise Unreadable(stray.end() - 1, "the brackets do not match")
            reader.repairs.append(Repair("stray_closer", end + len(stray[0]) - len(stray[0].lstrip())))
            end = stray.end()
        if not text.startswith("\n```", end) and _GOES_ON.match(text, end):
            raise Unreadable(end - 1, "the answer closes here, but more of it follows")
    except Unreadable as fault:
        end = fault.offset if isinstance(fault, Cut) else _end_of_broken(text, start, fault.offset, like_data)
        return Candidate(
            Span(start, end), reader.value, reader.place, reader.repairs, fault.with_traceback(None)
        )
    return Candidate(Span(start, end), reader.value, reader.place, reader.repairs)


def _end_of_broken(text: str, start: int, fault: int, like_data: bool) -> int:
    """Where its brackets balance, past the fault: what lies before that is a piece of it.

    Where the bracket may be prose, a parenthesis can close it: `[0, 1)`.
    """
    depth = 0
    for token in _IN_BROKEN_VALUE.finditer(text, start):
        char = token[0][-1]
        if token[0][0] == '"':
            continue
        if char in ("{[" if like_data else "{[("):
            depth += 1
        elif char in ("}]" if like_data else "}])"):
            depth -= 1
            if depth <= 0 and token.end() > fault:
                return token.end()
        elif token.start() >= fault and char == "`":
            return token.start()
    return len(text)


def _is_prose(candidate: Candidate, text: str, *, words: bool, fenced: bool) -> bool:
    """`[1]` and `[]` in a sentence; `[see above]` and `[0, 1)` anywhere but in a fence."""
    if fenced and candidate.stands_alone:
        return False
    if words:
        if isinstance(candidate.fault, Cut):
            return False
        return not candidate.stands_alone or len(candidate.value) < (1 if candidate.fault else 2)
    if candidate.stands_alone:
        return False
    if candidate.fault:
        return isinstance(candidate.value, list) and text[candidate.span.end - 1] == ")"
    return bool(_CITATION.fullmatch(text, *candidate.span)) or not (candidate.value or candidate.labelled)
