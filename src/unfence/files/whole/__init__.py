"""The proof that a block is the whole of the file that it would replace.

Each rule gives what would be lost. A block is whole only if none gives anything.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator

from unfence.files.secrets import is_secret
from unfence.files.structure import structure_of
from unfence.files.structure.entry import Structure
from unfence.files.text import is_prose, lines_of, words_of
from unfence.files.whole.entries import EntryComparison
from unfence.files.whole.gaps import Gap, gaps

_FEWEST_LINES_THAT_VOUCH = 3
_LONGEST_PLACEHOLDER = 100
_LONGEST_PLAIN_SETTING = len("development")
# What a part repeats too, to show where it belongs: imports, lines that open or close something, bare tags.
_FRAME = re.compile(r"(?:import|from|use|using|package|#include)\b.*|.*[{(\[:]|\W*+|end|(?>(?:<[^<>]*+>)+)")
_SETTING = re.compile(r"""(?<![\w.-])([\w.-]++)["']? *+[=:] *+(["']?)([^\s"']++)""")
_CREDENTIAL = re.compile(r"(?:pass(?:word|wd)?|pwd|secret|token|[_.-]key|apikey)$", re.IGNORECASE)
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


def losses(path: str, before: str, after: str, part: str | None = None) -> list[str]:
    """What the first rule that fails gives. `part` is the block, if `after` is what merging it makes.

    The texts have `\\n` line ends and no BOM.
    """
    versions = _Versions(path, before, after, part or after)
    return next(filter(None, (list(dict.fromkeys(rule(versions))) for rule in RULES)), [])


class _Versions:
    def __init__(self, path: str, before: str, after: str, block: str) -> None:
        self.path, self.before, self.after, self.is_prose = path, before, after, is_prose(path)
        kept = set(lines_of(before)).intersection(lines_of(block))
        content = [line for line in kept if not _FRAME.fullmatch(line[:1000])]
        self.is_vouched_for = len(content) >= _FEWEST_LINES_THAT_VOUCH
        """The model repeated so much that it can hardly have meant to show only what is new."""
        self.last_line = next(filter(words_of, reversed(lines_of(block))), "")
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
    if parsed := versions.parsed:
        yield from parsed.missing(parsed.old.root, parsed.new.root)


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


def _lines_are_kept(versions: _Versions) -> Iterator[str]:
    """Each old line is there, is changed or moved, or has new text in its place."""
    parsed = versions.parsed
    texts = map(_without_imports, (parsed.old, parsed.new)) if parsed else (versions.before, versions.after)
    for gap in gaps(*texts, has_comments=not versions.is_prose):
        # A new comment may stand for them, whatever it says.
        may_be_left_out = gap.remarks and (gap.code_lines > 1 or len(gap.gone) > 2 * len(gap.remarks))
        lost = gap.gone if may_be_left_out else (_lost_code if parsed else _lost_text)(gap, versions)
        yield from (line[:60] for line in lost)


def _lost_code(gap: Gap, versions: _Versions) -> list[str]:
    """Fewer lines may replace old ones, but not where the block ends: it may stop after what is new."""
    new = len(gap.instead) + (0 if gap.code_lines else len(gap.remarks))
    is_the_end = gap.is_at_an_edge or versions.last_line in gap.instead
    if versions.parsed and versions.is_vouched_for and not is_the_end:
        is_replaced = new * 2 >= len(gap.gone) or versions.parsed.is_rewritten_elsewhere(gap.gone)
    else:
        had_a_return = any(line.startswith("return ") for line in gap.gone[-1:])
        returns = any(line.startswith(("return", "raise", "throw")) for line in gap.instead)
        is_replaced = new >= len(gap.gone) and (returns or not had_a_return)
    return [] if is_replaced else gap.gone


def _lost_text(gap: Gap, versions: _Versions) -> list[str]:
    """No parser tells a new row from a changed one, so new text counts only between kept lines."""
    gone = [line for line in gap.gone if not versions.name_in(line)]
    if gap.is_at_an_edge or not versions.is_vouched_for:
        reworded = [] if versions.is_prose and versions.is_vouched_for else gap.reworded
        return gone or [line for line in reworded if not versions.name_in(line)]
    old, new = (sum(map(len, lines)) for lines in (gone, [*gap.instead, *gap.remarks]))
    return gone if new * 2 < old or (versions.is_prose and new < _LONGEST_PLACEHOLDER) else []


def _without_imports(file: Structure) -> str:
    """The first rule has judged them."""
    imports = [entry for entry in file.root.walk() if entry.role == "import"]
    starts, ends = [0, *(entry.end for entry in imports)], [*(entry.start for entry in imports), None]
    return "".join(file.text[start:end] for start, end in zip(starts, ends, strict=True))


def _secrets_are_kept(versions: _Versions) -> Iterator[str]:
    """A model that has not seen a password writes `your-password` for it."""
    is_a_program = bool(versions.parsed and versions.parsed.old.program)
    old, new = _settings(versions.before, is_a_program), _settings(versions.after, is_a_program)
    keys, kept, holds_secrets = dict(new), set(new), is_secret(versions.path, versions.before)
    for key, value in old:
        is_long = holds_secrets and len(value) > _LONGEST_PLAIN_SETTING
        if (is_long or _CREDENTIAL.search(key)) and key in keys and (key, value) not in kept:
            yield f"the value of {key}"


def _settings(text: str, is_a_program: bool) -> list[tuple[str, str]]:
    """In a program, a value without quotes is code."""
    return [(key, value) for key, quote, value in _SETTING.findall(text) if quote or not is_a_program]


RULES: tuple[Callable[[_Versions], Iterator[str]], ...] = (
    _entries_are_kept,
    _names_are_kept,
    _lines_are_kept,
    _secrets_are_kept,
)
