"""Finds the groups of calls in a reply's prose. Whether the model made them is for `rules` to say.

What stands in backticks, in a block of other code, in other JSON or in an argument is no candidate, nor is a
call without markers that is a part of a sentence. Fences are paired here and not by the outline, since only
reading a call shows which of them stand in its arguments.
"""

from __future__ import annotations

import re

from unfence.data.syntax.faults import Cut, Unreadable
from unfence.reply.markers import BOX, CALL_FENCES, LIST_MARK, NAME, any_of, call_marker, label
from unfence.reply.template_tokens import may_become_mention, mention_end
from unfence.result import PassedOver, Span
from unfence.tools.call_group import GAP_IN_CODE, CallGroup, NoCall, end_of
from unfence.tools.json_calls import LIKE_A_CALL
from unfence.tools.raw_call import CallSource

_MARKER = re.compile(f"{call_marker()}|{any_of('tags')}")
_SPOKEN = re.compile(f"</?(?:response|answer)>|{BOX}")
_RESULT = re.compile(
    rf"<(?:tool|function)_(?:response|results?|outputs?)>|<observation>|```tool_outputs?\b|{label('Observation')}"
)
_LINE_MARKER = any_of("opens", "head", bracketed=False)
_LINE = rf"[^\S\n]*+(?=~~~|{NAME}(?:\(|\s*+(?:\{{|```))|Action:|{label('Observation')}|{_LINE_MARKER})"
EVENT = re.compile(
    rf"""<(?=[/\w|｜])|`|\((?<=\w\()|\]<\]|\{{(?=\s*+["'\w])"""
    rf"""|\[(?=[A-Z_]++\]|[\s\[]{{0,80}}+(?:[{{"'`(]|{NAME}[(,]))|\n{_LINE}(?P<line>)"""
)
"""Where prose may end. Every branch starts with one character, which makes the search quick."""
_FIRST = re.compile(rf"\s*+(?:(?=[<\[{{])|{_LINE})(?P<line>)")
_FENCE = re.compile(r"(?P<run>```++|~~~++)[ ]*+(?P<language>[\w+#-]*+)(?![(.])")
_CLOSING_FENCE = re.compile(r"```++|~~~++|\Z")
_MAY_HOLD_CALLS = CALL_FENCES | {"", "json", "json5", "jsonc", "python", "py", "xml"}
_BACKTICKS = re.compile(r"``(?>(?:[^`\n]|`(?!`))+)``|`[^`\n]++`")
_END_OF_LINE = re.compile(r"(?:[^\S\n]*+\.?[^\S\n]*+(?:(?:#|//)[^\n]*+)?(?=\n|\Z|```|</\w))?")
_THOUGHT = re.compile(rf"\s*+{label('Thought')}")
_THOUGHT_ENDS = re.compile(rf"\n(?:(?={label('Action')})|{label('Final Answer')})")
_ITEM = re.compile(rf"[^\S\n]*+{LIST_MARK} ++")
_NAME_BACKWARDS = re.compile(r"[\w.\\-]*+")
_IN_A_SENTENCE = re.compile(r"[^\s.!?:。！？：*][\s*]*+\Z")
_WORD_FOLLOWS = re.compile(r"[^<\[&\w\n]{0,200}+(\w)")
_STOP_FOLLOWS = re.compile(r"[^<\[&\w\n]{0,200}?[.!?:,;。！？：，]")
_UNFINISHED_ELEMENT = re.compile(r"<[^<>\s]*+>?\s*+(?:<[^<>\s]*+)?\Z")
_LOOK_BACK = 200
_MOST_BROKEN = 20
"""Pieces of broken JSON in the text, since each may cost a pass over the reply."""


class _Undecided(Exception):
    """More text could change the reading."""


class CallScanner:
    """Each method for an event returns where to go on. What was found before a fault stays."""

    fault: Unreadable | None = None
    unfinished: CallGroup | None = None
    """The group that has the fault."""
    thought: Span | None = None
    read_to = 0
    """Short of the end after a fault, or if more text could change the reading from here on."""
    _prose_start = _broken = 0
    _tried = -1
    _quoted_so_far = False
    """Backticks are open, and may yet close."""

    def __init__(self, source: CallSource, text: str) -> None:
        self._source, self.text = source, text
        self._no_closer: dict[str, int] = {}
        self.groups: list[CallGroup] = []
        self.left_out: list[Span] = []
        """Neither calls nor text."""
        self.passed_over: list[PassedOver] = []

    def scan(self) -> CallScanner:
        text = self.text
        try:
            pos = self._pass_thought() if "Thought" in text else 0
            event = _FIRST.match(text, pos) or EVENT.search(text, pos)
            while event:
                self.read_to = event.end() if event.lastgroup else event.start()
                pos = self._at(self.read_to)
                event = EVENT.search(text, pos) if pos < len(text) else None
            self.read_to = len(text)
        except Unreadable as fault:
            self.fault = fault
        except _Undecided:
            pass
        return self

    def _pass_thought(self) -> int:
        """ReAct's reasoning."""
        if opener := _THOUGHT.match(self.text):
            if closer := _THOUGHT_ENDS.search(self.text):
                self.thought = Span(opener.end(), closer.start())
                self.passed_over.append(PassedOver(self.thought, "reasoning", "reasoning"))
                return self._leave_out(0, closer.end())
            self._wait()
        return 0

    def _at(self, start: int) -> int:
        text = self.text
        char = text[start]
        if char in "<O*`" and (result := _RESULT.match(text, start)) and (end := self._result(result)):
            return end
        if char in "`~":
            return self._fenced(fence) if (fence := _FENCE.match(text, start)) else self._backtick(start)
        if char == "(":
            return self._parenthesis(start)
        if (spoken := _SPOKEN.match(text, start)) and spoken[0][1:-1] not in self._source.names.shapes:
            return self._leave_out(*spoken.span())
        return self._group_or_text(start)

    def _result(self, opener: re.Match[str]) -> int | None:
        """A model that is not stopped after a call makes up its result, and goes on from there."""
        text, start, inside = self.text, opener.start(), end_of(GAP_IN_CODE, self.text, opener.end())
        first_line = text[inside : inside + _LOOK_BACK].partition("\n")[0]
        if opener[0] == "<tool_response>" and (_MARKER.match(text, inside) or '"arguments"' in first_line):
            # Some models take it for the marker of a call. One that quotes a result goes on in words.
            if self.groups or self._source.more_may_come or text[-_LOOK_BACK:].rstrip().endswith((">", "}")):
                return self._leave_out(start, inside)
        if self.groups:
            self.passed_over.append(PassedOver(Span(start, len(text)), "a made-up result", "other_turn"))
            return self._leave_out(start, len(text))
        if text[start] == "<" and not mention_end(text, *opener.span()):
            raise Unreadable(start, "this is the result of a tool, and no call came before it")
        return None

    def _parenthesis(self, start: int) -> int:
        """A Python call that does not start its line."""
        begin = start - end_of(_NAME_BACKWARDS, self._line_before(start)[::-1], 0)
        is_tool = self._source.names.offered(self.text[begin:start])
        if begin == self._tried or self._broken > _MOST_BROKEN or not is_tool:
            return start + 1
        self.read_to = begin
        return max(self._group_or_text(begin), start + 1)

    def _group_or_text(self, start: int) -> int:
        text, self._tried = self.text, start
        if self._broken > _MOST_BROKEN and text[start] in "{[":
            if not (_MARKER.match(text, start) or LIKE_A_CALL.match(text, start)):
                return start + 1
        if text.startswith("</", start) and (end := self._mentioned_marker(start)):
            return end
        group = self._group(start)
        try:
            group.read(start)
        except NoCall as no_call:
            return self._no_call(start, no_call)
        except Unreadable as fault:
            return self._broken_group(group, fault)
        if not group.calls:
            return self._only_markers(group)
        return self._marked(group) if group.marked else self._unmarked(group)

    def _group(self, start: int) -> CallGroup:
        group = CallGroup(self._source, self.text, start)
        group.leads = not (self.groups or self.text[max(0, start - _LOOK_BACK) : start].strip())
        return group

    def _no_call(self, start: int, no_call: NoCall) -> int:
        text, source = self.text, self._source
        if _MARKER.match(text, start):
            if end := self._mentioned_marker(start):
                return end
            raise Unreadable(start, "this marker belongs to no call; put a mention in backticks")
        if type(no_call.fault) is Cut and not (source.finished or self._line_before(start).strip()):
            raise Cut(len(text), "the reply stops inside what may be a call")
        self._broken += no_call.fault is not None
        if source.more_may_come and self._may_become_call(start, no_call):
            raise _Undecided
        return no_call.end

    def _may_become_call(self, start: int, no_call: NoCall) -> bool:
        if self.text[start] == "<":
            return _UNFINISHED_ELEMENT.match(self.text, start) is not None
        return type(no_call.fault) is Cut or self.text.find("\n", no_call.end) < 0

    def _mentioned_marker(self, start: int) -> int | None:
        if (marker := _MARKER.match(self.text, start)) is None:
            return None
        if self._source.more_may_come and may_become_mention(self.text, *marker.span()):
            raise _Undecided
        return mention_end(self.text, *marker.span())

    def _broken_group(self, group: CallGroup, fault: Unreadable) -> int:
        """Raises the fault, unless what is broken is only a part of a sentence."""
        start, names = group.start, self._source.names
        has_tool = any(names.offered(call.name) for call in group.calls)
        if group.marked:
            if not has_tool and (end := self._mentioned_marker(start)):
                return end
        elif fault.kind != "too_large" and self._is_broken_mention(group, has_tool, type(fault) is Cut):
            return self._no_call(start, NoCall(start + 1, fault))
        self.unfinished = group
        raise fault

    def _is_broken_mention(self, group: CallGroup, has_tool: bool, is_cut: bool) -> bool:
        """Such as a signature: `- get_weather(city): the weather now`."""
        text, before = self.text, self._line_before(group.start)
        if is_cut and group.calls:
            return False
        if group.form != "python" or text[group.start] == "[":
            return bool(_IN_A_SENTENCE.search(before)) and not (group.calls and _ITEM.fullmatch(before))
        line = text[group.start : group.start + 2000].partition("\n")[0].rstrip()
        is_sentence = ")" in line and not line.endswith((")", ";", ",", ")`", "(", "[", "{", ")."))
        return bool(before.strip()) or (len(group.calls) == 1 and (is_sentence or not has_tool))

    def _only_markers(self, group: CallGroup) -> int:
        """Text before a closing marker may be a call that has lost its opening marker."""
        if end := self._mentioned_marker(group.start):
            return end
        follows_calls = self.groups and not self.text[self._prose_start : group.start].strip()
        if not (group.marked or group.form == "json" or follows_calls):
            raise Unreadable(group.start, "this marker closes no call; put a mention in backticks")
        return self._take(group)

    def _marked(self, group: CallGroup) -> int:
        """In "between <tool_call> and </tool_call>", the word is no tool."""
        call = group.calls[0]
        may_be_a_word = group.start and not (self._source.names.offered(call.name) or call.arguments)
        return (may_be_a_word and self._mentioned_marker(group.start)) or self._take(group)

    def _unmarked(self, group: CallGroup) -> int:
        before = self._line_before(group.start)
        item = _ITEM.fullmatch(before)
        if self._is_mention(group, "" if item else before):
            if self._source.more_may_come and self.text.find("\n", group.end) < 0:
                raise _Undecided
            return group.end
        group.start -= len(before) if item else 0
        group.end = end_of(_END_OF_LINE, self.text, group.end)
        group.shares_line = bool(before.strip()) and not item
        if self._source.more_may_come and (group.shares_line or self.text.find("\n", group.end) < 0):
            self.unfinished = group
            self.read_to = group.start
            raise _Undecided
        return self._take(group)

    def _is_mention(self, group: CallGroup, before: str) -> bool:
        """Whether it is a part of a sentence."""
        text = self.text
        word = _WORD_FOLLOWS.match(text, group.end)
        if word and end_of(_END_OF_LINE, text, group.end) > group.end:
            word = None  # A comment.
        if _IN_A_SENTENCE.search(before) and any(map(str.isalpha, before)):
            return bool(word or _STOP_FOLLOWS.match(text, group.end))
        # A server that strips the markers leaves the next sentence glued to the call.
        starts_sentence = word and word[1].isupper() and not (before.strip() or word[0][:-1].strip())
        return group.form == "python" and bool(word) and (text[group.start] == "`" or not starts_sentence)

    def _take(self, group: CallGroup) -> int:
        if self._quoted_so_far:
            raise _Undecided
        self.groups.append(group)
        self._prose_start = group.end
        return group.end

    def _leave_out(self, start: int, end: int) -> int:
        if self._quoted_so_far:
            raise _Undecided
        self.left_out.append(Span(start, end))
        self._prose_start = end
        return end

    def _backtick(self, start: int) -> int:
        """A call in backticks is a candidate on a line of its own, or in a list that nothing introduces."""
        text, before = self.text, self._line_before(start)
        code = _BACKTICKS.match(text, start)
        if not before.strip() or _ITEM.fullmatch(text[max(self._prose_start, start - 20) : start].lstrip()):
            end = self._group_or_text(start)
            if end == self._prose_start:
                return end
        self._quoted_so_far |= self._source.more_may_come and not code and text.find("\n", start) < 0
        return code.end() if code else start + 1

    def _fenced(self, fence: re.Match[str]) -> int:
        text, language = self.text, fence["language"].lower()
        code = end_of(GAP_IN_CODE, text, fence.end())
        if self._source.more_may_come and (fence.end() == len(text) or language in _MAY_HOLD_CALLS):
            if text.find("\n", code) < 0 and not text.startswith(("{", "[", "<"), code):
                raise _Undecided
        if language in _MAY_HOLD_CALLS and code < len(text):
            try:
                return self._take(self._group_in_block(fence.start(), code, language))
            except NoCall as no_call:
                if language in CALL_FENCES:
                    raise Unreadable(code, "expected a call in this block") from None
                if type(no_call.fault) is Cut or text.find("\n", no_call.end) < 0:
                    self._wait()
        return self._past_block(fence)

    def _group_in_block(self, start: int, code: int, language: str) -> CallGroup:
        group = self._group(start)
        group.fenced, group.marked = True, language in CALL_FENCES
        group.leads &= language not in ("python", "py")
        try:
            group.read(code)
        except Unreadable:
            self.unfinished = group
            raise
        if (closer := _CLOSING_FENCE.match(self.text, end_of(GAP_IN_CODE, self.text, group.end))) is None:
            raise Unreadable(group.end, "this block holds other code too; write only calls", "ambiguous")
        # Such a fence is the marker, and shows nothing.
        group.end, group.fenced = closer.end(), language not in CALL_FENCES
        return group

    def _past_block(self, fence: re.Match[str]) -> int:
        """A block that never closes hides nothing, since its fence may be a stray closing one."""
        run = fence["run"]
        if len(run) < self._no_closer.get(run[0], len(run) + 1):
            closing = rf"\n[^\S\n]*+{run[0]}{{{min(len(run), 12)},}}+[^\S\n]*+(?=\n|\Z)"
            if closer := re.compile(closing).search(self.text, fence.end()):
                if closer.end() < len(self.text) or not self._source.more_may_come:
                    return closer.end()
            self._no_closer[run[0]] = len(run)
        self._quoted_so_far = self._source.more_may_come
        return fence.end()

    def _wait(self) -> None:
        if self._source.more_may_come:
            raise _Undecided

    def _line_before(self, start: int) -> str:
        return self.text[max(self._prose_start, start - _LOOK_BACK) : start].rpartition("\n")[2]
