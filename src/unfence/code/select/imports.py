"""Which names a piece of code imports, and from where."""

from __future__ import annotations

import re

_IMPORT = re.compile(
    r"^(?:from (?P<module>[\w.]++) import (?P<members>\([^()]*+\)|[^#\n]++)"
    r"|(?:import (?:type )?|(?:const|let|var) )(?P<bound>[\w$]*+,? ?(?:\{[^{}]*+\}|\* as \w++)?) ?"
    r"(?:from |= require\()[\"'](?P<source>[^\"'\n]++)"
    r"|import (?P<modules>[\w., ]++))",
    re.MULTILINE,
)
_NAME = re.compile(r"([\w$.*]++)(?:(?: as |: ?)([\w$]++))?")


def imports(code: str) -> dict[str, str]:
    found = {}
    for line in _IMPORT.finditer(code):
        for name, alias in _NAME.findall(line["members"] or line["bound"] or line["modules"] or ""):
            if alias or name != "*":
                found[alias or name] = line["module"] or line["source"] or name
    return found
