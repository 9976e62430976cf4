r"""LaTeX commands that JSON would read as an escape: `\times` is a tab and "imes"."""

from __future__ import annotations

import re
from collections.abc import Iterable

from unfence.reply.patterns import lazy_regex

_CERTAIN = """
    backslash bar barwedge because begin beta bf big bigcap bigcup bigg biggl biggr bigl bigodot bigoplus
    bigotimes bigr bigstar bigtriangleup bigvee bigwedge binom blacksquare blacktriangle bm bmod boldsymbol
    bot bowtie boxed breve bullet fbox flat footnote forall frac frak frown nabla nearrow newcommand newline
    noindent nolimits nonumber notin nsubseteq nwarrow rangle rbrace rbrack rceil renewcommand
    rfloor right rightarrow rightharpoonup rightleftharpoons rtimes rvert rVert textbf textcolor textit
    textrm textsf textstyle texttt therefore theta thickapprox tilde times triangle triangledown
    triangleleft triangleq triangleright
"""
# "ext" after a tab, or "eq" on a new line, is plausible text.
_NEEDS_MATHS = "neg neq ngeq nleq not rho rm tan tanh tau tbinom text tfrac top"
# `u = x` or `mid = 3` often starts a line, in maths too.
_NEEDS_FORMULA = "ne nexists ni nmid nparallel nu to"


def _any_of(names: str) -> str:
    by_initial: dict[str, list[str]] = {}
    for name in names.split():
        by_initial.setdefault(name[0], []).append(name[1:])
    groups = (f"{initial}(?:{'|'.join(rests)})" for initial, rests in by_initial.items())
    return f"(?:{'|'.join(groups)})(?![a-zA-Z])"


CERTAIN = _any_of(_CERTAIN)
DOUBTFUL = _any_of(f"{_NEEDS_MATHS} {_NEEDS_FORMULA}")
APPLIED = r"(?:(?:text|tfrac|tbinom)\{|tanh?[(^])"
"""A doubtful command that its argument makes certain."""

_ONLY_IN_FORMULAS = frozenset(_NEEDS_FORMULA.split())
_FORMULA = lazy_regex(r"\$(?<!\$\$)[^\s$][^$]{0,300}+(?<=\S)\$(?![\w({$])|\\\((?>(?:(?!\\[()]).){1,300})\\\)")
_MATHS = lazy_regex(rf"_\{{|\^[\w{{(]|\$\$|\\(?:[(\[]|[acdeghijklmopqsvw][a-z]|{CERTAIN})")
_APPLIED = lazy_regex(rf"\\{APPLIED}")
_OPERATOR = lazy_regex(r"(?<=\S )\\\w++ (?!=)")
_OPERAND = lazy_regex(r" ?[\d\\]| (?:[^\W\d]|\(|-(?!=))")
_LINE_MAY_END = (".", ":", ",", ";", "\\n")


def doubtful_commands(body: str, doubtful: Iterable[re.Match[str]]) -> list[int]:
    """The offsets of those matches of `DOUBTFUL` in a string's body that its maths shows to be commands."""
    formulas = [formula.span() for formula in _FORMULA.finditer(body)]
    has_maths = bool(formulas) or _MATHS.search(body) is not None
    commands = []
    index = 0
    for match in doubtful:
        start = match.start()
        while index < len(formulas) and formulas[index][1] <= start:
            index += 1
        in_formula = index < len(formulas) and formulas[index][0] < start
        if in_formula or _APPLIED.match(body, start) or (has_maths and not _may_start_a_line(body, match)):
            commands.append(start)
    return commands


def _may_start_a_line(body: str, command: re.Match[str]) -> bool:
    """Whether the escape may as well be a line break or an indent, as before `eq = 1` in code."""
    start, name = command.start(), command[0][1:]
    if body.endswith(_LINE_MAY_END if name[0] == "n" else ("\\n", "\\t"), 0, start):
        return True
    if name in _ONLY_IN_FORMULAS:
        return not _OPERATOR.match(body, start)
    return name[0] == "n" and not _OPERAND.match(body, command.end())
