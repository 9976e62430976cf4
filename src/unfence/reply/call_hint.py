"""A quick test for calls, so that replies without any never load or run the readers."""

from __future__ import annotations

from unfence.reply.markers import call_marker
from unfence.reply.outline import Outline
from unfence.reply.patterns import lazy_regex

_NO_EQUATION = r"""(?![^\n"'=]*+(?<=\) )=)"""
_LINE = (
    rf"""[ \t\['"]*+`?(?:(?!json\s)[^\W\d][\w.]*+(?:\({_NO_EQUATION}|\r?\n\{{|\[ARGS|:[\w:.-]++\{{)"""
    r"|\**+Action Input|(?:commentary )?to=|functools)"
)
_FIRST_LINE, _LATER_LINE = lazy_regex(_LINE), lazy_regex(rf"\n{_LINE}")
_MARKER = lazy_regex(f"{call_marker()}|<from_service>")


def scan_may_hold_calls(outline: Outline) -> bool:
    """Some markers are blanked out with the template's tokens, and some calls start a line only then."""
    return _may_hold_calls(outline.reply) or (bool(outline.asides) and _may_hold_calls(outline.text))


def may_follow_a_name(reply: str, start: int) -> bool:
    """Whether the JSON at `start` may be the arguments of a call."""
    before = reply[:start]
    if before == "```json\n":
        return False
    if before.endswith("```json\n") and not ("<" in before or "[" in before):
        return "Action Input" in before
    return _may_hold_calls(reply[: start + 1])


def _may_hold_calls(text: str) -> bool:
    """It errs towards yes. Calls in bare JSON do not count, since any reader of JSON finds those."""
    if ("<" in text or "[TOOL_" in text) and _MARKER.search(text):
        return True
    if text.startswith(("{", "```json\n")) and text.endswith(("}", "}\n```")):
        return False
    return bool(_FIRST_LINE.match(text) or _LATER_LINE.search(text))
