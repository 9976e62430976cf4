"""Reads a run: calls that follow one another, with their markers, brackets and separators."""

from __future__ import annotations

import re

from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.values import show
from unfence.result import Repair
from unfence.tools.dialects import BY_GROUP, CLOSER, NAME, TOKEN
from unfence.tools.json_calls import LIKE_A_CALL, Broken, calls_in, end_of_json, read_json
from unfence.tools.literals import read_python_arguments, read_quoted_arguments
from unfence.tools.nested import read_nested_arguments
from unfence.tools.tagged import read_tagged_arguments
from unfence.tools.written import Page, WrittenCall

_TOKEN = re.compile(TOKEN)
_GAP = re.compile(r"(?>(?:\s++|<\?xml[^<>]*+>|</tool_response>)*)")
_GAP_IN_CODE = re.compile(r"(?>(?:[\s,;]++|(?:#|//)[^\n]*+|<\?xml[^<>]*+>)*)")
_SEPARATOR = re.compile(r"[^\S\n]*+[,;](?: ?\\(?=\r?\n))?")
_PLUS = re.compile(rf" \+ (?=\[?{NAME}\()")
# The bracket ends a list of lists whose first bracket was not written.
_AFTER_A_LIST = re.compile(rf"{_PLUS.pattern}|(?:, \[\])?,?\](?=\s*+\Z)")
_PYTHON = re.compile(rf"(?P<print>print\((?={NAME}\())?(?P<name>{NAME})[\"']?(?=\()")
_WITH_KEYWORD = re.compile(r"\(\s*+(?:[\w\\]++\s*+=(?!=)|\{)")
_LIST_OF_PYTHON = re.compile(rf"\[(?=[\s\[]{{0,80}}+[\"'`]?{NAME}[\"']?\()")
_NAME_IN_A_LIST = re.compile(rf"\[\s*+[\"']?(?P<name>{NAME})[\"']?,\s*+[\"']?\w++=")
_NAME_ALONE = re.compile(
    rf"(?:Action: *+)?(?P<name>{NAME})(?:\s*+(?P<json>(?=\{{|```))|(?=\s*+(?:{CLOSER})|\r?\n|\Z))"
)
_SNAKE_CASE = re.compile(r"[a-z]\w*?[_.][\w.]++")
_JSON_ARGUMENTS = re.compile(r"\s*+(?P<fence>```(?:json)?\s*+)?(?=\{)")
_NO_ARGUMENTS = re.compile(rf"\s*+(?:None\b|null\b)?\s*+(?=(?:{CLOSER}))|[ ]*+None[ ]*+(?=\r?\n|\Z)")
_OPENING_FENCE = re.compile(r"```\w*+\s*+(?=[^`])")
_CLOSING_FENCE = re.compile(r"\s*+```")
_QUOTES = {dialect: re.compile(dialect.quote) for dialect in BY_GROUP.values() if dialect.quote}
_STOPS = "the call stops before it is complete"


class NoCall(Exception):
    """What looked like the start of a run is text, up to `end`."""

    def __init__(
        self, end: int, *, broken: bool = False, may_go_on: bool = False, data: object = None
    ) -> None:
        self.end = end
        self.broken = broken
        """It is JSON that cannot be read, so its real end is not known."""
        self.may_go_on = may_go_on
        """The reply ends inside it."""
        self.data = data
        """Its value, if it is other JSON. The rest of its line cannot make that a call."""


class Run:
    """`text` is the reply with reasoning and template tokens blanked out."""

    __slots__ = (
        "_awaited",
        "_brackets",
        "_first",
        "_in_code",
        "_leads",
        "_page",
        "_text",
        "kind",
        "marked",
        "said",
    )

    def __init__(self, page: Page, text: str, *, leads: bool, in_code: bool, marked: bool) -> None:
        self._page = page
        self._text = text
        self._leads = leads
        """Nothing stands before it in the reply."""
        self._in_code = in_code
        self._first = len(page.calls)
        self._awaited = -1
        """Where an opening marker stands that no call has followed yet."""
        self._brackets = 0
        self.marked = marked
        self.kind = ""
        """Of the latest part: "marker", "json", "python" or "list"."""
        self.said = ""
        """Text that the model put in the JSON, beside the calls."""

    def read(self, start: int) -> int:
        """Returns the end. Raises `NoCall`, or `Unreadable` for a broken call."""
        text = self._text
        pos = end = start
        while pos < len(text):
            if (after := self._part(pos, end)) is None:
                break
            pos = end = after
            if end >= len(text):
                break
            if self._brackets or self.kind == "list":
                if glue := (_PLUS if self._brackets else _AFTER_A_LIST).match(text, end):
                    end = glue.end()
            if self._in_code or self._brackets:
                pos = _GAP_IN_CODE.match(text, end).end()  # type: ignore[union-attr]
            else:
                if self._awaited < 0 and (separator := _SEPARATOR.match(text, end)):
                    end = separator.end()
                pos = _GAP.match(text, end).end()  # type: ignore[union-attr]
        if self._awaited >= 0 or self._brackets:
            self._end_early(pos, end)
        if end == start:
            raise NoCall(start + 1)
        if self.marked:
            for call in self._page.calls[self._first :]:
                call.marked = True
        return end

    def _end_early(self, pos: int, end: int) -> None:
        text = self._text
        at_end = not text[pos : pos + 200].strip()
        if self._awaited < 0 and len(self._page.calls) > self._first:
            if text[pos : pos + 1] == "`" or (at_end and self._page.finished):
                if text[end - 1] == ")" and "," not in text[end:pos]:
                    self._page.repairs.append(Repair("missing_closer", end))
                    return
        if at_end or (re.compile(r"[\w.:<|｜▁\[\"'=/ -]{0,80}+\Z").match(text, pos) and self._awaited >= 0):
            raise Cut(len(text), _STOPS)
        hint = "; put a marker that is only mentioned in backticks" if self._awaited >= 0 else ""
        raise Unreadable(pos, f"expected a call, found {show(text[pos : pos + 20])}{hint}")

    def _part(self, pos: int, end: int) -> int | None:
        """Reads the marker, bracket or call at `pos`, if there is one. The part before it ends at `end`."""
        text = self._text
        char = text[pos]
        if char == "]" and self._brackets:
            self._brackets -= 1
            self.kind = "list"
            return pos + 1
        if char != "{" and (token := _TOKEN.match(text, pos)):
            # A marker says nothing of what stands before it, which may be a mention.
            if token.lastgroup != "closes" and self.kind in ("json", "python", "list"):
                if not (self.marked or self._in_code or self._brackets):
                    return None
            if self._brackets and token.lastgroup == "closes":
                self._brackets = 0
                self._page.repairs.append(Repair("missing_closer", pos))
            if (after := self._token(token)) is not None:
                return after
        # On a line of its own, a call without markers has to be judged by itself.
        if self._awaited < 0 and not (self._brackets or self._in_code) and "\n" in text[end:pos]:
            return None
        if char == "[" and _LIST_OF_PYTHON.match(text, pos):
            self._brackets += 1
            return pos + 1
        if (
            char == "["
            and (listed := _NAME_IN_A_LIST.match(text, pos))
            and self._page.names.offered(listed[1])
        ):
            raise Unreadable(pos, f"put the arguments of {listed[1]} in parentheses after its name")
        if char in "{[":
            return self._json(pos)
        if char == "`" and self._awaited >= 0 and (fence := _OPENING_FENCE.match(text, pos)):
            after = self._part(fence.end(), fence.end())
            return after and self._closing_fence(after)
        if char in "\"'`":
            return self._quoted(pos)
        return self._python(pos) or self._name_alone(pos)

    def _token(self, token: re.Match[str]) -> int | None:
        kind = token.lastgroup or ""
        if kind == "opens":
            self._awaited = token.start()
        elif kind != "closes":
            name = token[f"name{kind}"]
            # Some heads are so plain that they are one only after a marker, or with the name of a tool.
            if token[0] == name and not (self.marked or self._page.names.offered(name)):
                return None
            call = self._begin(name, token.start(), token.end())
            if f"id{kind}" in _TOKEN.groupindex:
                call.id = token[f"id{kind}"]
            self.marked, self.kind = True, "marker"
            return self._arguments(call, token)
        self.marked = self.marked or kind == "opens"
        self.kind = "marker"
        return token.end()

    def _begin(self, name: str, start: int, arguments_start: int) -> WrittenCall:
        self._awaited = -1
        return self._page.begin_call(name, start, arguments_start)

    def _arguments(self, call: WrittenCall, head: re.Match[str]) -> int:
        dialect, pos = BY_GROUP[head.lastgroup or ""], head.end()
        if dialect.nested:
            return read_nested_arguments(self._page, call, pos, dialect.nested)
        if dialect.quote and self._text[pos] == "(":
            return read_python_arguments(self._page, call, pos)
        if dialect.quote:
            return read_quoted_arguments(self._page, call, pos, _QUOTES[dialect])
        if dialect.tags and not _JSON_ARGUMENTS.match(self._text, pos):
            if head[0].endswith("/>"):
                return pos
            return read_tagged_arguments(self._page, call, pos, dialect)
        return self._json_arguments(call, pos)

    def _json_arguments(self, call: WrittenCall, pos: int) -> int:
        page, text = self._page, self._text
        opening = _JSON_ARGUMENTS.match(text, pos)
        if opening is None:
            if nothing := _NO_ARGUMENTS.match(text, pos):
                return nothing.end()
            if not (rest := text[pos : pos + 200].strip(" \r\n`")) or "json".startswith(rest):
                raise Cut(len(text), _STOPS)
            raise Unreadable(pos, f"expected the arguments as a JSON object, found {show(rest[:20])}")
        try:
            call.arguments, call.place = read_json(page, opening.end(), marked=True)
        except Broken as broken:
            call.arguments = broken.value
            raise broken.fault from None
        end = end_of_json(page, call.place.end)
        return self._closing_fence(end) if opening["fence"] else end

    def _closing_fence(self, end: int) -> int:
        fence = _CLOSING_FENCE.match(self._text, end)
        return fence.end() if fence else end

    def _json(self, pos: int) -> int | None:
        page = self._page
        sure = self._awaited >= 0 or self._brackets > 0
        repairs_before = len(page.repairs)
        try:
            value, place = read_json(page, pos, marked=sure)
        except Broken as broken:
            self._judge_broken(broken, pos, sure)
            return None
        if (found := calls_in(value, place, page, marked=sure)) is None:
            del page.repairs[repairs_before:]
            if sure:
                raise Unreadable(pos, 'this is no call; write {"name": ..., "arguments": {...}}')
            if not self.kind:
                raise NoCall(place.end, data=value)
            return None
        page.calls += found[0]
        self.said += found[1]
        self._awaited, self.kind = -1, "json"
        return end_of_json(page, place.end)

    def _judge_broken(self, broken: Broken, pos: int, sure: bool) -> None:
        """Raises its fault if it is a call, going by the part that was read."""
        page = self._page
        like = LIKE_A_CALL.match(page.text, pos)
        if (
            like
            and like["name"]
            and not (page.names.offered(like["name"]) or "arguments" in page.text[pos : pos + 300])
        ):
            like = None
        try:
            found = calls_in(broken.value, broken.place, page, marked=sure)
        except Unreadable:
            found, sure = None, True
        page.calls += found[0] if found else ()
        if sure or like or found:
            raise broken.fault
        if not self.kind:
            raise NoCall(max(broken.read_to, pos + 1), broken=True, may_go_on=type(broken.fault) is Cut)

    def _quoted(self, pos: int) -> int | None:
        """A Python call in quotes or backticks."""
        text = self._text
        if text[pos] != "`" and not self._brackets:
            return None
        if (end := self._python(pos + 1)) is None:
            return None
        if text[pos] != "`" and "\\" in text[pos:end].replace("\\_", ""):
            raise Unreadable(pos, "the escapes of a call in a string can be read in two ways", "ambiguous")
        if text[end : end + 1] == text[pos]:
            return end + 1
        if not self._brackets:
            raise NoCall(pos + 1)
        self._page.repairs.append(Repair("missing_quote", end))
        return end

    def _python(self, pos: int) -> int | None:
        page, text = self._page, self._text
        head = _PYTHON.match(text, pos + len("Action: ") if text.startswith("Action: ", pos) else pos)
        if head is None:
            return None
        if not (self.marked or page.names.offered(head["name"])):
            # Prose and code are full of parentheses. A call to an unknown tool names its arguments.
            among_calls = self._brackets or len(page.calls) > self._first
            if not (among_calls or self._leads) or not (
                _WITH_KEYWORD.match(text, head.end())
                or (among_calls and text.startswith(("()", "('", '("'), head.end()))
            ):
                if len(page.calls) == self._first:
                    raise NoCall(head.end())
                return None
        self.kind = "python"
        # One string of a list may hold several calls.
        follows_quoted = bool(self._brackets) and len(page.calls) > self._first and page.calls[-1].in_json
        call = self._begin(head["name"], pos, head.end())
        call.in_json = follows_quoted or text[pos - 1 : pos] in ('"', "'")
        end = read_python_arguments(page, call, head.end())
        if head["print"] and not text.startswith(")", end):
            raise Unreadable(end, "expected ) after the call") if end < len(text) else Cut(end, _STOPS)
        return end + 1 if head["print"] else end

    def _name_alone(self, pos: int) -> int | None:
        """A name, and then JSON or nothing."""
        head = _NAME_ALONE.match(self._text, pos)
        if head is None:
            return None
        name, has_json = head["name"], head["json"] is not None
        offered = self._page.names.offered(name) is not None
        if self._awaited >= 0:
            if not has_json and not re.compile(rf"\s*+(?:{CLOSER})").match(self._text, head.end()):
                return None
        elif has_json:
            if not (name in self._page.names.shapes or (self._leads and _SNAKE_CASE.fullmatch(name))):
                return None
            if ("\n" not in head[0] and not offered) or not _JSON_ARGUMENTS.match(self._text, head.end()):
                return None
        elif not (offered and head[0].startswith("Action:")):
            return None
        call = self._begin(name, pos, head.end())
        self.kind = "json"
        return self._json_arguments(call, head.end()) if has_json else head.end()
