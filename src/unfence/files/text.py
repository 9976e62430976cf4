"""A file's text as lines and words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from unfence.languages import language_of_path

LINE_WITH_ITS_END = re.compile(r"[^\n]*+\n|[^\n]++")
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_COMMENT = re.compile(r"#(?![a-z\[!])|//|\{?/\*|\*(?:/| |$)|-- |;|<!--|\{#|(?i:rem) ")


def plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def indent_width(line: str) -> int:
    return len(line) - len(line.lstrip())


def is_prose(path: str) -> bool:
    language = language_of_path(path)
    return language.kind == "text" if language else path.endswith((".mdx", ".rst", ".adoc"))


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def lines_of(text: str) -> list[str]:
    """Those that are not blank, without the white space round them."""
    return list(filter(None, map(str.strip, text.split("\n"))))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def share_kept(old: Sequence[str], new: Sequence[str]) -> float:
    return (Counter(old) & Counter(new)).total() / len(old) if old else 0
