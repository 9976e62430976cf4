"""Which lines of a file a new text lacks, and what stands in their place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from unfence.files.diffing import replacements
from unfence.languages import language_of_path

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_COMMENT = re.compile(r"#(?![a-z\[!])|//|\{?/\*|\*(?:/| |$)|-- |;|<!--|\{#|(?i:rem) ")
_DOTS = re.compile(
    r"""(?: ^[-(\[*_"']*+[ ]? | [:={][ ]*+["']? | [ ]\[[ ]? )  # Alone, or as a whole body, value or list.
        (?:\.\.\.|…) (?![\w$(\[{.])""",
    re.VERBOSE,
)
# `pass  # As before.` and `{ /* As before. */ }`
_EMPTY_BODY = re.compile(r"(?:^|: )pass\b|\{ */\*.*\*/ *\}|>\s*+<!--.*-->\s*+</")


@dataclass(frozen=True, slots=True)
class Gap:
    """A place where old lines are gone. A line that has moved, or has only changed, is not gone."""

    gone: list[str]
    instead: list[str]
    """The lines there that are wholly new."""
    dots: list[str]
    remarks: list[str]
    """New comments there, and bodies that hold nothing else."""
    ends_in_a_remark: bool
    is_at_an_edge: bool
    """No old line is kept above it, or none below."""


def gaps(before: str, after: str, *, has_comments: bool = True) -> Iterator[Gap]:
    old, new = lines_of(before), lines_of(after)
    removed, added = Counter(old) - Counter(new), Counter(new) - Counter(old)
    has_dots = _DOTS.search if has_comments else _DOTS.match
    commented_out = {line.lstrip("#/;- ") for line in added}
    for gone, come, is_at_an_edge in replacements(old, new):
        gone = [line for line in gone if removed[line] and line not in commented_out]
        come = [line for line in come if added[line]]
        dots = [] if any(map(has_dots, gone)) else list(filter(has_dots, come))
        remarks = [line for line in come if has_comments and (is_comment(line) or _EMPTY_BODY.search(line))]
        marks = {*dots, *remarks}
        code = [line for line in come if line not in marks]
        comments = [line for line in gone if has_comments and is_comment(line)]
        statements = [line for line in gone if not (has_comments and is_comment(line))]
        lost = [*_unlike(statements, code), *_unlike(comments, come)]
        if lost:
            remarks = _unlike(remarks, comments)
            ends_in_a_remark = bool(remarks) and remarks[-1] == come[-1]
            yield Gap(lost, _unlike(code, gone), dots, remarks, ends_in_a_remark, is_at_an_edge)


def _unlike(lines: list[str], others: list[str]) -> list[str]:
    """The lines that do not have most of their words in the others. Each word there counts once."""
    pool = Counter(word for line in others for word in words_of(line))
    unlike = []
    for line in lines:
        words = Counter(words_of(line))
        shared = words & pool
        if shared.total() * 2 > words.total():
            pool.subtract(shared)
        elif words:
            unlike.append(line)
    return unlike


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
