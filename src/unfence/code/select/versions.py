"""Rules for a block that gives earlier code again: the same, corrected, or in another version."""

from __future__ import annotations

import re

from unfence.code.elision import elisions
from unfence.code.pieces import Piece
from unfence.code.select.candidates import CodeCandidate, CodeSelection, union
from unfence.code.select.joining import are_rivals
from unfence.code.select.statements import NAME, TopLevel
from unfence.code.select.wording import corrects, offers_a_version, warns
from unfence.languages import statement
from unfence.reply.phrases import says
from unfence.result import PassedOver

REPLACED = "replaced by a later block"
_NO_BODY = re.compile(
    r"(?>(?:@.*\n)*)[^{\n]*?\)[^{:\n]*+[:{](?>(?:[\s\"]|pass\b|\.\.\.|raise NotImplementedError.*)*)\}?;?\s*+"
)


def is_repeat(block: CodeCandidate, selection: CodeSelection) -> bool:
    """An explanation quotes the code, whole or in part. But a step that is given twice runs twice."""
    sources = selection.earlier(block)
    if len(sources) > 1 and block.language.is_program:
        sources = _homes(block, selection) if block.defined else [each for each in sources if each.defined]
    for source in sources:
        if _holds(source, block):
            # A subquery alone may be meant as a shorter version.
            is_a_query = block.language.kind == "query" and statement("sql").match(block.text)
            return _holds(block, source) or not (is_a_query or corrects(block.before))
    return False


def is_called_wrong(block: CodeCandidate, selection: CodeSelection) -> bool:
    """By the prose before it or its first comment; or the last block, by the prose after it."""
    if block is selection.kept[0]:
        return not _is_superseded(block, selection) and warns(block.before)
    if block.language.is_program and (warns(block.before) or says("marked_wrong", block.text[:60])):
        return True
    is_a_version = _homes(block, selection) or _corrects(selection.earlier(block)[-1], block, selection)
    after = selection.outline.after(block.piece.span).text[:300]
    return block is selection.kept[-1] and bool(is_a_version) and says("retraction", after)


def differs_without_reason(block: CodeCandidate, selection: CodeSelection) -> bool:
    """It defines a name again, is not offered as a new version, and something of the earlier one is lost."""
    homes = _homes(block, selection)
    return bool(homes) and not offers_a_version(block.before) and any(_loses(old, block) for old in homes)


def is_summed_up(block: CodeCandidate, selection: CodeSelection) -> bool:
    """The last block is exactly the others together, or it holds them and is called the whole."""
    *steps, whole = [*selection.left_out.get("replaced", []), *selection.kept]
    if block is whole:
        return False
    if len(steps) > 1 and whole.lines == [line for step in steps for line in step.lines]:
        return True
    is_called_the_whole = whole.before.says("whole") and not warns(whole.before)
    return is_called_the_whole and _holds_rival_steps(whole, steps, selection)


def replaces_nothing(block: CodeCandidate, selection: CodeSelection) -> bool:
    """A script that is called a correction or an alternative, and cannot take the place of the one before."""
    if block.defined or block is selection.kept[0]:
        return False
    is_another = corrects(block.before) or block.before.says("alternative") or block.before.says("substitute")
    return is_another and not _corrects(selection.earlier(block)[-1], block, selection)


def is_replaced(block: CodeCandidate, selection: CodeSelection) -> bool:
    """The next block corrects it; or later ones define all that it does, and nothing else would be missed."""
    later = selection.later(block)
    if not block.defined:
        return bool(later) and _corrects(block, later[0], selection)
    if not block.defined <= union(map(_unique, later)):
        return False
    is_needed = block.provided and any(each.needed & block.provided for each in later)
    return not is_needed and (not block.actions or any(map(_runs, later)))


def has_no_place(block: CodeCandidate, selection: CodeSelection) -> bool:
    """It defines a name of a block that stays, and can neither follow that block nor be put into it."""
    homes = _homes(block, selection)
    if all(_may_follow(old, block) for old in homes):
        return False
    is_the_only_one = len(homes) == 1 and not any(_homes(each, selection) for each in selection.others(block))
    return not (is_the_only_one and _place_of(block, homes[0]))


def in_their_places(selection: CodeSelection) -> list[Piece]:
    """The pieces in order, but a new definition that cannot follow the old one takes its place."""
    parts = {each: [each.piece] for each in selection.kept}
    for new in selection.kept[1:]:
        for old in _homes(new, selection):
            if not _may_follow(old, new) and (place := _place_of(new, old)):
                spans = (0, place[0]), place, (place[1], len(old.text))
                before, gone, after = (old.piece.part(selection.outline.text, *span) for span in spans)
                selection.passed_over.append(PassedOver(gone.span, REPLACED, "replaced"))
                parts |= {old: [before, new.piece, after], new: []}
    return [piece for pieces in parts.values() for piece in pieces if piece.text]


def has_no_body(definition: TopLevel) -> bool:
    return bool(_NO_BODY.fullmatch(definition.bare))


def _holds(whole: CodeCandidate, part: CodeCandidate) -> bool:
    """A query in any layout; other code with all its lines moved by the same amount."""
    if whole.language.kind == "query":
        return part.tokens in whole.tokens
    if part.text.partition("\n")[0].strip() not in whole.text:
        return False
    text = "\n".join(["", *whole.lines, ""])
    margins = {line.removesuffix(part.lines[0]) for line in whole.lines if line.lstrip() == part.lines[0]}
    return any(f"\n{margin}".join(["", *part.lines]) + "\n" in text for margin in {"", *margins})


def _holds_rival_steps(whole: CodeCandidate, steps: list[CodeCandidate], selection: CodeSelection) -> bool:
    lines = set(map(str.strip, whole.lines))
    holds_all = all(lines.issuperset(map(str.strip, step.lines)) or _holds(whole, step) for step in steps)
    return holds_all and any(not step.defined and are_rivals(step, whole, selection) for step in steps)


def _unique(block: CodeCandidate) -> set[str]:
    """What it defines that a program can hold only once."""
    is_an_overload = block.language.overloads and block.before.says("overload")
    return set() if is_an_overload else block.defined - {block.language.repeatable_name}


def _homes(block: CodeCandidate, selection: CodeSelection) -> list[CodeCandidate]:
    """The earlier blocks that last defined its names."""
    names, homes = _unique(block), []
    for each in reversed(selection.earlier(block)):
        if names & each.defined:
            homes.append(each)
            names -= each.defined
    return homes


def _is_superseded(block: CodeCandidate, selection: CodeSelection) -> bool:
    later = selection.later(block)
    return any(block.defined & each.defined for each in later) or _corrects(block, later[0], selection)


def _loses(old: CodeCandidate, new: CodeCandidate) -> bool:
    kept, names = {each.text for each in new.top_level}, new.defined | new.assigned
    for each in old.top_level:
        if (each.defined | each.assigned) & names and each.text not in kept:
            has_gaps = len(old.definitions) == 1 and elisions(old.text, old.language.name)
            if not (each.defined and (has_no_body(each) or has_gaps or old.rejects(each.text))):
                return True
    return bool(new.actions) and not old.actions <= new.actions


def _corrects(old: CodeCandidate, new: CodeCandidate, selection: CodeSelection) -> bool:
    """Whether one script or query is the whole of another, put right."""
    if old.defined or new.defined or old.language.kind not in ("program", "shell", "query"):
        return False
    if new.before.says("next_step") or warns(new.before):
        return False
    is_offered = corrects(new.before) and _is_all_of(old, new) and are_rivals(old, new, selection)
    return is_offered or _mends(old, new)


def _mends(old: CodeCandidate, new: CodeCandidate) -> bool:
    """Two halves of one statement are each broken too, but are whole when they are joined."""
    is_alike = len(_words(old) & _words(new)) > len(_words(old) | _words(new)) / 2
    return is_alike and old.rejects(old.text) and old.rejects(f"{old.text}\n{new.text}")


def _words(block: CodeCandidate) -> set[str]:
    return set(NAME.findall(block.text.lower()))


def _is_all_of(old: CodeCandidate, new: CodeCandidate) -> bool:
    """Not a few lines of it, not what builds on it, and not a step with another verb."""
    if len(_words(old) & _words(new)) < len(_words(old)) / 3 or len(_words(new)) < len(_words(old)) / 2:
        return False
    separator = "\n" if old.language.is_program else ";"
    old_size, new_size = (each.bare.rstrip(";").count(separator) + 1 for each in (old, new))
    verbs = {"".join(NAME.findall(each.bare.lower())[:1]).replace("with", "select") for each in (old, new)}
    has_its_verb = old.language.kind == "program" or len(verbs) == 1 or old.rejects(old.text)
    return has_its_verb and new_size >= old_size / 2 and not (old.provided & new.needed or _holds(old, new))


def _runs(block: CodeCandidate) -> bool:
    return any(each.runs for each in block.top_level)


def _may_follow(old: CodeCandidate, new: CodeCandidate) -> bool:
    """A second definition takes over only if the first has not run by then."""
    return old.language.redefines and not (old.actions and new.actions) and (_runs(new) or not _runs(old))


def _place_of(new: CodeCandidate, old: CodeCandidate) -> tuple[int, int] | None:
    """Where the one definition stands that is given again, if nothing else goes with it."""
    starts = {each.start for each in old.definitions if each.name in new.defined}
    there = [each for each in old.definitions if each.start in starts]
    is_plain = len(starts) == 1 and all(each.name in new.defined for each in there)
    return old.check.extent(old.text, there[0]) if is_plain and _fits_into(old, new) else None


def _fits_into(old: CodeCandidate, new: CodeCandidate) -> bool:
    may_import_there = old.language.redefines or not new.imported
    return may_import_there and not (old.actions and new.actions) and old.text == old.piece.text
