"""Runs of `key: value` lines: which are YAML and which are prose, and where they end."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from unfence.data.select.candidate import Candidate
from unfence.data.select.sought import Sought
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.reply.outline import Outline
from unfence.reply.scan import blanked
from unfence.result import Repair, Span
from unfence.schema.shape import plain_name

_KEY = r"(?P<key>[^\W\d][\w-]*+(?>(?: [\w-]++){0,3}))"
_COLON_IS_NEAR = r"(?=[^:]{1,100}+:)"  # Only for speed: it turns most lines of prose away at once.
KEY_LINE = rf"(?P<indent>[ \t]*+){_COLON_IS_NEAR}(?P<dash>[-*] ++)?(?:\*\*)?{_KEY}(?:\*\*)?:(?:\*\*)?(?!\S)"
_KEY_LINE = re.compile(f"\\n{KEY_LINE}")
_FIRST_KEY = re.compile(KEY_LINE)
_LINE = re.compile(r"(?P<gap>(?>(?:[^\S\n]*+\n)*))(?P<indent>[ \t]*+)(?P<text>[^\n]*+)\n?")
_IDENTIFIER = re.compile(r"[a-z_][\w-]*+")
_BLOCK_SCALAR = re.compile(r" [|>][-+\d]{0,2}[ \t\r]*+(?:\n|\Z)")
_CONTAINER = re.compile(r"\s*+[{\[]")
_MEMBER = re.compile(
    r"""(?<![\w-])(?P<key>\w[\w-]*+)["'*`]*+[:：](?=[ \t*]*+(?:["'`]*+(?P<word>[\w-]++)|\S))"""
)
_WORD_BEFORE = re.compile(r"[^\W\d][^\w\n]*+\Z")
_TOKEN_THAT_ENDS = re.compile(r"<[^<>]*+>\s*+(?:<|\Z)|<\|im_start|\[")
_CLASS_BODY = re.compile(r"(?m)^[ \t]*+class \w[^\n]*:\r?\n(?:[ \t\r][^\n]*+\n|\n)*+[ \t]\Z")
_SENTENCE = re.compile(r"(?s).{40}|.*[.!?,:;。！？]\Z")


@dataclass(slots=True)
class Record:
    start: int
    end: int
    is_structure: bool
    """It is no prose, so nothing inside it is a candidate."""
    keys: list[str]
    """Those of its keys that are the target's, however they are spelt."""
    is_list: bool
    has_markup: bool
    """The first of those keys is in bold or after a star, as where prose explains an answer."""
    next_line: re.Match[str]


def key_lines(text: str) -> Iterator[re.Match[str]]:
    if first := _FIRST_KEY.match(text):
        yield first
    yield from _KEY_LINE.finditer(text)


def may_hold_record(prose: str, sought: Sought) -> bool:
    """A quick test that errs towards yes. `prose` starts with a line break."""
    pos = 0
    while line := _KEY_LINE.search(prose, pos):
        key, pos = line["key"], line.end()
        is_own = key[0].casefold()[0] in sought.initials and plain_name(key) in sought.names
        if is_own or _IDENTIFIER.fullmatch(key) or _BLOCK_SCALAR.match(prose, pos):
            return True
    return False


def find_record(outline: Outline, line_start: int, sought: Sought) -> Record | None:
    """The lines that belong with the key line at `line_start`."""
    text = outline.text
    first = _FIRST_KEY.match(text, line_start)
    if first is None or not _is_key(first, sought) or _introduces_answer(first, sought):
        return None
    # What was blanked out before the first key is no indent.
    start = first.end("indent") if outline.reply[line_start : first.end("indent")].strip() else line_start
    indent, is_list = first.end("indent") - start, bool(first["dash"])
    line = _line_at(text, start)
    takes_items = is_list or not text[first.end() : line.end()].strip()
    has_own_key = plain_name(first["key"]) in sought.names
    end = line.end("text")
    while (line := _line_at(text, line.end()))["text"]:
        depth, body = len(line["indent"]), line["text"]
        if depth < indent or (depth == indent and body.startswith("```")):
            break
        is_part = body[0] in "]}" or (body[0] == "#" and not line["gap"])
        if depth == indent and not is_part and not (takes_items and body.startswith(("- ", "* "))):
            key = _FIRST_KEY.match(text, line.start("indent"))
            if key is None or is_list or key["dash"] or _introduces_answer(key, sought):
                break
            is_own = plain_name(key["key"]) in sought.names
            # A paragraph of its own with another key, or another way of spelling, is a note in prose.
            is_spelt_alike = (
                key["key"][0].isupper() == first["key"][0].isupper()
                or {key["key"], first["key"]} <= sought.keys
            )
            if line["gap"] and not (has_own_key and is_spelt_alike and (is_own or _has_parts(key, line))):
                break
            if not has_own_key and takes_items and end == first.end():
                return None  # A heading.
            has_own_key = has_own_key or is_own
            takes_items = not text[key.end() : line.end()].strip()
        end = line.end("text")
    lines = [first, *_KEY_LINE.finditer(text, first.end(), end)]
    keys = [each["key"] for each in lines]
    own = [key for key in keys if plain_name(key) in sought.names]
    if len(set(own)) < 2 and sought.keys.isdisjoint(own):
        own = []
    is_structure = bool(own or any(_BLOCK_SCALAR.match(text, each.end()) for each in lines)) or (
        len(keys) > 1 and all(map(_IDENTIFIER.fullmatch, keys))
    )
    has_markup = next(("*" in each[0] for each in lines if own and each["key"] == own[0]), False)
    return Record(start, end, is_structure, own, is_list, has_markup, line)


def _line_at(text: str, pos: int) -> re.Match[str]:
    return _LINE.match(text, pos)  # type: ignore[return-value]


def _is_key(line: re.Match[str], sought: Sought) -> bool:
    return " " not in line["key"] or plain_name(line["key"]) in sought.names


def _has_parts(key: re.Match[str], line: re.Match[str]) -> bool:
    following = _line_at(key.string, line.end())
    return len(following["indent"]) > len(line["indent"]) and bool(following["text"])


def _introduces_answer(line: re.Match[str], sought: Sought) -> bool:
    """`Answer: {...}`, unless that is a field which takes such a value."""
    if not (_CONTAINER.match(line.string, line.end()) and sought.is_answer_label(line["key"])):
        return False
    return not (sought.outer.names(line["key"]) and sought.outer.under(line["key"]).takes("object", "array"))


def read_record(
    record: Record, outline: Outline, sought: Sought, max_depth: int, *, fenced: bool
) -> Candidate | None:
    """None if it is prose after all. `fenced`: it stands in a block without a language."""
    following = record.next_line
    may_hold_next = not following["gap"] and _CONTAINER.match(following["text"])
    is_in_class = _CLASS_BODY.search(outline.text, max(0, record.start - 400), record.start + 1)
    if is_in_class or (record.has_markup and not may_hold_next):
        return None
    candidate = read_yaml_at(outline, record.start, record.end, sought, max_depth)
    value = candidate.value
    is_one_line = "\n" not in outline.text[record.start : record.end]
    candidate.stands_alone = is_exact = not sought.keys.isdisjoint(record.keys)
    candidate.open_ended = not following["text"].startswith("```" if fenced else "</")
    if candidate.fault:
        keys = dict.fromkeys(record.keys)
        candidate.value = [keys] if record.is_list else keys
        return candidate if is_exact and not is_one_line else None
    if _is_markdown(value):
        return None
    if is_one_line and not _is_whole_answer(value, sought):
        candidate.in_aside = True
        return None if record.is_list else candidate
    if candidate.open_ended and following["text"] and _may_go_on(value, following):
        message = "this may be more of the value above; write the answer as JSON, in a fenced block"
        candidate.fault = Unreadable(following.start("text"), message)
    elif fenced and candidate.open_ended and not (following["text"] or outline.finished):
        candidate.fault = Cut(record.end)
    return candidate


def read_yaml_at(outline: Outline, start: int, end: int, sought: Sought, max_depth: int) -> Candidate:
    from unfence.data.syntax.yaml_reader import read_yaml

    try:
        end = _before_stop_token(outline, end)
        value, place = read_yaml(outline.reply, start, end, sought.wanted, sought.names, max_depth)
    except Unreadable as fault:
        return Candidate(Span(start, end), {}, Place(start, end), fault=fault.with_traceback(None))
    return Candidate(Span(place.start, place.end), value, place, [Repair("yaml", place.start)])


def _before_stop_token(outline: Outline, end: int) -> int:
    """No quotes show that a stop token is text, so one with more text after it has two readings."""
    if not outline.asides or (rest := outline.asides[-1]).kind != "rest" or rest.start >= end:
        return end
    if not _TOKEN_THAT_ENDS.match(outline.reply, rest.start):
        raise Unreadable(
            rest.start, "this may end the reply or be text; write the answer as JSON", "ambiguous"
        )
    return rest.start


def members_outside(chosen: Candidate, others: list[Candidate], text: str, sought: Sought) -> list[Candidate]:
    """The first `key: value` in the prose around YAML that may be a further member, or correct one."""
    start, end = chosen.span
    members = {_as_written(each) for each in _MEMBER.finditer(text, start, end)}
    own = {name for name, _ in members}
    is_capitalised = text[start:end].lstrip("- ")[:1].isupper()
    prose = blanked(text, [each.span for each in others if each.stands_alone and not each.in_aside])
    for each in _MEMBER.finditer(prose):
        name, is_later = plain_name(each["key"]), each.start() >= end
        if name not in sought.names or start <= each.start() < end or _as_written(each) in members:
            continue
        is_note = each["key"][0].isupper() and not (is_capitalised or each["key"] in sought.keys)
        if is_note or sought.is_answer_label(each["key"]) or (name in own and not is_later):
            continue
        # After a closing fence, a line that starts with a key explains it.
        if chosen.open_ended or (
            is_later and _WORD_BEFORE.search(prose, max(0, each.start() - 6), each.start())
        ):
            return [Candidate(Span(*each.span()), None, chosen.place)]
    return []


def _as_written(member: re.Match[str]) -> tuple[str, str]:
    return plain_name(member["key"]), (member["word"] or "").casefold()


def _is_markdown(value: Any) -> bool:
    """`- name: ...` and `- age: ...` are bullet points, not two items. So they are under a heading."""
    if isinstance(value, dict) and len(value) == 1:
        [value] = value.values()
    if not isinstance(value, list) or not all(isinstance(item, dict) and len(item) == 1 for item in value):
        return False
    return len({key for item in value for key in item}) > 1


def _is_whole_answer(value: Any, sought: Sought) -> bool:
    """One line is prose with a colon in it, unless it is all that the target asks for."""
    members = value[0] if isinstance(value, list) and value else value
    if not isinstance(members, dict) or not sought.has_required_keys(members):
        return False
    return not (sought.has_required_keys({}) and all(isinstance(each, str) for each in members.values()))


def _may_go_on(value: Any, following: re.Match[str]) -> bool:
    """Whether what follows could be a further key, or more of the last string."""
    key = _FIRST_KEY.match(following["text"])
    if not following["gap"] or (key and _IDENTIFIER.fullmatch(key["key"])):
        return True
    while value and isinstance(value, dict | list):
        value = next(reversed(value.values())) if isinstance(value, dict) else value[-1]
    return isinstance(value, str) and not value.endswith("\n") and _SENTENCE.match(value) is not None
