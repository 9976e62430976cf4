"""Runs of `key: value` lines: which are YAML and which are prose, and where they end."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from unfence.data.select.candidate import Candidate
from unfence.data.select.expected import Expected
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.syntax.untyped import POINT, is_sentence
from unfence.reply.fences import Block
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex
from unfence.result import Span

_KEY = r"(?P<key>[^\W\d][\w-]*+(?>(?: [\w-]++){0,3}))"
_COLON_IS_NEAR = r"(?=[^:]{1,100}+:)"  # Only for speed: it turns most lines of prose away at once.
KEY_LINE = rf"(?P<indent>[ \t]*+){_COLON_IS_NEAR}(?P<dash>[-*] ++)?(?:\*\*)?{_KEY}(?:\*\*)?:(?:\*\*)?(?!\S)"
_KEY_LINE = lazy_regex(f"\\n{KEY_LINE}")
_FIRST_KEY = lazy_regex(KEY_LINE)
_LINE = lazy_regex(r"(?P<gap>(?>(?:[^\S\n]*+\n)*))(?P<indent>[ \t]*+)(?P<text>[^\n]*+)\n?")
_IDENTIFIER = lazy_regex(r"[a-z_][\w-]*+")
_BLOCK_SCALAR = lazy_regex(r" [|>][-+\d]{0,2}[ \t\r]*+(?:\n|\Z)")
_CONTAINER = lazy_regex(r"\s*+[{\[]")
_CLASS_BODY = lazy_regex(r"(?m)^[ \t]*+class \w[^\n]*:\r?\n(?>(?:[ \t\r][^\n]*+\n|\n)*)[ \t]\Z")


@dataclass(slots=True)
class YamlRecord:
    span: Span
    is_structure: bool
    """It is no prose, so nothing inside it is a candidate."""
    keys: list[re.Match[str]]
    """The lines whose keys are the target's, however they are spelt."""
    is_list: bool
    next_line: re.Match[str]


def key_lines(text: str) -> Iterator[re.Match[str]]:
    if first := _FIRST_KEY.match(text):
        yield first
    yield from _KEY_LINE.finditer(text)


def may_hold_record(prose: str, expected: Expected) -> bool:
    """A quick test that errs towards yes. `prose` starts with a line break."""
    for line in _KEY_LINE.finditer(prose):
        if _IDENTIFIER.fullmatch(line["key"]) or expected.has_key(line["key"]) or _opens_block_scalar(line):
            return True
    return False


class YamlRecords:
    def __init__(self, outline: Outline, expected: Expected, max_depth: int) -> None:
        self._outline, self._expected, self._max_depth = outline, expected, max_depth

    def at(self, line_start: int) -> YamlRecord | None:
        """The lines that belong with the key line that starts here."""
        text, expected = self._outline.text, self._expected
        first = _FIRST_KEY.match(text, line_start)
        if first is None or not self._starts_record(first):
            return None
        # What was blanked out before the first key is no indent.
        is_blanked = self._outline.reply[line_start : first.end("indent")].strip()
        start = first.end("indent") if is_blanked else line_start
        end = self._end(first, start)
        lines = [first, *_KEY_LINE.finditer(text, first.end(), end)]
        own = [each for each in lines if expected.has_key(each["key"])]
        # One key in another spelling, such as `Reason:`, is the start of a sentence.
        if len(keys := {each["key"] for each in own}) < 2 and expected.keys.isdisjoint(keys):
            own = []
        is_structure = bool(own) or _is_any_yaml(lines)
        return YamlRecord(Span(start, end), is_structure, own, bool(first["dash"]), _line_at(text, end + 1))

    def candidate(self, record: YamlRecord) -> Candidate | None:
        """None if it is prose after all."""
        outline, (start, end), following = self._outline, record.span, record.next_line
        if self._explains_keys(record):
            return None
        keys = dict.fromkeys(each["key"] for each in record.keys)
        candidate = self._read(record.span, [keys] if record.is_list else keys)
        is_one_line = "\n" not in outline.text[start:end]
        block = outline.block_at(start)
        candidate.stands_alone = not self._expected.keys.isdisjoint(keys)
        candidate.open_ended = not (
            _closes(block, outline, end) if block else following["text"].startswith("</")
        )
        if candidate.fault:
            return candidate if candidate.stands_alone and not is_one_line else None
        if _is_markdown(candidate.value):
            return None
        if is_one_line and not self._is_whole_answer(candidate.value):
            candidate.in_aside = True
            return None if record.is_list else candidate
        if candidate.open_ended:
            candidate.fault = self._doubt_of_end(record, candidate.value, is_fenced=block is not None)
        return candidate

    def in_block(self, block: Block) -> Candidate:
        keys = dict.fromkeys(each["key"] for each in key_lines(self._outline.text[block.start : block.end]))
        candidate = self._read(Span(block.start, block.end), {})
        candidate.open_ended = not block.closed
        if not (block.closed or self._outline.finished):
            candidate.fault = Cut(block.end)
        # By its keys, a broken block may be a file that the reply talks about.
        if candidate.fault and block.closed and keys and not any(map(self._expected.has_key, keys)):
            candidate.value = keys
        elif candidate.fault and self._expected.wanted.takes("array"):
            candidate.value = []
        return candidate

    def _starts_record(self, first: re.Match[str]) -> bool:
        if self._expected.has_key(first["key"]):
            return not self._introduces_answer(first)
        below = _line_at(first.string, _line_at(first.string, first.end("indent")).end())
        is_heading = _awaits_value(first) and not (first["dash"] or below["gap"])
        if is_heading and below["indent"] == first["indent"] and (key := _key_of(below)):
            return bool(key["dash"]) and " " not in first["key"]
        return " " not in first["key"] and not self._introduces_answer(first)

    def _end(self, first: re.Match[str], start: int) -> int:
        text, indent = self._outline.text, first.end("indent") - start
        line = _line_at(text, start)
        latest, end = first, line.end("text")
        has_own_key = self._expected.has_key(first["key"])
        while (line := _line_at(text, line.end()))["text"] and len(line["indent"]) >= indent:
            if len(line["indent"]) == indent and not _continues(latest, line):
                key = _key_of(line)
                if key is None or not self._is_further_key(key, first, line, has_own_key):
                    break
                latest, has_own_key = key, has_own_key or self._expected.has_key(key["key"])
            end = line.end("text")
        return end

    def _is_further_key(
        self, key: re.Match[str], first: re.Match[str], line: re.Match[str], has_own_key: bool
    ) -> bool:
        if first["dash"] or key["dash"] or self._introduces_answer(key):
            return False
        if not line["gap"]:
            return True
        # A paragraph of its own with another key, or another way of spelling, is a note in prose.
        names = {key["key"], first["key"]}
        is_spelt_alike = len({name[0].isupper() for name in names}) == 1 or names <= self._expected.keys
        return has_own_key and is_spelt_alike and (self._expected.has_key(key["key"]) or _has_parts(line))

    def _introduces_answer(self, line: re.Match[str]) -> bool:
        """`Answer: {...}`, unless that is a field which takes such a value."""
        key, outer = line["key"], self._expected.outer
        if not (_CONTAINER.match(line.string, line.end()) and self._expected.is_answer_label(key)):
            return False
        return not (outer.names(key) and outer.under(key).takes("object", "array"))

    def _explains_keys(self, record: YamlRecord) -> bool:
        """The body of a class, or keys in bold or after a star, unless they may hold the next line."""
        start, following = record.span.start, record.next_line
        if _CLASS_BODY.search(self._outline.text, max(0, start - 400), start + 1):
            return True
        return "*" in record.keys[0][0] and bool(following["gap"] or not _CONTAINER.match(following["text"]))

    def _is_whole_answer(self, value: Any) -> bool:
        """One line is prose with a colon in it, unless it is all that the target asks for."""
        members = value[0] if isinstance(value, list) and value else value
        if not isinstance(members, dict) or not self._expected.outer.has_required(members):
            return False
        all_optional = self._expected.outer.has_required(())
        return not (all_optional and all(isinstance(each, str) for each in members.values()))

    def _doubt_of_end(self, record: YamlRecord, value: Any, *, is_fenced: bool) -> Unreadable | None:
        following = record.next_line
        if not following["text"]:
            return Cut(record.span.end) if is_fenced and not self._outline.finished else None
        message = "this may be more of the value above; write the answer as JSON, in a fenced block"
        return Unreadable(following.start("text"), message) if _may_go_on(value, following) else None

    def _read(self, span: Span, like: object) -> Candidate:
        from unfence.data.syntax.yaml_reader import read_yaml

        def read() -> tuple[Any, Place]:
            end = _before_tokens(self._outline, span.end)
            wanted, names = self._expected.wanted, self._expected.names
            return read_yaml(self._outline.reply, span.start, end, wanted, names, self._max_depth)

        candidate = Candidate.read_as("yaml", span, read, like)
        candidate.span = Span(candidate.place.start, candidate.place.end)
        return candidate


def _line_at(text: str, pos: int) -> re.Match[str]:
    return _LINE.match(text, pos)  # type: ignore[return-value]


def _key_of(line: re.Match[str]) -> re.Match[str] | None:
    return _FIRST_KEY.match(line.string, line.start("indent"))


def _awaits_value(key: re.Match[str]) -> bool:
    rest = _line_at(key.string, key.end())
    return bool(rest["gap"]) or not rest["text"].strip()


def _continues(key: re.Match[str], line: re.Match[str]) -> bool:
    """Whether a line at a key's own indent is a closing bracket, a comment or an item of its list."""
    body = line["text"]
    if body.startswith(("- ", "* ")):
        return bool(key["dash"]) or _awaits_value(key)
    return body[0] in "]}" or (body[0] == "#" and not line["gap"])


def _has_parts(line: re.Match[str]) -> bool:
    below = _line_at(line.string, line.end())
    return len(below["indent"]) > len(line["indent"]) and bool(below["text"])


def _opens_block_scalar(key: re.Match[str]) -> bool:
    return _BLOCK_SCALAR.match(key.string, key.end()) is not None


def _is_any_yaml(lines: list[re.Match[str]]) -> bool:
    """YAML by its looks, whatever the target."""
    all_identifiers = len(lines) > 1 and all(_IDENTIFIER.fullmatch(each["key"]) for each in lines)
    return all_identifiers or any(map(_opens_block_scalar, lines))


def _closes(block: Block, outline: Outline, end: int) -> bool:
    return block.closed and outline.is_blank(end, block.end)


def _before_tokens(outline: Outline, end: int) -> int:
    """YAML is read from the reply itself, but template tokens after it are no part of its last value."""
    for aside in reversed(outline.asides):
        is_token = aside.kind == "rest" or outline.reply.startswith("<|", aside.start)
        if is_token and aside.start < end and outline.is_blank(aside.start, end):
            end = aside.start
    return end


def _is_markdown(value: Any) -> bool:
    """`- name: ...` and `- age: ...` are bullet points, not two items. So they are under a heading."""
    if isinstance(value, dict) and len(value) == 1:
        [value] = value.values()
    if not isinstance(value, list) or not all(isinstance(item, dict) and len(item) == 1 for item in value):
        return False
    return len({key for item in value for key in item}) > 1


def _may_go_on(value: Any, following: re.Match[str]) -> bool:
    """Whether what follows could be a further key, or more of the last string."""
    key = _key_of(following)
    if not following["gap"] or (key and _IDENTIFIER.fullmatch(key["key"])):
        return True
    while value and isinstance(value, dict | list):
        value = next(reversed(value.values())) if isinstance(value, dict) else value[-1]
    is_open_text = isinstance(value, str) and not value.endswith("\n")
    return is_open_text and (is_sentence(value) or POINT.match(following["text"]) is not None)
