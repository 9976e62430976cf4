"""Which lines of a file a new text lacks, and what stands in their place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from unfence.files.diffing import replacements
from unfence.files.text import is_comment, lines_of, words_of

_DOTS = re.compile(
    r"""(?: ^[-(\[*_"']*+[ ]? | [:={][ ]*+["']? | [ ]\[[ ]? )  # Alone, or as a whole body, value or list.
        (?:\.\.\.|…) (?![\w$(\[{.])""",
    re.VERBOSE,
)
# A comment beside code, or a closing tag: neither shows whether the line is kept.
_LINE_TAIL = re.compile(r"(?<=\S)(?:(?:  # | ++// ).*|</\w++>$)")
# `pass  # As before.` and `{ /* As before. */ }`
_EMPTY_BODY = re.compile(r"(?:^|: )pass\b|\{ */\*.*\*/ *\}|>\s*+<!--.*-->\s*+</")
# In a page, where `#` and `*` begin no comment: `<!-- As before. -->`, `*(As before.)*`
_ASIDE = re.compile(r"[*_]*+(?:<!--.*>|[(（].*[)）]|\[[^\]]*+\])[*_]*+")
_KEY = re.compile(r"(?:\w++ ){0,2}[\w\"'.$-]++(?:: | ?=(?!=))")


@dataclass(frozen=True, slots=True)
class Gap:
    """A place where old lines are gone. A line that has moved, or has only changed, is not gone."""

    gone: list[str]
    code_lines: int
    """How many of those are no comments."""
    reworded: list[str]
    """Lines that lack a word which they had, other than a number or the value of a key."""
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
    commented_out = {line.lstrip("#/;- ") for line in added}
    for gone, come, is_at_an_edge in replacements(old, new):
        gone = [line for line in gone if removed[line] and line not in commented_out]
        come = [line for line in come if added[line]]
        yield _gap(gone, come, is_at_an_edge, has_comments)


def _gap(gone: list[str], come: list[str], is_at_an_edge: bool, has_comments: bool) -> Gap:
    has_dots = _DOTS.search if has_comments else _DOTS.match
    dots = [] if any(map(has_dots, gone)) else list(filter(has_dots, come))
    comments, statements = _split(gone, is_comment if has_comments else _ASIDE.fullmatch)
    remarks, code = _split(come, _is_a_remark if has_comments else _ASIDE.fullmatch)
    code, remarks = _split(code, set(dots).__contains__)[1], _unlike(remarks, comments)
    lost_code = _unlike([_LINE_TAIL.sub("", line) for line in statements], code)
    ends_in_a_remark = bool(remarks) and remarks[-1] == come[-1]
    lost = [*lost_code, *_unlike(comments, come)]
    words = set(words_of(" ".join(come)))
    keyless = (line for line in statements if not _KEY.match(line))
    reworded = [line for line in keyless if not all(one in words or one.isdigit() for one in words_of(line))]
    return Gap(
        lost, len(lost_code), reworded, _unlike(code, gone), dots, remarks, ends_in_a_remark, is_at_an_edge
    )


def _is_a_remark(line: str) -> bool:
    return is_comment(line) or _EMPTY_BODY.search(line) is not None


def _split(lines: list[str], test: Callable[[str], object]) -> tuple[list[str], list[str]]:
    return list(filter(test, lines)), [line for line in lines if not test(line)]


def _unlike(lines: list[str], others: list[str]) -> list[str]:
    """The lines that have neither their key nor most of their words in the others. Each counts once."""
    pool = Counter(word for line in others for word in words_of(line))
    keys = Counter(key[0] for key in map(_KEY.match, others) if key)
    unlike = []
    for line in lines:
        words, key = Counter(words_of(line)), _KEY.match(line)
        shared = words & pool
        if shared.total() * 2 > words.total() or (key and keys[key[0]] > 0):
            pool.subtract(shared)
            keys.subtract([key[0]] if key else [])
        elif words:
            unlike.append(line)
    return unlike
