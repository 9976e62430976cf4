"""The proof that a block is the whole of the file that it would replace.

Each rule gives what would be lost. A block is whole only if none gives anything.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property

from unfence.files.structure import structure_of
from unfence.files.structure.entry import Structure
from unfence.files.text import is_prose, lines_of
from unfence.files.whole.entries import lost_entries
from unfence.files.whole.gaps import Gap, gaps

_FEWEST_LINES_THAT_VOUCH = 3
_SHORTEST_RUN = 3
_LONGEST_PLACEHOLDER = 100
# What a line names, in a file that has no parser.
_NAME = re.compile(
    r"""(?P<heading> \#{1,6}[ ].+ | <h[1-6]\b.+ | \[[^\]]++\]$ )
      | (?P<selector> [.\#@:*\[][^{};(]{0,200}+ | \w[^{};(=]{0,200}+ ) (?=\{)  # And `server {`, `class A {`.
      | (?:\w++[ ]){0,4}? (?:def|class|function|func|fun|fn|sub|module)[ ] (?P<definition> [\w.$:]++ )
      | (?:[\w<>\[\],?*&:]++[ ]){1,6} (?P<method> \w++ ) \([^;=]*\{$
      | (?P<table> (?i:(?:create|alter)[ ](?:\w++[ ]){0,3}?(?:table|view|index|function|trigger|type)[ ]
                       (?:if[ ]not[ ]exists[ ])?) [^\s(]++ )
      | (?P<instruction> FROM|CMD|ENTRYPOINT|WORKDIR|USER|EXPOSE|(?:ENV|ARG)[ ]\w++ ) \b
      | (?:export[ ])? (?P<key> [\w.%/$-]++ ) [ ]*+[:?+]?[:=](?!//)  # And a target, or a property of CSS.
      | <.{0,300}?[ ] (?P<element> id=["'][^"']++["'] )
    """,
    re.VERBOSE,
)


def losses(path: str, before: str, after: str, *, is_merged: bool = False) -> list[str]:
    """What the first rule that fails gives. The texts have `\\n` line ends and no BOM."""
    versions = _Versions(path, before, after, is_merged)
    return next(filter(None, (list(dict.fromkeys(rule(versions))) for rule in RULES)), [])


class _Versions:
    def __init__(self, path: str, before: str, after: str, is_merged: bool) -> None:
        self.path, self.before, self.after = path, before, after
        self.is_prose = is_prose(path)
        old = structure_of(path, before)
        new = old and structure_of(path, after)
        self.parsed = (old, new) if old and new else None
        kept = Counter(lines_of(before)) & Counter(lines_of(after))
        lines_kept = sum(any(map(str.isalnum, line)) for line in kept)
        self.is_vouched_for = lines_kept >= _FEWEST_LINES_THAT_VOUCH and not is_merged
        """The model repeated so much of the file that it can hardly have meant a part."""

    @cached_property
    def gaps(self) -> list[Gap]:
        texts = map(_without_imports, self.parsed) if self.parsed else (self.before, self.after)
        return list(gaps(*texts, has_comments=not self.is_prose))

    def name_in(self, line: str) -> str | None:
        named = _NAME.match(line[:1000])
        if not (named and named.lastgroup) or (self.is_prose and named.lastgroup != "heading"):
            return None
        return (
            None
            if line[0] == "#" and not self.is_prose and named["heading"]
            else named[named.lastgroup].strip()
        )

    @cached_property
    def new_names(self) -> Counter[str | None]:
        return Counter(map(self.name_in, lines_of(self.after)))


def _entries_are_kept(versions: _Versions) -> Iterator[str]:
    """With a parser: each definition, key, item, statement and import is there, or is plainly renamed."""
    if versions.parsed:
        yield from lost_entries(*versions.parsed, is_vouched_for=versions.is_vouched_for)


def _names_are_kept(versions: _Versions) -> Iterator[str]:
    """Without one: so is each heading, selector, table, target and key. A renamed one keeps its next line."""
    if versions.parsed:
        return
    old, new = ([*lines_of(text), "", ""] for text in (versions.before, versions.after))
    old_names = Counter(map(versions.name_in, old))
    missing = old_names - versions.new_names
    renamed = {
        (new[at - 1], *new[at + 1 : at + 3])
        for at, line in enumerate(new)
        if not old_names[versions.name_in(line)] and versions.is_vouched_for
    }
    for at, line in enumerate(old):
        name = versions.name_in(line)
        is_a_head = line.endswith(("{", "(", ":")) or line.startswith(("#", "<h", "[", "def ", "function "))
        if name and missing[name] and not (is_a_head and (old[at - 1], *old[at + 1 : at + 3]) in renamed):
            if not versions.new_names[name] or line not in new:
                yield name


def _no_lines_are_gone(versions: _Versions) -> Iterator[str]:
    """Old lines may be rewritten, between lines that are kept. They may not simply be missing."""
    for gap in versions.gaps:
        gone = gap.gone
        if versions.parsed:
            is_lost = not (gap.instead or gap.remarks) and (gap.is_at_an_edge or len(gone) >= _SHORTEST_RUN)
        else:
            gone = [line for line in gone if not versions.name_in(line)]
            is_lost = not _is_rewritten(gap, gone, versions)
        if is_lost:
            yield from (line[:60] for line in gone)


def _is_rewritten(gap: Gap, gone: list[str], versions: _Versions) -> bool:
    old, new = (sum(map(len, lines)) for lines in (gone, [*gap.instead, *gap.remarks]))
    may_be_a_placeholder = versions.is_prose and len(gap.instead) == 1 and new < _LONGEST_PLACEHOLDER
    return versions.is_vouched_for and new * 2 >= old and not (gap.is_at_an_edge or may_be_a_placeholder)


def _without_imports(file: Structure) -> str:
    """The first rule has judged those."""
    imports = [entry for entry in file.root.children if entry.role == "import"]
    starts, ends = [0, *(entry.end for entry in imports)], [*(entry.start for entry in imports), None]
    return "".join(file.text[start:end] for start, end in zip(starts, ends, strict=True))


RULES: tuple[Callable[[_Versions], Iterator[str]], ...] = (
    _entries_are_kept,
    _names_are_kept,
    _no_lines_are_gone,
)
