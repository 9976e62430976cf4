"""The fast path: one valid value, bare or on its own lines in plain prose, read by compiled parsers.

It gives up on anything about which the long way could decide otherwise.
"""

from __future__ import annotations

from typing import Any

from jiter import from_json

from unfence.data.coerce.coercer import Coercer
from unfence.data.coerce.validate import TypeValidator
from unfence.data.select.expected import Expected
from unfence.data.select.json_values import OPENERS, list_opener, openers
from unfence.data.select.rules import NEGATIVE, are_against
from unfence.data.select.search import may_hold_structure
from unfence.data.syntax.escapes import as_json, each_as_json, needs_repair
from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.tokens import GROUPED_NUMBERS
from unfence.reply.patterns import lazy_regex
from unfence.reply.phrases import PHRASES
from unfence.reply.reasoning import OPENING_WORDS, find_unsaid, may_hold_markers
from unfence.reply.scan import blanked, outline_of
from unfence.result import Limits, Trail
from unfence.schema.shape import Shape

_QUOTES = frozenset("\"'“‘")
_COLONS = frozenset(":：")
# An object that is not empty, fenced among sentences and points. No line can be a key or a header.
_WORDS = r"[ !#-9;=-Z\\-_a-z]*+"  # ASCII, less " : < [ ` { | } ~
_LINE = rf"(?:[A-Z]{_WORDS}(?<=[.!?])|(?:-|\d[.)]) {_WORDS}|(?:[A-Za-z']++ ){{3}}{_WORDS}:(?=\n++[-\d`]))"
_NOT_EMPTY = r'(?=\{\s*+"\w++": ?(?:"[^"]|\d|\[\s*+\{))'
_USUAL_LEAD = lazy_regex(rf"(?>(?:{_LINE}\n++)*)``` ?json\n{_NOT_EMPTY}")
_USUAL_END = lazy_regex(rf"\n```(?!\n++(?i:{PHRASES['takes_back']['en']}))(?>(?:\n++{_LINE})*)")
_ONLY_TUPLES = lazy_regex(r"(?>(?:[^()]*+\([^()\[\]{},]*+,[^()\[\]{}]*+\))*)[^()]*+")
_APART_FROM_REST = lazy_regex(r"""[^\S\n]*+(?:\Z|\n\s*+(?![}\],"'“‘]))""")
_MAY_BE_EMPTY = lazy_regex(r'(?>(?:[][{},\s]|null|""|"[^"]*+"\s*+:)*)')
_ESCAPED_QUOTE = lazy_regex(r'\\"')
_NUMBERS = bytes.maketrans(b"123456789E+", b"000000000ee")
_FLAT = frozenset({str, int, bool, type(None)})
_NUMBER_KINDS = {"integer", "number", "decimal", "enum"}
_LEAD = 140
_SAFE_DEPTH = 16
_LONGEST_REMARK = 1000
_LONG_NUMBER = b"0" * 200


class FastReader:
    def __init__(self, coercer: Coercer, expected: Expected) -> None:
        self._expected, self._is_exact, validator = expected, coercer.is_exact, coercer.validator
        # A type's exact test already refuses infinity, depth and `[1,250]`, unless the type allows them.
        self._is_strict = not validator.plain and _is_bounded(coercer.shape)
        self._validate_text = validator.validate_text if isinstance(validator, TypeValidator) else None

    def read(self, reply: str, context: Any, limits: Limits) -> tuple[Any, int, int, bool] | None:
        """The validated value, its start and end, and whether `changes_in` has any to list."""
        has_markers = None  # Inside valid JSON, a marker is text, so only other text is searched for one.
        if reply[:9] == "```json\n{" and reply[-5:] == "}\n```":
            start, end = 8, len(reply) - 4
        elif reply[:1] in "{[" and reply[-1:] in "}]":
            start, end = 0, len(reply)
        else:
            if not (span := _usual_value(reply)):
                has_markers = may_hold_markers(reply)
                span = (_value_after_reasoning if has_markers else _value_in_prose)(reply, self._expected)
            if not span:
                return None
            start, end = span
        body, text = reply[start:end], None
        if not (has_odd_escapes := "\\" in body and needs_repair(body)):
            try:
                value = from_json(text := body.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
            except ValueError:
                text = None
        try:
            if is_repaired := text is None:
                if has_markers is None and may_hold_markers(reply):
                    return None
                text = _repaired(body, has_odd_escapes).encode()
                value = from_json(text, allow_inf_nan=False, catch_duplicate_keys=True)
            is_plain = self._is_strict or (
                type(value) is dict and _FLAT.issuperset(map(type, value.values()))
            )
            if not (is_plain and limits.depth >= _SAFE_DEPTH):
                if GROUPED_NUMBERS.search(body) or not is_within_bounds(value, text, limits.depth):
                    return None
            if not self._is_exact(value):
                return None
            if self._validate_text:
                value = self._validate_text(text, context=context)
        except (ValueError, Unreadable):
            return None
        return value, start, end, has_markers or is_repaired


def changes_in(reply: str, start: int, max_depth: int) -> Trail:
    """What `read_clean` repaired and passed over, as the long way lists it."""
    trail, reader = Trail(), Reader((), max_depth)
    outline_of(reply, None, trail)
    reader.read(reply, start)
    trail.repairs += reader.repairs
    return trail


def _repaired(body: str, has_odd_escapes: bool) -> str:
    """Repairs line breaks, escapes and tuples, taking every quote that is not escaped for a delimiter."""
    if has_odd_escapes and (valid := each_as_json(body)):
        body, has_odd_escapes = valid, False
    if has_escaped_quote := "\\" in body and _ESCAPED_QUOTE.search(body):
        if "\0" in body or "\1" in body:
            return body
        body = body.replace("\\\\", "\0").replace('\\"', "\1")
    parts = body.split('"')
    if "(" in (between := '"'.join(parts[::2])) and _ONLY_TUPLES.fullmatch(between):
        parts[::2] = between.replace("(", "[").replace(")", "]").split('"')
    if has_odd_escapes:
        parts[1::2] = [
            _with_breaks_escaped(as_json(_unhidden(part) if has_escaped_quote else part))
            for part in parts[1::2]
        ]
        return '"'.join(parts)
    strings = '"'.join(parts[1::2])
    if len(escaped := _with_breaks_escaped(strings)) > len(strings):
        parts[1::2] = escaped.split('"')
    return _unhidden('"'.join(parts)) if has_escaped_quote else '"'.join(parts)


def _unhidden(text: str) -> str:
    return text.replace("\0", "\\\\").replace("\1", '\\"')


def _with_breaks_escaped(text: str) -> str:
    # A search is much faster than a replacement that finds nothing.
    if "\t" in text or "\r" in text:
        text = text.replace("\t", "\\t").replace("\r", "\\r")
    return text.replace("\n", "\\n") if "\n" in text else text


def _value_after_reasoning(reply: str, expected: Expected) -> tuple[int, int] | None:
    if "}" not in reply[-_LONGEST_REMARK:] and "]" not in reply[-_LONGEST_REMARK:]:
        return None  # The long way would scan it again.
    unsaid = find_unsaid(reply)
    if (
        unsaid.open_from is not None
        or unsaid.unknown_tokens
        or any(each.kind == "call" for each in unsaid.asides)
    ):
        return None
    # Only a value that opens before a lone closing tag could hold it in a string.
    if (closer := unsaid.lone_closer_end) and any(each.start() < closer for each in openers(reply, expected)):
        return None
    said = blanked(reply, unsaid.asides).rstrip()
    span = _value_in_prose(said, expected) if said else None
    return span if span and said.startswith(reply[span[0] : span[1]], span[0]) else None


def _usual_value(reply: str) -> tuple[int, int] | None:
    if (lead := _USUAL_LEAD.match(reply)) and (rest := _USUAL_END.fullmatch(reply, reply.rfind("}") + 1)):
        if not (reply.startswith(OPENING_WORDS) or NEGATIVE.search(lead[0][-_LEAD:].lower())):
            return lead.end(), rest.start()
    return None


def _value_in_prose(reply: str, expected: Expected) -> tuple[int, int] | None:
    """Where a value may stand on its own lines, if nothing in the prose around it could change that."""
    start = reply.find("{")
    if start < 0 or "[" in reply[:start] or not OPENERS["{"].match(reply, start):
        opener = OPENERS["{"].search(reply)
        opener = list_opener(expected).search(reply, 0, opener.end() if opener else len(reply)) or opener
        if opener is None or reply.startswith("[ ]", start := opener.start()):
            return None
    # One character is found much faster than four.
    fence = reply.find("\n```", max(start, reply.find("`", start) - 1))
    end = reply.rfind("}" if reply[start] == "{" else "]", start, fence if fence > 0 else None) + 1
    # Points beside an empty answer may be what it should hold.
    if not end or _MAY_BE_EMPTY.fullmatch(reply, start, end):
        return None
    before, after = reply[:start].lstrip(), reply[end:]
    return (start, end) if _is_apart(before, after) and _is_plain_prose(before, after, expected) else None


def _is_apart(before: str, after: str) -> bool:
    """It has its own lines. A quote could make it a piece of something, and a colon announce another."""
    return (
        before.rstrip(" \t")[-1:] in "\n"
        and _APART_FROM_REST.match(after) is not None
        and before[:1] not in _QUOTES
        and before.rstrip(": \t\r\n")[-1:] != '"'
        and after.rstrip("*` \t\r\n")[-1:] not in _COLONS
    )


def _is_plain_prose(before: str, after: str, expected: Expected) -> bool:
    """It holds no other value, member or notation, and no words against the value."""
    prose = f"\n{before}\n{after}"
    if ("(" in prose and "\n(" in prose) or openers(after, expected):
        return False
    return not (
        "```json" in after
        or '":' in after
        or are_against(before, after)
        or may_hold_structure(prose, expected)
    )


def is_within_bounds(value: Any, text: bytes, max_depth: int) -> bool:
    """Whether no number can have overflowed to infinity, and the nesting is within the limit."""
    if type(value) is dict and _FLAT.issuperset(map(type, value.values())):
        return max_depth > 0
    numbers = text.translate(_NUMBERS)
    if b"e000" in numbers or _LONG_NUMBER in numbers:
        return False
    if len(text) <= 2 * max_depth or text.count(b"{") + text.count(b"[") <= max_depth:
        return True
    return _is_within_depth(value, max_depth)


def _is_bounded(root: Shape) -> bool:
    """No part of it is open, recursive, or a list of numbers."""
    level = {root}
    for _ in range(_SAFE_DEPTH):
        items = (item for shape in level for item in (shape.items, *shape.first_items) if item)
        if any(shape.kind == "any" for shape in level) or any(item.kinds & _NUMBER_KINDS for item in items):
            return False
        level = {part for shape in level for part in shape.parts()}
    return not level


def _is_within_depth(value: Any, max_depth: int) -> bool:
    level = [value]
    for _ in range(max_depth):
        parts = (part for each in level for part in (each.values() if type(each) is dict else each))
        level = [part for part in parts if type(part) is dict or type(part) is list]
        if not level:
            return True
    return False
