"""Sets reasoning and chat-template tokens aside. Inside a string, code or an argument they are text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from unfence.result import PassedOver, Span

_TAG = r"(?i:think|thinking|thought|reasoning|scratch_?pad|(?:seed|mm):think)"
REASONING_START = (
    rf"<think>|<(?<!\w<){_TAG}(?: \w++=\"[^\"<>\n]{{0,40}}+\")?>|\[THINK\]|◁think▷"
    r"|<\|channel\|>analysis(?:<\|message\|>)?"
    r"|<\|channel>thought|<\|(?:begin_of_thought|START_THINKING|inner_prefix)\|>|<\|open\|>think<\|sep\|>"
)
REASONING_END = (
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<channel\|>"
    r"|<\|(?:end_of_thought|END_THINKING|inner_suffix)\|>|<\|close\|>think<\|sep\|>"
)
# Reasoning that opens a reply with words: Ollama's command line, Granite 3.2, Harmony without its tokens.
_WORDED_ENDS = {
    "Thinking...": r"\n\.\.\.done thinking\.",
    "Here is my thought process:": r"Here is my response:",
    "analysis": r"assistantfinal|assistant(?=(?:commentary|analysis)? to=)",
}
_OPENING_WORDS = tuple(_WORDED_ENDS)
_WORDED_START = r"\s*+(Thinking\.\.\.(?=\r?\n|\Z)|Here is my thought process:|analysis(?!\s))"

_STOP = (
    r"</s>|<eos>|<end_of_turn>|<turn\|>|<｜end▁of▁sentence｜>|<\|(?:im_end|eot_id|eom_id|eot|eom|endoftext"
    r"|end_of_text|end_of_turn|end_of_msg|end|return|call|EOT|END_OF_TURN_TOKEN|observation)\|>"
    r"|<\|tool_response>|<start_function_response>|<｜tool▁outputs▁begin｜>|\[TOOL_RESULTS\]"
)
_TURN = r"<(?:\|im_start\|>|\|start\|>|start_of_turn>|\|start_header_id\|>|\|turn>)"
_OTHER_TURN = rf"{_TURN}(?:user|system|tool|ipython|functions\.)|<\|(?:user|system)\|>"
_OWN_TURN = (
    rf"{_TURN}(?:assistant|model)(?:<\|end_header_id\|>)?|\[/INST\]|\A<s>|<\|im_start\|>(?!\w)"
    r"|<\|(?:assistant|begin_of_text|end_header_id|(?:begin|end)_of_solution|(?:START|END)_(?:RESPONSE|TEXT))\|>"
    r"|<\|(?:open|close)\|>(?:response|message)<\|sep\|>"
    r"|<\|channel\|>(?:final|commentary)[^\n{]{0,120}?<\|message\|>"
    # In Harmony one turn has several messages.
    r"|<\|(?:end|call)\|>(?=\s*+<\|(?:start\|>assistant|channel\|>))"
)
_CALL_HEAD = (
    r"<\|python_tag\|>"
    r"|(?:(?:<\|start\|>assistant |<\|channel\|>\w++(?: ?(?:<\|constrain\|>)?(?:json|code))? |\A ?)"
    r"to=(?!assistant)|<\|channel\|>\w++ ?<\|constrain\|>functions\.)[^\n{]{1,200}?<\|message\|>"
)
_MARKERS = (
    f"(?P<call>{_CALL_HEAD})|(?P<start>{REASONING_START})|(?P<end>{REASONING_END})|(?P<own>{_OWN_TURN})"
    f"|(?P<stop>{_STOP})|(?P<other>{_OTHER_TURN})"
)
# `~` stands where a reply that is still arriving may end.
_QUOTED = r"""
      ```[^`\n]*+\n(?>(?:[^`]|`(?!``))*)(?:```(?=`*+[ \t\r]*+$)~)
    | \"{3}.*?(?:\"{3}~) | '{3}.*?(?:'{3}~)
    | (?<=[:,\[])\s*+"(?>(?:[^"\\]|\\.)*)(?:"(?=\s*[,}\]])~)
    | (?<!\\)"(?>(?:[^"\\\n]|\\.)*)(?:"(?!\w)~)
    | (?<![\w\\])'(?>(?:[^'\\\n]|\\.)*)(?:'(?!\w)~)
    | “[^“”\n]*+(?:”~) | `[^`\n]++(?:`~)
    | (?:^|(?<=[ ][ ]))(?:\#|//)[ ][^\n]*+
"""
# The arguments of the dialects that do not escape them. One that never closes runs to the end.
_ARGUMENT = r"""
      (?<=[:,\[])\s*+<\|"\|>.*?(?:<\|"\|>|\Z) | (?<=[:,\[])<escape>.*?(?:<escape>|\Z)
    | (?<=>)\s*+<(?:[｜|]++DSML[｜|]++[ ]?)?(?:parameter[ =]|arg_value>|\|open\|>argument[ ])
      .*?(?:</(?:[｜|]++DSML[｜|]++[ ]?)?(?:parameter|arg_value|function)>|<\|close\|>argument|\Z)
    | \]<\]minimax\[>\[<(?!/|tool_call>).*?(?=\]<\]minimax\[>\[|\Z)
"""
# No token starts there, and one test is much faster than trying each.
_NOT_AMONG_WORDS = r"(?=[^\w ]|(?<=[:,\[>])|\A)"
_UNQUOTED_END = rf"(?:{REASONING_END})(?!`(?!``)|['\"](?:[\s.,]|\Z))|<\|end\|>|<\|channel\|>(?P<final>final)"
_UNFINISHED_HEAD = r"<\|(?:start|channel)\|>(?>(?:(?!<\|message\|>)[^\n{]){0,240})\Z"
_BRACKETED = re.compile(r"\[(?:/?THINK|/?INST|TOOL_RESULTS)\]")
_HINT = re.compile(
    r"<(?:[|｜](?!tool[_▁]call|DSML|\"|python_[se]|\w+_ACTION)|/?(?i:think|thought|reasoning|scratch|s[>e]|mm:)"
    r"|eos|\w+_of_turn|channel|turn|start_function_r)"
)


class Aside(NamedTuple):
    """A part of a reply that is not addressed to its reader."""

    start: int
    end: int
    kind: Literal["token", "reasoning", "call", "rest"] = "token"
    """`call`: tokens that begin a tool call. `rest`: all from the end of the model's turn on."""


@dataclass(slots=True)
class Unsaid:
    asides: list[Aside] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    stopped: bool = False
    """A stop token ended the answer."""
    lone_closer_end: int | None = None
    """Where the reasoning ends, if the prompt had opened it."""
    open_from: int | None = None
    """The start of reasoning that never closes, or of what more text may yet give another meaning."""


def may_hold_markers(text: str) -> bool:
    """A quick test that errs towards yes."""
    if "<" in text and _HINT.search(text):
        return True
    if "[" in text and _BRACKETED.search(text):
        return True
    return "◁" in text or text.lstrip().startswith(_OPENING_WORDS)


def find_unsaid(text: str, *, more_may_come: bool = False) -> Unsaid:
    unsaid = Unsaid()
    pos = _pass_worded_reasoning(text, unsaid, more_may_come)
    end = len(text) if more_may_come else len(text.rstrip())
    last_stop = not more_may_come and _compiled(rf"(?:{_STOP})\Z").search(text, max(0, end - 40), end)
    if last_stop:
        end = last_stop.start()
    if more_may_come and (head := _compiled(_UNFINISHED_HEAD).search(text, max(0, end - 260))):
        end = head.start()
    if unsaid.open_from is None:
        _pass_markers(text, pos, end, unsaid, more_may_come)
    if more_may_come and end < len(text) and unsaid.open_from is None:
        unsaid.open_from = end
    if last_stop and not unsaid.stopped:
        unsaid.asides.append(Aside(end, len(text), "rest"))
        unsaid.stopped = True
    return unsaid


def _pass_worded_reasoning(text: str, unsaid: Unsaid, more_may_come: bool) -> int:
    if opener := _compiled(_WORDED_START).match(text):
        if closer := _compiled(_WORDED_ENDS[opener[1]]).search(text, opener.end()):
            _note_reasoning(unsaid, 0, opener.end(), closer.start(), closer.end())
            return closer.end()
        # A reply may well start with the word "analysis".
        if more_may_come or opener[1] != "analysis":
            unsaid.open_from = 0
    elif more_may_come and any(words.startswith(text.strip()) for words in _OPENING_WORDS):
        unsaid.open_from = 0
    return 0


def _pass_markers(text: str, pos: int, end: int, unsaid: Unsaid, more_may_come: bool) -> None:
    markers, tokens = _compiled(_MARKERS), _tokens(more_may_come)
    spoke = False
    hint = -1
    while pos < end:
        if hint < pos:
            # Looking for quotes is slow, and needless past the last marker.
            following = _compiled(rf"{_HINT.pattern}|{_BRACKETED.pattern}|◁").search(text, pos, end)
            if following is None:
                return
            hint = following.start()
        token = tokens.search(text, pos, end)
        if token is None:
            return
        kind, start = token.lastgroup, token.start()
        spoke = spoke or kind is None or bool(text[pos:start].strip())
        pos = token.end()
        if kind is None:
            if more_may_come and pos == end and (marker := markers.search(text, start, end)):
                unsaid.open_from = marker.start()
        elif kind in ("stop", "other") and spoke:
            if text[pos:end].strip():
                after = PassedOver(Span(pos, end), "after the end of the model's turn", "other_turn")
                unsaid.passed_over.append(after)
            unsaid.asides.append(Aside(start, len(text), "rest"))
            unsaid.stopped = True
            return
        elif kind in ("start", "other"):
            closer = _compiled(_UNQUOTED_END if kind == "start" else _STOP).search(text, pos, end)
            # The next character may show that the closing tag is only quoted.
            if closer is None or (more_may_come and text[closer.end() : closer.end() + 2] in ("'", '"')):
                unsaid.open_from = start
                return
            pos = closer.start() if closer.lastgroup == "final" else closer.end()
            if kind == "start":
                _note_reasoning(unsaid, start, token.end(), closer.start(), pos)
            else:
                unsaid.asides.append(Aside(start, pos))
                unsaid.passed_over.append(PassedOver(Span(start, pos), "not the model's turn", "other_turn"))
        elif kind == "end":
            # The template opened the reasoning in the prompt, so all that came before is part of it.
            spoke, unsaid.lone_closer_end = False, pos
            unsaid.asides = [Aside(0, start, "reasoning"), Aside(start, pos)]
            unsaid.passed_over = [PassedOver(Span(0, pos), "reasoning, up to a closer alone", "reasoning")]
        else:
            unsaid.asides.append(Aside(start, pos, "call" if kind == "call" else "token"))


def without_markers(reasoning: str) -> str:
    """Reasoning may hold the tags of further reasoning."""
    return _compiled(_MARKERS).sub("", reasoning) if "<" in reasoning else reasoning


def _note_reasoning(unsaid: Unsaid, start: int, body: int, body_end: int, end: int) -> None:
    unsaid.asides += Aside(start, body), Aside(body, body_end, "reasoning"), Aside(body_end, end)
    unsaid.passed_over.append(PassedOver(Span(start, end), "reasoning", "reasoning"))


# Most replies need none of the patterns, so they are compiled on first use.
_compiled = cache(re.compile)


@cache
def _tokens(more_may_come: bool) -> re.Pattern[str]:
    quoted = _QUOTED.replace("~", r"|(?:\\|\"\s*+)?\Z" if more_may_come else "")
    return re.compile(f"(?sm){_NOT_AMONG_WORDS}(?:(?x:{_ARGUMENT}|{quoted})|{_MARKERS})")
