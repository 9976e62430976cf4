"""Sets reasoning and chat-template tokens aside. Inside a string or code they are ordinary text."""

from __future__ import annotations

import re
from typing import NamedTuple

from unfence.errors import Problem, ReplyError
from unfence.result import PassedOver, Span, Trail

_TAG = r"(?i:think|thinking|thought|reasoning|scratchpad|seed:think)"
REASONING_START = (
    rf"<think>|<(?<!\w<){_TAG}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>"
    r"|<\|channel\|>analysis|<\|channel>thought"
)
REASONING_END = rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<channel\|>"
_STOP = (
    r"</s>|<eos>|<end_of_turn>|<｜end▁of▁sentence｜>|<\|(?:im_end|eot_id|eom_id|endoftext|end_of_text"
    r"|end_of_turn|end|return|call|EOT|END_OF_TURN_TOKEN)\|>"
)
_TURN = r"<(?:\|im_start\|>|\|start\|>|start_of_turn>|\|start_header_id\|>)"
_OTHER_TURN = rf"{_TURN}(?:user|system)|<\|(?:user|system)\|>"
_OWN_TURN = (
    rf"{_TURN}(?:assistant|model)(?:<\|end_header_id\|>)?|\[/INST\]|\A<s>"
    r"|<\|(?:assistant|begin_of_text|python_tag|begin_of_solution|end_of_solution)\|>"
    r"|<\|channel\|>(?:final|commentary)[^\n{]{0,120}?<\|message\|>"
)
_STRING_OR_CODE = r"""
      ```[^`\n]*+\n(?>(?:[^`]|`(?!``))*)```(?=`*+[ \t\r]*+$)
    | \"{3}.*?\"{3} | '{3}.*?'{3}
    | (?<=[:,\[])\s*+"(?>(?:[^"\\]|\\.)*)"(?=\s*[,}\]])
    | (?<!\\)"(?>(?:[^"\\\n]|\\.)*)"(?!\w)
    | (?<![\w\\])'(?>(?:[^'\\\n]|\\.)*)'(?!\w)
    | “[^“”\n]*+” | `[^`\n]++`
    | (?:^|(?<=[ ][ ]))(?:\#|//)[ ][^\n]*+
"""
_MARKERS = (
    f"(?P<start>{REASONING_START})|(?P<end>{REASONING_END})|(?P<stop>{_STOP})"
    f"|(?P<other>{_OTHER_TURN})|(?P<own>{_OWN_TURN})"
)
# Most replies need none of the patterns, so they are compiled on first use, in the cache of `re`.
_TOKEN = f"(?sm)(?x:{_STRING_OR_CODE})|{_MARKERS}"
_UNQUOTED_END = rf"(?:{REASONING_END})(?!`(?!``)|['\"](?:[\s.,]|\Z))|<\|end\|>|(?=<\|channel\|>final)"
_LAST_STOP = rf"(?:{_STOP})\Z"
_HINT = re.compile(r"<(?:[|｜]|/?(?i:think|thought|reasoning|scratchpad|s[>e])|eos|\w+_of_turn|channel)")


def may_hold_markers(text: str) -> bool:
    """A quick test that errs towards yes."""
    if "<" in text and _HINT.search(text):
        return True
    return ("[" in text and ("THINK]" in text or "INST]" in text)) or "◁" in text


class Unsaid(NamedTuple):
    """What a reply does not address to its reader."""

    spans: list[Span]
    stopped: bool
    """A stop token ended the answer."""
    lone_closer_end: int | None
    """Where the reasoning ends, if the prompt had opened it."""


def find_unsaid(text: str, trail: Trail) -> Unsaid:
    """Raises if the reasoning never closes."""
    end = len(text.rstrip())
    last_stop = re.compile(_LAST_STOP).search(text, max(0, end - 40), end)
    if last_stop:
        end = last_stop.start()
    spans: list[Span] = []
    spoke = False
    lone_closer_end = None
    pos = 0
    tokens = re.compile(_TOKEN)
    while token := tokens.search(text, pos, end):
        kind, start = token.lastgroup, token.start()
        spoke = spoke or kind is None or bool(text[pos:start].strip())
        pos = token.end()
        if kind in ("stop", "other") and spoke:
            if text[pos:end].strip():
                trail.passed_over.append(
                    PassedOver(Span(pos, end), "after the end of the model's turn", "other_turn")
                )
            return Unsaid([*spans, Span(start, len(text))], True, lone_closer_end)
        if kind in ("start", "other"):
            closer = re.compile(_UNQUOTED_END if kind == "start" else _STOP).search(text, pos, end)
            if closer is None:
                message = "the reasoning never ends, and no answer follows"
                raise ReplyError("truncated", [Problem.at(text, start, message)])
            pos = closer.end()
            trail.passed_over.append(
                PassedOver(Span(start, pos), "reasoning", "reasoning")
                if kind == "start"
                else PassedOver(Span(start, pos), "not the model's turn", "other_turn")
            )
        elif kind == "end":
            # The template opened the reasoning in the prompt, so all that came before is part of it.
            start, spoke, lone_closer_end = 0, False, pos
            spans.clear()
            trail.passed_over[:] = [PassedOver(Span(0, pos), "reasoning, up to a closer alone", "reasoning")]
        if kind is not None:
            spans.append(Span(start, pos))
    return Unsaid([*spans, Span(end, len(text))], last_stop is not None, lone_closer_end)
