"""A whole file between tags: `<file path="a.py">` and `</file>`."""

from __future__ import annotations

import re

from unfence.files.formats import patch_envelope, search_replace, unified_diff
from unfence.files.formats.lines import FENCE, MARGIN, Lines, Read
from unfence.files.refusal import Refusal
from unfence.files.steps import Step
from unfence.languages import language_of_path
from unfence.reply.file_names import FILE_TAG, LONGEST_LINE
from unfence.reply.info_string import read_info

START = r"<[\w-]++ (?=[^\n]{0,200}?(?:path|name|file|Path)=)"
_EDIT = re.compile(
    rf"{MARGIN}(?:{search_replace.START}|{patch_envelope.START}|(?!--- ){unified_diff.START}|--- a/)"
)
_OTHER_ACTION = re.compile(
    r"(?:^\s*+<| (?:action|mode|op|operation|command|type)=[\"'])[\w-]*?"
    r"(?:append|prepend|insert|delete|remove|rename|move|read|view)| [\w-]*?lines?=",
    re.IGNORECASE,
)


def read(lines: Lines, first: int, margin: str) -> Read:
    opener = FILE_TAG.match(lines.texts[first], 0, LONGEST_LINE)
    if opener is None:
        return None
    closer = f"</{opener['tag']}>"
    for last in range(first, len(lines)):
        if lines.texts[last].rstrip().endswith(closer):
            break
        if last > first and FILE_TAG.match(lines.texts[last], 0, LONGEST_LINE):
            raise Refusal(f"this tag is not closed with {closer} before the next one", "syntax")
    else:
        raise Refusal(f"this tag is never closed with {closer}", "truncated")
    inside = "\n".join(lines.between(first, last + 1, margin)).lstrip(" \t")
    inside = inside[len(opener[0].lstrip(" \t")) :].rstrip().removesuffix(closer).strip("\n").rstrip()
    if inside.startswith("<![CDATA[") and inside.endswith("]]>"):
        inside = inside[len("<![CDATA[") : -len("]]>")].strip("\n")
    text = _unfenced(inside, opener["path"])
    if _EDIT.match(text.partition("\n")[0]):
        return None  # The tag only names the file for an edit.
    if _OTHER_ACTION.search(opener[0]):
        raise Refusal("a tag can only give a whole file; send a diff for any other change", "ambiguous")
    if re.match(r"\s*+<(?:content|search|old|diff)\w*+>", text):
        raise Refusal("between the tags, write the file's text and no further tags", "syntax")
    return [Step("write", lines.starts[first], opener["path"], text and text + "\n")], last + 1


def _unfenced(text: str, path: str) -> str:
    """In Markdown, a fence at the edge is the file's own, unless it is tagged as Markdown."""
    first, *rest = text.split("\n")
    if not (rest and FENCE.fullmatch(first) and FENCE.fullmatch(rest[-1])):
        return text
    language = language_of_path(path)
    if language and language.kind == "text" and read_info(first.lstrip("`~")).language != language.name:
        return text
    return "\n".join(rest[:-1])
