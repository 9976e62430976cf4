"""Merges a part into its file.

Each named entry of the part replaces the one of the same name, or is added to the same parent. All other
bytes stay. `parents` finds where the part belongs, `plan` what changes there, and `layout` how it is written.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from unfence.files.merge.layout import Layout
from unfence.files.merge.parents import by_parent
from unfence.files.merge.plan import Plan
from unfence.files.refusal import MOST_LOSSES_NAMED, Refusal
from unfence.files.structure import structure_of
from unfence.files.structure.entry import Structure
from unfence.files.text import is_comment, lines_of, plain
from unfence.files.whole import losses
from unfence.files.whole.omissions import omission_in

# `...` on a line of its own, and JSON's `"...": "..."`.
_DOTS_LINE = re.compile(r'(?m)^[ \t]*+(?:\.\.\.|…|"(?:\.\.\.|…)[^"\n]*+": ?"[^"\n]*+"),?[ \t]*+$')
_CLASSES = ("class _:\n{}", "class _ {{\n{}}}\n")
_OBJECT = "{{\n{}}}\n"


@dataclass(frozen=True, slots=True)
class Merged:
    text: str
    changed: set[str]
    """Each entry that was replaced or added."""
    drops_a_comment: bool


def merged(path: str, before: str, part: str, *, may_remove: bool) -> Merged:
    """`before` may have a BOM and any line ends, which are kept."""
    layout = Layout(before)
    old = structure_of(path, layout.plain)
    if old is None:
        raise Refusal("a part cannot be merged into this file; send an edit instead", "ambiguous")
    new, is_wrapped = _structure_of_part(path, part, old)
    if not new.root.children:
        raise Refusal("this block has no definition or key to merge; send an edit instead", "ambiguous")
    plan = Plan(old, new, layout)
    for parent, entries in by_parent(old, new, is_wrapped).items():
        plan.merge(parent, entries)
    text = layout.text()
    if omission := omission_in(path, old.text, plain(text)):
        raise omission
    if structure_of(path, plain(text)) is None:
        raise Refusal("this block does not fit into the file; send an edit instead")
    if not may_remove and (lost := losses(path, old.text, plain(text), part)[:MOST_LOSSES_NAMED]):
        raise Refusal(f"merging would lose {', '.join(lost)}; send an edit instead", "ambiguous", lost)
    dropped = set(filter(is_comment, lines_of(part))).difference(lines_of(text))
    return Merged(text, plan.changed, bool(dropped))


def _structure_of_part(path: str, part: str, old: Structure) -> tuple[Structure, bool]:
    """And whether it parses only inside a class or an object, as a method or a key alone does."""
    is_python = bool(old.program and old.program.name == "python")  # There, dots parse.
    for form in ("{}", *(_CLASSES if old.program else [_OBJECT] * old.root.commas)):
        text = form.format(part)
        without_dots = text if is_python else _DOTS_LINE.sub(lambda line: " " * len(line[0]), text)
        if new := structure_of(path, text, parsed_as=without_dots):
            is_a_class = form in _CLASSES and len(new.root.children) == 1
            if is_a_class or form not in _CLASSES:
                return replace(new, root=new.root.children[0]) if is_a_class else new, form != "{}"
    raise Refusal("this block does not parse, so it cannot be merged; send an edit instead", "syntax")
