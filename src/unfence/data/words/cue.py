"""`After`: the reply reasons in prose, and its answer is what follows the user's cue."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from typing import Any

from unfence.data.select.candidate import Candidate
from unfence.data.syntax.place import Place
from unfence.data.syntax.untyped import unmarked
from unfence.data.words.forms import cue_pattern
from unfence.data.words.vocabulary import VERDICT_KINDS
from unfence.errors import Kind, Problem, ReplyError, TargetError
from unfence.reply.outline import Outline
from unfence.reply.scan import blanked
from unfence.result import Repair, Span
from unfence.schema.constraints import rules_of
from unfence.schema.shape import Shape

_TEXT_KINDS = {"string", "time", "null"}


class Cue:
    def __init__(self, words: str, value: Shape) -> None:
        self.words = words
        self._value = value
        self._pattern = re.compile(cue_pattern(words))

    @staticmethod
    def of(target: Shape) -> Cue | None:
        field = target.fields[0].shape if len(target.fields) == 1 else None
        value = field if field and field.kinds & VERDICT_KINDS else target
        places = [target, *target.alternatives, value, *value.alternatives]
        if any(each.cue and each not in places for each in target.everything()):
            raise TargetError("After belongs on the whole target, or on an object's only field")
        words = next((each.cue for each in places if each.cue), None)
        return Cue(words, value) if words else None

    def instructions(self, schema: dict[str, Any] | None) -> str:
        if self._value.kinds & VERDICT_KINDS or self._value.kinds <= _TEXT_KINDS:
            node = next(iter((schema or {}).get("properties", {}).values()), schema or {})
            wanted = ", ".join([self._value.wanted, *rules_of(node)])
            wanted = "your answer" if self._value.kind == "string" else wanted
        else:
            wanted = f"JSON that follows this schema: {json.dumps(schema, ensure_ascii=False)}"
        return f"Give your reasons first. Then end your reply with {self.words} and {wanted}."

    def narrowed(self, outline: Outline) -> Outline | None:
        """The outline without what comes before the cue. None if the reply has no cue."""
        cues = [
            cue.span()
            for cue in self._pattern.finditer(outline.text)
            if not (outline.in_quotation(cue.start()) or outline.in_quotation_marks(cue.start()))
        ]
        if not cues:
            return None
        if self._value.kinds & VERDICT_KINDS:  # The rules for verdicts need the cue's own sentence.
            return outline
        if len(cues) > 1 and self._value.kinds <= _TEXT_KINDS:
            raise self.refusal(outline, cues[1][0], "ambiguous")
        return replace(outline, text=blanked(outline.text, [(0, cues[0][1]), *cues[1:]]))

    def text_after(self, narrowed: Outline) -> Candidate | None:
        """Text needs no quotes after a cue. Begun on the cue's line, it must end there."""
        start, end = narrowed.said
        if start == end or not self._value.kinds <= _TEXT_KINDS or narrowed.text[start] == '"':
            return None
        text, line = narrowed.text, narrowed.reply[:start].rpartition("\n")[2]
        if line.strip() and "\n" in text[start:end]:
            raise self.refusal(narrowed, text.index("\n", start), "ambiguous")
        if line.count("**") % 2 and text.endswith("**", start, end):  # The cue and the text are bold.
            end -= 2
        span = unmarked(text, Span(start, end))
        return Candidate(span, text[slice(*span)], Place(*span), [Repair("label", start)], open_ended=True)

    def refusal(self, outline: Outline, offset: int, kind: Kind = "no_answer") -> ReplyError:
        message = f"write {self.words} once, at the end, and then {self._value.wanted}"
        return ReplyError(kind, [Problem.at(outline.reply, offset, message)], outline.reply)
