"""Which regular expressions are safe to hand to a grammar.

llama.cpp turns a pattern into rules for the JSON text itself. It dies on escapes that it does not know
and on long repeats, and lets `.` or `[^a]` match the string's closing quote. So only a plain subset goes.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

_LONGEST_REPEAT = 64
_LONGEST_PATTERN = 200
_PLAIN = r"[A-Za-z0-9_ :;,/@#%&=<>!~']"
# A range of other characters could take in a quote or a backslash.
_CLASS = rf"\[-?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|\\d|{_PLAIN}|[.+*?()|$])+-?\]"
_ATOM = rf"{_PLAIN}|-|\\[.+*?()|]|\\d|{_CLASS}|\)"
_COUNT = r"[?*+]|\{(?P<least>[0-9]{1,9})(?:,(?P<most>[0-9]{0,9}))?\}"
_PIECE = re.compile(rf"(?P<atom>{_ATOM})(?P<count>{_COUNT})?|(?P<opener>\()(?:\?:)?|\|")


def plain_pattern(pattern: object) -> str | None:
    """An anchored pattern in the subset, with `\\d` spelt out; None for any other."""
    if not isinstance(pattern, str) or not 2 < len(pattern) <= _LONGEST_PATTERN:
        return None
    if pattern[0] + pattern[-1] != "^$":
        return None
    body, place = pattern[1:-1], 0
    written: list[str] = []
    groups = [_Group()]
    while piece := _PIECE.match(body, place):
        place, count = piece.end(), piece["count"] or ""
        atom = piece["atom"] or piece["opener"] or "|"
        written.append(atom.replace(r"\d", "0-9" if atom.startswith("[") else "[0-9]") + count)
        if atom == "(":
            groups.append(_Group())
            continue
        # A bar outside all brackets leaves a branch with one anchor; a branch that may be empty can
        # make a rule left-recursive.
        if atom in ("|", ")") and (len(groups) == 1 or groups[-1].may_be_empty):
            return None
        if atom == "|":
            groups[-1].may_be_empty = True
            continue
        repeats = int(piece["most"] or piece["least"] or 1) * (groups.pop().repeats if atom == ")" else 1)
        if not 0 < repeats <= _LONGEST_REPEAT:
            return None
        groups[-1].repeats = max(groups[-1].repeats, repeats)
        groups[-1].may_be_empty &= count in ("?", "*") or int(piece["least"] or 1) == 0
    return f"^{''.join(written)}$" if place == len(body) and len(groups) == 1 else None


@dataclass
class _Group:
    repeats: int = 1
    may_be_empty: bool = True
