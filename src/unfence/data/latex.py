r"""LaTeX commands that JSON would read as an escape: `\times` is a tab and "imes"."""

from __future__ import annotations

import re
from collections.abc import Iterable

_CERTAIN = """
    backslash bar barwedge because begin beta bf big bigcap bigcup bigg biggl biggr bigl bigodot bigoplus
    bigotimes bigr bigstar bigtriangleup bigvee bigwedge binom blacksquare blacktriangle bm bmod boldsymbol
    bot bowtie boxed breve bullet fbox flat footnote forall frac frak frown nabla nearrow newcommand nexists
    ngeq nleq nmid noindent nolimits nonumber notin nparallel nsubseteq nwarrow rangle rbrace rbrack rceil
    renewcommand rfloor right rightarrow rightharpoonup rightleftharpoons rtimes rvert rVert tbinom textbf
    textcolor textit textrm textsf textstyle texttt tfrac therefore theta thickapprox tilde times triangle
    triangledown triangleleft triangleq triangleright
"""
# "ext" after a tab, or "eq" on a new line, is plausible text.
_NEEDS_MATHS = "neg neq newline rho rm tan tanh tau text top"
# One letter after the escape: `u = x` often starts a line, in maths too.
_NEEDS_FORMULA = "ne ni not nu to"


def _any_of(names: str) -> str:
    by_initial: dict[str, list[str]] = {}
    for name in names.split():
        by_initial.setdefault(name[0], []).append(name[1:])
    groups = (f"{initial}(?:{'|'.join(rests)})" for initial, rests in by_initial.items())
    return f"(?:{'|'.join(groups)})(?![a-zA-Z])"


CERTAIN = _any_of(_CERTAIN)
DOUBTFUL = _any_of(f"{_NEEDS_MATHS} {_NEEDS_FORMULA}")

_SHORT = frozenset(_NEEDS_FORMULA.split())
_FORMULA = re.compile(r"(?<!\$)\$[^\s$][^$]{0,300}+(?<=\S)\$(?![\w({$])|\\\((?>(?:(?!\\[()]).){1,300})\\\)")
_MATHS = re.compile(r"[\^_]\{|\$\$|\\[(\[]|\\[acdeghijklmopqsvw][a-z]+|\\(?:frac|times|boxed|theta|begin)")
_LINE_MAY_END = (".", ":", ",", ";", "\\n")


def doubtful_commands(body: str, doubtful: Iterable[re.Match[str]]) -> list[int]:
    """The offsets of those matches of `DOUBTFUL` in a string's body that its maths shows to be commands."""
    formulas = [formula.span() for formula in _FORMULA.finditer(body)]
    has_maths = bool(formulas) or _MATHS.search(body) is not None
    commands = []
    index = 0
    for match in doubtful:
        start, end = match.span()
        while index < len(formulas) and formulas[index][1] <= start:
            index += 1
        name = match[0][1:]
        if index < len(formulas) and formulas[index][0] < start:
            is_command = True
        elif name in _SHORT:
            is_command = has_maths and body[start - 1 : start] == " " and name in ("to", "ne")
            is_command = is_command and not body.startswith(" =", end)
        else:
            is_command = has_maths and not (name[0] == "n" and body.endswith(_LINE_MAY_END, 0, start))
            is_command = is_command or (name == "text" and body.startswith("{", end))
        if is_command:
            commands.append(start)
    return commands
