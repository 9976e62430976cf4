"""Rules for whether several blocks are one program, by what they define, import and use.

A program has one end: the block that does something, or that sets what nothing else uses. A second end is
an alternative, an undo or a warning as often as it is a next step.
"""

from __future__ import annotations

import re

from unfence.code.select.candidates import CodeCandidate, CodeSelection, union
from unfence.code.select.wording import offers_a_version

_FILE_HEAD = re.compile(r"^(?:package \w|#!/|pragma solidity)", re.MULTILINE)
_HEADER_GUARD = re.compile(r"#pragma once|#ifndef (\w++)\n#define \1\n")
_METHOD = re.compile(r"(?>(?:@.*\n)*)(?:async )?def \w++\((?:self|cls)\b")
_CLASS = re.compile(r"\b(?:class|interface|enum|record|struct) \w")
_IMPORT = re.compile(
    r"^(?:from (?P<module>[\w.]++) import (?P<members>\([^()]*+\)|[^#\n]++)"  # from a import b
    r"|(?:import (?:type )?|(?:const|let|var) )(?P<bound>[\w$]*+,? ?(?:\{[^{}]*+\}|\* as \w++)?) ?"
    r"(?:from |= require\()[\"'](?P<source>[^\"'\n]++)"  # import { b } from "a"
    r"|(?:import|use) (?P<modules>[\w.:, ]++))",  # import a as b
    re.MULTILINE,
)
_IMPORTED = re.compile(r"([\w$.*]++(?>(?:::\w++)*))(?:(?: as |: ?)([\w$]++))?")
_ANY_IMPORT = re.compile(r"^(?:import |using [\w.]++;)", re.MULTILINE)


def is_in_an_unwanted_file(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Exactly one named file defines all that is wanted. A block without a name goes with the one before."""
    if not selection.wanted or not any(each.piece.filename for each in selection.every[1:]):
        return False
    files: dict[str | None, list[CodeCandidate]] = {}
    name = None
    for each in selection.every:
        name = each.piece.filename or name
        files.setdefault(name, []).append(each)
    holders = [file for file in files.values() if selection.wanted <= union(each.defined for each in file)]
    return len(files.keys() - {None}) > 1 and len(holders) == 1 and block not in holders[0]


def has_another_file_name(block: CodeCandidate, selection: CodeSelection) -> bool:
    name = block.piece.filename
    return bool(name) and any(each.piece.filename not in (None, name) for each in selection.earlier(block))


def belongs_inside(block: CodeCandidate, selection: CodeSelection) -> bool:
    """It is a method, or is indented further than the first block."""
    first = selection.kept[0]
    if block is first or not block.language.is_program:
        return False
    if block.language.functions_are_methods and block.defined and _CLASS.search(first.bare):
        return not _CLASS.search(block.bare)
    return block.piece.indent > first.piece.indent + 1 or bool(_METHOD.match(block.text))


def is_a_second_document(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Queries and documents are never joined."""
    return not block.language.is_program and block is not selection.kept[0]


def is_an_unwanted_module(block: CodeCandidate, selection: CodeSelection) -> bool:
    """The blocks are separate files, and another one alone defines all that is wanted."""
    holders = [each for each in selection.kept if selection.wanted and selection.wanted <= each.defined]
    if len(holders) != 1 or block is holders[0]:
        return False
    are_files = (begins_another_module(each, selection) for each in selection.kept)
    return "other_file" in selection.left_out or any(are_files)


def begins_another_module(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Joined to the earlier blocks, it would declare something twice or in the wrong place."""
    earlier, language = selection.earlier(block), block.language
    if not earlier:
        return False
    if _FILE_HEAD.search(block.text) or any(map(is_a_header, [*earlier, block])):
        return True
    once = f"(?m)^{language.once_a_file or '(?!)'}"
    if re.search(once, block.text) and re.search(once, "\n".join(each.text for each in earlier)):
        return True
    if language.imports_come_first:
        return bool(_ANY_IMPORT.search(block.text)) and any(each.defined for each in earlier)
    return any(_imports_clash(each, block) for each in earlier)


def sets_a_variable_again(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Afresh; or by changing it a second time, which looks just like another way to change it."""
    earlier = selection.earlier(block)
    if not (earlier and block.assigned):
        return False
    if any(_starts_again(each, block) for each in earlier) and not _is_offered(block):
        return True
    changed = union(statement.updated for each in earlier for statement in each.top_level)
    return bool(changed & block.assigned & block.needed) and not block.before.says("next_step")


def adds_to_a_whole_script(block: CodeCandidate, selection: CodeSelection) -> bool:
    first = selection.kept[0]
    return block is not first and first.text.startswith("#!") and not block.defined


def is_a_second_end(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Unless it builds on an earlier block and is called the next step."""
    if not (_follows_an_end(block, selection) and _is_an_end(block, selection)) or _is_offered(block):
        return False
    return not (_builds_on(block, selection) and block.before.says("next_step"))


def acts_without_a_link(block: CodeCandidate, selection: CodeSelection) -> bool:
    """It is the first end of the program, and shares no name with the other blocks."""
    if (block.defined and block is selection.kept[0]) or not _is_an_end(block, selection):
        return False
    is_linked = any(link(block, selection) for link in (_builds_on, _is_used, _uses_an_import))
    return not (is_linked or _is_offered(block) or _follows_an_end(block, selection))


def would_run_together(block: CodeCandidate, selection: CodeSelection) -> bool:
    """A blank line ends no statement of JavaScript, and after `?>` PHP is text."""
    if block is selection.kept[0]:
        return False
    end = selection.earlier(block)[-1].bare.rstrip()
    is_open = block.language.name in ("javascript", "typescript") and not end.endswith(";")
    return (is_open and block.bare.lstrip().startswith(("(", "["))) or end.endswith("?>")


def are_rivals(old: CodeCandidate, new: CodeCandidate, selection: CodeSelection) -> bool:
    """Whether the two would not be joined, whatever the prose says."""
    is_whole = not old.language.is_program or old.text.startswith("#!")
    return is_whole or _starts_again(old, new) or (_is_an_end(old, selection) and _is_an_end(new, selection))


def is_a_header(block: CodeCandidate) -> bool:
    return bool(_HEADER_GUARD.match(block.text))


def _is_offered(block: CodeCandidate) -> bool:
    return bool(block.defined) and (offers_a_version(block.before) or block.before.says("next_step"))


def _follows_an_end(block: CodeCandidate, selection: CodeSelection) -> bool:
    return any(_is_an_end(each, selection) for each in selection.earlier(block))


def _builds_on(block: CodeCandidate, selection: CodeSelection) -> bool:
    return any((each.assigned | each.defined) & block.needed for each in selection.earlier(block))


def _uses_an_import(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Beside a definition, that is too little: the block may be any other use of the module."""
    imported = union(each.imported for each in selection.earlier(block))
    return bool(imported & block.needed) and not any(each.defined for each in selection.others(block))


def _starts_again(old: CodeCandidate, new: CodeCandidate) -> bool:
    return bool((old.assigned | old.defined) & (new.assigned - new.needed))


def _is_used(block: CodeCandidate, selection: CodeSelection) -> bool:
    return bool(block.assigned & selection.wanted.union(*(each.needed for each in selection.kept)))


def _is_an_end(block: CodeCandidate, selection: CodeSelection) -> bool:
    return bool(block.actions or (block.assigned and not block.defined and not _is_used(block, selection)))


def _imports_clash(old: CodeCandidate, new: CodeCandidate) -> bool:
    """One name comes from two places. Or it is imported twice, in a language that does not allow that."""
    before, now = ({**_imports(each.text), **dict.fromkeys(each.defined, "")} for each in (old, new))
    shared = [(before[name], now[name]) for name in before.keys() & now.keys()]
    return any(first != second or (first and not old.language.redefines) for first, second in shared)


def _imports(code: str) -> dict[str, str]:
    """From each imported name to its module."""
    return {
        alias or name: line["module"] or line["source"] or name
        for line in _IMPORT.finditer(code)
        for name, alias in _IMPORTED.findall(line["members"] or line["bound"] or line["modules"] or "")
        if alias or name != "*"
    }
