"""Where the strings and comments of each language lie.

Every pattern here also matches a literal that is left open, up to where it would have had to close,
so that a scan never reads the same text twice. Groups repeat as `(?>(?:a|b)*)`, because Python before 3.11.5
misreads a possessive repeat of a group.
"""

from __future__ import annotations

from typing import NamedTuple


class Literals(NamedTuple):
    comments: str
    strings: tuple[str, ...]


def _quoted(quote: str, *, lines: bool = False, escapes: bool = True, hole: str = "") -> str:
    stops = quote + ("" if lines else r"\n") + (r"\\" if escapes else "")
    inside = rf"{hole}|[^{stops}]" if hole else rf"[^{stops}]++"
    escape = r"|\\[\s\S]?" if escapes else ""
    return f"{quote}(?>(?:{inside}{escape})*){quote}?"


def _between(opener: str, closer: str) -> str:
    return rf"{opener}[\s\S]*?(?:{closer}|\Z)"


def _triple(quote: str) -> str:
    return rf"{quote * 3}(?>(?:[^{quote}\\]++|\\[\s\S]?|{quote}(?!{quote * 2}))*)(?:{quote * 3})?"


def _heredoc(opener: str, after: str = r"(?![^\r\n])") -> str:
    return _between(rf"{opener}(?P<word>[A-Za-z_]\w*+)", rf"\n[ \t]*(?P=word){after}")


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
_LONG_DOUBLE, _LONG_SINGLE = _quoted('"', lines=True), _quoted("'", lines=True)
_RAW_TRIPLE = _between('"""', '"""+')

PYTHON = Literals(_HASH, (*_TRIPLES, *_F_STRINGS, _DOUBLE, _SINGLE))
JAVASCRIPT = Literals(_SLASHES, _SCRIPT)
GO = Literals(_SLASHES, (_DOUBLE, _CHARACTER, _quoted("`", lines=True, escapes=False)))
RUST = Literals(_SLASHES, (_between(r'\b[bc]?r(?P<tag>#{0,16})"', '"(?P=tag)'), _LONG_DOUBLE, _CHARACTER))
JAVA = Literals(_SLASHES, (_TRIPLES[0], _DOUBLE, _CHARACTER))
KOTLIN = Literals(_SLASHES, (_RAW_TRIPLE, _quoted('"', hole=r"\$\{[^{}\n]*+\}"), _CHARACTER))
CSHARP = Literals(_SLASHES, (_RAW_TRIPLE, r'@\$?"(?>(?:[^"]++|"")*)"?', _DOUBLE, _CHARACTER))
C = Literals(_SLASHES, (_between(r'R"(?P<tag>\w{0,16})\(', r'\)(?P=tag)"'), _DOUBLE, _CHARACTER))
SOLIDITY = Literals(_SLASHES, (_DOUBLE, _SINGLE))
RUBY = Literals(
    rf"{_HASH}|{_between(r'=begin(?<!.=begin)', r'=end(?<!.=end)')}",
    (_heredoc(r"<<[~-]?['\"]?(?=[A-Z])"), _quoted('"', lines=True, hole=r"#\{[^{}\n]*+\}"), _SINGLE),
)
PHP = Literals(rf"{_SLASHES}|#(?!\[)[^\n]*", (_heredoc(r"<<<['\"]?", r"\b"), _LONG_DOUBLE, _LONG_SINGLE))
BASH = Literals(
    _WORD_HASH,
    (_heredoc(r"<<(?<!<<<)-?[ ]?[\\'\"]?"), r"\\.", _LONG_DOUBLE, _quoted("'", lines=True, escapes=False)),
)
SQL = Literals(
    rf"--[^\n]*|#(?<!\S#) [^\n]*|{_BLOCK_COMMENT}",
    (
        # A backslash escapes a quote in some dialects only: where a word goes on after it, it did.
        r"'(?>(?:\\\\|\\'(?=\w)|[^'])*)'?",
        _quoted('"', lines=True, escapes=False),
        _quoted("`", escapes=False),
        r"\[[^\]\[\n'‘]*+\]",
        _between(r"\$(?P<tag>[A-Za-z_]{0,32})\$", r"\$(?P=tag)\$"),
    ),
)
JSON = Literals(_SLASHES, (_DOUBLE,))
TOML = Literals(_HASH, (_TRIPLES[0], _between("'''", "'''"), _DOUBLE, _quoted("'", escapes=False)))
YAML = Literals(
    _WORD_HASH,
    (
        r"[|>](?<=[:-] .)[-+\d]{0,2}\r?\n(?P<indent> ++).*(?>(?:\n(?:(?P=indent).*|[ \r]*+(?=\n)))*)",
        rf"(?<!\w)(?:{_DOUBLE}|{_SINGLE})",
    ),
)
MARKUP = Literals(_between("<!--", "-->"), (rf"(?<==)(?:{_DOUBLE}|{_SINGLE})",))
CSS = Literals(_BLOCK_COMMENT, (_DOUBLE, _SINGLE))
