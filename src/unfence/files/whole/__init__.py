"""The proof that a block is the whole of the file that it would replace.

Each rule gives what would be lost. A block is whole only if none gives anything.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator

from unfence.files.structure import structure_of
from unfence.files.structure.entry import Entry, Structure
from unfence.files.text import is_prose, lines_of
from unfence.files.whole.entries import EntryComparison
from unfence.files.whole.gaps import Gap, gaps

_FEWEST_LINES_THAT_VOUCH = 3
_SHORTEST_RUN = 3
_LONGEST_PLACEHOLDER = 100
# What a part repeats too, to show where it belongs: imports, lines that open or close something, bare tags.
_FRAME = re.compile(r"(?:import|from|use|using|package|#include)\b.*|.*[{(\[:]|\W*+|end|(?:<[^<>]*+>)++")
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
        self.before, self.after, self.is_merged, self.is_prose = before, after, is_merged, is_prose(path)
        kept = set(lines_of(before)).intersection(lines_of(after))
        content = [line for line in kept if not _FRAME.fullmatch(line[:1000])]
        self.is_vouched_for = len(content) >= _FEWEST_LINES_THAT_VOUCH and not is_merged
        """The model repeated so much of the file that it can hardly have meant a part."""
        old = structure_of(path, before)
        new = old and structure_of(path, after)
        self.parsed = EntryComparison(old, new, self.is_vouched_for) if old and new else None

    def name_in(self, line: str) -> str | None:
        named = _NAME.match(line[:1000])
        if not (named and named.lastgroup):
            return None
        # `# Title` is a heading in a page, and a comment anywhere else.
        counts = named["heading"] if self.is_prose else not (named["heading"] and line[0] == "#")
        return named[named.lastgroup].strip() if counts else None


def _entries_are_kept(versions: _Versions) -> Iterator[str]:
    """With a parser: each definition, key, item, statement and import is there, or is plainly renamed."""
    if versions.parsed:
        yield from versions.parsed.missing


def _names_are_kept(versions: _Versions) -> Iterator[str]:
    """Without one: so is each heading, selector, table, target and key. A renamed one keeps its next line."""
    if versions.parsed:
        return
    old, new = ([*lines_of(text), "", ""] for text in (versions.before, versions.after))
    old_names, new_names = (Counter(map(versions.name_in, lines)) for lines in (old, new))
    missing, kept = old_names - new_names, set(new)
    renamed = {_neighbours(new, at) for at, line in enumerate(new) if not old_names[versions.name_in(line)]}
    for at, line in enumerate(old):
        name = versions.name_in(line)
        is_renamed = versions.is_vouched_for and _HEAD.search(line) and _neighbours(old, at) in renamed
        if name and missing[name] and not (is_renamed or (new_names[name] and line in kept)):
            yield name


def _neighbours(lines: list[str], at: int) -> tuple[str, ...]:
    return lines[at - 1], *lines[at + 1 : at + 3]


def _no_code_is_gone(versions: _Versions) -> Iterator[str]:
    """With a parser: old lines may be rewritten or moved. They may not simply be missing."""
    if parsed := versions.parsed:
        for gap in gaps(_own_code(parsed.old, parsed.retired), _own_code(parsed.new, [])):
            if not _is_changed(gap, parsed, is_trusted=versions.is_vouched_for or versions.is_merged):
                yield from (line[:60] for line in gap.gone)


def _is_changed(gap: Gap, parsed: EntryComparison, *, is_trusted: bool) -> bool:
    """A last function that has lost its `return` is cut short, whatever else is new in it."""
    if gap.gone[-1].startswith("return ") and (gap.is_at_an_edge or not is_trusted):
        return any(line.startswith(("return", "raise", "throw")) for line in gap.instead)
    if not is_trusted:
        return len(gap.instead) >= len(gap.gone)
    if gap.instead or gap.remarks or gap.is_at_an_edge:
        return bool(gap.instead or gap.remarks)
    return len(gap.gone) < _SHORTEST_RUN or parsed.is_rewritten_elsewhere(gap.gone)


def _own_code(file: Structure, retired: list[Entry]) -> str:
    """Without the imports and what is retired, which the first rule has judged."""
    imports = [entry for entry in file.root.children if entry.role == "import"]
    left_out = sorted([*imports, *retired], key=lambda entry: entry.start)
    starts, ends = [0, *(entry.end for entry in left_out)], [*(entry.start for entry in left_out), None]
    return "".join(file.text[start:end] for start, end in zip(starts, ends, strict=True))


def _no_text_is_gone(versions: _Versions) -> Iterator[str]:
    """Without one: old lines may only be rewritten, between lines that are kept."""
    for gap in (
        () if versions.parsed else gaps(versions.before, versions.after, has_comments=not versions.is_prose)
    ):
        gone = [line for line in gap.gone if not versions.name_in(line)]
        old, new = (sum(map(len, lines)) for lines in (gone, [*gap.instead, *gap.remarks]))
        may_be_a_placeholder = versions.is_prose and len(gap.instead) == 1 and new < _LONGEST_PLACEHOLDER
        if not versions.is_vouched_for or new * 2 < old or gap.is_at_an_edge or may_be_a_placeholder:
            yield from (line[:60] for line in gone)


RULES: tuple[Callable[[_Versions], Iterator[str]], ...] = (
    _entries_are_kept,
    _names_are_kept,
    _no_code_is_gone,
    _no_text_is_gone,
)
