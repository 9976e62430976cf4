"""Whether several blocks are one program, by what they define, import and use.

A program has one end: the block that does something, or that sets what nothing else uses. A second end is
an alternative, an undo or a warning as often as it is a next step.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from unfence.code.select.candidates import Ambiguous, CodeCandidate
from unfence.code.select.imports import imports

_FILE_HEAD = re.compile(r"^(?:package \w|#!/|pragma solidity)", re.MULTILINE)
_IMPORTS_COME_FIRST = ("go", "java", "kotlin", "csharp")
_IMPORT = re.compile(r"^(?:import |using [\w.]++;)", re.MULTILINE)
_BINDING_IMPORT = re.compile(r"^(?:import .* from |use \w|const .*= require\().*", re.MULTILINE)


def are_separate_files(candidates: list[CodeCandidate]) -> bool:
    """Whether, joined, they would declare something twice, which the grammars would not notice."""
    once = candidates[0].language.once_a_file
    heads = sum(bool(re.search(f"(?m)^{once}", each.text)) for each in candidates) if once else 0
    lines = [line for each in candidates for line in set(_BINDING_IMPORT.findall(each.text))]
    begins_again = any(_FILE_HEAD.search(each.text) for each in candidates[1:])
    begins_again = begins_again or any(each.is_a_header for each in candidates)
    if candidates[0].language.name in _IMPORTS_COME_FIRST:
        defining = dropwhile(lambda each: not each.defined, candidates)
        begins_again = begins_again or any(_IMPORT.search(each.text) for each in list(defining)[1:])
    return begins_again or heads > 1 or len(lines) > len(set(lines)) or _import_clashes(candidates)


def _import_clashes(candidates: list[CodeCandidate]) -> bool:
    """Whether a block imports a name that another defines, or imports from another place."""
    sources: dict[str, str | None] = {}
    for each in candidates:
        own = {**imports(each.text), **dict.fromkeys(each.defined)}
        if any(sources.get(name, source) != source for name, source in own.items()):
            return True
        sources |= own
    return False


def first_apart(candidates: list[CodeCandidate], wanted: Sequence[str]) -> CodeCandidate | None:
    """The first block that nothing shows to belong with the others."""
    used = set(wanted).union(*(each.needed for each in candidates))
    has_definitions = any(each.defined for each in candidates)
    has_shebang = candidates[0].text.startswith("#!")
    imported: set[str] = set()
    given: set[str] = set()
    reworked: set[str] = set()
    has_ended = False
    for each in candidates:
        builds_on = not given.isdisjoint(each.needed)
        is_first, says = each is candidates[0], each.introduction.says
        is_used = not used.isdisjoint(each.assigned)
        starts_again = not given.isdisjoint(each.assigned - each.updated)
        if each.defined:
            is_end = bool(each.actions)
            is_sure = not starts_again and (is_first or not is_end or (builds_on and not has_ended))
            belongs = is_sure or each.introduction.offers_another or says("next_step")
        else:
            is_end = each.runs or (bool(each.assigned) and not is_used)
            uses_an_import = not has_definitions and not imported.isdisjoint(each.needed)
            if has_ended:
                is_linked = builds_on and says("next_step")
            else:
                is_linked = builds_on or is_used or uses_an_import
            belongs = (is_linked or not is_end) and not starts_again and (is_first or not has_shebang)
        # Two ways to change one value look just like two changes in a row.
        if not belongs or not (reworked.isdisjoint(each.updated) or says("next_step")):
            return each
        has_ended = has_ended or is_end
        imported |= each.imported
        reworked |= each.reworked
        given |= each.assigned | each.defined
    return None


def refuse_if_run_together(candidates: list[CodeCandidate]) -> None:
    """A blank line ends no statement of JavaScript, and after `?>` PHP is text."""
    for earlier, later in pairwise(candidates):
        end, language = earlier.bare.rstrip(), earlier.language.name
        is_open = language in ("javascript", "typescript") and not end.endswith(";")
        if (is_open and later.bare.lstrip().startswith(("(", "["))) or end.endswith("?>"):
            raise Ambiguous([earlier, later], "joined, they would mean something else")


def refuse_if_denied(candidates: list[CodeCandidate], *, corrected: bool) -> None:
    """The blocks fit together, and yet the prose may say that they are not meant to."""
    for later in candidates[1:]:
        said = later.introduction
        if candidates[0].introduction.warns and not candidates[0].defined & later.defined:
            raise Ambiguous([candidates[0], later], "the first is said to be the wrong one")
        is_another = said.says("alternative") or said.says("substitute") or (said.corrects and not corrected)
        if is_another and not later.defined:
            raise Ambiguous([candidates[0], later], "they seem to be alternatives")
