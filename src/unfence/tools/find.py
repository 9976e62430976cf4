"""Parts a reply into calls and text.

A call counts where it has markers, where it stands on lines of its own, or where it fills a fenced block. In
backticks, in a block of other code and in other JSON it is text. Where a call and a mention cannot be told
apart, the reply is refused.
"""

from __future__ import annotations

import re

from unfence.data.syntax.faults import Cut, Unreadable
from unfence.reply import phrases
from unfence.reply.outline import Outline
from unfence.result import PassedOver, Span
from unfence.tools import lost
from unfence.tools.dialects import CALL_FENCES, LINE_MARKER, LIST_MARK, MARKER, NAME, label
from unfence.tools.json_calls import LIKE_A_CALL
from unfence.tools.runs import NoCall, Run
from unfence.tools.written import Page

_SPOKEN = r"<response>|</response>|<answer>|</answer>"
_RESULT = r"<(?:tool|function)_(?:response|results?|outputs?)>|<observation>|\[TOOL_RESULTS\]"
_OBSERVATION = label("Observation")
_LINE = rf"[^\S\n]*+(?=~~~|{NAME}(?:\(|\s*+(?:\{{|```))|Action:|{_OBSERVATION}|<\w|{LINE_MARKER})"
_INLINE = (
    rf"{MARKER}|{_SPOKEN}|{_RESULT}|`|\((?<=\w\()"
    rf"|\{{(?=\s*+[\"'\w])|\[(?=[\s\[]{{0,80}}+(?:[{{\"'`(]|{NAME}[(,]))"
)
EVENT = re.compile(rf"{_INLINE}|\n{_LINE}(?P<line>)")
"""Where prose may end. Every branch starts with one character, which makes the search quick."""
_FIRST = re.compile(rf"\s*+(?:(?=[<\[{{])|{_LINE})(?P<line>)")
_IS_MARKER = re.compile(MARKER)
_IS_SPOKEN = re.compile(_SPOKEN)
_IS_RESULT = re.compile(f"{_RESULT}|{_OBSERVATION}")

_FENCE = re.compile(r"(?P<run>```++|~~~++)[ ]*+(?P<language>[\w+#-]*+)(?![(.])")
_BEFORE_CODE = re.compile(r"(?>(?:\s++|(?:#|//)[^\n]*+|<\?xml[^<>]*+>)*)")
_AFTER_CODE = re.compile(r"(?>(?:[\s,;]++|(?:#|//)[^\n]*+)*)(?:```++|~~~++|\Z)")
_MAY_HOLD_CALLS = CALL_FENCES | {"", "json", "json5", "jsonc", "python", "py", "xml"}
_BACKTICKS = re.compile(r"``(?>(?:[^`\n]|`(?!`))+)``|`[^`\n]++`")
_REST_OF_LINE = re.compile(r"[^\S\n]*+\.?[^\S\n]*+(?:(?:#|//)[^\n]*+)?(?=\n|\Z|```|</\w)")
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*+\n|```|\Z")
_OPEN_ELEMENT = re.compile(r"<(?!(?:response|answer|tool_response|output|json|code)>)\w[^<>\n]*+>\s*+\Z")
_THOUGHT = re.compile(rf"\s*+{label('Thought')}")
_THOUGHT_ENDS = re.compile(rf"\n(?:(?={label('Action')})|{label('Final Answer')})")
_PIECE_OF_A_MARKER = re.compile(r"(?:<[\w|｜▁:=/]*+|\[[A-Z_]*+|\{)\s*+\Z")
_ITEM = re.compile(rf"(?m)^[^\S\n]*+{LIST_MARK} ++\Z")
_NAME_BACKWARDS = re.compile(r"[\w.\\-]*+")
_SENTENCE_ENDS = frozenset(".!?:。！？：")
_LOOK_BACK = 200
_MOST_BROKEN = 20
"""Pieces of broken JSON in the text, since each may cost a pass over the reply."""
_MENTION = "this call may be only mentioned; put a call on lines of its own, or a mention in backticks"


class _Undecided(Exception):
    """More text could change the reading."""


class Finder:
    """Fills the page's `calls`. What it found before a fault stays."""

    __slots__ = (
        *("_broken", "_broken_until", "_no_closer", "_page", "_prose_start", "_quoted_so_far", "_text"),
        *("doubt", "fault", "passed_over", "prose", "read_to", "runs", "thought"),
    )

    def __init__(self, outline: Outline, page: Page) -> None:
        self._page = page
        self._text = text = outline.text[: len(page.text)]
        if outline.asides:
            self._text = _with_calls_restored(text, outline)
        self._prose_start = self._broken = self._broken_until = 0
        self._quoted_so_far = False
        """Backticks are open, and may yet close."""
        self._no_closer: dict[str, int] = {}
        self.prose: list[Span | str] = []
        """Parts of the reply, and text out of a call's JSON. An empty string stands for a run of calls."""
        self.runs: list[Span] = []
        self.thought: Span | None = None
        self.passed_over: list[PassedOver] = []
        self.fault: Unreadable | None = None
        self.doubt: int | None = None
        """Where text stands that may be meant as a call."""
        self.read_to = 0
        """Short of the end, if more text could change the reading from here on."""

    def find(self) -> Finder:
        text = self._text
        try:
            pos = self._pass_thought() if "Thought" in text else 0
            event = _FIRST.match(text, pos) or EVENT.search(text, pos)
            while event:
                self.read_to = event.end() if event.lastgroup else event.start()
                pos = self._at(self.read_to)
                event = EVENT.search(text, pos) if pos < len(text) else None
            self.read_to = len(text)
            if (
                self.runs
                and self._prose_start < len(text)
                and not (self._page.finished or self._page.more_may_come)
            ):
                if _PIECE_OF_A_MARKER.search(text, max(self._prose_start, len(text) - 40)):
                    raise Cut(len(text), "the reply stops inside what may be a call")
        except Unreadable as fault:
            self.fault = fault
        except _Undecided:
            pass
        if self._prose_start < self.read_to:
            self.prose.append(Span(self._prose_start, self.read_to))
        return self

    def _pass_thought(self) -> int:
        """ReAct's reasoning."""
        if opener := _THOUGHT.match(self._text):
            if closer := _THOUGHT_ENDS.search(self._text):
                self.thought = Span(opener.end(), closer.start())
                self.passed_over.append(PassedOver(self.thought, "reasoning", "reasoning"))
                self._prose_start = closer.end()
                return closer.end()
            self._wait()
        return 0

    def _at(self, start: int) -> int:
        """Reads what stands at `start`, and returns where to go on."""
        text = self._text
        char = text[start]
        if char in "`~":
            return self._backticks(start)
        if char == "<" and (spoken := _IS_SPOKEN.match(text, start)):
            return self._leave_out(start, spoken.end())
        if char in "<O[*" and _IS_RESULT.match(text, start):
            return self._invented_result(start)
        if char == "(":
            return self._parenthesis(start)
        return self._run_or_text(start)

    def _run_or_text(self, start: int) -> int:
        try:
            return self._run(start)
        except NoCall as no_call:
            return self._text_up_to(start, no_call)

    def _parenthesis(self, start: int) -> int:
        """A Python call that does not start its line."""
        backwards = self._text[max(self._prose_start, start - _LOOK_BACK) : start][::-1]
        name = _NAME_BACKWARDS.match(backwards)[0][::-1]  # type: ignore[index]
        begin = start - len(name)
        if self._broken > _MOST_BROKEN or not (
            self._page.names.offered(name) and self._line_before(begin).strip()
        ):
            return start + 1
        self.read_to = begin
        return max(self._run_or_text(begin), start + 1)

    def _note_doubt(self, start: int) -> None:
        if self.doubt is None:
            self.doubt = start

    def _text_up_to(self, start: int, no_call: NoCall) -> int:
        text = self._text
        if _IS_MARKER.match(text, start):
            raise Unreadable(
                start, "this marker belongs to no call; put one that is only mentioned in backticks"
            )
        names = self._page.names
        if lost.is_labelled_tool(names, text, start) or lost.may_be_call(
            names, no_call.data, text, start, no_call.end
        ):
            self._note_doubt(start)
        if text[start] == "<":
            return start + 1
        if no_call.may_go_on and not (self._page.finished or self._line_before(start).strip()):
            raise Cut(len(text), "the reply stops inside what may be a call")
        if no_call.broken:
            self._broken += 1
            if self._broken_until <= start and self._line_before(start).strip() in ("", "```", "```json"):
                self._broken_until = _PARAGRAPH_END.search(text, no_call.end).start()  # type: ignore[union-attr]
        if self._page.more_may_come and no_call.data is None:
            if no_call.may_go_on or text.find("\n", no_call.end) < 0:
                raise _Undecided
        return no_call.end

    def _run(self, start: int) -> int:
        page, text = self._page, self._text
        if self._broken > _MOST_BROKEN and text[start] in "{[" and not _IS_MARKER.match(text, start):
            if not LIKE_A_CALL.match(text, start):
                return start + 1
        before = self._line_before(start).strip() if start else ""
        leads = not (before or self.runs) and self._is_first(start)
        run = Run(page, text, leads=leads, in_code=False, marked=False)
        calls_before, repairs_before = len(page.calls), len(page.repairs)
        try:
            try:
                end = run.read(start)
            except Unreadable as fault:
                self._judge_fault(fault, run, start, before, calls_before)
                raise
            if len(page.calls) == calls_before and run.kind == "marker":
                return self._stray_closers(start, end)
            end = self._judge(run, start, end, before)
        except NoCall:
            del page.calls[calls_before:], page.repairs[repairs_before:]
            raise
        return self._take(run, self._start_of_item(start) if before else start, end)

    def _start_of_item(self, start: int) -> int:
        """Where the mark of a list's item stands, if the item starts at `start`."""
        mark = _ITEM.search(self._text, max(self._prose_start, start - 40), start)
        return mark.start() if mark else start

    def _judge(self, run: Run, start: int, end: int, before: str) -> int:
        """Raises unless the run stands as calls do. Returns its end."""
        text = self._text
        rest = None if end == len(text) else _REST_OF_LINE.match(text, end)
        ends_line = end == len(text) or rest is not None
        if before and ends_line and (item := self._start_of_item(start)) < start:
            # Under an introduction, a list of Python calls is as often one of things that could be done.
            if run.kind == "json" or run.marked or not text[self._prose_start : item].strip():
                before = ""
        in_sentence = bool(before) and (before.rstrip("*") or before)[-1] not in _SENTENCE_ENDS
        if run.marked:
            if before == ">" or (in_sentence and _goes_on_after_mention(text, start, end)):
                raise Unreadable(start, _MENTION, "ambiguous")
            return end
        following = "" if ends_line else text[end : end + _LOOK_BACK].lstrip()[:1]
        if in_sentence or (run.kind == "python" and (before or not (ends_line or following.isupper()))):
            if before or following.isalpha() or following in "-–—:=" or text[start] == "`":
                if text[start] != "`" and not lost.stands_in_a_sentence(before, text, end):
                    self._note_doubt(start)
                raise NoCall(end)
        # A server that strips the markers leaves the next sentence glued to the call.
        if not ends_line and (before or run.kind == "python" or not following.isupper()):
            raise Unreadable(start, _MENTION, "ambiguous")
        if start < self._broken_until or (not before and self._is_nested(start)):
            raise Unreadable(start, "this call may be a part of what stands before it", "ambiguous")
        return rest.end() if rest else end

    def _judge_fault(self, fault: Unreadable, run: Run, start: int, before: str, calls_before: int) -> None:
        """Raises `NoCall` if what is broken is only a part of a sentence."""
        if run.marked or fault.kind == "too_large":
            return
        text, calls = self._text, self._page.calls[calls_before:]
        if before and (before[-1] not in _SENTENCE_ENDS or (run.kind == "python" and text[start] != "[")):
            if calls and (
                type(fault) is Cut or (run.kind != "python" and self._start_of_item(start) < start)
            ):
                self._note_doubt(start)
            raise NoCall(start + 1, broken=True, may_go_on=type(fault) is Cut)
        if run.kind == "python" and text[start] != "[" and len(calls) == 1:
            line = text[start : start + 2000].partition("\n")[0].rstrip()
            is_sentence = ")" in line and not line.endswith((")", ";", ",", ")`", "(", "[", "{", ")."))
            if type(fault) is not Cut and (is_sentence or not self._page.names.offered(calls[0].name)):
                raise NoCall(start + 1)

    def _take(self, run: Run, start: int, end: int) -> int:
        if self._quoted_so_far:
            raise _Undecided
        if self._prose_start < start:
            self._judge_introduction(run, start)
        self._leave_out(start, end)
        self.prose += ("", run.said, "") if run.said else ("",)
        self.runs.append(Span(start, end))
        return end

    def _judge_introduction(self, run: Run, start: int) -> None:
        """The prose may take an earlier call back, or only show or propose this one."""
        prose = self._text[max(self._prose_start, start - _LOOK_BACK) : start].strip()
        if self.runs and phrases.pattern("second_thought").match(prose):
            raise Unreadable(
                start, "this call may replace the one before; send only the wanted ones", "ambiguous"
            )
        is_shown = prose.endswith((":", "：")) and phrases.says("shown", prose.rpartition("\n")[2])
        if not run.marked and (is_shown or prose.endswith(("?", "？"))):
            self._note_doubt(start)
        elif is_shown and self._text.startswith("```", start):
            raise Unreadable(start, _MENTION, "ambiguous")

    def _stray_closers(self, start: int, end: int) -> int:
        """Text before a closing marker may be a call that has lost its opening marker."""
        if self._text[self._prose_start : start].strip() or not (self.runs or self._page.calls):
            raise Unreadable(start, "this marker closes no call; put one that is only mentioned in backticks")
        return self._leave_out(start, end)

    def _leave_out(self, start: int, end: int) -> int:
        if self._quoted_so_far:
            raise _Undecided
        if self._prose_start < start:
            self.prose.append(Span(self._prose_start, start))
        self._prose_start = end
        return end

    def _invented_result(self, start: int) -> int:
        """A model that is not stopped after a call makes up its result, and goes on from there."""
        text = self._text
        if text.startswith("<tool_response>", start):
            end = _BEFORE_CODE.match(text, start + len("<tool_response>")).end()  # type: ignore[union-attr]
            if (
                _IS_MARKER.match(text, end)
                or '"arguments"' in text[end : end + _LOOK_BACK].partition("\n")[0]
            ):
                return self._leave_out(start, end)
        if not self.runs:
            if text[start] == "<":
                self._wait()
            return start + 1
        self._wait()
        self.passed_over.append(
            PassedOver(Span(start, len(text)), "a result that the model made up", "other_turn")
        )
        return self._leave_out(start, len(text))

    def _backticks(self, start: int) -> int:
        text = self._text
        if fence := _FENCE.match(text, start):
            return self._fenced(fence)
        if text[start] == "`" and not self._line_before(self._start_of_item(start)).strip():
            try:
                return self._run(start)
            except NoCall:
                if text.find("\n", start) < 0 and not _BACKTICKS.match(text, start):
                    self._wait()
        if code := _BACKTICKS.match(text, start):
            return code.end()
        self._quoted_so_far |= self._page.more_may_come and text.find("\n", start) < 0
        return start + 1

    def _fenced(self, fence: re.Match[str]) -> int:
        page, text = self._page, self._text
        start, language = fence.start(), fence["language"].lower()
        code = _BEFORE_CODE.match(text, fence.end()).end()  # type: ignore[union-attr]
        if language in ("tool_output", "tool_outputs") and self.runs:
            return self._invented_result(start)
        may_hold_calls = language in _MAY_HOLD_CALLS
        if page.more_may_come and (fence.end() == len(text) or may_hold_calls):
            if text.find("\n", code) < 0 and not text.startswith(("{", "[", "<"), code):
                raise _Undecided
        if may_hold_calls and code < len(text):
            first = len(page.calls)
            leads = not self.runs and self._is_first(start) and language not in ("python", "py")
            run = Run(page, text, leads=leads, in_code=True, marked=language in CALL_FENCES)
            try:
                end = run.read(code)
            except NoCall as no_call:
                if language in CALL_FENCES:
                    raise Unreadable(code, "expected a call in this block") from None
                del page.calls[first:]
                if lost.may_be_call(page.names, no_call.data, text, start, no_call.end):
                    self._note_doubt(code)
                if no_call.may_go_on or text.find("\n", no_call.end) < 0:
                    self._wait()
            else:
                if (closer := _AFTER_CODE.match(text, end)) is None:
                    raise Unreadable(
                        end, "this block holds calls and other code; write only calls", "ambiguous"
                    )
                for call in page.calls[first:]:
                    call.fenced = not call.marked
                return self._take(run, start, closer.end())
        return self._past_block(fence)

    def _past_block(self, fence: re.Match[str]) -> int:
        """A block that never closes hides nothing, since its fence may be a stray closing one."""
        run = fence["run"]
        if len(run) < self._no_closer.get(run[0], len(run) + 1):
            closing = rf"\n[^\S\n]*+{run[0]}{{{min(len(run), 12)},}}+[^\S\n]*+(?=\n|\Z)"
            if closer := re.compile(closing).search(self._text, fence.end()):
                if closer.end() < len(self._text) or not self._page.more_may_come:
                    return closer.end()
            self._no_closer[run[0]] = len(run)
        self._quoted_so_far = self._page.more_may_come
        return fence.end()

    def _wait(self) -> None:
        if self._page.more_may_come:
            raise _Undecided

    def _line_before(self, start: int) -> str:
        before = self._text[max(self._prose_start, start - _LOOK_BACK) : start]
        return before[before.rfind("\n") + 1 :]

    def _is_first(self, start: int) -> bool:
        return not self._text[max(0, start - _LOOK_BACK) : start].strip()

    def _is_nested(self, start: int) -> bool:
        """Whether a line is the content of an element, or is indented under the line above."""
        above, _, indent = self._text[max(self._prose_start, start - _LOOK_BACK) : start].rpartition("\n")
        line = above[above.rfind("\n") + 1 :]
        if _OPEN_ELEMENT.search(above):
            return True
        is_indented = len(indent) > len(line) - len(line.lstrip())
        return is_indented and bool(line.strip()) and self._page.text.startswith(indent, start - len(indent))


def _goes_on_after_mention(text: str, start: int, end: int) -> bool:
    """A template puts no space or quote before a marker, and ends the line after its call."""
    rest = _REST_OF_LINE.match(text, end)
    if rest and not rest[0].startswith("."):
        return False
    return text[start - 1] in " \"'“‘「(" or (text[start - 1] >= "\u3040" and text[start - 1].isalpha())


def _with_calls_restored(text: str, outline: Outline) -> str:
    """The scanner blanks out the tokens that begin a call, as other targets want."""
    pieces: list[str] = []
    pos = 0
    for start, end, kind in outline.asides:
        if kind == "call" and end <= len(text):
            pieces += text[pos:start], outline.reply[start:end]
            pos = end
    return "".join(pieces) + text[pos:]
