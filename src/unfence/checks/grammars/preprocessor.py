"""C and C++ without their directives, which may stand anywhere, though the grammars want whole statements."""

from __future__ import annotations

import re
from collections.abc import Callable

from unfence.checks.base import Flaw
from unfence.checks.grammars.macros import macro_uses
from unfence.languages import without_literals
from unfence.languages.sanitize import Replacement, blank, edited

_DIRECTIVE = re.compile(r"^[ \t]*+#[ \t]*+(\w*+)((?>(?:\\\r?\n|.)*))", re.MULTILINE)
_WELL_FORMED = re.compile(
    r'(?:include|include_next|import|embed)\s*+(?:<[^<> ]++>|"++|\w++(?:\(.*\))?)\s*+'
    r"|(?:ifn?def|elifn?def|undef)\s++\w++\s*+|define\s++[^\W\d].*|(?:if|elif|line)\b\s*+\S.*"
    r"|(?:else|endif|pragma|error|warning|ident|\d++)\b.*|\s*+",
    re.DOTALL,
)
_ASKS_FOR_CPP = re.compile(r"if(?:def)?\b(?!.*!).*(?i:c_?plusplus).*")


def preprocessed(code: str, language: str, parses: Callable[[str], bool]) -> tuple[list[str], list[Flaw]]:
    """Once with the first branch of each `#if`, and once with its `#else`."""
    bare = without_literals(code, language)
    texts, doubts = [], []
    for last in (False, True):
        blanks = _skipped(bare, language, last)
        if blanks is None:
            return [code], []
        macros = macro_uses(edited(bare, blanks), parses)
        texts.append(edited(edited(code, blanks), macros))
        if use := next((use for use in macros if use.name not in ("va_arg", "offsetof")), None):
            doubts.append(Flaw(use.start, f"{use.name} was taken to be a macro", "unchecked"))
    if middle := re.search(r"^[ \t]*+#[ \t]*+elif", bare, re.MULTILINE):
        doubts.append(Flaw(middle.start(), "the code under #elif was not checked", "unchecked"))
    return texts, list(dict.fromkeys(doubts))


def _skipped(bare: str, language: str, last: bool) -> list[Replacement] | None:
    """The directives and the branches not taken. None if a directive is broken."""
    directives = list(_DIRECTIVE.finditer(bare))
    with_else = _with_else(directives)
    if with_else is None:
        return None
    blanks: list[Replacement] = []
    is_live, position = True, 0
    around: list[tuple[bool, bool]] = []  # Whether each open `#if` stands in live code, and its own is taken.
    for directive in directives:
        name, text = directive[1], " ".join((directive[1] + directive[2]).replace("\\", " ").split())
        if is_live and not _WELL_FORMED.fullmatch(text):
            return None
        start = directive.start() if is_live else position
        position = directive.end()
        blanks.append(blank(start, position))
        if name.startswith("if"):
            if text == "if 0" or _ASKS_FOR_CPP.fullmatch(text):
                is_taken = text != "if 0" and language == "cpp"
            else:
                is_taken = not (last and directive.start() in with_else)
            around.append((is_live, is_taken))
            is_live = is_live and is_taken
        elif name == "endif":
            is_live = around.pop()[0]
        elif name.startswith("el"):
            is_live = name == "else" and around[-1] == (True, False)
    return blanks


def _with_else(directives: list[re.Match[str]]) -> set[int] | None:
    """Where each `#if` stands that has an `#else`. None if they do not pair with their `#endif`."""
    opened, found = [], set()
    for directive in directives:
        if directive[1].startswith("if"):
            opened.append(directive.start())
        elif directive[1].startswith(("el", "endif")) and not opened:
            return None
        elif directive[1] == "else":
            found.add(opened[-1])
        elif directive[1] == "endif":
            opened.pop()
    return None if opened else found
