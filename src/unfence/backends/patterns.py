"""Which regular expressions are safe to hand to a grammar.

llama.cpp turns a pattern into rules for the JSON text itself. It dies on escapes that it does not know
and on long repeats, and lets `.` or `[^a]` match the string's closing quote. So only a plain subset goes.
"""

from __future__ import annotations

import re

_LONGEST_REPEAT = 64
_LONGEST_PATTERN = 200
_PIECE = re.compile(
    r"""(?P<atom> [A-Za-z0-9_ :;,/@#%&=<>!~'-] | \\[.+*?()|] | \\d
                | \[ (?: [A-Za-z0-9_ :;,/@#%&=<>!~'.+*?()|$-] | \\d )+ \] | \) )
        (?: [?*+] | \{ (?P<least>\d+) (?: , (?P<most>\d*) )? \} )?
      | \( | \|""",
    re.X,
)


def plain_pattern(pattern: object) -> str | None:
    """An anchored pattern in the subset, with `\\d` spelt out; None for any other."""
    if not isinstance(pattern, str) or not 2 < len(pattern) <= _LONGEST_PATTERN:
        return None
    if pattern[0] + pattern[-1] != "^$":
        return None
    body = pattern[1:-1].replace("(?:", "(") if "\\(?:" not in pattern else ""
    written: list[str] = []
    place = depth = 0
    repeats = 1
    while piece := _PIECE.match(body, place):
        place, atom = piece.end(), piece["atom"] or piece[0]
        depth += (atom == "(") - (atom == ")")
        count = int(piece["most"] or piece["least"] or 1)
        repeats *= count if atom == ")" else 1
        empty_branch = atom in ("|", ")") and written[-1:] in (["("], ["|"])
        # A bar outside all brackets leaves each branch with one anchor only.
        if not 0 < count * repeats <= _LONGEST_REPEAT or depth < (atom == "|") or empty_branch:
            return None
        written.append(piece[0].replace(r"\d", "0-9" if atom.startswith("[") else "[0-9]"))
    return f"^{''.join(written)}$" if body and place == len(body) and not depth else None
