"""Unified diffs. Models get the counts wrong, so a hunk ends where its lines do."""

from __future__ import annotations

import re
from dataclasses import replace

from unfence.files.formats.hunks import edit_of
from unfence.files.formats.lines import FENCE, Lines, Read
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit, Step
from unfence.files.unnamed import looks_like_code
from unfence.reply.file_names import label_in

START = r"diff --git |--- \S|\+\+\+ b/|@@(?:[ (\r-]|$)"
FENCE_START = r"(?:```+|~~~+)(?:diff|patch|udiff)\b"
_HUNK = re.compile(r"@@(?:[ (-]|$)")
_NUMBERS = re.compile(r"@@ ?-(\d{1,9})(?:,(\d{1,9}))? \+\d++(?:,(\d{1,9}))?")
_GIT = re.compile(r'diff --git ("[^"]++"|a/.+?(?= "?b/)|\S++) (.+)')
_FACT = re.compile(
    r"(index|(?:dis)?similarity index|(?:new|deleted) file mode|(?:old|new) mode|(?:rename|copy) (?:from|to)"
    r"|Binary files|GIT binary) (.*)"
)
_NAME = re.compile(r'"[^"]++"|.+?(?=\t| +\d{4}-\d\d-\d\d| +\(\w+\)$| *$)')
_NO_FILE = ("/dev/null", "dev/null", "a/dev/null", "b/dev/null")
_CHANGE = re.compile(r"\+|-(?! [^ ]|--+\s*+$)")
_LIST_ITEM = re.compile(r"- [*`]*+\w")
_OTHER_FORMAT = re.compile(r"<{3,9} ?SEARCH|\*\*\* Begin Patch")


def read(lines: Lines, first: int, margin: str) -> Read:
    return _Reader(lines, first, margin).read()


def read_fenced(lines: Lines, fence: int, margin: str) -> Read:
    """A block that is tagged as a diff, and has only the lines of a hunk."""
    reader = _Reader(lines, fence + 1, margin)
    end = reader.boundary(fence + 1)
    if not FENCE.fullmatch(reader.line(end)) or not any(
        reader.line(at)[:1] in ("+", "-") for at in range(fence + 1, end)
    ):
        return None
    return reader.read(headless=True)


class _Reader:
    def __init__(self, lines: Lines, first: int, margin: str) -> None:
        self.lines, self.index, self.margin = lines, first, margin
        above = next((text for at in range(first - 1, -1, -1) if (text := self.line(at).strip())), "")
        self.fence = fence[1] if (fence := FENCE.fullmatch(above)) else ""

    def line(self, index: int) -> str:
        return self.lines.inside(index, self.margin) if index < len(self.lines) else ""

    def read(self, *, headless: bool = False) -> Read:
        steps = [self._file(headless)] if headless or self._begins(self.index, alone=True) else []
        while steps and self._begins(following := self._past_blanks(self.index)):
            self.index = following
            steps.append(self._file())
        return (steps, self.index) if steps else None

    def _past_blanks(self, index: int) -> int:
        while index < len(self.lines) and not self.line(index).strip():
            index += 1
        return index

    def _begins(self, index: int, *, alone: bool = False) -> bool:
        """In a hunk, `--- a` and `+++ b` may be a changed line, unless a hunk's header follows."""
        line = self.line(index)
        if line.startswith("--- ") and self.line(index + 1).startswith("+++ "):
            return alone or bool(_HUNK.match(self.line(self._past_blanks(index + 2))))
        if line.startswith("+++ b/") and not self.line(index - 1).startswith("--- "):
            return bool(_HUNK.match(self.line(index + 1)))
        return line.startswith("diff --git ") or bool(_HUNK.match(line))

    def boundary(self, index: int) -> int:
        while index < len(self.lines) and not self._begins(index):
            line = self.line(index)
            if (line.startswith(self.fence) and FENCE.fullmatch(line)) or _OTHER_FORMAT.match(line):
                break
            if line == "EOF" and FENCE.fullmatch(self.line(index + 1)):
                break  # The diff is a here-document.
            index += 1
        return index

    def _file(self, headless: bool = False) -> Step:
        at = self.lines.starts[self.index]
        old, new, facts = self._header()
        if headless and self.line(self.index)[:1] not in " +-" and (label := label_in(self.line(self.index))):
            old = new = label
            self.index += 1
        edits = []
        if headless or (self.line(self.index)[:1] in (" ", "+", "-") and not self._begins(self.index)):
            edits.append(self._hunk(""))
        while _HUNK.match(header := self.line(following := self._past_blanks(self.index))):
            self.index = following + 1
            edits.append(self._hunk(header))
        if old in _NO_FILE or "new file mode" in facts:
            return _created(at, new, edits)
        if new in _NO_FILE or "deleted file mode" in facts:
            return Step("delete", at, old, edits=edits)
        if "rename to" in facts:
            old = _unquoted(facts.get("rename from", ""))
            return Step("edit", at, old, edits=edits, moves_to=_unquoted(facts["rename to"]))
        if not edits:
            raise Refusal("this diff has no hunk", "truncated" if self._is_last() else "syntax")
        return Step("edit", at, old, edits=edits, other_path=None if new == old else new)

    def _header(self) -> tuple[str | None, str | None, dict[str, str]]:
        names: tuple[str, ...] = ()
        facts = {}
        if self.line(self.index).startswith("diff --git "):
            names = git.groups() if (git := _GIT.match(self.line(self.index)[:2100])) else ()
            self.index += 1
            while fact := _FACT.match(self.line(self.index)):
                facts[fact[1]] = fact[2].strip()
                self.index += 1
        if self.line(self.index).startswith("--- ") and self.line(self.index + 1).startswith("+++ "):
            names = self.line(self.index)[4:], self.line(self.index + 1)[4:]
            self.index += 2
        elif self.line(self.index).startswith("+++ b/"):
            names = (self.line(self.index)[6:],) * 2
            self.index += 1
        is_special = not facts.get("new file mode", "100").startswith("100")
        if is_special or facts.keys() & {"new mode", "copy to", "Binary files", "GIT binary"}:
            raise Refusal("a diff can only change text: no modes, copies, links or binary files")
        if not names:
            return None, None, facts
        old, new = (
            _unquoted(name[0]) if (name := _NAME.match(each.strip()[:1100])) else "" for each in names
        )
        if all(name.startswith(("a/", "b/")) or name in _NO_FILE for name in (old, new)) and old != new:
            old, new = (name if name in _NO_FILE else name[2:] for name in (old, new))
        return old, new, facts

    def _hunk(self, header: str) -> Edit:
        start, numbers = self.index, _NUMBERS.match(header)
        end = self.boundary(start)
        if not self.fence:
            end = self._end_before_prose(start, end)
            end = self._end_before_a_list(start, end, numbers) if numbers else end
        self.index = end
        at = self.lines.starts[start - bool(header)]
        hunk = [self.line(index) for index in range(start, end)]
        edit = edit_of(at, hunk)
        if not (edit.old or edit.new):
            raise Refusal("this hunk has no lines", "truncated" if self._is_last() else "syntax")
        if numbers and end == len(self.lines) and hunk[-1] and not self.lines.finished:
            lacking = int(numbers[2] or 1) - len(edit.old), int(numbers[3] or 1) - len(edit.new)
            if max(lacking) > 0 and (hunk[-1][0] in "+-" or lacking[0] != lacking[1]):
                raise Refusal("the reply ends before this hunk has the lines that it counts", "truncated")
        return replace(edit, line=int(numbers[1])) if numbers else edit

    def _end_before_prose(self, start: int, boundary: int) -> int:
        """After the last line that is surely a change, a hunk goes on only with what is no prose."""
        end = max(
            (index for index in range(start, boundary) if _CHANGE.match(self.line(index))), default=start
        )
        while end < boundary and self._may_be_in_a_hunk(self.line(end), self.line(end - 1)):
            end += 1
        return end

    def _end_before_a_list(self, start: int, end: int, numbers: re.Match[str]) -> int:
        """After a blank line, `- Renamed x` is prose if the hunk has all the lines that it counts."""
        for index in range(start, end - 1):
            if not self.line(index) and _LIST_ITEM.match(self.line(index + 1)):
                edit = edit_of(0, [self.line(each) for each in range(start, index)])
                is_whole = (len(edit.old), len(edit.new)) == (int(numbers[2] or 1), int(numbers[3] or 1))
                is_prose = not any(_CHANGE.match(self.line(each)) for each in range(index, end))
                return index if is_whole and is_prose else end
        return end

    def _may_be_in_a_hunk(self, line: str, above: str) -> bool:
        if line[:1] in " +-\\":
            return bool(above) or line.rstrip() != "---"
        return bool(above) and (
            looks_like_code(line) or (line.isascii() and " " not in line and line[0] != "<")
        )

    def _is_last(self) -> bool:
        return self._past_blanks(self.index) >= len(self.lines)


def _created(at: int, path: str | None, edits: list[Edit]) -> Step:
    if any(line.strip() for edit in edits for line in edit.old):
        raise Refusal(f"{path} is a new file, so each of its lines must begin with +", "syntax")
    text = "".join(f"{line}\n" if isinstance(line, str) else "\n" for edit in edits for line in edit.new)
    return Step("create", at, path, text[:-1] if edits and edits[-1].final_newline is False else text)


def _unquoted(name: str) -> str:
    """Git quotes a name that is not ASCII, and writes its bytes in octal."""
    if not (len(name) > 1 and name[0] == name[-1] == '"'):
        return name
    written = name[1:-1].encode(errors="replace")
    return re.sub(rb"\\([0-3][0-7]{2})", lambda byte: bytes([int(byte[1], 8)]), written).decode(
        errors="surrogateescape"
    )
