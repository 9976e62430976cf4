"""Rules for blocks that are only about the answer: examples, fragments, commands, output."""

from __future__ import annotations

import re

from unfence.code.select.candidates import CodeCandidate, CodeSelection, union
from unfence.code.select.code_or_prose import is_command, is_data
from unfence.code.select.joining import belongs_inside, is_a_header
from unfence.code.select.versions import has_no_body
from unfence.code.select.wording import changes_code, offers_a_version
from unfence.languages import statement

_EXPORTS = re.compile(
    r"(?>(?:\s*+(?:export (?:default )?|module\.exports *+=)[\w\s,{};]++)+)|const \([^()]*+\)"
)
_CHANGED = re.compile(r"^([\w$]++)(?:\.\w++|\[[^\]\n]*+\])* *+=(?!=)", re.MULTILINE)
_HEAD = re.compile(r"^(?:def|function) \w++(\([^()]*+\))", re.MULTILINE)
_PARAMETER = re.compile(r"[(,]\s*+(\w++)(?= *+[,):])")
_CALLED = re.compile(r"(?<![\w$])([\w$]++)[(.]")
_PASSED = re.compile(r"[(,=] ?([\w$]++)[,)]")
_LEAVES_A_FUNCTION = re.compile(r"\n(?:return|yield)\b")


def changes_a_part(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Lines that are called a correction of a definition, or a fragment that may be one."""
    if block.definitions or not (solutions := selection.solutions):
        return False
    answer = solutions[0]
    if answer.piece.start < block.piece.start:
        return changes_code(block.before) or (
            is_fragment(block, selection) and not block.before.says("optional")
        )
    is_a_step = set(map(str.strip, block.lines)) <= set(map(str.strip, answer.lines))
    is_outdone = is_a_step or answer.piece.tagged > block.piece.tagged or offers_a_version(answer.before)
    return is_fragment(block, selection) and not is_outdone


def is_signature(block: CodeCandidate, selection: CodeSelection) -> bool:
    """One function with no body, which another block writes out."""
    if len(selection.solutions) < 2:
        return False
    written = [each for each in selection.others(block) if each.defined & block.defined]
    return bool(written) and _is_stub(block) and not block.provided and not all(map(_is_stub, written))


def is_fragment(block: CodeCandidate, selection: CodeSelection) -> bool:
    """It returns, or uses a variable that only the inside of a function has."""
    if block.definitions or not selection.solutions:
        return False
    is_inner = _LEAVES_A_FUNCTION.search(f"\n{block.bare}") or _uses_an_inner_name(block, selection)
    return bool(is_inner) and not belongs_inside(block, selection)


def passes_a_function_on(block: CodeCandidate, selection: CodeSelection) -> bool:
    """`atexit.register(f)` shows nothing, and may be what makes `f` run."""
    defined = selection.defined
    if block.definitions or block is selection.kept[0] or defined.intersection(_CALLED.findall(block.bare)):
        return False
    passes = any(each.runs and defined.intersection(_PASSED.findall(each.bare)) for each in block.top_level)
    is_shown = block.before.says("example") or block.before.says("optional")
    return passes and not is_shown and not any(each.only_shows for each in block.top_level)


def is_usage_example(block: CodeCandidate, selection: CodeSelection) -> bool:
    """It defines nothing, and uses a definition or a variable of another example."""
    if block.definitions:
        return False
    if _uses_a_definition(block, selection):
        return not _completes_the_code(block, selection)
    of_examples = union(each.assigned for each in selection.left_out.get("example", ())) & block.needed
    return bool(of_examples - union(each.provided for each in selection.earlier(block)))


def runs_the_script(block: CodeCandidate, selection: CodeSelection) -> bool:
    """`./backup.sh` beside a shell script, or any command that is called its usage."""
    if block.language.kind != "shell" or block.definitions or block.text.startswith("#!"):
        return False
    has_script = any(each.definitions or each.text.startswith("#!") for each in selection.kept)
    if is_command(block.text, block.language.name):
        name = selection.kept[0].piece.filename
        return has_script or bool(name and name in block.text)
    return has_script and block.before.says("usage") and _stands_alone(block, selection)


def is_sample_data(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Before the one function, plain values for its parameters."""
    if block is not selection.kept[0] or "(" in block.bare or block.actions or block.imported:
        return False
    heads = [head for each in selection.solutions for head in _HEAD.findall(each.bare)]
    return len(heads) == 1 and set() < block.assigned <= set(_PARAMETER.findall(heads[0])) - selection.wanted


def is_output(block: CodeCandidate, selection: CodeSelection) -> bool:
    """A printed value; text with no tag that is not valid; or what is called output and cannot be joined."""
    if block.definitions or block.language.kind == "query":
        return False
    return any(sign(block, selection) for sign in (_is_a_value, _is_called_output, _is_untagged_text))


def _is_a_value(block: CodeCandidate, selection: CodeSelection) -> bool:
    follows = block is not selection.kept[0]
    if block.language.kind != "program":
        return False
    if statement(block.language.name).search(block.text):
        return follows and bool(selection.solutions) and is_data(block.bare)
    return follows or is_data(block.bare)


def _is_called_output(block: CodeCandidate, selection: CodeSelection) -> bool:
    if block is selection.kept[0] or not block.before.says("output"):
        return False
    may_be_text = _lacks_the_tag(block, selection) or bool(selection.solutions and not block.piece.tagged)
    return block.rejects(block.text) or (may_be_text and _stands_alone(block, selection))


def _is_untagged_text(block: CodeCandidate, selection: CodeSelection) -> bool:
    earlier = selection.earlier(block)
    if not _lacks_the_tag(block, selection) or any(each.bound & block.needed for each in earlier):
        return False
    return block.rejects(block.text) or not (block.check.is_on or block.language.is_program)


def _lacks_the_tag(block: CodeCandidate, selection: CodeSelection) -> bool:
    return not block.piece.tagged and any(each.piece.tagged for each in selection.kept)


def _uses_an_inner_name(block: CodeCandidate, selection: CodeSelection) -> bool:
    if _uses_a_definition(block, selection) and not _is_a_recursive_line(block, selection.solutions):
        return False
    inner = block.needed & union(each.bound for each in selection.solutions)
    return bool(inner and inner - union(each.provided | each.defined for each in selection.others(block)))


def _is_a_recursive_line(block: CodeCandidate, solutions: list[CodeCandidate]) -> bool:
    """`r = f(n - 1)` is no example if a line inside `f` begins in that way."""
    head = f"  {block.text.partition('(')[0]}("
    return " = " in head and len(block.lines) == 1 and any(head in each.text for each in solutions)


def _is_stub(block: CodeCandidate) -> bool:
    return len(block.definitions) == 1 and any(each.defined and has_no_body(each) for each in block.top_level)


def _uses_a_definition(block: CodeCandidate, selection: CodeSelection) -> bool:
    return not selection.defined.isdisjoint(block.names)


def _completes_the_code(block: CodeCandidate, selection: CodeSelection) -> bool:
    """It exports or changes a definition, or sets a name that is wanted or lacking."""
    if _EXPORTS.fullmatch(block.bare) or is_a_header(block):
        return True
    if "=" not in block.bare and not block.imported:
        return False
    return not selection.defined.isdisjoint(_CHANGED.findall(block.bare)) or _gives_a_name(block, selection)


def _gives_a_name(block: CodeCandidate, selection: CodeSelection) -> bool:
    solutions = selection.solutions
    lacking = {name for name in block.provided if any(each.lacks(name) for each in solutions)}
    lacking |= block.provided & selection.wanted
    givers = [*solutions, *selection.earlier(block)] if lacking else []
    return bool(lacking.difference(*(each.provided | each.defined for each in givers)))


def _stands_alone(block: CodeCandidate, selection: CodeSelection) -> bool:
    """Whether it could not be joined to the other blocks, whatever the prose says."""
    is_linked = any(each.provided & block.needed for each in selection.earlier(block))
    may_act = block.actions or block.assigned or not block.language.is_program
    return bool(may_act) and not is_linked and not _gives_a_name(block, selection)
