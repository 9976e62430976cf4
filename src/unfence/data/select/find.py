"""Finds the candidates: the outermost values of a reply, whole or broken."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from heapq import merge

from unfence.data.select.candidate import LOOK_BACK, Candidate, starts_line
from unfence.data.select.sought import Sought
from unfence.data.select.structures import Structures, next_mark
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import INVISIBLE, SCALAR
from unfence.data.syntax.valid_start import read_valid_start
from unfence.reply.outline import Outline
from unfence.result import PassedOver, Repair, Span, Trail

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
_LINE_END = re.compile(rf"(?>(?:[^\S\n]|[,;.{INVISIBLE}])*)(?:\n|\Z|```|</\w|/[/*]|\#)")
_AFTER_LABEL = re.compile(r"[:：][\s*`]*+\Z")
_AFTER_KEY = re.compile(r"(?:\A|[\n,])\s*+\"[^\"\n]*+\"\s*+:\s*+\Z")
_CITATION = re.compile(r"\[\d++\]")
_STRAY_CLOSERS = re.compile(r"(?>(?:\s*+[}\]])+)(?=[^\S\n]*+(?:[\n,`]|\Z))")
# After the root has closed: a key, an item, an operator, or the rest of a string.
_GOES_ON = re.compile(
    r"""
      \s*+ ,? \s*+ (?: "[^"\n]*+" | '[^'\n]*+' ) \s*+ :
    | \s*+ , (?: \s*+ (?://|\#) [^\n]{0,500}+ )? \s*+ (?: "[^"\n]*+" | \w++ ) \s*+ :
      (?: \s*+ ["'\[{] | [^\n{}]{0,500}+ (?: \s*+ } | (?<=,) ) )
    | \s*+ , \s*+ (?: ["'] | -?\d | \.\.\. ) [^\n\[\]{]*+ (?: \] | \Z )
    | [^\S\n]*+ (?: [+|] [^\S\n]*+ [\[{] | \* [ ]? \d )
    | [^\n{\["]*+ (?>(?: "[^\n{\["]*+" [^\n{\["]*+ )*) " \s*+ (?: [}\]] | ,\s*+" )
    """,
    re.VERBOSE,
)
_IN_BROKEN_VALUE = re.compile(r'"(?>(?:[^"\\\n]|\\.)*)"?|[{}\[\]()]|^[^\S\n]*+```', re.MULTILINE)
_CLOSER_AND_FENCE = re.compile(r"[}\]]\s*+```[^\S\n]*+(?:\n|\Z)")
_QUOTE_AND_CLOSER = re.compile(r'(?<!\\)"[^"\\{\[]*+\Z')
_ONLY_A_BOX = re.compile(r"\s{0,200}+\[ \]\Z")


def find_candidates(
    outline: Outline, sought: Sought, max_depth: int, trail: Trail, *, repair: bool
) -> list[Candidate]:
    """In the order of the reply. Lists in `trail` what holds a value that is no candidate."""
    finder = _Finder(outline, sought, max_depth, repair)
    text = finder.text
    found = []
    structures = None
    pos = 0
    # Most replies start with their object, and then only what follows it needs a search.
    first = OPENERS["{"].match(text, len("```json\n") if text.startswith("```json\n") else 0)
    ahead = [first] if first else openers(text)
    while text[pos : pos + 5] not in ("", "\n```"):
        ahead = [
            later for each in ahead if (later := each if each.start() >= pos else each.re.search(text, pos))
        ]
        opener = min(ahead, key=re.Match.start, default=None)
        start = opener.start() if opener else len(text)
        if mark := next_mark(text, pos, start + 1):
            structures = structures or Structures(
                outline, sought, max_depth, partial(_is_one_value, sought, max_depth)
            )
            pos = structures.enter(mark)
            if start < pos:
                trail.passed_over.append(PassedOver(Span(start, pos), "inside something else", "nested"))
        elif opener is None:
            break
        else:
            candidate, pos = finder.candidate(opener)
            if candidate:
                found.append(candidate)
        if first and pos > first.start():
            first, ahead = None, openers(text, pos) if len(text) > pos + 4 else []
    if structures:
        found += structures.candidates()
        for start, end in structures.asides:
            for each in values_in(text[start:end], end - start, sought, max_depth):
                each.span, each.in_aside = Span(start + each.span.start, start + each.span.end), True
                found.append(each)
        found.sort(key=lambda each: each.span)
    return found


def values_in(text: str, before: int, sought: Sought, max_depth: int) -> Iterator[Candidate]:
    """The JSON values that open before an offset, whatever they stand in."""
    finder = _Finder(Outline(text, text), sought, max_depth, True)
    found = (each.finditer(finder.text, 0, before + LOOK_BACK) for each in OPENERS.values())
    pos = 0
    for opener in merge(*found, key=re.Match.start):
        if pos <= opener.start() < before:
            candidate, pos = finder.candidate(opener)
            if candidate and not candidate.like_prose:
                yield candidate


def _is_one_value(sought: Sought, max_depth: int, text: str) -> bool:
    return _Finder(Outline(text, text), sought, max_depth, True).is_one_value()


class _Finder:
    def __init__(self, outline: Outline, sought: Sought, max_depth: int, repair: bool) -> None:
        self.text = outline.text.rstrip()
        # Strings are read from the reply itself, so that nothing set aside by mistake is lost from one.
        self._source = outline.reply[: len(self.text)]
        self._finished, self._cut = outline.finished, outline.cut
        self._new_reader = partial(Reader, sought.keys, max_depth, keep_latex=repair)

    def candidate(self, opener: re.Match[str]) -> tuple[Candidate | None, int]:
        """What an opener starts, unless that is prose, and where the search goes on."""
        text, start = self.text, opener.start()
        like_data, words = opener.lastgroup == "data", opener.lastgroup == "words"
        before = text[max(0, start - LOOK_BACK) : start]
        first_on_line = starts_line(text, start)
        fenced = "```" in before[-20:]
        if (words and not first_on_line) or before.endswith("\\"):
            return None, start + 1
        # Prose is full of parentheses: a tuple must start the reply or a fence.
        if opener.re is _TUPLE and before.strip() and not fenced:
            return None, start + 1
        candidate = self._read(start, like_data=like_data, fenced=fenced)
        end = max(start + 1, candidate.span.end)
        ends_line = isinstance(candidate.fault, Cut) or _LINE_END.match(text, end) is not None
        candidate.stands_alone = first_on_line and (ends_line or (like_data and candidate.fault is not None))
        if not candidate.stands_alone:
            candidate.labelled = ends_line and _AFTER_LABEL.search(before) is not None
        if not candidate.fault and ":" in before and '"' in before and _AFTER_KEY.search(before):
            candidate.fault = Unreadable(start, "the { that opens the object is missing")
            candidate.stands_alone = True
        if fenced and candidate.stands_alone:
            return candidate, end
        candidate.like_prose = _is_like_prose(candidate, text)
        return None if _is_prose(candidate, text, words=words) else candidate, end

    def is_one_value(self) -> bool:
        """Whether the text is one value, whole or broken, and nothing more."""
        opener = OPENERS.get(self.text[:1], _TUPLE).match(self.text)
        if opener is None:
            return False
        end = self._read(0, like_data=opener.lastgroup == "data", fenced=False).span.end
        return not self.text[end:].strip(";, ")

    def _read(self, start: int, *, like_data: bool, fenced: bool) -> Candidate:
        # Only at the reply's start, so that the rest is not copied for each bracket.
        if (
            start <= len("```json\n")
            and not self._finished
            and (part := read_valid_start(self._source, start))
        ):
            return Candidate(Span(start, len(self.text)), part[0], Place(start, start), fault=part[1])
        text, reader = self.text, self._new_reader()
        fault = None
        try:
            reader.read(self._source, start, finished=self._finished)
            end = _end_of_whole(reader, text)
        except Cut as cut:
            fault, end = self._cut_or_broken(cut, reader, fenced), cut.offset
        except Unreadable as broken:
            fault, end = broken, _end_of_broken(text, start, broken.offset, like_data)
        fault = fault and fault.with_traceback(None)
        return Candidate(Span(start, end), reader.value, reader.place, reader.repairs, fault)

    def _cut_or_broken(self, cut: Cut, reader: Reader, fenced: bool) -> Unreadable:
        """A reply was not cut if its last bracket follows a quote, or precedes its fence or its stop."""
        text = self.text
        is_closed = text.endswith(("}", "]")) and (
            self._finished
            or (not self._cut and _QUOTE_AND_CLOSER.search(text, max(reader.pos + 1, len(text) - LOOK_BACK)))
        )
        if not (is_closed or (fenced and _CLOSER_AND_FENCE.search(text, max(0, reader.pos - LOOK_BACK)))):
            return cut
        if text[reader.pos : reader.pos + 1] in ('"', "'", "“"):
            return Unreadable(reader.pos, 'this string is never closed; write a quote inside a string as \\"')
        return Unreadable(reader.pos, "the brackets do not match")


def openers(text: str, pos: int = 0) -> list[re.Match[str]]:
    """The first place, of each kind, where a value may open."""
    found = []
    for bracket, pattern in OPENERS.items():
        if bracket in text and (match := pattern.search(text, pos)):
            found.append(match)
    if (text.startswith("(") or "\n(" in text) and (match := _TUPLE.search(text, pos)):
        found.append(match)
    return found


def _end_of_whole(reader: Reader, text: str) -> int:
    end = reader.pos
    if stray := _STRAY_CLOSERS.match(text, end):
        if reader.guessed_closer:
            raise Unreadable(stray.end() - 1, "the brackets do not match")
        reader.repairs.append(Repair("stray_closer", end + len(stray[0]) - len(stray[0].lstrip())))
        end = stray.end()
    if not text.startswith("\n```", end) and _GOES_ON.match(text, end):
        raise Unreadable(end - 1, "the answer closes here, but more of it follows")
    return end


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


def _is_prose(candidate: Candidate, text: str, *, words: bool) -> bool:
    """`[see above]`, `[0, 1)`, a link and a checkbox."""
    start, end = candidate.span
    if words:
        if isinstance(candidate.fault, Cut):
            return False
        return not candidate.stands_alone or len(candidate.value) < (1 if candidate.fault else 2)
    if text.startswith("[ ]", start) and not _ONLY_A_BOX.match(text):
        return True
    if candidate.stands_alone or not isinstance(candidate.value, list):
        return False
    return text[end - 1] == ")" if candidate.fault else text.startswith("](", end - 1)


def _is_like_prose(candidate: Candidate, text: str) -> bool:
    if candidate.stands_alone or candidate.fault:
        return False
    return bool(_CITATION.fullmatch(text, *candidate.span)) or not (candidate.value or candidate.labelled)
