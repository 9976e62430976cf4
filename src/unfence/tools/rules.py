"""Whether the model made a call, or only showed it. The first rule that applies refuses the reply."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from unfence.data.syntax.faults import Unreadable
from unfence.reply import phrases
from unfence.reply.call_keys import ARGUMENT_KEYS
from unfence.reply.markers import NAME
from unfence.reply.next_turn import next_turn
from unfence.reply.outline import Outline
from unfence.reply.prose import Prose
from unfence.reply.scan import blanked
from unfence.result import Span
from unfence.tools.call_group import CallGroup
from unfence.tools.raw_call import ToolNames

_ADVICE = "to make a call, send only the call; to mention one, put it in backticks in a sentence"
_FRAMES = ("output", "json", "code", "tool_use")
# Stray signs, fences and tags, which say nothing.
_IDLE = re.compile(rf"(?>(?:[\s.,;\]\\]++|```\w*+|</\w++>|<(?:{'|'.join(_FRAMES)})>|<\?xml[^<>]*+>)*)")
_QUESTION = re.compile(r"[?؟](?!\w)|？")
_NUMBERED = re.compile(r"(?im)^\W*+(?:step )?\d{1,3}[.):]")
_ENDS_OPEN = re.compile(r"[\w,，、:：\]-][*_`\s]*+\Z")
_AFTER_WORDS = re.compile(r"""(?:[^\s.!?:。！？：*]\**+[ ]|["'“‘「(]|[\u3040-\ud7a3])\Z""")
# The name of a tool after a label or a tag, and then arguments: `Tool: f`, `Input: ...`, or `<f>...`.
_UNKNOWN_FORM = re.compile(
    rf"""(?x) (?: :(?<!"name":) | [>\]] | <\w++[ ]\w++= ) [* `"']*+
        (?P<labelled>{NAME}) [*`"' \r]*+ (?>(?:[,\n>\]]|</\w++>)?) [\s*<"'-]*+
        (?: (?:[A-Za-z]++[ _])?(?i:{"|".join(ARGUMENT_KEYS)})[*"']*+[:>]
          | (?:\W?\w++\W?[:=]['\s]*+)?(?:```\w*+\s*+)?\{{(?=\s*+(?:["'}}]|\w++:)) )
    | (?:\A|\n) (?=[ ]*+ (?:<|Action:[ ]*+) (?P<leading>{NAME}))"""
)


@dataclass(slots=True)
class CallInProse:
    """A group, and the prose around it and the groups that it touches."""

    group: CallGroup
    outline: Outline
    """With every call blanked out."""
    before: Prose | None
    after: Prose | None
    earlier: set[str]
    """The tools that were called before `before`."""
    tools: set[str]
    is_last: bool

    @property
    def line_before(self) -> str:
        return self.outline.line_before(self.group.start)

    @property
    def is_introduced(self) -> bool:
        """The words before it end in a colon, or in the midst of a sentence."""
        return bool(self.before and _ENDS_OPEN.search(self.before.last_sentence))


def _leads_on(prose: Prose) -> bool:
    """Whether the prose between two calls makes the second a further step."""
    words = prose.text[-2000:].strip()
    is_next = _NUMBERED.search(words) or phrases.says("further_call", words)
    return bool(is_next) and not phrases.says("alternative", _NUMBERED.sub("", words))


def has_no_markers_and_no_intent(call: CallInProse) -> bool:
    if call.group.marked:
        return False
    if call.after or (call.group.shares_line and _AFTER_WORDS.search(call.line_before)):
        return True
    if call.before is None:
        return False
    if call.before.says("intent"):
        return call.before.says("hedged")
    return not (call.group.form == "arguments" and call.before.says("hands_over"))


def is_fenced_among_prose(call: CallInProse) -> bool:
    return call.group.marked and call.group.fenced and bool(call.before or call.after)


def is_quoted(call: CallInProse) -> bool:
    start, outline = call.group.start, call.outline
    if outline.in_quotation(start) or outline.element_at(start) not in (None, *_FRAMES):
        return True
    # A template puts no space or quote before a marker, and ends the line after its call.
    return bool(_AFTER_WORDS.search(call.line_before)) and not outline.ends_line(call.group.end)


def is_introduced_and_talked_about(call: CallInProse) -> bool:
    return call.is_introduced and call.after is not None and (call.is_last or not _leads_on(call.after))


def is_asked_about(call: CallInProse) -> bool:
    if call.before and call.before.last_sentence.rstrip("*_").endswith(("?", "؟", "？")):
        return True
    return bool(call.after and _QUESTION.search(call.outline.text, call.after.start, call.after.end))


def is_introduced_as_not_made(call: CallInProse) -> bool:
    if not call.before:
        return False
    if not call.is_last and phrases.says("choice", call.before.text[-2000:]):
        return True
    introduces = call.is_introduced or not call.group.marked or bool(call.after and call.is_last)
    return call.before.says("declined") or (introduces and call.before.says("not_made"))


def is_taken_back(call: CallInProse) -> bool:
    words = call.after.first_sentence if call.after else ""
    if phrases.pattern("second_thought").match(words):
        return True
    return any(phrases.says(purpose, words) for purpose in ("retraction", "declined", "withdrawn"))


def may_replace_an_earlier_call(call: CallInProse) -> bool:
    if not (call.before and call.earlier):
        return False
    if call.tools.isdisjoint(call.earlier):
        return call.before.says("alternative")
    return not _leads_on(call.before)


Rule = tuple[Callable[[CallInProse], bool], str]
RULES_FOR_WRAPPERS: tuple[Rule, ...] = (
    (is_quoted, "this call stands in a sentence, a quotation or an element"),
    (is_taken_back, "the words after this call take it back"),
)
"""For a type, a call is the answer in a wrapper, and nothing is run."""
RULES: tuple[Rule, ...] = (
    (has_no_markers_and_no_intent, "this may be a call or only be shown, since other text stands beside it"),
    (is_fenced_among_prose, "this call stands in a block among other text"),
    (is_introduced_and_talked_about, "this call is introduced, and then talked about"),
    (is_asked_about, "a question stands beside this call"),
    (is_introduced_as_not_made, "the words before this call say that it is not made"),
    (may_replace_an_earlier_call, "this call may replace the one before it"),
    *RULES_FOR_WRAPPERS,
)


def doubt_about(groups: list[CallGroup], outline: Outline, names: ToolNames) -> Unreadable | None:
    """Why the calls may not be meant. `outline` has all but prose and these groups blanked out."""
    spans = [group.span for group in groups]
    prose = replace(outline, text=blanked(outline.text, spans))
    # A reply may open by repeating the user's own turn.
    opening = Span(0, outline.said.start + 1)
    if (turn := next_turn(outline.text[: spans[-1].start], [opening, *spans])) is not None:
        return Unreadable(turn, "this begins a turn of the user; send only your answer", "ambiguous")
    for call in _in_prose(groups, prose, names):
        for applies, reason in RULES if names.are_tools else RULES_FOR_WRAPPERS:
            if applies(call):
                return Unreadable(call.group.start, f"{reason}; {_ADVICE}", "ambiguous")
    return None


def call_in_unknown_form(text: str, outline: Outline, names: ToolNames) -> Unreadable | None:
    """For a reply in which no call was read."""
    for named in _UNKNOWN_FORM.finditer(text) if any(name in text for name in names.shapes) else ():
        role = named.lastgroup or ""
        if named[role] in names.shapes and not (role == "leading" and outline.block_at(named.end())):
            message = 'this may be a call; write one as {"name": ..., "arguments": {...}}, and nothing else'
            return Unreadable(named.start(role), message, "ambiguous")
    return None


def _prose_around(groups: list[CallGroup], text: str) -> list[Prose | None]:
    edges = [0, *(edge for group in groups for edge in group.span), len(text)]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return [None if _IDLE.fullmatch(text, *gap) else Prose(text, *gap) for gap in gaps]


def _in_prose(groups: list[CallGroup], outline: Outline, names: ToolNames) -> Iterator[CallInProse]:
    """Of the groups that touch, the first with markers and the first without speak for the others."""
    gaps = _prose_around(groups, outline.text)
    earlier: set[str] = set()
    first = 0
    for stop in range(1, len(groups) + 1):
        if gaps[stop] is None and stop < len(groups):
            continue
        touching = groups[first:stop]
        tools = {names.offered(call.name) or call.name for group in touching for call in group.calls}
        for group in {(each.marked, each.fenced): each for each in reversed(touching)}.values():
            yield CallInProse(group, outline, gaps[first], gaps[stop], earlier, tools, stop == len(groups))
        earlier, first = earlier | tools, stop
