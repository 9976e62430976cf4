"""The lines of a hunk, which diffs and patch envelopes share."""

from __future__ import annotations

from unfence.files.steps import Edit

_NO_NEWLINE = "\\ No newline"


def edit_of(at: int, hunk: list[str]) -> Edit:
    """A line without a sign is taken as context, which is safe since it must be in the file."""
    old: list[str] = []
    new: list[str | int] = []
    final_newline = None
    lacks_a_space = False
    last = max((number for number, line in enumerate(hunk, 1) if line), default=0)
    for line, above in zip(hunk[:last], ["", *hunk], strict=False):
        if line.startswith(_NO_NEWLINE):
            final_newline = above.startswith("-") and final_newline is None
        elif line.startswith("+"):
            new.append(line[1:])
        elif line.startswith("-"):
            old.append(line[1:])
        else:
            lacks_a_space = lacks_a_space or line[:1] not in " "
            new.append(len(old))
            old.append(line.removeprefix(" "))
    repairs = ("context_without_space",) if lacks_a_space else ()
    return Edit(at, old, new, final_newline=final_newline, repairs=repairs)
