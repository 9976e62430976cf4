"""How entries of a part are written into a file: with its indent, commas, blank lines and line ends."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence

from unfence.files.refusal import Refusal
from unfence.files.structure.entry import FileEntry, Structure
from unfence.files.text import is_comment, plain, share_kept, words_of
from unfence.languages import literals
from unfence.reply import phrases
from unfence.reply.file_names import label_in

_INDENT = re.compile(r"[ \t]*+")
_REST_OF_LINE = re.compile(r"(?P<comma> ?,)?(?P<comment>[ \t]*+(?:#|//|/\*).*|)[ \t]*+$", re.MULTILINE)
_WITH_DOTS = re.compile(r"[#/;*\s(\[]*+(?:\.\.\.|…)|.*(?:\.\.\.|…)[)\]*/\s]*+$")


class Layout:
    """Collects the changes to one text. Their offsets are those of `plain`."""

    def __init__(self, text: str) -> None:
        self._text, self.plain = text, plain(text)
        self._changes: list[tuple[int, int, str]] = []

    def text(self) -> str:
        bom = int(self._text.startswith("\ufeff"))
        returns = [each.start() - bom - number for number, each in enumerate(re.finditer("\r\n", self._text))]
        line_end = "\r\n" if len(returns) * 2 > self._text.count("\n") else "\n"
        pieces: list[str] = []
        position = 0
        for *span, new in sorted(self._changes, key=lambda change: change[:2]):
            start, end = (bom + offset + bisect_left(returns, offset) for offset in span)
            if start < position:
                raise Refusal("this block gives two versions of one thing; send one", "ambiguous")
            pieces += self._text[position:start], new.replace("\n", line_end)
            position = end
        return "".join(pieces) + self._text[position:]

    def replace(self, file: Structure, old: FileEntry, part: Structure, entry: FileEntry) -> None:
        self._changes.append((old.start, old.end, _shifted(part, entry, indent_of(file.text, old.start))))

    def carry_comments(self, file: Structure, old: FileEntry, part: Structure, entry: FileEntry) -> None:
        """The part's comments above an entry and beside it replace the file's only if they are alike."""
        indent = indent_of(file.text, old.start)
        if (above := _own_comments(part, entry, indent)) and _starts_line(file.text, old.start):
            end = old.start - len(indent)
            start = _start_of_comments(file.text, old.start)
            self._comment(start, end, above)
        here, there = _REST_OF_LINE.match(file.text, old.end), _REST_OF_LINE.match(part.text, entry.end)
        if here and there and there["comment"] and entry.role != "group":
            if _says_something(there["comment"]):
                self._comment(*here.span("comment"), there["comment"])

    def _comment(self, start: int, end: int, new: str) -> None:
        old = self.plain[start:end]
        if new.strip() not in old:
            are_docs = all(each.lstrip().startswith("/**") for each in (old, new))
            is_a_version = are_docs or share_kept(words_of(old), words_of(new)) >= 1 / 2
            self._changes.append((start if is_a_version else end, end, new))

    def add(
        self, file: Structure, parent: FileEntry, index: int, part: Structure, entries: Sequence[FileEntry]
    ) -> None:
        """So that `index` of the parent's children stand above them."""
        if not parent.children:  # The file is empty, but for comments.
            self._insert(len(file.text), ("" if file.text[-1:] in "\n" else "\n") + part.text)
            return
        neighbour = parent.children[max(index - 1, 0)]
        indent = indent_of(file.text, neighbour.start)
        rest = _REST_OF_LINE.match(file.text, neighbour.end)
        if not (rest and _starts_line(file.text, neighbour.start)):
            lead = ", " if parent.commas else " "
            self._insert(neighbour.end, "".join(lead + _shifted(part, each, indent) for each in entries))
            return
        if parent.commas and not rest["comma"]:
            self._insert(neighbour.end, ",")
        texts = [
            _with_comments(
                part, each, indent, parent.commas and bool(rest["comma"] or each is not entries[-1])
            )
            for each in entries
        ]
        if index:
            pairs = zip([neighbour, *entries], entries, texts, strict=False)
            self._insert(rest.end(), "".join(_gap(file, parent, a, b) + text for a, b, text in pairs))
        else:
            start = _start_of_comments(file.text, neighbour.start) or neighbour.start - len(indent)
            pairs = zip(entries, [*entries[1:], neighbour], texts, strict=True)
            self._insert(start, "".join(text + _gap(file, parent, a, b) for a, b, text in pairs))

    def _insert(self, offset: int, text: str) -> None:
        self._changes.append((offset, offset, text))


def indent_of(text: str, offset: int) -> str:
    """Of the line that the offset is in."""
    indent = _INDENT.match(text, text.rfind("\n", 0, offset) + 1)
    return indent[0] if indent else ""


def _starts_line(text: str, offset: int) -> bool:
    return text.rfind("\n", 0, offset) + 1 + len(indent_of(text, offset)) == offset


def _shifted(part: Structure, entry: FileEntry, indent: str) -> str:
    """Its text, with the further lines moved to that indent. Those inside a string stay as they are."""
    own, text = indent_of(part.text, entry.start), part[entry]
    if own == indent:
        return text
    strings = literals(part.program.name).finditer(text) if part.program else ()
    values = (each for each in strings if not (each.lastgroup == "comment" or _is_a_docstring(text, each)))
    fixed = {at for each in values if "\n" in each[0] for at in range(*each.span())}
    return re.sub(f"\n{own}(?=.)", lambda line: line[0] if line.start() in fixed else f"\n{indent}", text)


def _is_a_docstring(text: str, string: re.Match[str]) -> bool:
    return text[max(string.start() - 80, 0) : string.start()].rstrip(" \tr").endswith(":\n")


def _start_of_comments(text: str, offset: int) -> int:
    """Of those right above the line that the offset is in."""
    start, deepest = text.rfind("\n", 0, offset) + 1, len(indent_of(text, offset)) + 1
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        if not is_comment(text[above:start].strip()) or len(indent_of(text, above)) > deepest:
            break
        start = above
    return start


def _says_something(comment: str) -> bool:
    """Not one that names the file, or that stands for what is left out."""
    words = " ".join(re.findall(r"[^\W_]+", comment))
    is_an_omission = any(phrases.says_only(purpose, words) for purpose in ("code_left_out", "more_code"))
    return not (is_an_omission or _WITH_DOTS.match(comment) or label_in(comment))


def _own_comments(part: Structure, entry: FileEntry, indent: str) -> str:
    if not _starts_line(part.text, entry.start):
        return ""
    own = indent_of(part.text, entry.start)
    lines = part.text[_start_of_comments(part.text, entry.start) : entry.start].split("\n")[:-1]
    kept = (line for line in lines if line.lstrip().startswith("*") or _says_something(line))
    return "".join(f"{indent}{line.removeprefix(own)}\n" for line in kept)


def _with_comments(part: Structure, entry: FileEntry, indent: str, has_a_comma: bool) -> str:
    rest = _REST_OF_LINE.match(part.text, entry.end)
    beside = rest["comment"] if rest and _says_something(rest["comment"]) else ""
    text = indent + _shifted(part, entry, indent) + "," * has_a_comma
    return _own_comments(part, entry, indent) + text + beside


def _gap(file: Structure, parent: FileEntry, upper: FileEntry, lower: FileEntry) -> str:
    """The line ends between two entries. Above a definition, as many as above the file's last one."""
    if not (lower.is_definition or (file.program and upper.is_definition)):
        return "\n\n" if file.program and upper.role != lower.role else "\n"
    for number in range(len(parent.children) - 1, 0, -1):
        if (child := parent.children[number]).is_definition:
            between = file.text[parent.children[number - 1].end : child.start]
            return max(re.findall(r"\n+", between), default="\n")
    if file.program:
        return "\n\n\n" if file.program.name == "python" and parent is file.root else "\n\n"
    return "\n\n" if file[parent.children[-1]].startswith("[") else "\n"
