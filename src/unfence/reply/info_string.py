"""What follows an opening fence on its line: a language, a file name, or already the code."""

from __future__ import annotations

import re
from dataclasses import dataclass

from unfence.languages import NAMES, canonical
from unfence.reply.patterns import lazy_regex

_FOLDERS = r"(?:(?:[\w.@$+-]++|\[[\w.\[\]-]++|\([\w.-]++\))/){0,20}"
_FILE = (
    rf"{_FOLDERS}(?:(?:(?<=/)[\w.$+\[\]-]{{1,80}}|[\w./\\-]{{0,200}})\.[A-Za-z]\w{{0,9}}|(?:Docker|Make)file)"
)
_DOTTED = lazy_regex(r"[ \t]*+\.([a-z]++)(?:\.[a-z]++)?\s*+")
_TAG = lazy_regex(r"[ \t]*+(?:\{\.?(?=[A-Za-z]+[ ,}]))?(?:language-)?(?P<tag>[A-Za-z][\w+#./-]*+)")
_ATTRIBUTES = lazy_regex(
    r"""(?>(?:[ ,]++[\w-]++=(?:"[^"]*+"|'[^']*+'|[^\s()]++)"""  # title="a.py"
    r"|\ *+\{[\d, -]++\}|\ *+\{[\w.#-]++(?:=[^{}]*+)?\}"  # {1,3-5}
    rf"|[ :]++\[?(?P<file>{_FILE})\]?(?!\S)"
    r"|\ ++(?:\((?:[A-Z][\w /]*+|[\w./-]++)\)|Copy code)(?=\s*+$)|:[\w-]++(?=\s*+$)"  # A caption.
    r"|\ ++showLineNumbers"
    r"|,[\w-]++|\ ++[\w-]++(?=\s*+$)(?<![\w-]{40})|[:}])*)\s*+"
)
_TITLE = lazy_regex(r"""\b(?:title|file|filename|name|path)=(?:"([^"]+)"|'([^']+)'|([^\s,}]+))""")
_SLIPPED = lazy_regex(r"([\w+#]{1,19})\n(?:Copy(?: code|\nEdit)?\n)?")
_LONGEST = 400


@dataclass(frozen=True, slots=True)
class Info:
    language: str | None = None
    filename: str | None = None
    code_at: int | None = None
    """Where in the line the code begins, if it does not wait for the next one."""


PLAIN_INFO = {"": Info()} | {alias: Info(name) for alias, name in NAMES.items()}


def read_info(line: str) -> Info:
    if plain := PLAIN_INFO.get(line.strip()):
        return plain
    if dotted := _DOTTED.fullmatch(line):
        return Info(canonical(dotted[1]))
    first = _TAG.match(line)
    if first is None:
        return Info(code_at=len(line) - len(line.lstrip()))
    tag, rest = first["tag"], line[first.end() :]
    known = tag.lower() in NAMES
    attributes = _ATTRIBUTES.fullmatch(rest) if len(line) < _LONGEST else None
    # `import os` has the form of a tag and a flag, so a bare word may follow only a known language.
    if attributes is None or not (known or not rest.strip() or attributes["file"] or "=" in rest):
        if known and rest[:1] in ' \t{["':
            return Info(canonical(tag), code_at=len(line) - len(rest.lstrip()))
        return Info(code_at=len(line) - len(line.lstrip()))
    return _with_attributes(tag, rest, attributes["file"])


def _with_attributes(tag: str, rest: str, file: str | None) -> Info:
    if "." in tag and re.fullmatch(_FILE, tag):
        return Info(canonical(tag.rpartition(".")[2]), tag)
    title = _TITLE.search(rest)
    return Info(canonical(tag), title[title.lastindex or 0] if title else file)


def slipped_tag(code: str, language: str) -> int:
    """The length of a tag that has slipped into its block, with the words of a chat page's buttons."""
    slipped = _SLIPPED.match(code)
    return slipped.end() if slipped and NAMES.get(slipped[1].lower()) == language else 0
