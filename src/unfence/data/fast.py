"""The fast path: one valid value, bare or on its own lines in plain prose, read by compiled parsers.

It gives up on anything about which the long way could decide otherwise.
"""

from __future__ import annotations

from typing import Any

from jiter import from_json

from unfence.data.select.expected import Expected
from unfence.data.select.json_values import OPENERS, openers
from unfence.data.select.rules import are_against
from unfence.data.select.search import may_hold_structure
from unfence.data.syntax.escapes import as_json, each_as_json, needs_repair
from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.tokens import GROUPED_NUMBERS
from unfence.reply.patterns import lazy_regex
from unfence.reply.phrases import PHRASES
from unfence.reply.reasoning import find_unsaid, may_hold_markers
from unfence.reply.scan import blanked, outline_of
from unfence.result import Trail

_QUOTES = frozenset("\"'“‘")
_COLONS = frozenset(":：")
# A fence among sentences, which are no points or rows. The one above it may end in a colon.
_SENTENCE = r"""[A-Z][^{\[(<`~"“‘:：|\n]*+"""
_USUAL_LEAD = lazy_regex(rf"(?>(?:{_SENTENCE}(?<=[.!?])\n\n)*)(?:{_SENTENCE}:\n++)?``` ?json\n(?=\{{)")
_USUAL_END = lazy_regex(rf"\n```(?!\n++(?i:{PHRASES['takes_back']['en']}))(?>(?:\n\n{_SENTENCE}(?<=[.!?]))*)")
_NEGATIVE = lazy_regex(PHRASES["negative"]["en"])
_ONLY_TUPLES = lazy_regex(r"(?>(?:[^()]*+\([^()\[\]{},]*+,[^()\[\]{}]*+\))*)[^()]*+")
_APART_FROM_REST = lazy_regex(r"""[^\S\n]*+(?:\Z|\n\s*+(?![}\],"'“‘]))""")
_MAY_BE_EMPTY = lazy_regex(r'(?>(?:[][{},\s]|null|""|"[^"]*+"\s*+:)*)')
_ESCAPED_QUOTE = lazy_regex(r'\\"')
_NUMBERS = bytes.maketrans(b"123456789E+", b"000000000ee")
_ALWAYS_IN_BOUNDS = frozenset({str, int, bool, type(None)})
_LONGEST_REMARK = 1000
_LONG_NUMBER = b"0" * 200


def read_clean(reply: str, expected: Expected) -> tuple[Any, bytes, int, int, bool] | None:
    """The value, its text as valid JSON, its start and end, and whether `changes_in` has any to list."""
    if has_markers := may_hold_markers(reply):
        span = _value_after_reasoning(reply, expected)
    elif reply[:9] == "```json\n{" and reply[-5:] == "}\n```":
        span = 8, len(reply) - 4
    else:
        span = _only_value(reply, expected)
    if span is None:
        return None
    start, end = span
    body = reply[start:end]
    if (bracket := body.find("[")) >= 0 and GROUPED_NUMBERS.search(body, bracket, body.rfind("]") + 1):
        return None
    has_odd_escapes = "\\" in body and needs_repair(body)
    if not has_odd_escapes:
        try:
            text = body.encode()
            value = from_json(text, allow_inf_nan=False, catch_duplicate_keys=True)
            return value, text, start, end, has_markers
        except ValueError:
            pass
    try:
        text = _repaired(body, has_odd_escapes).encode()
        return from_json(text, allow_inf_nan=False, catch_duplicate_keys=True), text, start, end, True
    except (ValueError, Unreadable):
        return None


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
    if (closer := unsaid.lone_closer_end) and any(each.start() < closer for each in openers(reply)):
        return None
    said = blanked(reply, unsaid.asides).rstrip()
    span = _only_value(said, expected) if said else None
    return span if span and said.startswith(reply[span[0] : span[1]], span[0]) else None


def _only_value(reply: str, expected: Expected) -> tuple[int, int] | None:
    """Where a value may stand on its own lines, if nothing in the prose around it could change that."""
    if reply[:1] in "{[" and reply[-1:] in "}]":
        return 0, len(reply)
    if (lead := _USUAL_LEAD.match(reply)) and (rest := _USUAL_END.fullmatch(reply, reply.rfind("}") + 1)):
        if lead[0].isascii() and not _NEGATIVE.search(lead[0].lower()):
            return lead.end(), rest.start()
    return _value_in_prose(reply, expected)


def _value_in_prose(reply: str, expected: Expected) -> tuple[int, int] | None:
    start = reply.find("{")
    if start < 0 or "[" in reply[:start] or not OPENERS["{"].match(reply, start):
        opener = OPENERS["{"].search(reply)
        opener = OPENERS["["].search(reply, 0, opener.end() if opener else len(reply)) or opener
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
    if ("(" in prose and "\n(" in prose) or (("{" in after or "[" in after) and openers(after)):
        return False
    return not (
        "```json" in after
        or '":' in after
        or are_against(before, after)
        or may_hold_structure(prose, expected)
    )


def is_within_bounds(value: Any, text: bytes, max_depth: int) -> bool:
    """Whether no number can have overflowed to infinity, and the nesting is within the limit."""
    if type(value) is dict and _ALWAYS_IN_BOUNDS.issuperset(map(type, value.values())):
        return max_depth > 0
    numbers = text.translate(_NUMBERS)
    if b"e000" in numbers or _LONG_NUMBER in numbers:
        return False
    if len(text) <= 2 * max_depth or text.count(b"{") + text.count(b"[") <= max_depth:
        return True
    return _is_within_depth(value, max_depth)


def _is_within_depth(value: Any, max_depth: int) -> bool:
    level = [value]
    for _ in range(max_depth):
        parts = (part for each in level for part in (each.values() if type(each) is dict else each))
        level = [part for part in parts if type(part) is dict or type(part) is list]
        if not level:
            return True
    return False
