"""A function's description and those of its parameters, from a Google, NumPy or Sphinx docstring."""

from __future__ import annotations

import re
from collections.abc import Collection
from textwrap import dedent

_PARAMETERS = r"(?:Args|Arguments|Parameters|Params|Keyword Args|Keyword Arguments|Attributes)"
_OTHERS = r"(?:Returns?|Yields?|Raises)"
_SECTION = re.compile(
    rf"(?m)^(?:(?P<parameters>{_PARAMETERS})|{_OTHERS})(?::[ ]*|(?P<ruled>\n-{{3,}}))$"
    r"(?P<body>(?(ruled)(?:\n(?!.+\n-{3,}$).*)*|(?:\n(?:[ \t].*)?$)*))"
)
_SPHINX_FIELD = re.compile(r"(?m)^:(?P<field>\w+)(?:[^:\n]* (?P<name>\w+))?:(?P<text>.*(?:\n[ \t].*)*)")
_ENTRY = re.compile(r"(?m)^(?P<name>\w+)[ ]*(?:\(.*?\))?(?::(?P<line>.*))?(?P<more>(?:\n+[ \t].*)*)")


def described(docstring: str, names: Collection[str]) -> tuple[str, dict[str, str]]:
    """The docstring less its sections on parameters and results, and what it says of each of `names`."""
    said = {
        field["name"]: field["text"]
        for field in _SPHINX_FIELD.finditer(docstring)
        if field["field"] in ("param", "parameter", "arg", "argument", "keyword")
    }
    for section in _SECTION.finditer(docstring):
        if section["parameters"]:
            for entry in _ENTRY.finditer(dedent(section["body"])):
                # In NumPy's style, the type stands after the colon.
                said[entry["name"]] = ("" if section["ruled"] else entry["line"] or "") + entry["more"]
    description = _SPHINX_FIELD.sub("", _SECTION.sub("", docstring)).strip()
    return description, {name: " ".join(said[name].split()) for name in names if said.get(name, "").strip()}
