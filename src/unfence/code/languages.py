"""What the text of a reply shows of a language: its names, and where its strings and comments lie.

Every pattern here also matches a literal that is left open, up to where it would have had to close,
so that a scan never reads the same text twice. Groups repeat as `(?>(?:a|b)*)`, because Python before 3.11.5
misreads `(?:a|b)*+`.
"""

from __future__ import annotations

import re
from functools import cache

_ALIASES = {
    "python": "py py3 python3 python2 ipython",
    "javascript": "js jsx mjs cjs node nodejs ecmascript",
    "typescript": "ts tsx mts cts",
    "go": "golang",
    "rust": "rs",
    "c": "h",
    "cpp": "c++ cc cxx hpp",
    "csharp": "c# cs",
    "bash": "sh shell zsh shellscript",
    "solidity": "sol",
    "sql": "postgres postgresql pgsql psql plpgsql mysql mariadb sqlite sqlite3 tsql t-sql mssql plsql "
    "bigquery googlesql snowflake duckdb sparksql",
    "json": "jsonc json5",
    "yaml": "yml",
    "markdown": "md",
    "ruby": "rb",
    "kotlin": "kt",
    "text": "txt plain plaintext",
    **dict.fromkeys(("java", "toml", "html", "xml", "css", "php", "swift", "diff", "console"), ""),
}
NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases.split())}


def canonical(language: str) -> str:
    """`C++` as `cpp`. A name that is not known is only put in lower case."""
    lowered = language.strip().lower()
    return NAMES.get(lowered, lowered)


def _quoted(quote: str, *, lines: bool = False, escapes: bool = True, hole: str = "") -> str:
    stops = quote + ("" if lines else r"\n") + (r"\\" if escapes else "")
    inside = rf"{hole}|[^{stops}]" if hole else rf"[^{stops}]++"
    escape = r"|\\[\s\S]?" if escapes else ""
    return f"{quote}(?>(?:{inside}{escape})*){quote}?"


def _between(opener: str, closer: str) -> str:
    return rf"{opener}[\s\S]*?(?:{closer}|\Z)"


def _triple(quote: str) -> str:
    return rf"{quote * 3}(?>(?:[^{quote}\\]++|\\[\s\S]?|{quote}(?!{quote * 2}))*)(?:{quote * 3})?"


_DOUBLE, _SINGLE = _quoted('"'), _quoted("'")
_TRIPLES = (_triple('"'), _triple("'"))
_AFTER_F = r"(?:(?<=\b[fF].)|(?<=\b(?:[rR][fF]|[fF][rR]).))"
# Since Python 3.12 the field of an f-string may hold the string's own quote.
_F_STRINGS = tuple(
    _quoted(quote, hole=r"\{\{|\{[^{}\n]*+\}").replace(quote, quote + _AFTER_F, 1) for quote in "\"'"
)
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,9})'"
_HASH, _WORD_HASH = r"#[^\n]*", r"#(?<!\S#)[^\n]*"
_BLOCK_COMMENT = _between(r"/\*", r"\*/")
_SLASHES = rf"//[^\n]*|{_BLOCK_COMMENT}"
_SCRIPT = (
    _DOUBLE,
    _SINGLE,
    _quoted("`", lines=True, hole=r"\$\{[^{}]*+\}"),
    # A regular expression, known from a division by what stands before it.
    r"/(?:(?<=[(,=:\[!&|?]/)|(?<=[(,=:\[!&|?>] /)|(?<=return /))(?>(?:\\.|\[[^\]\[\n]*+\]|[^/\n])*)/?",
    # The text of a JSX element.
    r"(?<=[>}])(?<!=>)[^<>{}]++(?=</)|(?<=[\w\"/}]>)[^<>{}();=]++(?=[<{])",
)
_HEREDOC = r"<<(?<!<<<)-?[ ]?[\\'\"]?(?P<word>[A-Za-z_]\w*+)[\s\S]*?(?:\n[ \t]*(?P=word)(?![^\r\n])|\Z)"
_C = (_between(r'R"(?P<tag>\w{0,16})\(', r'\)(?P=tag)"'), _DOUBLE, _CHARACTER)

# For each language: its comments, and its strings.
_LITERALS: dict[str, tuple[str, tuple[str, ...]]] = {
    "python": (_HASH, (*_TRIPLES, *_F_STRINGS, _DOUBLE, _SINGLE)),
    "javascript": (_SLASHES, _SCRIPT),
    "typescript": (_SLASHES, _SCRIPT),
    "go": (_SLASHES, (_DOUBLE, _CHARACTER, _quoted("`", lines=True, escapes=False))),
    "rust": (
        _SLASHES,
        (_between(r'\b[bc]?r(?P<tag>#{0,16})"', '"(?P=tag)'), _quoted('"', lines=True), _CHARACTER),
    ),
    "java": (_SLASHES, (_TRIPLES[0], _DOUBLE, _CHARACTER)),
    "c": (_SLASHES, _C),
    "cpp": (_SLASHES, _C),
    "solidity": (_SLASHES, (_DOUBLE, _SINGLE)),
    "bash": (
        _WORD_HASH,
        (_HEREDOC, r"\\.", _quoted('"', lines=True), _quoted("'", lines=True, escapes=False)),
    ),
    "sql": (
        rf"--[^\n]*|#(?<!\S#) [^\n]*|{_BLOCK_COMMENT}",
        (
            # A backslash escapes a quote in some dialects only: where a word goes on after it, it did.
            r"'(?>(?:\\\\|\\'(?=\w)|[^'])*)'?",
            _quoted('"', lines=True, escapes=False),
            _quoted("`", escapes=False),
            r"\[[^\]\[\n'‘]*+\]",
            _between(r"\$(?P<tag>[A-Za-z_]{0,32})\$", r"\$(?P=tag)\$"),
        ),
    ),
    "json": (_SLASHES, (_DOUBLE,)),
    "toml": (_HASH, (_TRIPLES[0], _between("'''", "'''"), _DOUBLE, _quoted("'", escapes=False))),
    "yaml": (
        _WORD_HASH,
        (
            r"[|>](?<=[:-] .)[-+\d]{0,2}\r?\n(?P<indent> ++).*(?>(?:\n(?:(?P=indent).*|[ \r]*+(?=\n)))*)",
            rf"(?<!\w)(?:{_DOUBLE}|{_SINGLE})",
        ),
    ),
}
LEXED = tuple(_LITERALS)


@cache
def literals(language: str) -> re.Pattern[str]:
    """Matches a string or a comment (the group `comment`). Other languages are read as Python is."""
    comments, strings = _LITERALS.get(language, _LITERALS["python"])
    return re.compile("|".join((f"(?P<comment>{comments})", *strings)))


def without_literals(code: str, language: str) -> str:
    """The code with comments blanked out and strings filled with quotes. Offsets are kept."""
    return literals(language).sub(_filler, code)


def _filler(literal: re.Match[str]) -> str:
    return (" " if literal.lastgroup == "comment" else '"') * (literal.end() - literal.start())
