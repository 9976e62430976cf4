"""Where a string ends, when the quotes inside it may not be escaped.

A quote closes the string if what follows it continues the container. A quote that stands where a
quotation would open (after a space or a bracket) starts one, and the next quote only ends that
quotation. Where the signs disagree, the string is refused.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from unfence.data.syntax.faults import Unreadable, cut_in_string
from unfence.data.syntax.tokens import GAP, SCALAR
from unfence.result import Repair

CLOSERS = {'"': '"', "'": "'", "`": "`´", "“": '”“"', "”": '”"', "„": "“”", "‘": "’'", "’": "’"}
"""The quotes that may close a string, by the one that opened it."""

_QUOTE = "[\"'`“”„‘’]"
_NOT_ESCAPED = {
    opener: re.compile(rf"[{closers}]") for opener, closers in CLOSERS.items() if len(closers) > 1
}
_PLAINLY_NEXT = re.compile(r",(?P<word>(?=\s*+\w))?|\s*+[}\])]")
_CURLY_END = re.compile(r'"[^"“”„\n]*+”(?=\s*+[,，}\]])')
_CURLY_KEY_END = re.compile(r'"[^"“”„\n]++”(?=\s*+[:：])(?![^"\n]*+"\s*+:)')
# A straight quote after these ends a typographic quotation, or gives the inches after the feet.
_WANTS_A_QUOTE = re.compile(r"""(?:„[^"“”„]*+|“[^"“”]*+|\d['’] ?\d[\d.]*+)\Z""")
_LONGEST_QUOTATION = 300
_BEFORE_QUOTATION = frozenset(" \t\n([{=:,`")

_KEY = rf"(?:\"(?P<key>(?>(?:[^\"\\]|\\.){{0,200}}))\"|{_QUOTE}(?>(?:[^\\\"'`”’]|\\.){{0,200}}){_QUOTE})"
_NEXT_MEMBER = re.compile(rf"{GAP}(?>(?:[,，]{GAP})*)(?:{_KEY}|(?<=[\s,，])(?P<bare>[\w$-]++))\s*+[:：]")
_NEXT_CLOSER = re.compile(
    rf"{GAP}(?>(?:[,，]{GAP})*)(?P<closer>[}}\])])(?P<sound>{GAP}(?:[,，}}\])]|```|\Z)|\s*\n)?"
)
_NEXT_COMMA = re.compile(rf"{GAP}[,，]{GAP}(?P<value>{_QUOTE}|[{{\[]|{SCALAR}\s*+[,\])])?")
_NEXT_WITHOUT_COMMA = re.compile(rf"(?=[\s/]){GAP}(?:{_QUOTE}|[{{\[]|{SCALAR}(?:\s*+[,\])\"\n]|\s++[-\d]))")
_NEXT_END = re.compile(rf"{GAP},?{GAP}(?:\Z|```\s*?(?:\n|\Z))")
_NEXT_ROW = re.compile(r",?[^\S\n]*+\n\s*+[(\[\]{]")
_LINE_ENDS = re.compile(r"[^\S\n]*+\n")
_NEXT_OPERATOR = re.compile(rf"\s*+\+(?:[\w.()]++\+)?\s*+{_QUOTE}|\s++[+*]\s")
_NEXT_COMMENT = re.compile(r'(?:[ \t]*+//|[ \t]++#)(?>(?:[^"\n]*+"[^"\n]*+"){1,20})[^"\n]*+\n')
_NEXT_AFTER_ODD_SEPARATOR = re.compile(r'\s*+[;；、|/&]\s*+"')
_KEY_STARTS = re.compile(
    rf"(?P<key>[\w$ -]{{1,80}}+){_QUOTE}\s*+[:：]"
    rf"(?P<member>\s*+(?:(?:\"[^\"\n]*+\"|{SCALAR})\s*+[,}}]|[{{\[]))?"
)
_TWO_READINGS = 'the quotes can be read in two ways; write a quote inside a string as \\"'


@dataclass(slots=True)
class Surroundings:
    """What is known around a string."""

    closer: str
    """Of its container."""
    in_object: bool
    target_keys: Collection[str]
    keys_so_far: Collection[str]
    key: str


def next_quote(text: str, start: int, opener: str) -> int:
    """The first quote from `start` on that is not escaped and could close `opener`, or -1."""
    pattern = _NOT_ESCAPED.get(opener)
    while True:
        if pattern is None:
            quote = text.find(CLOSERS[opener], start)
        else:
            quote = found.start() if (found := pattern.search(text, start)) else -1
        before = quote
        while before > start and text[before - 1] == "\\":
            before -= 1
        if (quote - before) % 2 == 0:
            return quote
        start = quote + 1


def key_end(text: str, pos: int) -> int:
    """Where the quoted key at `pos` ends, or 0."""
    curly = _CURLY_KEY_END.match(text, pos)
    return curly.end() if curly else next_quote(text, pos + 1, text[pos]) + 1


def plain_string(text: str, pos: int, closer: str, *, mixed: bool) -> tuple[int, int, int]:
    """The start and end of the body, and the end, of the string at `pos`. The ends are -1 if in doubt.

    `mixed`: curly quotes have delimited a string before, so one may close a straight quote.
    """
    if mixed and (curly := _CURLY_END.match(text, pos)):
        return pos + 1, curly.end() - 1, curly.end()
    opener = text[pos]
    quote = next_quote(text, pos + 1, opener)
    if quote == pos + 1 and text.startswith(opener, quote + 1):
        quote = text.find(opener * 3, pos + 3)
        while quote >= 0 and text.startswith(opener, quote + 3):
            quote += 1
        if quote >= 0:
            return pos + 3, quote, quote + 3
    if quote < 0:
        raise cut_in_string(text)
    following = _PLAINLY_NEXT.match(text, quote + 1)
    if following and following[0][-1] in (",", closer) and text[quote - 1] not in _BEFORE_QUOTATION:
        if following["word"] is None or not _is_wanted(text, pos, quote):
            return pos + 1, quote, quote + 1
    return pos + 1, -1, -1


def _is_wanted(text: str, start: int, quote: int) -> bool:
    """Whether the text of the string that opens at `start` calls for this quote."""
    return _WANTS_A_QUOTE.search(text, max(start + 1, quote - _LONGEST_QUOTATION), quote) is not None


def string_end(text: str, start: int, around: Surroundings, repairs: list[Repair]) -> tuple[int, int]:
    """For the string that opens at `start`: where its body ends, and where reading goes on."""
    opener = text[start]
    inner: list[int] = []
    quoting = False
    passed_an_end = False
    open_braces = 0
    pos = start + 1
    while (quote := next_quote(text, pos, opener)) >= 0:
        open_braces += text.count("{", pos, quote) - text.count("}", pos, quote)
        pos = quote + 1
        opens = text[quote - 1] in _BEFORE_QUOTATION and quote > start + 1
        if quoting:
            passed_an_end = _ends_quotation(text, quote, around, open_braces > 0) or passed_an_end
        elif _closes(text, start, quote, around, opens=opens, plain=not inner):
            if len(inner) == 1 and not around.in_object and _may_end_an_item(text, start, inner[0]):
                raise Unreadable(inner[0], _TWO_READINGS, "ambiguous")
            if inner:
                repairs.append(Repair("inner_quote", inner[0]))
            return quote, pos
        elif key := _KEY_STARTS.match(text, pos):
            end = _end_before_key(text, start, key, around, open_braces > 0, len(inner))
            if end is not None:
                repairs += [Repair("inner_quote", first) for first in inner[:1]]
                if text[end - 1] == "”" and "“" not in text[start:end]:
                    return end - 1, end
                repairs.append(Repair("missing_quote", end))
                return end, end
        if not (opener in "'‘" and text[quote - 1].isalpha() and text[pos : pos + 1].isalpha()):
            quoting = not quoting and (opens or quote == start + 1)
        inner.append(quote)
    if passed_an_end:
        raise Unreadable(inner[0], _TWO_READINGS, "ambiguous")
    raise cut_in_string(text)


def _may_end_an_item(text: str, start: int, quote: int) -> bool:
    """In `["pear" quince"]` the second item may only lack its opening quote. `3" nail` is a measure."""
    is_measure = text[quote - 1].isdigit()
    return text.startswith('" ', quote) and not is_measure and not _is_wanted(text, start, quote)


def _closes(text: str, start: int, quote: int, around: Surroundings, *, opens: bool, plain: bool) -> bool:
    """Whether a quote outside any quotation closes the string. `plain`: it is the first that could."""
    pos = quote + 1
    in_object = around.in_object
    if in_object and _NEXT_MEMBER.match(text, pos):
        return True
    if closer := _NEXT_CLOSER.match(text, pos):
        if closer["closer"] == around.closer:
            return closer["sound"] is not None or (plain and not opens) or (plain and _is_last(text, closer))
        if plain and not opens and (closer["closer"] != ")" or (not in_object and _ends_row(text, closer))):
            return True
    elif comma := _NEXT_COMMA.match(text, pos):
        if (
            not comma["value"]
            and text[comma.end() : comma.end() + 1].isalnum()
            and _is_wanted(text, start, quote)
        ):
            return False
        if plain and not opens:
            return True
        if not in_object:
            if opens and not comma["value"]:
                raise Unreadable(quote, _TWO_READINGS, "ambiguous")
            return True
        if plain and comma["value"] and "\n" in comma[0]:
            return True
    if _NEXT_END.match(text, pos):
        return plain or "`" in text[pos : pos + 40]
    if plain and _NEXT_OPERATOR.match(text, pos):
        raise Unreadable(pos, "an expression is not a JSON value; write its result")
    if plain and not opens and _NEXT_COMMENT.match(text, pos):
        return True
    if plain and not opens and _NEXT_AFTER_ODD_SEPARATOR.match(text, pos):
        raise Unreadable(pos, "only a comma may separate values")
    if following := _NEXT_WITHOUT_COMMA.match(text, pos):
        if plain and (not opens or "\n" in following[0]):
            return True
        if not in_object or plain:
            raise Unreadable(quote, _TWO_READINGS, "ambiguous")
    elif plain and (_LINE_ENDS.match(text, pos) or (not (in_object or opens) and text[pos] == text[quote])):
        raise Unreadable(quote, _TWO_READINGS, "ambiguous")
    return False


def _ends_row(text: str, closer: re.Match[str]) -> bool:
    """Whether a parenthesis closes a list by mistake: its line ends, and a bracket starts the next."""
    return _NEXT_ROW.match(text, closer.end("closer")) is not None


def _is_last(text: str, closer: re.Match[str]) -> bool:
    """Whether no quote follows on the closer's line, as one would if the closer were quoted."""
    return '"' not in text[closer.end() : closer.end() + 200].partition("\n")[0]


def _ends_quotation(text: str, quote: int, around: Surroundings, in_braces: bool) -> bool:
    """Checks a quote that ends a quotation. Returns whether it could also have closed the string."""
    pos = quote + 1
    if not around.in_object:
        comma = _NEXT_COMMA.match(text, pos)
        if comma and comma["value"] and not in_braces:
            raise Unreadable(quote, _TWO_READINGS, "ambiguous")
    elif (member := _NEXT_MEMBER.match(text, pos)) and not member["bare"]:
        if member["key"] in around.target_keys or not (in_braces or around.target_keys):
            raise Unreadable(quote, _TWO_READINGS, "ambiguous")
    closer = _NEXT_CLOSER.match(text, pos)
    return closer is not None and closer["closer"] == around.closer and closer["sound"] is not None


def _end_before_key(
    text: str, start: int, key: re.Match[str], around: Surroundings, in_braces: bool, inner_quotes: int
) -> int | None:
    """A quoted key stands in the string. Returns the string's end if it only lacks its closing quote."""
    quote, name = key.start() - 1, key["key"]
    repeated = name == around.key or name in around.keys_so_far
    known = repeated or name in around.target_keys
    end = quote
    while text[end - 1].isspace():
        end -= 1
    after_comma = text[end - 1] == ","
    separated = after_comma or "\n" in text[end:quote]
    if not known and (in_braces or not (separated or text[end - 1] == "{")):
        return None
    end -= after_comma
    if (
        separated
        and around.in_object
        and key["member"]
        and not repeated
        and (known or not around.target_keys)
        and inner_quotes % 2 == 0
        and text[end - 1] not in '\\"' + "’'}]" * after_comma
        and not (after_comma and text[end - 1] == "”" and "“" in text[start:end])
        and end > start + 1
    ):
        return end
    raise Unreadable(quote, _TWO_READINGS, "ambiguous")
