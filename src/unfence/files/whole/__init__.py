"""The proof that a block is the whole of the file that it would replace.

Each rule gives what would be lost. A block is whole only if none gives anything.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property

from unfence.files.structure import structure_of
from unfence.files.structure.entry import Entry, Structure
from unfence.files.text import is_prose, lines_of
from unfence.files.whole.entries import EntryComparison
from unfence.files.whole.gaps import Gap, gaps

_FEWEST_LINES_THAT_VOUCH = 3
_SHORTEST_RUN = 3
_LONGEST_PLACEHOLDER = 100
_HEAD = re.compile(r"^(?:#|<h|\[|def |function )|[{(:]$")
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
        kept = Counter(lines_of(before)) & Counter(lines_of(after))
        lines_kept = sum(any(map(str.isalnum, line)) for line in kept)
        self.is_vouched_for = lines_kept >= _FEWEST_LINES_THAT_VOUCH and not is_merged
        """The model repeated so much of the file that it can hardly have meant a part."""
        old = structure_of(path, before)
        new = old and structure_of(path, after)
        self.parsed = EntryComparison(old, new, self.is_vouched_for) if old and new else None

    @cached_property
    def gaps(self) -> list[Gap]:
        texts = self.before, self.after
        if self.parsed:
            texts = (
                _without_imports(self.parsed.old, self.parsed.retired),
                _without_imports(self.parsed.new, []),
            )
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
        yield from versions.parsed.missing


def _names_are_kept(versions: _Versions) -> Iterator[str]:
    """Without one: so is each heading, selector, table, target and key. A renamed one keeps its next line."""
    if versions.parsed:
        return
    old, new = ([*lines_of(text), "", ""] for text in (versions.before, versions.after))
    old_names = Counter(map(versions.name_in, old))
    missing, kept = old_names - versions.new_names, set(new)
    renamed = {_neighbours(new, at) for at, line in enumerate(new) if not old_names[versions.name_in(line)]}
    for at, line in enumerate(old):
        if (
            (name := versions.name_in(line))
            and missing[name]
            and not (versions.new_names[name] and line in kept)
        ):
            if not (versions.is_vouched_for and _HEAD.search(line) and _neighbours(old, at) in renamed):
                yield name


def _neighbours(lines: list[str], at: int) -> tuple[str, ...]:
    return lines[at - 1], *lines[at + 1 : at + 3]


def _no_lines_are_gone(versions: _Versions) -> Iterator[str]:
    """Old lines may be rewritten, between lines that are kept. They may not simply be missing."""
    for gap in versions.gaps:
        gone = [line for line in gap.gone if versions.parsed or not versions.name_in(line)]
        if not (
            _is_changed_code(gap, versions.parsed) if versions.parsed else _is_rewritten(gap, gone, versions)
        ):
            yield from (line[:60] for line in gone)


def _is_changed_code(gap: Gap, parsed: EntryComparison) -> bool:
    """A last function that has lost its `return` is cut short, whatever else is new in it."""
    if gap.is_at_an_edge and gap.gone[-1].startswith("return "):
        return any(line.startswith(("return", "raise")) for line in gap.instead)
    if gap.instead or gap.remarks:
        return True
    return not gap.is_at_an_edge and (
        len(gap.gone) < _SHORTEST_RUN or parsed.is_rewritten_elsewhere(gap.gone)
    )


def _is_rewritten(gap: Gap, gone: list[str], versions: _Versions) -> bool:
    old, new = (sum(map(len, lines)) for lines in (gone, [*gap.instead, *gap.remarks]))
    may_be_a_placeholder = versions.is_prose and len(gap.instead) == 1 and new < _LONGEST_PLACEHOLDER
    return versions.is_vouched_for and new * 2 >= old and not (gap.is_at_an_edge or may_be_a_placeholder)


def _without_imports(file: Structure, retired: list[Entry]) -> str:
    """And without what is retired. The first rule has judged those."""
    imports = [entry for entry in file.root.children if entry.role == "import"]
    left_out = sorted([*imports, *retired], key=lambda entry: entry.start)
    starts, ends = [0, *(entry.end for entry in left_out)], [*(entry.start for entry in left_out), None]
    return "".join(file.text[start:end] for start, end in zip(starts, ends, strict=True))


RULES: tuple[Callable[[_Versions], Iterator[str]], ...] = (
    _entries_are_kept,
    _names_are_kept,
    _no_lines_are_gone,
)
