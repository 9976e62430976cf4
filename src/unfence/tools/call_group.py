"""Reads a group: calls that follow one another, with their markers, brackets and separators."""

from __future__ import annotations

import re
from typing import Any, Literal

from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.reply.markers import FAMILIES, NAME, Family, any_of
from unfence.result import Repair, Span
from unfence.tools import json_calls
from unfence.tools.json_calls import CLOSER, LIKE_A_CALL, BrokenJson, calls_of, end_of_json, read_json
from unfence.tools.literals import STOPS, read_python_arguments, read_quoted_arguments
from unfence.tools.nested import read_nested_arguments
from unfence.tools.raw_call import CallSource, RawCall, field_of
from unfence.tools.tagged import attribute, read_tagged_arguments

# A head is the group `_7` for the seventh family, with the groups `name_7` and `id_7` in it.
_TOKEN = re.compile(
    f"(?P<opens>{any_of('opens')})|(?P<closes>{CLOSER.pattern})"
    + "".join(
        f"|(?P<_{index}>" + re.sub(r"(?<=\(\?P<)(?:name|id)", rf"\g<0>_{index}", family.head) + ")"
        for index, family in enumerate(FAMILIES)
        if family.head
    )
)
_GAP = re.compile(r"(?>(?:\s++|<\?xml[^<>]*+>|</tool_response>|</function_\w++>(?=\s*+</))*)")
GAP_IN_CODE = re.compile(r"(?>(?:[\s,;]++|(?:#|//)[^\n]*+|<\?xml[^<>]*+>)*)")
_SEPARATOR = re.compile(r"[^\S\n]*+[,;](?: ?\\(?=\r?\n))?")
_PLUS = re.compile(rf" \+ (?=\[?{NAME}\()")
# The bracket ends a list of lists whose first bracket was not written.
_AFTER_A_LIST = re.compile(rf"{_PLUS.pattern}|(?:, \[\])?,?\](?=\s*+\Z)")
_PYTHON = re.compile(rf"(?:Action: )?(?P<print>print\((?={NAME}\())?(?P<name>{NAME})[\"']?(?=\()")
_WITH_KEYWORD = re.compile(r"\(\s*+(?:[\w\\]++\s*+=(?!=)|\{)")
_LIST_OF_PYTHON = re.compile(rf"\[(?=[\s\[]{{0,80}}+[\"'`]?{NAME}[\"']?\()")
_NAME_IN_A_LIST = re.compile(rf"\[\s*+[\"']?(?P<name>{NAME})[\"']?,\s*+[\"']?\w++=")
_NAME_ALONE = re.compile(
    rf"(?P<action>Action: *+)?(?P<name>{NAME})"
    rf"(?:\s*+(?P<json>(?=\{{|```(?:json)?\s*+\{{))|(?=\s*+(?P<closer>{CLOSER.pattern})|\r?\n|\Z))"
)
_ELEMENT = re.compile(rf"<(?P<name>{NAME})>(?=\s*+<(?:/(?P=name)|(?P<key>[\w.-]++))>)")
_SNAKE_CASE = re.compile(r"[a-z]\w*?[_.][\w.]++")
_JSON_ARGUMENTS = re.compile(r"\s*+(?P<fence>```(?:json)?\s*+)?(?=\{)")
_NO_ARGUMENTS = re.compile(rf"\s*+(?:None\b|null\b)?\s*+(?={CLOSER.pattern})|[ ]*+None[ ]*+(?=\r?\n|\Z)")
_OPENING_FENCE = re.compile(r"```\w*+\s*+(?=[^`])")
_CLOSING_FENCE = re.compile(r"(?:\s*+```)?")
_UNFINISHED = re.compile(r"[\w.:<|｜▁\[\"'=/ -]{0,80}+\Z")


class NoCall(Exception):
    """What looked like a group is text, up to `end`. With a `fault` it is broken, and the end a guess."""

    def __init__(self, end: int, fault: Unreadable | None = None) -> None:
        self.end, self.fault = end, fault


class CallGroup:
    """`text` is the reply with its reasoning and template tokens blanked out."""

    marked = False
    """A marker says that these are calls."""
    fenced = False
    shares_line = False
    """It has no markers, and words stand before it on its line."""
    leads = False
    """Nothing stands before it in the reply."""
    form: Literal["", "marker", "json", "arguments", "python", "list"] = ""
    """Of the latest part. `arguments`: those of a forced tool, without its name."""
    said = ""
    """Text that the model put in the JSON, beside the calls."""
    _awaits_call = False
    """No call has followed the last opening marker yet."""
    _brackets = 0

    def __init__(self, source: CallSource, text: str, start: int) -> None:
        self._source, self._text = source, text
        self.start = self.end = start
        self.calls: list[RawCall] = []
        self.repairs = source.repairs = list[Repair]()

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def read(self, pos: int) -> None:
        """Raises `NoCall`, or `Unreadable` for a broken call."""
        self.end = start = pos
        while pos < len(self._text) and (after := self._part(pos)) is not None:
            pos = self.end = after
            if pos < len(self._text):
                pos = self._past_gap()
        if self._awaits_call or self._brackets:
            self._end_early(pos)
        if self.end == start:
            raise NoCall(start + 1)

    def _past_gap(self) -> int:
        text = self._text
        if self._brackets or self.form == "list":
            if glue := (_PLUS if self._brackets else _AFTER_A_LIST).match(text, self.end):
                self.end = glue.end()
        if self.fenced or self._brackets:
            return end_of(GAP_IN_CODE, text, self.end)
        if not self._awaits_call and (separator := _SEPARATOR.match(text, self.end)):
            self.end = separator.end()
        return end_of(_GAP, text, self.end)

    def _end_early(self, pos: int) -> None:
        text, end = self._text, self.end
        at_end = not text[pos : pos + 200].strip()
        is_over = text[pos : pos + 1] == "`" or (at_end and self._source.finished)
        if is_over and not self._awaits_call and text[end - 1] == ")" and "," not in text[end:pos]:
            self.repairs.append(Repair("missing_closer", end))
        elif at_end or (self._awaits_call and _UNFINISHED.match(text, pos)):
            raise Cut(len(text), STOPS)
        else:
            raise Unreadable(pos, f"expected a call, found {show(text[pos : pos + 20])}")

    def _part(self, pos: int) -> int | None:
        """Reads the marker, bracket or call at `pos`, if there is one."""
        text = self._text
        char = text[pos]
        if char == "]" and self._brackets:
            self._brackets, self.form = self._brackets - 1, "list"
            return pos + 1
        if char != "{" and (token := _TOKEN.match(text, pos)):
            if token.lastgroup != "closes" and self._may_be_a_mention():
                return None
            if (after := self._marker(token)) is not None:
                return after
        return self._call(pos) if self._goes_on_at(pos) else None

    def _may_be_a_mention(self) -> bool:
        """Then a marker after it begins another group, and says nothing of this one."""
        return bool(self.calls) and not (self.marked or self._brackets or self.fenced)

    def _goes_on_at(self, pos: int) -> bool:
        """A call on a line of its own has to be judged by itself, unless the last marker is still open."""
        if self._awaits_call or self._brackets or self.fenced:
            return True
        if self.marked and self.form == "marker":
            return self._text[pos] == "<"
        if self.marked and self.form in ("json", "python"):
            like = LIKE_A_CALL if self.form == "json" else _PYTHON
            if like.match(self._text, pos):
                return True
        return "\n" not in self._text[self.end : pos]

    def _call(self, pos: int) -> int | None:
        match self._text[pos]:
            case "{":
                return self._json(pos)
            case "[":
                return self._list(pos)
            case "<":
                return self._element(pos)
            case "`" if self._awaits_call and (fence := _OPENING_FENCE.match(self._text, pos)):
                after = self._part(fence.end()) if self._text[fence.end()] != "`" else None
                return after and end_of(_CLOSING_FENCE, self._text, after)
            case '"' | "'" | "`":
                return self._quoted(pos)
        return self._python(pos) or self._name_alone(pos)

    def _marker(self, token: re.Match[str]) -> int | None:
        kind, end = token.lastgroup or "", token.end()
        if kind == "opens":
            self.marked = self._awaits_call = True
        elif kind == "closes":
            self._awaits_call = False  # An empty section holds no call.
            if self._brackets:
                self._brackets = 0
                self.repairs.append(Repair("missing_closer", token.start()))
        else:
            name, family = token[f"name{kind}"], FAMILIES[int(kind[1:])]
            # Some heads are so plain that they are one only after a marker, or with the name of a tool.
            if token[0] == name and not (self.marked or self._source.names.offered(name)):
                return None
            call = self._begin(attribute(name, family), token.start(), end)
            call.id = token[f"id{kind}"] if f"id{kind}" in _TOKEN.groupindex else None
            self.marked = True
            end = self._arguments(call, family, end)
        self.form = "marker"
        return end

    def _begin(self, name: str, start: int, arguments_start: int) -> RawCall:
        self._awaits_call = False
        self.calls.append(RawCall(name, start, {}, Place(arguments_start, arguments_start, {})))
        return self.calls[-1]

    def _arguments(self, call: RawCall, family: Family, pos: int) -> int:
        source, text = self._source, self._text
        if family.nested:
            return read_nested_arguments(source, call, pos, family.nested, "invoke")
        if family.quote and text[pos] == "(":
            return read_python_arguments(source, call, pos)
        if family.quote:
            return read_quoted_arguments(source, call, pos, re.compile(family.quote))
        if family.tags and not _JSON_ARGUMENTS.match(text, pos):
            return pos if text.endswith("/>", 0, pos) else read_tagged_arguments(source, call, pos, family)
        return self._json_arguments(call, pos)

    def _json_arguments(self, call: RawCall, pos: int) -> int:
        text = self._text
        if (opening := _JSON_ARGUMENTS.match(text, pos)) is None:
            if nothing := _NO_ARGUMENTS.match(text, pos):
                return nothing.end()
            if "json".startswith(rest := text[pos : pos + 200].strip(" \r\n`")):
                raise Cut(len(text), STOPS)
            raise Unreadable(pos, f"expected the arguments as a JSON object, found {show(rest[:20])}")
        try:
            call.arguments, call.place = read_json(self._source, opening.end(), marked=True)
        except BrokenJson as broken:
            call.arguments = broken.value
            raise broken.fault from None
        end = end_of_json(self._source, call.place.end)
        return end_of(_CLOSING_FENCE, text, end) if opening["fence"] else end

    def _element(self, pos: int) -> int | None:
        """`<read_file><path>a</path></read_file>`. For a type, that is XML and no call."""
        names, head = self._source.names, _ELEMENT.match(self._text, pos)
        if not (head and names.are_tools and head["name"] in names.shapes):
            return None
        if head["key"] and not field_of(names.shapes[head["name"]], head["key"]):
            return None
        if self._may_be_a_mention():
            return None
        self.marked, self.form = True, "marker"
        call = self._begin(head["name"], pos, head.end())
        end = read_nested_arguments(self._source, call, head.end(), "", head["name"])
        # With words after it, it may be any XML.
        self.marked = not re.compile(r"[ ,.]*+\w").match(self._text, end)
        return end

    def _list(self, pos: int) -> int | None:
        if _LIST_OF_PYTHON.match(self._text, pos):
            self._brackets += 1
            return pos + 1
        if (listed := _NAME_IN_A_LIST.match(self._text, pos)) and self._source.names.offered(listed[1]):
            raise Unreadable(pos, f"put the arguments of {listed[1]} in parentheses after its name")
        return self._json(pos)

    def _json(self, pos: int) -> int | None:
        source, repairs_before = self._source, len(self.repairs)
        is_awaited = self._awaits_call or self._brackets > 0
        try:
            value, place = read_json(source, pos, marked=is_awaited)
        except BrokenJson as broken:
            self._broken_json(broken, pos, is_awaited)
            return None
        if self._take(value, place, is_awaited):
            return end_of_json(source, place.end)
        del self.repairs[repairs_before:]
        if is_awaited:
            raise Unreadable(pos, json_calls.NO_CALL)
        if not self.form:
            raise NoCall(place.end)
        return None

    def _take(self, value: Any, place: Place, is_awaited: bool) -> bool:
        names = self._source.names
        if names.forced and not self.calls and json_calls.are_forced_arguments(value, names):
            self.calls.append(RawCall(names.forced, place.start, value, place))
            self._awaits_call, self.form = False, "arguments"
            return True
        if (calls := calls_of(value, place, self._source, marked=is_awaited)) is not None:
            self.calls += calls
            self.said += json_calls.words_beside(value)
            self._awaits_call, self.form = False, "json"
        return calls is not None

    def _broken_json(self, broken: BrokenJson, pos: int, is_awaited: bool) -> None:
        """Raises its fault if it is a call, going by the part that was read."""
        source = self._source
        like = LIKE_A_CALL.match(source.text, pos)
        is_call = like and (
            not like["name"]
            or source.names.offered(like["name"])
            or "arguments" in source.text[pos : pos + 300]
        )
        try:
            is_call = (broken.value and self._take(broken.value, broken.place, is_awaited)) or is_call
        except Unreadable:
            is_call = True
        if is_awaited or is_call:
            raise broken.fault
        if not self.form:
            raise NoCall(max(broken.read_to, pos + 1), broken.fault)

    def _quoted(self, pos: int) -> int | None:
        """A Python call in backticks, or in quotes in a list."""
        text, quote = self._text, self._text[pos]
        if not (quote == "`" or self._brackets) or (end := self._python(pos + 1)) is None:
            return None
        if quote != "`" and "\\" in text[pos:end].replace("\\_", ""):
            raise Unreadable(pos, "the escapes of a call in a string can be read in two ways", "ambiguous")
        if text[end : end + 1] == quote:
            return end + 1
        if not (self._brackets or self.marked):
            raise NoCall(pos + 1)
        self.repairs.append(Repair("missing_quote", end))
        return end

    def _python(self, pos: int) -> int | None:
        text = self._text
        if (head := _PYTHON.match(text, pos)) is None:
            return None
        if not self._is_python_call(head["name"], head.end()):
            if not self.calls:
                raise NoCall(head.end())
            return None
        self.form = "python"
        # One string of a list may hold several calls.
        follows_quoted = bool(self._brackets and self.calls and self.calls[-1].in_json)
        call = self._begin(head["name"], pos, head.end())
        call.in_json = follows_quoted or text[pos - 1 : pos] in ('"', "'")
        end = read_python_arguments(self._source, call, head.end())
        if head["print"] and not text.startswith(")", end):
            raise Unreadable(end, "expected ) after the call") if end < len(text) else Cut(end, STOPS)
        return end + 1 if head["print"] else end

    def _is_python_call(self, name: str, parenthesis: int) -> bool:
        """Prose and code are full of parentheses. A call of an unknown tool leads, or is among calls."""
        if self.marked or self._source.names.offered(name):
            return True
        among_calls = bool(self._brackets or self.calls)
        if _WITH_KEYWORD.match(self._text, parenthesis):
            return among_calls or self.leads
        return among_calls and self._text.startswith(("()", "('", '("'), parenthesis)

    def _name_alone(self, pos: int) -> int | None:
        """A name, and then JSON or nothing."""
        if (head := _NAME_ALONE.match(self._text, pos)) is None or not self._names_a_call(head):
            return None
        call = self._begin(head["name"], pos, head.end())
        self.form = "json"
        return head.end() if head["json"] is None else self._json_arguments(call, head.end())

    def _names_a_call(self, head: re.Match[str]) -> bool:
        names, name = self._source.names, head["name"]
        if self._awaits_call:
            return head["json"] is not None or head["closer"] is not None
        if head["json"] is None:
            return bool(head["action"] and names.offered(name))
        leads = self.leads and _SNAKE_CASE.fullmatch(name) and ("\n" in head[0] or names.offered(name))
        return name in names.shapes or bool(leads)


def end_of(optional: re.Pattern[str], text: str, pos: int) -> int:
    """Where a pattern ends that may match nothing."""
    return optional.match(text, pos).end()  # type: ignore[union-attr]
