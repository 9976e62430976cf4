"""What each changed file must pass. What was wrong with it before is not the model's fault."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from unfence.checks.base import Flaw, SyntaxCheck
from unfence.code.elision import elisions
from unfence.files.lost_lines import gaps, is_comment, is_prose, lines_of
from unfence.files.refusal import Refusal
from unfence.languages import language_of_path, literals
from unfence.reply.file_names import label_in

_JSON_WITH_COMMENTS = re.compile(r"(?:[tj]sconfig[\w.-]*|\.vscode/\w+|devcontainer|\.eslintrc)\.json$")
_MUST_BE_FIRST = ("#!", "<?xml", "<?php")
_IN_QUOTES = re.compile(r'"([^"\n]+)"')

CheckOf = Callable[[str], SyntaxCheck | str]
"""From a path to its syntax check, or to the reason why there is none."""


def plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def without_name_comment(path: str, text: str, *, is_checked: bool) -> str:
    """A comment that only names the file cannot be meant as its text where no comment may stand."""
    first, _, rest = text.partition("\n")
    is_plain_json = is_checked and path.endswith(".json") and not _JSON_WITH_COMMENTS.search(path)
    is_misplaced = is_plain_json or rest.lstrip().startswith(_MUST_BE_FIRST)
    return rest.lstrip() if is_misplaced and is_comment(first) and label_in(first) else text


def omission_in(path: str, before: str, after: str) -> Refusal | None:
    """Dots or a comment that stand for something which is left out."""
    return _stated_omission(path, before, after) or _stand_in(path, before, after)


def _stated_omission(path: str, before: str, after: str) -> Refusal | None:
    """Dots, and comments whose words say that code is left out, unless the file had them."""
    if is_prose(path):
        return None
    language = language_of_path(path)
    # A file of an unknown language is read with each of the two common kinds of comment.
    for name in (language.name,) if language else ("python", "javascript"):
        if flaws := elisions(after, name):
            were_there = Counter(_line_at(before, flaw.offset or 0) for flaw in elisions(before, name))
            for flaw in flaws:
                were_there[line := _line_at(after, flaw.offset or 0)] -= 1
                if were_there[line] < 0:
                    return _refusal(flaw, after)
    return None


def _stand_in(path: str, before: str, after: str) -> Refusal | None:
    """Whatever its words, a comment that is most of what replaces old code may mean that code."""
    has_comments = not is_prose(path)
    for gap in gaps(before, after, has_comments=has_comments):
        code = [line for line in gap.gone if not (has_comments and is_comment(line))]
        has_shrunk = len(code) > 2 * len(gap.instead) or (code and gap.ends_in_a_remark)
        if marks := gap.dots or (gap.remarks if has_shrunk else []):
            message = "this seems to stand for code that is left out; write all of it, or nothing there"
            return Refusal(f"{message}: {marks[0][:160]}")
    return None


def unchecked_parts(path: str, before: str, after: str, check_of: CheckOf) -> list[str]:
    """Raises if the file fails its syntax check."""
    check = check_of(path)
    if isinstance(check, str):
        return [check]
    flaws = check.flaws(after)
    faults = [flaw for flaw in flaws if flaw.kind != "unchecked"]
    if not faults:
        return [str(_refusal(flaw, after)) for flaw in flaws[:10]]
    if _JSON_WITH_COMMENTS.search(path) and any(each.lastgroup for each in literals("json").finditer(after)):
        return ["this kind of JSON may have comments, which the syntax check does not know"]
    if before.strip() and any(flaw.kind != "unchecked" for flaw in check.flaws(before)):
        return ["it failed its syntax check before the change, and still does"]
    raise _refusal(faults[0], after)


def _line_at(code: str, offset: int) -> str:
    end = code.find("\n", offset)
    return code[code.rfind("\n", 0, offset) + 1 : end if end >= 0 else None].strip()


def _refusal(flaw: Flaw, code: str) -> Refusal:
    kind = "syntax" if flaw.kind == "unchecked" else flaw.kind
    # A compiler may show whole lines, and a parser values.
    shown = (line for line in lines_of(code) if any(map(str.isalnum, line)) and line in flaw.message)
    quoted = [*_IN_QUOTES.findall(flaw.message), *shown]
    if flaw.offset is None:
        return Refusal(flaw.message, kind, quoted)
    number, line = code.count("\n", 0, flaw.offset) + 1, _line_at(code, flaw.offset)[:160]
    return Refusal(f"line {number} of the new text: {flaw.message} in: {line}", kind, [*quoted, line])
