"""Tells a line of code from a line of prose by its looks, since prose may parse and code may be broken."""

from __future__ import annotations

import re

from unfence.checks.base import SyntaxCheck
from unfence.languages import NAMES, Language, language_named, statement, without_literals

_WORD = r"[^\W\d_][\w'’-]*+"
_MARKDOWN = re.compile(
    r"[¡¿]|\\(?:begin|end)\{|\[INST\]|(?:\d++[.)]|[-*•>]) +\S|\*\*\w|`[^`\n]++`[ :,.]"
    r"|[\u2600-\u27bf\U0001f300-\U0001faff]"
    r"|(?:-{3,}+|={3,}+|\*{3,}+|\[/?[A-Z]++\]|</?[a-z_]++>)\s*+$"
)
_HEADING = re.compile(r"#{1,6} +\S")
_SENTENCE_START = re.compile(rf"(?=[^a-z]){_WORD}(?:[,.:!?]*+ ++[^\s=+*/<>|&%]|[.:!?,]*+\s*+$|[，。：！、])")
_MANY_WORDS = re.compile(rf"(?<!\S)(?:{_WORD},? ){{4}}{_WORD}")
_OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\x7f]")
_COMMA = re.compile(rf"{_WORD}, ")
_SHOUTED = re.compile(r"[A-Z_]{3,}+ ")
_CODE_SIGN = re.compile(r"=|\w\(|\$[A-Za-z{(]")
_ENDS_IN_WORDS = re.compile(r" [a-z]++ [a-z]{3,}+[.!?]\Z|\d [a-z]{3,}+[.!?]\Z")
_PUNCTUATION_OF_CODE = re.compile(r"[=(\[{<|]|\.\w")
_KEYWORD = re.compile(r"(?i:return|print|import|from|raise|yield|break|continue|pass|export|throw)\b")
_LABEL_OR_MANY_WORDS = re.compile(rf"\A[A-Z][a-z]++(?: \w++){{0,3}}:|{_MANY_WORDS.pattern}")
_ONLY_WORDS = re.compile(r"(?>(?:[\w\s,.:!?/\"`]|\((?<!\w\()[\w\s]*+\))*)")
_DATA = re.compile(r"\s*+[\[{(][^=;(]*+")
_COMMAND = re.compile(
    r"(?:[$%!>] ?)?(?:sudo )?(?:\./\w|(?:python3?|node|npx|pytest|javac?|gcc|g\+\+|rustc) [-\w./]"
    r"|(?:pip3?|pipx|uv|uv pip|conda|poetry|npm|pnpm|yarn|apt|apt-get|brew|cargo|go|gem)"
    r" (?:install|add|i|get|init|run|test|build|mod)\b(?![(.]))"
)
_RUNS_A_SCRIPT = re.compile(r"(?:\$ )?(?:chmod \+x |\./|(?:ba)?sh \S+\.sh)")
_SESSION = re.compile(r">>>|In \[\d+\]|Traceback \(|\$ |> \w")
_SENTENCE = re.compile(r"[^\W\da-z_][\w\s,:'’，]*+[.!?。]?")


def why_not_code(text: str, tagged: bool, check: SyntaxCheck) -> str | None:
    """What a piece is, if it could not be the answer even on its own."""
    language = check.record
    if not text or text.isspace():
        return "empty"
    if language.is_program and _SESSION.match(text) and (language.kind, text[:2]) != ("shell", "> "):
        return "a session or its output"
    if language.kind == "program" and is_command(text, language.name):
        return "a command"
    return None if statement(language.name).search(text) else _words_or_output(text, tagged, check)


def _words_or_output(text: str, tagged: bool, check: SyntaxCheck) -> str | None:
    """For a piece in which no line is surely code."""
    language = check.record
    if check.is_on:
        return "output" if not tagged else "prose" if _is_only_words(text, language) else None
    return None if tagged or language.kind == "text" or not _is_sentences(text, language.name) else "prose"


def is_prose(line: str, language: str) -> bool:
    """For a line, without its indent, that is not a `statement`."""
    if line.startswith("#"):
        return not language_named(language).hash_comments and bool(_HEADING.match(line))
    last = line.rstrip()[-1:] or "."
    if last in ";{([\\":
        return False
    if _MARKDOWN.match(line) or NAMES.get(line.strip().lower()) == language:
        return True
    # Capitals begin a macro, a command, or a keyword that may be misspelt.
    return not (_SHOUTED.match(line) and last not in ".:!?") and _reads_as_words(line, last, language)


def _reads_as_words(line: str, last: str, language: str) -> bool:
    if _OTHER_SCRIPT.match(line) and not _PUNCTUATION_OF_CODE.search(line):
        return True  # Many scripts have no capitals, no spaces or no full stop.
    if not _SENTENCE_START.match(line):
        is_no_command = language_named(language).kind == "shell" and (last == ":" or _COMMA.match(line))
        return bool(is_no_command or _MANY_WORDS.match(line))
    return last in ".:!?。：" or not _CODE_SIGN.search(line) or bool(_LABEL_OR_MANY_WORDS.search(line))


def _is_sentences(text: str, language: str) -> bool:
    """Whether text holds nothing but prose, for a language of which nothing more may be known."""
    lines = filter(None, map(str.strip, text.split("\n")))
    return all(
        is_prose(line, language)
        and (_ENDS_IN_WORDS.search(line) or not (_CODE_SIGN.search(line) or line.isupper()))
        for line in lines
    )


def may_be_a_slip(line: str, following: str, language: str) -> bool:
    """For words directly under code: `Return x`, or a line with no full stop and more code directly below."""
    if line.rstrip()[-1] in ".:!?。：" or not (line[0].isascii() and line[0].isalpha()):
        return False
    return bool(_KEYWORD.match(line) or statement(language).match(following))


def _is_only_words(text: str, language: Language) -> bool:
    """`Sorry`, `Note: this`, a number or comments alone: valid in some languages, and an answer in none."""
    bare = without_literals(text, language.name)
    if language.scalars or language.kind == "shell" or (language.kind == "query" and text[:3].isupper()):
        # A scalar is for the syntax check, and so is a command or a keyword that may be misspelt.
        return not bare.strip() or (language.kind == "shell" and bool(_SENTENCE.fullmatch(text)))
    return bool(_ONLY_WORDS.fullmatch(bare))


def is_data(bare: str) -> bool:
    """Whether code, without its literals, is a printed list or mapping."""
    return bool(_DATA.fullmatch(bare))


def is_command(code: str, language: str) -> bool:
    """Whether a block says how to install or to run something."""
    pattern = _RUNS_A_SCRIPT if language_named(language).kind == "shell" else _COMMAND
    if not code.startswith(("#", "//")) and not pattern.match(code):
        return False
    lines = (line for line in map(str.strip, code.split("\n")) if line and not line.startswith(("#", "//")))
    first = next(lines, "")
    return bool(pattern.match(first)) and all(map(pattern.match, lines))
