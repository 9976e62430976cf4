"""When a reply's files and edits cannot be taken as they stand.

A rule gives the place and the message of each fault that it sees. The first fault in the order of `RULES`
refuses the reply. The manual lists the rules in the same order.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from unfence.errors import Kind, Problem, ReplyError
from unfence.files.candidates import MASK, FileCandidate, FileCandidates, lines_beside_edits
from unfence.files.commands import is_like_a_diff, looks_like_code, may_be_either
from unfence.files.text import is_prose
from unfence.reply import file_names, phrases
from unfence.reply.fences import Block, fenced_blocks
from unfence.reply.next_turn import next_turn
from unfence.reply.prose import Prose

Faults = Iterator[tuple[int, str]]

_CHANGED_LINE = re.compile(r"^[+-](?:[^\s+-]|[ \t]{2})", re.MULTILINE)
_BROKEN_MARKER = re.compile(r"^(?:[<> ]*+(?:SEARCH|REPLACE):?[ \r]*+$|<++ ?[A-Z]{0,5}\s*+\Z)", re.MULTILINE)
_UNREAD_TAG = re.compile(
    r"^[ \t]*+<(?:[\w-]++ [^<>\n]{0,200}?(?:path|file|filename)=[^<>\n]*+|\w*?path>[^<>\n]++</\w++)"
    rf"(?:(?<=/)>|>(?!(?>(?:\s++|<[\w-]++>)*)(?:{MASK}|```)))",
    re.MULTILINE | re.IGNORECASE,
)
_FARTHEST_LABEL = 50_000
_MARKS = "#*_-> \t\r"
_OPENS_AN_EDIT = re.compile(r"<(?:source|code|pre|diff|edit|patch)>\w*+")
# The second of a series, in any language: `Option B`, `Vaihtoehto 2`, `方案二`, `2안`.
_SECOND = re.compile(
    r"""\W*+ (?P<before>(?:[^\W\d]{1,20}?[ ]?){0,2}?) (?:2|(?<=[ ])B\b|二)
        (?P<after>[\u2e80-\ud7ff]{0,3}) (?![\w/]|\.\w)""",
    re.VERBOSE,
)
_LONE_WORD = re.compile(r"(?:[^\W\d\u2e80-\ud7ff]++|[\u2e80-\ud7ff]{1,4})[*_]*+ ?[:：][*_]*+")


def check_rules(reply: FileCandidates) -> None:
    def refuse(kind: Kind, offset: int, message: str) -> None:
        raise ReplyError(kind, [Problem.at(reply.outline.reply, offset, message)])

    for part in reply.parts:
        if part.fault and not reply.outline.cut:
            refuse(part.fault.kind, part.start, str(part.fault))
    for kind, rule in RULES:
        for offset, message in rule(reply):
            refuse(kind, offset, message)


def is_cut_off(reply: FileCandidates) -> Faults:
    outline, end = reply.outline, reply.outline.said.end
    if outline.cut:
        yield end, "the reply was cut off, so changes may be missing"
    if reply.blocks and not (reply.blocks[-1].closed or outline.finished):
        yield end, "the code block is never closed"
    if outline.unknown_ending and any(part.format == "diff" and part.end >= end for part in reply.parts):
        yield end, "the reply ended for an unknown reason, perhaps early"


def ends_with_a_new_name(reply: FileCandidates) -> Faults:
    if reply.all and not reply.outline.finished:
        rest = reply.outline.after(reply.all[-1].span)
        label = _label(rest.text.rstrip().rpartition("\n")[2].strip())
        if label and label not in reply.text[: rest.start]:
            yield reply.outline.said.end, f"the reply ends before the text of {label}"


def has_an_unread_change(reply: FileCandidates) -> Faults:
    """Prose holds a piece of an edit, which would be lost."""
    first_ends = {part.format.removeprefix("fenced_"): part.end for part in reversed(reply.parts)}
    for lines, since, message in (
        (_CHANGED_LINE, first_ends.get("diff"), "this changed line stands outside every hunk"),
        (_BROKEN_MARKER, first_ends.get("search"), "this seems to belong to an edit that is not whole"),
        (_UNREAD_TAG, 0, "this tag is not understood; send a block or an edit"),
    ):
        for line in () if since is None else lines.finditer(reply.outline.text, since):
            if not reply.outline.block_at(line.start()):
                yield line.start(), message


def has_a_file_without_a_fence(reply: FileCandidates) -> Faults:
    for prose in reply.outline.prose():
        for (_, above), (span, line) in pairwise(prose.lines()):
            if (label := _label(above)) and looks_like_code(line):
                if not (_OPENS_AN_EDIT.fullmatch(line) or file_names.label_in(line)):
                    yield span.start, f"the code of {label} must stand between ``` lines"


def has_lines_beside_an_edit(reply: FileCandidates) -> Faults:
    message = "this line stands beside an edit, and is no part of it; send a whole file, or only edits"
    for block in filter(reply.parts_in, reply.blocks):
        for line in lines_beside_edits(block):
            yield max(reply.outline.text.find(line, block.start), block.start), message


def ends_a_page_at_its_own_fence(reply: FileCandidates) -> Faults:
    """The fence that seems to end a page closes a block inside the page, or opens one."""
    above_a_bare_fence = {block for block, following in pairwise(reply.blocks) if following.language is None}
    for block, path in _whole_files(reply):
        if is_prose(path) and not reply.text.endswith("````", 0, block.with_fences.end):
            inner = fenced_blocks(block.text)
            fence_end = block.with_fences.end
            below = reply.outline.line_after(fence_end + len(reply.outline.line_after(fence_end)) + 1)
            goes_on = block.text.rstrip().endswith(":") or (below.strip() and not file_names.label_in(below))
            if (inner and not inner[-1].closed) or (goes_on and block in above_a_bare_fence):
                yield block.end, f"it is not clear where {path} ends; put it between lines of four backticks"


def names_two_files(reply: FileCandidates) -> Faults:
    for each in reply.all:
        if len(each.names.paths) > 1:
            first, second, *_ = each.names.paths
            message = f"this block is named both {first} and {second}; give each file its own block"
            yield each.span.start, message


def may_be_a_file_or_not(reply: FileCandidates) -> Faults:
    for each in reply.all:
        paths, mentioned = each.names
        if each.block and mentioned and may_be_either(paths[0], each.block, each.above[-1], each.said):
            message = f"this block may or may not be {paths[0]}; write a file's path alone above it"
            yield each.span.start, message


def names_a_folder_apart(reply: FileCandidates) -> Faults:
    """In the `src` folder, create `a.py`."""
    for each in reply.changing:
        path = each.steps[0].path or ""
        for folder, is_said_to_hold_it in file_names.folders_beside(path, each.above) if path else ():
            may_be_new_there = (
                each.block and "/" not in path and (is_said_to_hold_it or not reply.exists(path))
            )
            if may_be_new_there or reply.exists(f"{folder}/{path}"):
                yield each.span.start, f"this may be {path} or {folder}/{path}; write the whole path"


def draws_a_file_in_a_folder(reply: FileCandidates) -> Faults:
    """Files with bare names would be side by side, where the reply's own tree has them in folders."""
    depths = file_names.depths_in_tree(
        "\n".join(each.block.text for each in reply.all if each.block and not each.steps)
    )
    drawn = {path: block.start for block, path in _whole_files(reply) if path in depths}
    top = min((depths[path] for path in drawn), default=0)
    for path, start in drawn.items():
        if depths[path] > top and not reply.exists(path):
            yield start, f"the tree shows {path} in a folder; write the whole path"


def gives_a_diff_as_a_file(reply: FileCandidates) -> Faults:
    for block, path in _whole_files(reply):
        if is_like_a_diff(block) and not path.endswith((".diff", ".patch")):
            yield block.start, "a diff needs an @@ line, then lines with + or -"


def has_text_that_is_not_the_files(reply: FileCandidates) -> Faults:
    """The rest of the fence's line, or spaces where the outline has blanked a marker."""
    for block, path in _whole_files(reply):
        is_on_the_fence = "```" in reply.outline.line_before(block.start)
        if is_on_the_fence and path.rpartition("/")[2] in block.text.partition("\n")[0]:
            yield block.start, "write only the language after the opening ```"
    for start, end in (each.span for each in reply.changing):
        if reply.text[start:end].strip() not in reply.outline.reply[start:end]:
            yield start, "this holds a marker of reasoning; put it between ``` lines"


def follows_a_made_up_turn(reply: FileCandidates) -> Faults:
    turn = next_turn(reply.outline.text, (each.span for each in reply.changing))
    if turn is not None and turn < reply.changing[-1].span.start:
        yield turn, "this begins a turn of the user; send only your answer"


def warns_against_a_change(reply: FileCandidates) -> Faults:
    for each in reply.changing:
        said, after = each.said, reply.outline.after(each.span)
        near = [*said.last_sentences, "" if after.ends_in_colon else after.first_sentence]
        is_denied = said.says("warns_against") or any(phrases.says("not_to_apply", one) for one in near)
        is_an_exhibit = each.block and each.names.mentioned and said.says("warning")
        if is_denied or (is_an_exhibit and not (said.says("puts_right") or said.says("save"))):
            yield each.span.start, "this is said to be wrong; send only what is wanted"


def offers_an_alternative(reply: FileCandidates) -> Faults:
    """Two versions of one file are left to `pick`. New files harm nothing, so only a heading parts them."""
    for earlier, each in pairwise(reply.changing):
        written = [one.steps[0].path or "" for one in (earlier, each) if one.steps[0].action == "write"]
        if len(written) == 2 and written[0] == written[1]:
            continue
        are_new = len(written) == 2 and not any(map(reply.exists, written))
        labels = [] if _lone_word_above(earlier) else [_lone_word_above(each)]
        for span, line in Prose(reply.outline.text, earlier.span.end, each.span.start).lines():
            is_near = line.startswith(("#", "**")) or (span.start >= each.said.start and not are_new)
            words = "" if reply.outline.block_at(span.start) else line.lstrip(_MARKS)
            if is_near and any(map(_says_alternative, re.split(r"[.!] |。", words))):
                yield each.span.start, "this seems to be an alternative; send one"
            labels.append(_second_label(words, reply.text, earlier.span.start))
        # A label of this shape may offer a choice in any language, so its words must be known to offer none.
        if not are_new and any(label and not phrases.says("further_change", label) for label in labels):
            yield each.span.start, "this may be an alternative; send one, or label the changes Step 1, Step 2"


def leaves_a_choice(reply: FileCandidates) -> Faults:
    """Apply only one of these."""
    for prose in reply.outline.prose() if len(reply.changing) > 1 else ():
        if choice := phrases.pattern("only_one_change").search(reply.outline.text, prose.start, prose.end):
            if len({each.steps[0].path for each in reply.changing}) > 1 or not reply.changing[0].block:
                yield choice.start(), "this offers a choice of changes; send one"


def corrects_itself_in_words(reply: FileCandidates) -> Faults:
    end = reply.changing[-1].span.end if reply.changing else len(reply.text)
    for span, line in Prose(reply.outline.text, end, len(reply.text)).lines():
        if "`" in line and phrases.pattern("second_thought").match(line.lstrip("*_> ")):
            yield span.start, "this may correct the code; send the code as it should be"


RULES: tuple[tuple[Kind, Callable[[FileCandidates], Faults]], ...] = (
    ("truncated", is_cut_off),
    ("truncated", ends_with_a_new_name),
    ("ambiguous", has_an_unread_change),
    ("ambiguous", has_a_file_without_a_fence),
    ("ambiguous", has_lines_beside_an_edit),
    ("ambiguous", ends_a_page_at_its_own_fence),
    ("ambiguous", names_two_files),
    ("ambiguous", may_be_a_file_or_not),
    ("ambiguous", names_a_folder_apart),
    ("ambiguous", draws_a_file_in_a_folder),
    ("syntax", gives_a_diff_as_a_file),
    ("ambiguous", has_text_that_is_not_the_files),
    ("ambiguous", follows_a_made_up_turn),
    ("ambiguous", warns_against_a_change),
    ("ambiguous", offers_an_alternative),
    ("ambiguous", leaves_a_choice),
    ("ambiguous", corrects_itself_in_words),
)


def _whole_files(reply: FileCandidates) -> Iterator[tuple[Block, str]]:
    return ((each.block, each.names.paths[0]) for each in reply.changing if each.block)


def _label(line: str) -> str | None:
    """A name in a list of points heads nothing."""
    return None if line.startswith(("- ", "* ")) else file_names.label_in(line)


def _says_alternative(sentence: str) -> bool:
    return bool(phrases.pattern("alternative").match(sentence)) or phrases.says("other_way", sentence)


def _second_label(line: str, text: str, end: int) -> str:
    """`Vaihtoehto 2`, if `Vaihtoehto 1` stands in the text before `end`."""
    label = _SECOND.match(line[:100])
    firsts = [f"{label['before']}{first}{label['after']}" for first in "1A一"] if label else []
    is_second = any(len(first) > 1 and first in text[max(end - _FARTHEST_LABEL, 0) : end] for first in firsts)
    return label[0] if label and is_second else ""


def _lone_word_above(change: FileCandidate) -> str:
    """Such as `Tai:`, which is Finnish for `Or:`. It may stand above the file's name."""
    lines = (line for line in reversed(change.above) if line.strip() and not file_names.label_in(line))
    word = next(lines, "").strip(_MARKS)
    return word if _LONE_WORD.fullmatch(word) else ""
