"""The syntax check of a changed file. What was wrong with it before is not the model's fault."""

from __future__ import annotations

import re
from collections.abc import Callable

from unfence.checks.base import Flaw, SyntaxCheck, refusals
from unfence.files.refusal import Refusal
from unfence.files.text import lines_of
from unfence.languages import literals
from unfence.reply.file_names import is_a_name_comment

_JSON_WITH_COMMENTS = re.compile(r"(?:[tj]sconfig[\w.-]*|\.vscode/\w+|devcontainer|\.eslintrc)\.json$")
_MUST_BE_FIRST = ("#!", "<?xml", "<?php")
_IN_QUOTES = re.compile(r'"([^"\n]+)"')

CheckOf = Callable[[str], SyntaxCheck | str]
"""From a path to its syntax check, or to the reason why there is none."""


def without_name_comment(path: str, text: str, *, is_checked: bool) -> str:
    """A comment that only names the file cannot be meant as its text where no comment may stand."""
    first, _, rest = text.partition("\n")
    is_plain_json = is_checked and path.endswith(".json") and not _JSON_WITH_COMMENTS.search(path)
    is_misplaced = is_plain_json or rest.lstrip().startswith(_MUST_BE_FIRST)
    return rest.lstrip() if is_misplaced and is_a_name_comment(first, path) else text


def unchecked_parts(path: str, before: str, after: str, check_of: CheckOf) -> list[str]:
    """Raises if the file fails its syntax check."""
    check = check_of(path)
    if isinstance(check, str):
        return [check]
    flaws = check.flaws(after)
    faults = refusals(flaws)
    if not faults:
        return [str(refusal_of(flaw, after)) for flaw in flaws[:10]]
    if _JSON_WITH_COMMENTS.search(path) and any(each.lastgroup for each in literals("json").finditer(after)):
        return ["this kind of JSON may have comments, which the syntax check does not know"]
    if before.strip() and refusals(check.flaws(before)):
        return ["it failed its syntax check before the change, and still does"]
    raise refusal_of(faults[0], after)


def line_at(code: str, offset: int) -> str:
    end = code.find("\n", offset)
    return code[code.rfind("\n", 0, offset) + 1 : end if end >= 0 else None].strip()


def refusal_of(flaw: Flaw, code: str) -> Refusal:
    kind = "syntax" if flaw.kind == "unchecked" else flaw.kind
    # A compiler may show whole lines, and a parser values.
    shown = (line for line in lines_of(code) if any(map(str.isalnum, line)) and line in flaw.message)
    quoted = [*_IN_QUOTES.findall(flaw.message), *shown]
    if flaw.offset is None:
        return Refusal(flaw.message, kind, quoted)
    number, line = code.count("\n", 0, flaw.offset) + 1, line_at(code, flaw.offset)[:160]
    return Refusal(f"line {number} of the new text: {flaw.message} in: {line}", kind, [*quoted, line])
