"""The rules that choose the answer among the candidates, in the order in which docs/code.md lists them.

A block is left out only on proof that it is no part of the answer, and blocks are joined only on proof that
they are one program. The rules go by looks, not by what passes the syntax check, so a valid example never
takes the place of a broken solution. Words are asked only where structure alone would refuse, or for a
further reason to refuse: in unknown words, a reply gives the same code or a refusal.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from unfence.code.pieces import Piece
from unfence.code.select import around_the_answer, examples, joining, versions
from unfence.code.select.candidates import CodeCandidate, CodeSelection
from unfence.errors import Problem, ReplyError
from unfence.result import PassedKind, Pick


class BlockRule(NamedTuple):
    applies: Callable[[CodeCandidate, CodeSelection], object]
    outcome: PassedKind | Literal["refuse"]
    """The reply is refused, or the block is left out under this kind."""
    reason: str


AMONG_BLOCKS = (
    BlockRule(joining.is_in_an_unwanted_file, "other_file", "another file"),
    BlockRule(joining.has_another_file_name, "refuse", "belongs to another file"),
    BlockRule(versions.is_repeat, "repeat", "repeats earlier code"),
    BlockRule(examples.changes_a_part, "refuse", "seems to change a part of other code"),
    BlockRule(examples.is_signature, "example", "a signature without its body"),
    BlockRule(examples.is_fragment, "example", "lines for the inside of a function"),
    BlockRule(examples.passes_a_function_on, "refuse", "may be a part of the code, or only an example"),
    BlockRule(examples.is_usage_example, "example", "a usage example"),
    BlockRule(examples.runs_the_script, "not_code", "a command"),
    BlockRule(examples.is_sample_data, "not_code", "sample data"),
    BlockRule(examples.is_output, "not_code", "output"),
    BlockRule(joining.belongs_inside, "refuse", "belongs somewhere inside the first block"),
    BlockRule(versions.is_called_wrong, "refuse", "is said to be wrong"),
    BlockRule(versions.differs_without_reason, "refuse", "defines a name again in a different way"),
    BlockRule(versions.is_summed_up, "replaced", "given again in a later block"),
    BlockRule(versions.replaces_nothing, "refuse", "is another version of only a part, or an alternative"),
    BlockRule(versions.is_replaced, "replaced", versions.REPLACED),
    BlockRule(joining.is_a_second_document, "refuse", "is a second answer"),
    BlockRule(joining.is_an_unwanted_module, "other_file", "another file"),
    BlockRule(joining.begins_another_module, "refuse", "begins another file"),
    BlockRule(joining.sets_a_variable_again, "refuse", "sets a variable of an earlier block again"),
    BlockRule(joining.adds_to_a_whole_script, "refuse", "follows a script that is whole"),
    BlockRule(joining.is_a_second_end, "refuse", "is a second thing to run"),
    BlockRule(joining.acts_without_a_link, "refuse", "does not seem to be one program with the others"),
    BlockRule(joining.would_run_together, "refuse", "would mean something else after the block before it"),
    BlockRule(versions.has_no_place, "refuse", "defines only some names of an earlier block again"),
)

AROUND_THE_ANSWER = (
    (around_the_answer.warnings, "the reply warns against this code, or declines to give it"),
    (around_the_answer.code_in_sentences, "this may change the code, but is no part of it"),
    (around_the_answer.edits, "this edits the code"),
    (around_the_answer.clauses_apart, "this may belong to the code, but is no part of it"),
    (around_the_answer.prose_as_a_key, "this line may be prose"),
)


def choose(selection: CodeSelection, pick: Pick) -> list[Piece]:
    """The pieces to join, in order."""
    if pick == "auto":
        _apply(AMONG_BLOCKS, selection)
        for place_of_doubt, reason in AROUND_THE_ANSWER:
            if (offset := place_of_doubt(selection)) is not None:
                raise _ambiguous(selection, offset, reason)
        return versions.in_their_places(selection) if selection.kept[1:] else [selection.kept[0].piece]
    if pick != "all":
        _apply([rule for rule in AMONG_BLOCKS if rule.outcome in ("example", "not_code")], selection)
        kept = selection.kept
        picked = {"first": kept[0], "last": kept[-1], "largest": max(kept, key=lambda each: len(each.text))}
        for block in selection.others(picked[pick]):
            selection.leave_out(block, f"not the {pick} block", "not_picked")
    return [each.piece for each in selection.kept]


def _apply(rules: Sequence[BlockRule], selection: CodeSelection) -> None:
    for applies, outcome, reason in rules:
        for block in selection.kept:
            if len(selection.kept) == 1:
                return
            if applies(block, selection):
                if outcome == "refuse":
                    raise _ambiguous(selection, block.piece.start, f"this block {reason}")
                selection.leave_out(block, reason, outcome)


def _ambiguous(selection: CodeSelection, offset: int, reason: str) -> ReplyError:
    message = f"{reason} (send all of the {selection.language.name} code in one fenced block)"
    return ReplyError("ambiguous", [Problem.at(selection.outline.text, offset, message)])
