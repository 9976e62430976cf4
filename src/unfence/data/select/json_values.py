"""JSON values in a reply: which brackets open one, where it ends, and how it stands in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from heapq import merge

from unfence.data.select.candidate import Candidate, starts_line
from unfence.data.select.expected import Expected
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.place import Place
from unfence.data.syntax.tokens import INVISIBLE, SCALAR
from unfence.data.syntax.valid_start import read_valid_start
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import Repair, Span

_LOOK_BACK = 200
_QUOTE = "[\"'“”„‘`]"
_SPACE = rf"[\s{INVISIBLE}]*+"
# A comment, JSON that was escaped once more, a gap, the end, or anything on the opener's next line.
_BROKEN_START = r"""/[/*]|#\s|\\"|\\n\s|\.\.\.,|\Z|(?<=[\n\t]).|(?<=  )."""
_STARTS_OBJECT = rf"""{_QUOTE}|[}},]|{_BROKEN_START}|[\w$@][\w$ .-]{{0,60}}+"?\s*+(?:[:："'“]|=\s*+["'\[])"""
_STARTS_ARRAY = rf"(?P<data>{_QUOTE}|[{{\[(\],]|{_BROKEN_START})|{SCALAR}(?![\w-])|(?P<words>\w)"
# A pattern for each bracket, since one that starts with a single character is searched for much faster.
OPENERS = {
    "{": lazy_regex(rf"\{{(?={_SPACE}(?:\{{{_SPACE})?(?P<data>{_STARTS_OBJECT}))"),
    # A bracket after a word is a subscript, unless the word is a fence's tag. `[[ ## ` marks a field.
    "[": lazy_regex(rf"\[(?:(?<![\w\\]\[)|(?<=json\[))(?!\[? ## )(?={_SPACE}(?:{_STARTS_ARRAY}))"),
}
# Where the target holds no list, a plain one between backticks is prose: `[2, 3]`.
_LIST_OUTSIDE_PROSE = lazy_regex(rf"\[(?!(?<= `\[)[^\[\]{{}}\n]*+\]`){OPENERS['['].pattern[2:]}")
_TUPLE = lazy_regex(r"""\((?<![^\n]\()(?=\s*+(?:["'(\[{]|-?\d[\d.]*+\s*+,)(?P<words>))""")
_LINE_END = lazy_regex(rf"(?>(?:[^\S\n]|[,;.{INVISIBLE}])*)(?:\n|\Z|```|</\w|/[/*]|\#)")
_AFTER_LABEL = lazy_regex(r"[:：][\s*`]*+\Z")
_AFTER_KEY = lazy_regex(r"(?:\A|[\n,])\s*+\"[^\"\n]*+\"\s*+:\s*+\Z")
_CITATION = lazy_regex(r"\[\d++\]")
_STRAY_CLOSERS = lazy_regex(r"(?>(?:\s*+[}\]])+)(?=[^\S\n]*+(?:[\n,`]|\Z))")
_GOES_ON = lazy_regex(
    r"""
      \s*+ ,? \s*+ (?: "[^"\n]*+" | '[^'\n]*+' ) \s*+ :                                   # }, "b": 2
    | \s*+ , (?: \s*+ (?://|\#) [^\n]{0,500}+ )? \s*+ (?: "[^"\n]*+" | \w++ ) \s*+ :      # }, b: 2}
      (?: \s*+ ["'\[{] | [^\n{}]{0,500}+ (?: \s*+ } | (?<=,) ) )
    | \s*+ , \s*+ (?: ["'] | -?\d | \.\.\. ) [^\n\[\]{]*+ (?: \] | \Z )                   # ], 3]
    | [^\S\n]*+ (?: [+|] [^\S\n]*+ [\[{] | \* [ ]? \d )                                   # ] + [2]
    | [^\n{\["]*+ (?>(?: "[^\n{\["]*+" [^\n{\["]*+ )*) " \s*+ (?: [}\]] | ,\s*+" )        # } and more"}
    """,
    re.VERBOSE,
)
_IN_BROKEN_VALUE = lazy_regex(r'"(?>(?:[^"\\\n]|\\.)*)"?|[{}\[\]()]|^[^\S\n]*+```', re.MULTILINE)
_CLOSER_AND_FENCE = lazy_regex(r"[}\]]\s*+```[^\S\n]*+(?:\n|\Z)")
_QUOTE_AND_CLOSER = lazy_regex(r'(?<!\\)"[^"\\{\[]*+\Z')
_ONLY_A_BOX = lazy_regex(r"\s{0,200}+\[ \]\Z")


def list_opener(expected: Expected) -> re.Pattern[str]:
    return OPENERS["["] if expected.may_hold_list else _LIST_OUTSIDE_PROSE


def openers(text: str, expected: Expected) -> list[re.Match[str]]:
    """The first place, of each kind, where a value may open."""
    firsts = [OPENERS["{"].search(text)] if "{" in text else []
    firsts += [list_opener(expected).search(text)] if "[" in text else []
    if text.startswith("(") or "\n(" in text:
        firsts.append(_TUPLE.search(text))
    return list(filter(None, firsts))


class JsonValues:
    def __init__(self, outline: Outline, expected: Expected, reading: Reading) -> None:
        self.text = outline.text.rstrip()
        # Strings are read from the reply itself, so that nothing set aside by mistake is lost from one.
        self._source = outline.reply[: len(self.text)]
        self._outline, self._expected, self._reading = outline, expected, reading

    def within(self, text: str) -> JsonValues:
        """For a piece of the reply, read as if it were the whole."""
        return JsonValues(Outline(text, text), self._expected, self._reading)

    def candidate(self, opener: re.Match[str]) -> tuple[Candidate | None, int]:
        """What an opener starts, unless that is prose, and where the search goes on."""
        text, start = self.text, opener.start()
        before = text[max(0, start - _LOOK_BACK) : start]
        is_first, is_fenced = starts_line(self._outline, start), "```" in before[-20:]
        if _opens_prose(opener, before, is_first=is_first, is_fenced=is_fenced):
            return None, start + 1
        candidate = self._read(opener, is_fenced)
        end = max(start + 1, candidate.span.end)
        ends_line = isinstance(candidate.fault, Cut) or _LINE_END.match(text, end) is not None
        is_broken_data = candidate.fault is not None and opener.lastgroup == "data"
        candidate.stands_alone = is_first and (ends_line or is_broken_data)
        follows_colon = ends_line and _AFTER_LABEL.search(before) is not None
        candidate.labelled = follows_colon and not candidate.stands_alone
        if not candidate.fault and before.rstrip().endswith(":") and _AFTER_KEY.search(before):
            candidate.fault = Unreadable(start, "the { that opens the object is missing")
            candidate.stands_alone = True
        candidate.like_prose = _is_like_prose(candidate, text)
        is_value = (is_fenced and candidate.stands_alone) or not _is_prose(candidate, opener)
        return candidate if is_value else None, end

    def opening_before(self, offset: int) -> Iterator[Candidate]:
        """The values that open before an offset, whatever they stand in."""
        searches = (each.finditer(self.text, 0, offset + _LOOK_BACK) for each in OPENERS.values())
        pos = 0
        for opener in merge(*searches, key=re.Match.start):
            if pos <= opener.start() < offset:
                candidate, pos = self.candidate(opener)
                if candidate and not candidate.like_prose:
                    yield candidate

    def is_one_value(self) -> bool:
        """Whether the text is one value, whole or broken, and nothing more."""
        opener = OPENERS.get(self.text[:1], _TUPLE).match(self.text)
        return opener is not None and not self.text[self._read(opener, False).span.end :].strip(";, ")

    def _read(self, opener: re.Match[str], is_fenced: bool) -> Candidate:
        text, start, finished = self.text, opener.start(), self._outline.finished
        # Only at the reply's start, so that the rest is not copied for each bracket.
        if start <= len("```json\n") and not finished and (part := read_valid_start(self._source, start)):
            return Candidate(Span(start, len(text)), part[0], Place(start, start), fault=part[1])
        reader = Reader(self._expected.keys, self._reading.limits.depth, keep_latex=self._reading.repair)
        fault = None
        try:
            reader.read(self._source, start, finished=finished)
            end = _end_of_whole(reader, text)
        except Cut as cut:
            fault, end = self._cut_or_broken(cut, reader, is_fenced), cut.offset
        except Unreadable as broken:
            fault, end = broken, _end_of_broken(text, start, broken.offset, opener.lastgroup == "data")
        fault = fault and fault.with_traceback(None)
        return Candidate(Span(start, end), reader.value, reader.place, reader.repairs, fault)

    def _cut_or_broken(self, cut: Cut, reader: Reader, is_fenced: bool) -> Unreadable:
        """A reply was not cut if its last bracket follows a quote, or precedes its fence or its stop."""
        text, outline = self.text, self._outline
        after_quote = _QUOTE_AND_CLOSER.search(text, max(reader.pos + 1, len(text) - _LOOK_BACK))
        is_closed = text.endswith(("}", "]")) and (outline.finished or (after_quote and not outline.cut))
        if not (is_closed or (is_fenced and _CLOSER_AND_FENCE.search(text, max(0, reader.pos - _LOOK_BACK)))):
            return cut
        if text[reader.pos : reader.pos + 1] in ('"', "'", "“"):
            return Unreadable(reader.pos, 'this string is never closed; write a quote inside a string as \\"')
        return Unreadable(reader.pos, "the brackets do not match")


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
    depth, (opening, closing) = 0, ("{[", "}]") if like_data else ("{[(", "}])")
    for token in _IN_BROKEN_VALUE.finditer(text, start):
        char = token[0][-1]
        if token[0][0] == '"':
            continue
        if char in opening:
            depth += 1
        elif char in closing:
            depth -= 1
            if depth <= 0 and token.end() > fault:
                return token.end()
        elif token.start() >= fault and char == "`":
            return token.start()
    return len(text)


def _opens_prose(opener: re.Match[str], before: str, *, is_first: bool, is_fenced: bool) -> bool:
    r"""`\{`, and `[words]` in a sentence. A tuple must start the reply or a block."""
    if opener[0] == "(":
        return bool(before.strip()) and not is_fenced
    return before.endswith("\\") or (opener.lastgroup == "words" and not is_first)


def _is_prose(candidate: Candidate, opener: re.Match[str]) -> bool:
    """`[see above]`, a checkbox, `[0, 1)` and a link."""
    text, (start, end) = opener.string, candidate.span
    if opener.lastgroup == "words":
        is_list = candidate.stands_alone and len(candidate.value) >= (1 if candidate.fault else 2)
        return not (is_list or isinstance(candidate.fault, Cut))
    if text.startswith("[ ]", start) and not _ONLY_A_BOX.match(text):
        return True
    if candidate.stands_alone or not isinstance(candidate.value, list):
        return False
    return text[end - 1] == ")" if candidate.fault else text.startswith("](", end - 1)


def _is_like_prose(candidate: Candidate, text: str) -> bool:
    if candidate.stands_alone or candidate.fault:
        return False
    return bool(_CITATION.fullmatch(text, *candidate.span)) or not (candidate.value or candidate.labelled)
