"""Sets reasoning and chat-template tokens aside. Inside a string, code or an argument they are text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from unfence.reply.markers import (
    BOX,
    FAMILIES,
    MESSAGE_END,
    UNESCAPED_ARGUMENT,
    WORDED_REASONING,
    any_of,
    call_marker,
)
from unfence.reply.template_tokens import UNKNOWN_TOKEN, may_become_mention, mention_end
from unfence.result import PassedOver, Span

OPENING_WORDS = tuple(WORDED_REASONING)
_WORDED_START = r"\s*+(Thinking\.\.\.(?=\r?\n|\Z)|Here is my thought process:|analysis(?!\s))"
# `~` stands where a reply that is still arriving may end.
_QUOTED = r"""
      ```[^`\n]*+\n(?>(?:[^`]|`(?!``))*)(?:```(?=`*+[ \t\r]*+$)~)
    | \"{3}.*?(?:\"{3}~) | '{3}.*?(?:'{3}~)
    | (?<=[:,\[])\s*+"(?>(?:[^"\\]|\\.)*)(?:"(?=\s*[,}\]])~)
    | (?<!\\)"(?>(?:[^"\\\n]|\\.)*)(?:"(?!\w)~)
    | (?<![\w\\])'(?>(?:[^'\\\n]|\\.)*)(?:'(?!\w)~)
    | (?<=.)<s>[^<\n]*+(?:</s>~)
    | “[^“”\n]*+(?:”~) | `[^`\n]++(?:`~)
    | (?:^|(?<=[ ][ ]))(?:\#|//)[ ][^\n]*+
"""
# No token starts there, and one test is much faster than trying each.
_NOT_AMONG_WORDS = r"(?=[^\w ]|(?<=[:,\[>\n])|\A)"
_NOT_QUOTED = r"""(?!`(?!``)|['"](?:[\s.,]|\Z))"""
_UNFINISHED_HEAD = r"""(?x)(?: <\|(?:start|channel)\|>(?>(?:(?!<\|message\|>)[^\n{]){0,240})
    | <\|(?:begin|message_model)\|>[\w.-]*+(?:<[^<>\n]*+)? )\Z"""
_BRACKETED = r"\[(?:/?THINK|/?INST|TOOL_RESULTS|(?:unused|control_)\d++)\]"
_HINT = r"""(?x)<(?: /?(?:[|｜] | \w{1,30}+[|｜] | [a-zA-Z]\w{0,24}+:(?=\w)) [^<>\n]{0,200}+>?
    | /?(?i:(?:[a-z]{1,12}+_)?think|thought|reasoning|scratch|s>|eos)
    | \w+_of_turn | start_function_r | (?:unused|SPECIAL_)\d )"""


class Aside(NamedTuple):
    """A part of a reply that is not addressed to its reader."""

    start: int
    end: int
    kind: Literal["token", "reasoning", "call", "answer", "rest"] = "token"
    """`call` and `answer`: tokens that begin a tool call, or the channel for the user.
    `rest`: all from the end of the model's turn on."""


@dataclass(slots=True)
class Unsaid:
    asides: list[Aside] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    unknown_tokens: list[Span] = field(default_factory=list)
    stopped: bool = False
    """A stop token ended the answer."""
    lone_closer_end: int | None = None
    """Where the reasoning ends, if the prompt had opened it."""
    open_from: int | None = None
    """The start of reasoning that never closes, or of what more text may yet give another meaning."""


def may_hold_markers(text: str) -> bool:
    """A quick test that errs towards yes. The markers of calls do not count."""
    if "<" in text and not all(map(_is_of_a_call, _compiled(_HINT).findall(text))):
        return True
    if "[" in text and _compiled(_BRACKETED).search(text):
        return True
    return "◁" in text or text.lstrip().startswith(OPENING_WORDS)


@lru_cache(1024)
def _is_of_a_call(hint: str) -> bool:
    if not hint.endswith(">") or _compiled(any_of("hidden")).match(hint):
        return False
    return _compiled(f"{call_marker()}|{any_of('tags')}").fullmatch(hint) is not None


def find_unsaid(text: str, *, more_may_come: bool = False) -> Unsaid:
    return _MarkerScan(text, more_may_come).run()


def without_markers(reasoning: str) -> str:
    """Reasoning may hold the tags of further reasoning."""

    def unless_mentioned(tag: re.Match[str]) -> str:
        return tag[0] if mention_end(reasoning, *tag.span()) else ""

    return _compiled(any_of("thinks")).sub(unless_mentioned, reasoning) if "<" in reasoning else reasoning


class _MarkerScan:
    """Each method for a marker returns where to go on."""

    def __init__(self, text: str, more_may_come: bool) -> None:
        self._text = text
        self._more_may_come = more_may_come
        self._end = len(text) if more_may_come else len(text.rstrip())
        self._unsaid = Unsaid()
        self._spoke = False

    def run(self) -> Unsaid:
        text, unsaid = self._text, self._unsaid
        pos = self._worded_reasoning()
        last, reach = (_UNFINISHED_HEAD, 260) if self._more_may_come else (rf"(?:{any_of('stops')})\Z", 40)
        if tail := _compiled(last).search(text, max(0, self._end - reach), self._end):
            self._end = tail.start()
        if unsaid.open_from is None:
            self._markers(pos)
        if tail and self._more_may_come:
            unsaid.open_from = self._end if unsaid.open_from is None else unsaid.open_from
        elif tail and not unsaid.stopped:
            self._stop(self._end, self._end)
        return unsaid

    def _worded_reasoning(self) -> int:
        text = self._text
        if opener := _compiled(_WORDED_START).match(text):
            if closer := _compiled(WORDED_REASONING[opener[1]]).search(text, opener.end()):
                self._note_reasoning(0, opener.end(), closer.start(), closer.end())
                return closer.end()
            # A reply may well start with the word "analysis".
            if self._more_may_come or opener[1] != "analysis" or text[opener.end() :][:1].isupper():
                self._unsaid.open_from = 0
        elif self._more_may_come and any(words.startswith(text.strip()) for words in OPENING_WORDS):
            self._unsaid.open_from = 0
        return 0

    def _markers(self, pos: int) -> None:
        text, end = self._text, self._end
        tokens, hints = _tokens(self._more_may_come), _compiled(rf"{_HINT}|{_BRACKETED}|◁")
        hint = -1
        while pos < end:
            if hint < pos:
                # Looking for quotes is slow, and needless past the last marker.
                if (following := hints.search(text, pos, end)) is None:
                    return
                hint = following.start()
            if (token := tokens.search(text, pos, end)) is None:
                return
            self._spoke = self._spoke or bool(text[pos : token.start()].strip())
            pos = self._text_at(token) if token.lastgroup in (None, "markup") else self._marker(token)

    def _text_at(self, token: re.Match[str]) -> int:
        """A string, code, or the markup of a call. While it is open, a marker in it may yet count."""
        self._spoke = True
        if self._more_may_come and token.end() == self._end and token.lastgroup is None:
            markers = _compiled(_markers()).finditer(self._text, token.start(), self._end)
            self._unsaid.open_from = next(
                (each.start() for each in markers if each.lastgroup != "markup"), None
            )
        return token.end()

    def _marker(self, token: re.Match[str]) -> int:
        text, kind, (start, end) = self._text, token.lastgroup, token.span()
        if after := mention_end(text, start, end, is_stop=kind == "stop"):
            self._spoke = True
            return after
        if self._more_may_come and may_become_mention(text, start, end):
            return self._hold(start)
        if kind in ("stop", "other") and self._spoke:
            return self._stop(start, end)
        if kind == "other":
            return self._other_turn(start, end)
        if kind == "thinks":
            return self._reasoning(start, end)
        if kind == "thought":
            return self._lone_closer(start, end)
        if kind == "unknown":
            self._spoke = True
            self._unsaid.unknown_tokens.append(Span(start, end))
        else:
            self._unsaid.asides.append(Aside(start, end, kind if kind in ("call", "answer") else "token"))  # type: ignore[arg-type]
        return end

    def _hold(self, start: int) -> int:
        self._unsaid.open_from = start
        return self._end

    def _stop(self, start: int, end: int) -> int:
        if self._text[end : self._end].strip():
            after = PassedOver(Span(end, self._end), "after the end of the model's turn", "other_turn")
            self._unsaid.passed_over.append(after)
        self._unsaid.asides.append(Aside(start, len(self._text), "rest"))
        self._unsaid.stopped = True
        return self._end

    def _other_turn(self, start: int, body: int) -> int:
        if (closer := _compiled(any_of("stops")).search(self._text, body, self._end)) is None:
            return self._hold(start)
        self._unsaid.asides.append(Aside(start, closer.end()))
        turn = PassedOver(Span(start, closer.end()), "not the model's turn", "other_turn")
        self._unsaid.passed_over.append(turn)
        return closer.end()

    def _reasoning(self, start: int, body: int) -> int:
        text = self._text
        closer = self._closer(_closers_of(text[start:body]), body)
        # The next character may show that the closing tag is only quoted.
        if closer is None or (self._more_may_come and text[closer.end() : closer.end() + 2] in ("'", '"')):
            self._unsaid.asides.append(Aside(body, closer.start() if closer else self._end, "reasoning"))
            return self._hold(start)
        self._note_reasoning(start, body, *closer.span())
        return closer.end()

    def _closer(self, closers: re.Pattern[str], body: int) -> re.Match[str] | None:
        """The first that is not mentioned; failing that, the last."""
        closer = None
        for closer in closers.finditer(self._text, body, self._end):
            if self._more_may_come and may_become_mention(self._text, *closer.span()):
                break
            if not mention_end(self._text, *closer.span()):
                return closer
        return None if self._more_may_come else closer

    def _lone_closer(self, start: int, end: int) -> int:
        """The template opened the reasoning in the prompt, so all that came before is part of it."""
        unsaid = self._unsaid
        self._spoke, unsaid.lone_closer_end, unsaid.unknown_tokens = False, end, []
        unsaid.asides = [Aside(0, start, "reasoning"), Aside(start, end)]
        unsaid.passed_over = [PassedOver(Span(0, end), "reasoning, up to a closer alone", "reasoning")]
        return end

    def _note_reasoning(self, start: int, body: int, body_end: int, end: int) -> None:
        self._unsaid.asides += Aside(start, body), Aside(body, body_end, "reasoning"), Aside(body_end, end)
        self._unsaid.passed_over.append(PassedOver(Span(start, end), "reasoning", "reasoning"))


# Most replies need none of the patterns, so they are compiled on first use.
_compiled = cache(re.compile)


@lru_cache(256)
def _closers_of(opener: str) -> re.Pattern[str]:
    """Only its own family's marker ends reasoning, or else the end of the message."""
    family = next(each for each in FAMILIES if each.thinks and re.match(each.thinks, opener))
    of_message = rf"{MESSAGE_END}(?=\s*+(?:[<{{\[`]|assistant|\Z))|(?={family.answers})"
    return re.compile(family.thought + _NOT_QUOTED if family.thought else of_message)


def _markers() -> str:
    """In the order in which they are tried."""
    groups = {
        "call": any_of("hidden"),
        "thinks": any_of("thinks"),
        "thought": any_of("thought"),
        "answer": any_of("answers"),
        "markup": f"{BOX}|{call_marker()}|{any_of('opens', bracketed=False)}",
        "token": any_of("tokens"),
        "stop": any_of("stops"),
        "other": any_of("other_turn"),
        "unknown": f"(?x:{UNKNOWN_TOKEN})",
    }
    return "|".join(f"(?P<{name}>{pattern})" for name, pattern in groups.items())


@cache
def _tokens(more_may_come: bool) -> re.Pattern[str]:
    quoted = _QUOTED.replace("~", r"|(?:\\|\"\s*+)?\Z" if more_may_come else "")
    return re.compile(f"(?sm){_NOT_AMONG_WORDS}(?:(?x:{UNESCAPED_ARGUMENT}|{quoted})|{_markers()})")
