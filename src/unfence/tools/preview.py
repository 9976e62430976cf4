"""The turn that has arrived so far. It is unvalidated, and only ever for show.

The readers are those of `parse`, run on the text so far whenever a chunk could change their reading. A budget
keeps that linear: where it is spent, the reading lags behind for a while.
"""

from __future__ import annotations

import re
from typing import Any

from unfence.reply.growing import Budget
from unfence.reply.markers import LIST_MARK
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reasoning import may_hold_markers
from unfence.reply.scan import outline_so_far
from unfence.result import Limits
from unfence.tools.candidates import EVENT
from unfence.tools.raw_call import ToolNames
from unfence.tools.split import SplitReply

_LONGEST_HELD = 300
_PIECE_OF_A_MARKER = re.compile(
    r"(?:<(?![\s\d=])[^<>\n]*+|<(?:[|｜]|\w++_of_turn>)[^\n]*+|[\[{][\s\[{(\"'`]*+[\w./\\-]*+"
    r"|\](?:<(?:\][^\n]*+)?)?|◁\S*+|`++|~++)\Z"
)
_START_OF_A_LINE = re.compile(
    r"(?:\A[,;]?|\n)[^\S\n]*+"
    rf"(?:\**+Action(?:\**+ ?:[^\n]*+\s*+[\w *:]*+| I\w*+ ?)|\*\*\w*+\**+"
    r"|(?:commentary |analysis )?to=\S++ \w*+"
    rf"|(?:{LIST_MARK}|[0-9]++) *+"
    rf"|(?:commentary |analysis |{LIST_MARK} ++)?(?P<word>[\w.:=\\-]++)\s*+)\Z"
)
_WORDS = "Action Observation: Thought: call: declaration: to= commentary functools print".split()  # noqa: SIM905
_MAY_END_REASONING = re.compile(r"[<\[◁]")


class TurnPreview:
    def __init__(self, names: ToolNames, limits: Limits) -> None:
        self._names = names
        self._reading = Reading(limits=limits)
        self._budget = Budget()
        self._chunks: list[str] = []
        self._size = 0
        self._growing: str | None = None
        """The key of the plain prose, or of the reasoning, that the reply ends in."""
        self._held = ""
        """The end of that, which is not shown yet."""
        self.value: dict[str, Any] = {"text": "", "calls": []}

    def snapshot(self) -> dict[str, Any]:
        """Each reading makes new calls, so only the texts can change in place."""
        return self.value.copy()

    def feed(self, chunk: str) -> None:
        self._chunks.append(chunk)
        self._size += len(chunk)
        self._budget.earn(len(chunk))
        # The first character shows that the prose does not start a line.
        if self._growing and self._only_grows(prose := f"\0{self._held}{chunk}"):
            shown, self._held = self._parted(prose)
            # Taken out first: CPython extends a string in place only if nothing else refers to it.
            text = self.value.pop(self._growing)
            text += shown[1:]
            self.value[self._growing] = text
            return
        self._growing = None
        if self._budget.spend(self._size):
            self._read()

    def _only_grows(self, prose: str) -> bool:
        if len(self._held) >= _LONGEST_HELD:
            return False
        if self._growing == "reasoning":
            return not _MAY_END_REASONING.search(prose)
        return not (EVENT.search(prose) or may_hold_markers(prose))

    def _read(self) -> None:
        reply = "".join(self._chunks)
        self._chunks = [reply]
        outline = outline_so_far(reply)
        split = SplitReply(outline, self._names, self._reading, more_may_come=True)
        before, last = split.prose()
        shown, held = self._parted(last)
        text = "\n".join(filter(None, [before, shown.lstrip()]))
        # Only a closing tag with no opening one takes text back, since all before it was reasoning.
        earlier = self.value["text"]
        if earlier.startswith(text) and text != earlier and outline.lone_closer_end is None:
            text = earlier
        elif split.scanner.read_to == len(reply) and shown.strip() and reply.endswith(last[-_LONGEST_HELD:]):
            self._growing, self._held = None if outline.finished else "text", held
        self.value = {"text": text, "calls": self._calls(split)}
        if reasoning := split.reasoning:
            self._show_reasoning(reasoning, outline)

    def _calls(self, split: SplitReply) -> list[dict[str, Any]]:
        unfinished = split.scanner.unfinished
        return [
            {"name": name, "arguments": call.arguments if isinstance(call.arguments, dict) else {}}
            for call in (*split.calls, *(unfinished.calls if unfinished else ()))
            if (name := self._names.offered(call.name))
        ]

    def _show_reasoning(self, reasoning: str, outline: Outline) -> None:
        last, reply = outline.asides[-1] if outline.asides else None, outline.reply
        if last and last.kind == "reasoning":  # It is still open.
            reasoning, held = self._parted(reasoning)
            if reasoning and last.end == len(reply) and reply.rstrip().endswith(reasoning[-20:] + held):
                self._growing, self._held = "reasoning", held + reply[len(reply.rstrip()) :]
        if reasoning:
            self.value["reasoning"] = reasoning

    def _parted(self, prose: str) -> tuple[str, str]:
        """What is surely text, and the end that may yet be the start of a marker or a call."""
        end = len(prose)
        window = max(0, end - _LONGEST_HELD)
        if piece := _PIECE_OF_A_MARKER.search(prose, window):
            end = piece.start()
        line = _START_OF_A_LINE.search(prose, window, end)
        if line and (not (word := line["word"]) or self._may_start_a_call(word)):
            end = line.start()
        shown = prose[:end].rstrip()
        return shown, prose[len(shown) :]

    def _may_start_a_call(self, word: str) -> bool:
        is_keyword = any(
            each.startswith(word) or (each[-1] in ":=" and word.startswith(each)) for each in _WORDS
        )
        return is_keyword or self._names.may_become_one(word.partition(":")[0])
