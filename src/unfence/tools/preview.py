"""The turn that has arrived so far. It is unvalidated, and only ever for show.

The readers are those of `parse`, run on the text so far whenever a chunk could change their reading. A budget
keeps that linear: where it is spent, the reading lags behind for a while.
"""

from __future__ import annotations

import re
from typing import Any

from unfence.reply.growing import Budget
from unfence.reply.options import Reading
from unfence.reply.reasoning import may_hold_markers
from unfence.reply.scan import outline_so_far
from unfence.result import Limits
from unfence.tools.dialects import LIST_MARK
from unfence.tools.find import EVENT
from unfence.tools.found import find_calls
from unfence.tools.written import Names

_LONGEST_HELD = 300
_PIECE_OF_A_MARKER = re.compile(
    r"(?:<(?![\s\d=])[^<>\n]*+|<(?:[|｜]|\w++_of_turn>)[^\n]*+|[\[{][\s\[{(\"'`]*+[\w./\\-]*+"
    r"|\](?:<(?:\][^\n]*+)?)?|◁\S*+|`++|~++)\Z"
)
_START_OF_A_LINE = re.compile(
    r"(?:\A[,;]?|\n)[^\S\n]*+"
    rf"(?:\**+Action(?:\**+ ?:[^\n]*+\s*+[\w *]*+| I\w*+ ?)|\*\*\w*+\**+"
    r"|(?:commentary |analysis )?to=\S++ \w*+"
    rf"|(?:{LIST_MARK}|[0-9]++) *+"
    rf"|(?:commentary |analysis |{LIST_MARK} ++)?(?P<word>[\w.:=\\-]++)\s*+)\Z"
)
_WORDS = (
    "Action",
    "Observation:",
    "Thought:",
    "call:",
    "declaration:",
    "to=",
    "commentary",
    "functools",
    "print",
)
_MAY_END_REASONING = re.compile(r"[>\]▷:.l=]")


class TurnPreview:
    def __init__(self, names: Names, limits: Limits) -> None:
        self._names = names
        self._reading = Reading(limits=limits)
        self._budget = Budget()
        self._chunks: list[str] = []
        self._size = 0
        self._held: str | None = None
        """The end of the prose, which is not shown yet. None if the reply does not end in plain prose."""
        self._in_reasoning = False
        self.value: dict[str, Any] = {"text": "", "calls": []}

    def snapshot(self) -> dict[str, Any]:
        """Each reading makes new calls, so only the text can change in place."""
        return self.value.copy()

    def feed(self, chunk: str) -> None:
        self._chunks.append(chunk)
        self._size += len(chunk)
        self._budget.earn(len(chunk))
        if self._held is not None and len(self._held) < _LONGEST_HELD and self.value["text"]:
            # The last character shows that the prose does not start a line.
            prose = f"\0{self._held}{chunk}"
            if not (EVENT.search(prose) or may_hold_markers(prose)):
                shown, self._held = self._parted(prose)
                # Taken out first: CPython extends a string in place only if nothing else refers to it.
                text = self.value.pop("text")
                text += shown[1:]
                self.value = {"text": text, "calls": self.value["calls"]}
                return
        self._held = None
        if self._in_reasoning and not _MAY_END_REASONING.search(chunk):
            return
        if self._budget.spend(self._size):
            self._read()

    def _read(self) -> None:
        reply = "".join(self._chunks)
        self._chunks = [reply]
        outline = outline_so_far(reply)
        found = find_calls(outline, self._names, self._reading, more_may_come=True)
        before, last = found.prose()
        shown, held = self._parted(last)
        text = "\n".join(filter(None, [before, shown.lstrip()]))
        is_plain = (
            found.finder.read_to == len(reply)
            and not outline.finished
            and reply.endswith(last[-_LONGEST_HELD:])
        )
        self._held = held if is_plain and shown.strip() else None
        self._in_reasoning = not outline.text.strip() and len(reply) > len(outline.text) + _LONGEST_HELD
        # Only a closing tag with no opening one takes text back, since all before it was reasoning.
        if self.value["text"].startswith(text) and outline.lone_closer_end is None:
            text, self._held = self.value["text"], self._held if text == self.value["text"] else None
        calls = [
            {"name": name, "arguments": call.arguments if isinstance(call.arguments, dict) else {}}
            for call in found.page.calls
            if (name := self._names.offered(call.name))
        ]
        self.value = {"text": text, "calls": calls}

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
