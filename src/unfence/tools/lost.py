"""Signs that what was left as text is a call in a form that is not read. Such a reply is refused."""

from __future__ import annotations

import re
from typing import Any

from unfence.tools.dialects import LIST_MARK, NAME
from unfence.tools.written import Names, field_of

_LOOK = 200
_NAME = re.compile(NAME)
_WORD_FOLLOWS = re.compile(r"[^<\[&\w\n]*+\w")
_STOP_FOLLOWS = re.compile(r"[^<\[&\w\n]*?[.!?:,;。！？：，]")
_LABELLED = re.compile(rf"(?:<|Action: *+)({NAME})")
_ARGUMENTS = r"(?:[A-Za-z]++[ _])?(?i:arguments|args|param(?:eter)?s|input)"
_LABELS = re.compile(
    rf"(?::[* `\"']*+|name>)({NAME})(?:[*`\"' \r]*+\n[ *-]*+|</\w++>\s*+<){_ARGUMENTS}\**+[:>]"
)
_FUNCTION = r"(?P<name>[a-z]++[_A-Z]\w++)"
_NAME_FIRST = re.compile(rf'(?:<|\{{\s*+"(?P<key>name|tool|function|action)": ?"){_FUNCTION}[>"]')
_NAME_BEFORE = re.compile(
    rf"(?:(?:\A|[\n<>\"*`:]) *+|\b(?=\w++\()){_FUNCTION}"
    rf"\W*+(?:\w*?name>\W*+)?(?:{_ARGUMENTS}\W*+)?(?:json\s*+)?\Z"
)
_LIKE_A_CALL = re.compile(
    rf"\s*+(?:{LIST_MARK} ++)?(?:\[?{NAME}\(.*\)\]?|\{{\s*+[\"'](?:name|tool)[\"'].*\}})[,;]?\s*+"
)


def stands_in_a_sentence(before: str, text: str, end: int) -> bool:
    """Whether words follow what ends at `end`, or it closes the words `before` it on its line."""
    if _WORD_FOLLOWS.match(text, end, end + _LOOK):
        return True
    has_words = any(map(str.isalpha, before)) and not before.endswith((":", "："))
    return has_words and _STOP_FOLLOWS.match(text, end, end + _LOOK) is not None


def is_labelled_tool(names: Names, text: str, start: int) -> bool:
    """Whether an element or an action has the name of a tool."""
    labelled = _LABELLED.match(text, start)
    return labelled is not None and labelled[1] in names.shapes


def call_in_labels(names: Names, text: str) -> int | None:
    """Where a tool's name stands above its arguments, each after a label or a tag."""
    return next((each.start(1) for each in _LABELS.finditer(text) if each[1] in names.shapes), None)


def name_beside(text: str, start: int) -> re.Match[str] | None:
    """What has the form of a function's name, and opens the value at `start` or leads to it."""
    return _NAME_FIRST.match(text, start) or _NAME_BEFORE.search(text, max(0, start - _LOOK), start)


def may_be_call(names: Names, value: Any, text: str, start: int, end: int) -> bool:
    """Whether other JSON has a tool's arguments, with its name beside them or just before."""
    if type(value) is list and value:
        value = value[0]
    if type(value) is not dict:
        return False
    inside = [each for each in value.values() if type(each) is str and each in names.shapes]
    if any(_are_arguments(each, name, names) for name in set(inside) for each in value.values()):
        return True
    before = _NAME.findall(text, max(0, start - _LOOK // 2), start)[-4:]
    follows_a_name = any(_are_arguments(value, name, names) for name in before if names.offered(name))
    return follows_a_name and not stands_in_a_sentence(text[max(0, start - 9) : start].strip(), text, end)


def _are_arguments(value: Any, name: str, names: Names) -> bool:
    shape = names.shape_of(name)
    return type(value) is dict and bool(value) and all(field_of(shape, key) for key in value)


def call_beside(text: str, start: int, end: int) -> int | None:
    """Where the first or last line of the text between two offsets has the form of a call."""
    part = text[start:end]
    first = part.lstrip().partition("\n")[0]
    last = part.rstrip().rpartition("\n")[2]
    if start and _LIKE_A_CALL.fullmatch(first):
        return end - len(part.lstrip())
    if end < len(text) and _LIKE_A_CALL.fullmatch(last):
        return start + len(part.rstrip()) - len(last)
    return None
