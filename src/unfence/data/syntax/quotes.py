"""Where a string ends, when the quotes inside it may not be escaped.

A quote closes the string if what follows it continues the container: see the table at the end. A quote
that stands where a quotation would open (after a space or a bracket) starts one, and the next quote only
ends that quotation. Where the signs disagree, the string is refused.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from unfence.data.syntax.faults import Unreadable, cut_in_string
from unfence.data.syntax.tokens import GAP, SCALAR
from unfence.reply.patterns import lazy_regex
from unfence.result import Repair

CLOSERS = {'"': '"', "'": "'", "`": "`´", "“": '”“"', "”": '”"', "„": "“”", "‘": "’'", "’": "’"}
"""The quotes that may close a string, by the one that opened it."""

_QUOTE = "[\"'`“”„‘’]"
_ANY_CLOSER = {opener: lazy_regex(f"[{closers}]") for opener, closers in CLOSERS.items() if len(closers) > 1}
_PLAINLY_NEXT = lazy_regex(r",(?P<word>(?=\s*+\w))?|\s*+[}\])]")
_CURLY_END = lazy_regex(r'"[^"“”„\n]*+”(?=\s*+[,，}\]])')
_CURLY_KEY_END = lazy_regex(r'"[^"“”„\n]++”(?=\s*+[:：])(?![^"\n]*+"\s*+:)')
# A straight quote after these ends a typographic quotation, or gives the inches after the feet.
_WANTS_A_QUOTE = lazy_regex(r"""(?:„[^"“”„]*+|“[^"“”]*+|\d['’] ?\d[\d.]*+)\Z""")
_LONGEST_QUOTATION = 300
_BEFORE_QUOTATION = frozenset(" \t\n([{=:,`")

_KEY = rf"(?:\"(?P<key>(?>(?:[^\"\\]|\\.){{0,200}}))\"|{_QUOTE}(?>(?:[^\\\"'`”’]|\\.){{0,200}}){_QUOTE})"
_NEXT_MEMBER = lazy_regex(rf"{GAP}(?>(?:[,，]{GAP})*)(?:{_KEY}|(?<=[\s,，])(?P<bare>[\w$-]++))\s*+[:：]")
_NEXT_CLOSER = lazy_regex(
    rf"{GAP}(?>(?:[,，]{GAP})*)(?P<closer>[}}\])])(?P<sound>{GAP}(?:[,，}}\])]|```|\Z)|\s*\n)?"
)
_NEXT_COMMA = lazy_regex(
    rf"{GAP}[,，]{GAP}(?![}}\])])(?:(?P<value>{_QUOTE}|[{{\[]|{SCALAR}\s*+[,\])])|(?P<word>[^\W_]))?"
)
_NEXT_WITHOUT_COMMA = lazy_regex(rf"(?=[\s/]){GAP}(?:{_QUOTE}|[{{\[]|{SCALAR}(?:\s*+[,\])\"\n]|\s++[-\d]))")
_NEXT_END = lazy_regex(rf"{GAP},?{GAP}(?:\Z|```\s*?(?:\n|\Z))")
_NEXT_ROW = lazy_regex(r",?[^\S\n]*+\n\s*+[(\[\]{]")
_LINE_ENDS = lazy_regex(r"[^\S\n]*+\n")
_NEXT_OPERATOR = lazy_regex(rf"\s*+\+(?:[\w.()]++\+)?\s*+{_QUOTE}|\s++[+*]\s")
_NEXT_COMMENT = lazy_regex(r'(?:[ \t]*+//|[ \t]++#)(?>(?:[^"\n]*+"[^"\n]*+"){1,20})[^"\n]*+\n')
_NEXT_AFTER_ODD_SEPARATOR = lazy_regex(r'\s*+[;；、|/&]\s*+"')
_KEY_STARTS = lazy_regex(
    rf"(?P<key>[\w$ -]{{1,80}}+){_QUOTE}\s*+[:：]"
    rf"(?P<member>\s*+(?:(?:\"[^\"\n]*+\"|{SCALAR})\s*+[,}}]|[{{\[]))?"
)
_APOSTROPHE = lazy_regex(r"(?<=[^\W\d_]).[^\W\d_]")


def next_quote(text: str, start: int, opener: str) -> int:
    """The first quote from `start` on that is not escaped and could close `opener`, or -1."""
    pattern = _ANY_CLOSER.get(opener)
    while True:
        if pattern is None:
            quote = text.find(CLOSERS[opener], start)
        else:
            quote = closer.start() if (closer := pattern.search(text, start)) else -1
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


@dataclass(slots=True)
class DoubtfulString:
    """A string that no quote plainly ends, and what is known around it."""

    text: str
    start: int
    closer: str
    """Of its container."""
    target_keys: Collection[str]
    object_keys: Collection[str] | None
    """Those that its object has so far, its own too. None in a list."""
    quote: int = 0
    """The one that is being judged."""
    opens: bool = False
    """It stands where a quotation would open."""
    inner: list[int] = field(default_factory=list)
    """The quotes before it, which are text."""

    def read(self, repairs: list[Repair]) -> tuple[int, int]:
        """Where its body ends, and where reading goes on."""
        text, opener, pos = self.text, self.text[self.start], self.start + 1
        quoting = passed_an_end = False
        open_braces = 0
        while (quote := next_quote(text, pos, opener)) >= 0:
            open_braces += text.count("{", pos, quote) - text.count("}", pos, quote)
            self.quote, pos = quote, quote + 1
            self.opens = text[quote - 1] in _BEFORE_QUOTATION and quote > self.start + 1
            if quoting:
                passed_an_end |= self._may_also_close(open_braces > 0)
            elif ends := self._at_quote() or self._before_key(open_braces > 0, repairs):
                repairs += [Repair("inner_quote", first) for first in self.inner[:1]]
                return ends
            if opener not in "'‘" or not _APOSTROPHE.match(text, quote):
                quoting = not quoting and (self.opens or quote == self.start + 1)
            self.inner.append(quote)
        raise _two_readings(self.inner[0]) if passed_an_end else cut_in_string(text)

    @property
    def in_object(self) -> bool:
        return self.object_keys is not None

    @property
    def is_likely_end(self) -> bool:
        """The quote is the first that could close the string, and does not look like opening a quotation."""
        return not (self.inner or self.opens)

    def _at_quote(self) -> tuple[int, int] | None:
        for pattern, rule in _BY_WHAT_FOLLOWS:
            following = pattern.match(self.text, self.quote + 1)
            if following and (closes := rule(self, following)) is not None:
                if closes and len(self.inner) == 1 and self._may_end_an_item(self.inner[0]):
                    raise _two_readings(self.inner[0])
                return (self.quote, self.quote + 1) if closes else None
        return None

    def _may_end_an_item(self, quote: int) -> bool:
        """In `["pear" quince"]` the second item may only lack its opening quote. `3" nail` is a measure."""
        is_text = self.text[quote - 1].isdigit() or _is_wanted(self.text, self.start, quote)
        return not self.in_object and self.text.startswith('" ', quote) and not is_text

    def _may_also_close(self, in_braces: bool) -> bool:
        """For a quote that ends a quotation. Raises if the container's next part follows it."""
        text, pos = self.text, self.quote + 1
        if not self.in_object:
            has_next = (comma := _NEXT_COMMA.match(text, pos)) and comma["value"] and not in_braces
        elif has_next := (member := _NEXT_MEMBER.match(text, pos)) and not member["bare"]:
            has_next = member["key"] in self.target_keys if self.target_keys else not in_braces
        if has_next:
            raise _two_readings(self.quote)
        closer = _NEXT_CLOSER.match(text, pos)
        return closer is not None and closer["closer"] == self.closer and closer["sound"] is not None

    def _before_key(self, in_braces: bool, repairs: list[Repair]) -> tuple[int, int] | None:
        """The quote opens a key, as in `"Ely, "pop": 1`: the string may only lack its closing quote."""
        if not (key := _KEY_STARTS.match(self.text, self.quote + 1)):
            return None
        before = self.text[self.start + 1 : self.quote]
        body = before.rstrip().removesuffix(",")
        is_apart = not {",", "\n"}.isdisjoint(before[len(body) :])
        is_known = key["key"] in self.target_keys or key["key"] in (self.object_keys or ())
        if not is_known and (in_braces or not (is_apart or body.endswith("{"))):
            return None
        if not (is_apart and self._is_new_member(key) and self._is_whole(body, before[len(body)] == ",")):
            raise _two_readings(self.quote)
        end = self.start + 1 + len(body)
        if body.endswith("”") and "“" not in self.text[self.start : end]:
            return end - 1, end
        repairs.append(Repair("missing_quote", end))
        return end, end

    def _is_new_member(self, key: re.Match[str]) -> bool:
        is_new = self.object_keys is not None and key["key"] not in self.object_keys
        return is_new and bool(key["member"]) and (key["key"] in self.target_keys or not self.target_keys)

    def _is_whole(self, body: str, before_comma: bool) -> bool:
        """Its quotations are closed, and it ends in nothing that may be meant to close it."""
        has_opener = "“" in self.text[self.start] + body
        closers = ("’'}]”" if has_opener else "’'}]") if before_comma else ""
        return bool(body) and len(self.inner) % 2 == 0 and body[-1] not in f'\\"{closers}'


def _two_readings(offset: int) -> Unreadable:
    message = 'the quotes can be read in two ways; write a quote inside a string as \\"'
    return Unreadable(offset, message, "ambiguous")


# Each rule says whether a quote closes the string, given what follows it. None leaves that to the next.


def _before_member(string: DoubtfulString, _: re.Match[str]) -> bool | None:
    return string.in_object or None


def _before_closer(string: DoubtfulString, closer: re.Match[str]) -> bool | None:
    text, end = string.text, closer.end()
    if closer["closer"] == string.closer:
        is_quoted = string.opens and '"' in text[end : end + 200].partition("\n")[0]  # "press "]" now"
        return closer["sound"] is not None or not (string.inner or is_quoted)
    # A parenthesis is text, unless it closes a row of a list by mistake.
    is_wrong_closer = closer["closer"] != ")" or (
        not string.in_object and _NEXT_ROW.match(text, closer.end("closer")) is not None
    )
    return (string.is_likely_end and is_wrong_closer) or None


def _before_comma(string: DoubtfulString, comma: re.Match[str]) -> bool | None:
    if comma["word"] and _is_wanted(string.text, string.start, string.quote):
        return False
    if string.in_object:
        return string.is_likely_end or bool(not string.inner and comma["value"] and "\n" in comma[0]) or None
    if string.opens and not comma["value"]:
        raise _two_readings(string.quote)
    return True


def _before_end(string: DoubtfulString, end: re.Match[str]) -> bool:
    return not string.inner or "`" in end[0][:40]


def _before_operator(string: DoubtfulString, operator: re.Match[str]) -> None:
    if not string.inner:
        raise Unreadable(operator.start(), "an expression is not a JSON value; write its result")


def _before_comment(string: DoubtfulString, _: re.Match[str]) -> bool | None:
    return string.is_likely_end or None


def _before_odd_separator(string: DoubtfulString, separator: re.Match[str]) -> None:
    if string.is_likely_end:
        raise Unreadable(separator.start(), "only a comma may separate values")


def _before_value(string: DoubtfulString, value: re.Match[str]) -> bool:
    """A comma is missing, or the value is quoted in the text."""
    if string.is_likely_end or (not string.inner and "\n" in value[0]):
        return True
    if not (string.in_object and string.inner):
        raise _two_readings(string.quote)
    return False


def _before_line_end(string: DoubtfulString, _: re.Match[str]) -> None:
    if not string.inner:
        raise _two_readings(string.quote)


def _before_same_quote(string: DoubtfulString, _: re.Match[str]) -> None:
    if string.is_likely_end and not string.in_object:
        raise _two_readings(string.quote)


_BY_WHAT_FOLLOWS: tuple[tuple[re.Pattern[str], Callable[..., bool | None]], ...] = (
    (_NEXT_MEMBER, _before_member),  # "a", "b": 1
    (_NEXT_CLOSER, _before_closer),  # "a"}
    (_NEXT_COMMA, _before_comma),  # "a", "b"
    (_NEXT_END, _before_end),
    (_NEXT_OPERATOR, _before_operator),  # "a" + "b"
    (_NEXT_COMMENT, _before_comment),  # "a" // or "b"
    (_NEXT_AFTER_ODD_SEPARATOR, _before_odd_separator),  # "a"; "b"
    (_NEXT_WITHOUT_COMMA, _before_value),  # "a" "b"
    (_LINE_ENDS, _before_line_end),
    (lazy_regex(r"(?<=(.))\1"), _before_same_quote),  # "a""b"
)
