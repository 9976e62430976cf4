"""Unified diffs. Models get the counts wrong, so a hunk ends where its lines do."""

from __future__ import annotations

import re

from unfence.files.commands import looks_like_code
from unfence.files.formats.exact_diff import applied_exactly
from unfence.files.formats.hunks import HEADER, edit_of
from unfence.files.formats.lines import FENCE, Lines, Read
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit, Step
from unfence.reply.file_names import label_in

_COMMIT = re.compile(r"(?:From|commit) [\da-f]{40,64}\b")
START = rf"diff --git |--- \S|\+\+\+ b/|@@(?:[ (\r-]|$)|{_COMMIT.pattern}"
FENCE_START = r"(?:```+|~~~+)(?:diff|patch|udiff)\b"
_HUNK = re.compile(r"@@(?:[ (-]|$)")
# The names after `diff --git`: one file with no prefixes, one with any, or two files.
_GIT_NAMES = (
    re.compile(r"(?P<old>.+) (?P<new>(?P=old))"),
    re.compile(r'(?P<old>"?(?P<a>[^/ ]++/)(?P<path>.+)) (?P<new>"?(?P<b>[^/ ]++/)(?P=path))'),
    re.compile(r'(?P<old>"[^"]++"|a/.+?(?= "?b/)|\S++) (?P<new>.+)'),
)
_FACT = re.compile(
    r"(diff --git|index|(?:dis)?similarity index|(?:new|deleted) file mode|(?:old|new) mode"
    r"|(?:rename|copy) (?:from|to)|Binary files|GIT binary) (.*)"
)
_NAME = re.compile(r'"[^"]++"|.+?(?=\t| +\d{4}-\d\d-\d\d| +\(\w+\)$| *$)')
_OCTAL = re.compile(rb"\\([0-3][0-7]{2})")
_NO_FILE = ("/dev/null", "dev/null", "a/dev/null", "b/dev/null")
_CHANGE = re.compile(r"\+|-(?! [^ ]|--+\s*+$)")
_LIST_ITEM = re.compile(r"- [*`]*+\w")
_OTHER_FORMAT = re.compile(r"<{3,9} ?SEARCH|\*\*\* Begin Patch")


def read(lines: Lines, first: int, margin: str) -> Read:
    return _DiffReader(lines, first, margin).read()


def read_fenced(lines: Lines, fence: int, margin: str) -> Read:
    """A block that is tagged as a diff, and has only the lines of a hunk."""
    reader = _DiffReader(lines, fence + 1, margin)
    end = reader.boundary(fence + 1)
    has_changes = any(reader.line(at).startswith(("+", "-")) for at in range(fence + 1, end))
    return reader.read(headless=True) if has_changes and FENCE.fullmatch(reader.line(end)) else None


class _DiffReader:
    def __init__(self, lines: Lines, first: int, margin: str) -> None:
        self.lines, self.index, self.margin = lines, first, margin
        self.fence = lines.fence_above(first, margin)

    def line(self, index: int) -> str:
        return self.lines.inside(index, self.margin) if index < len(self.lines) else ""

    def read(self, *, headless: bool = False) -> Read:
        self.index = self._past_message(self.index)
        steps = [self._file(headless)] if headless or self._begins(self.index, alone=True) else []
        while steps and self._begins(following := self._past_blanks(self.index)):
            self.index = following
            steps.append(self._file())
        return (steps, self.index + 2 * self._is_a_signature(self.index)) if steps else None

    def _past_message(self, index: int) -> int:
        """`git format-patch` and `git show` put the commit's message above its diff."""
        if _COMMIT.match(self.line(index)):
            for below in range(index + 1, len(self.lines)):
                if (line := self.line(below)).startswith("diff --git ") or _COMMIT.match(line):
                    return below
        return index

    def _is_a_signature(self, index: int) -> bool:
        """`git format-patch` ends with two dashes and Git's version."""
        return self.line(index).rstrip() == "--" and self.line(index + 1)[:1].isdigit()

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
            if self._is_a_signature(index) or _COMMIT.match(line):
                break
            index += 1
        return index

    def _file(self, headless: bool = False) -> Step:
        first, at = self.index, self.lines.starts[self.index]
        facts = self._facts()
        old, new = _names(facts.get("diff --git", ""), self._header())
        if headless and self.line(self.index)[:1] not in " +-" and (label := label_in(self.line(self.index))):
            old = new = label
            self.index += 1
        edits = self._hunks(headless)
        diff = self.lines.as_written(first, self.index, self.margin)
        if old in _NO_FILE or "new file mode" in facts:
            return _created(at, new, edits, diff)
        if new in _NO_FILE or "deleted file mode" in facts:
            return Step("delete", at, old, edits=edits)
        if "rename to" in facts:
            old = _unquoted(facts.get("rename from", ""))
            return Step("edit", at, old, edits=edits, moves_to=_unquoted(facts["rename to"]), diff=diff)
        if not edits:
            raise self._empty("this diff has no hunk")
        return Step("edit", at, old, edits=edits, other_path=None if new == old else new, diff=diff)

    def _facts(self) -> dict[str, str]:
        """Git's own lines above a diff."""
        facts: dict[str, str] = {}
        while (fact := _FACT.match(self.line(self.index))) and bool(facts) != (fact[1] == "diff --git"):
            facts[fact[1]] = fact[2].strip()[:2100]
            self.index += 1
        is_special = not facts.get("new file mode", "100").startswith("100")
        if is_special or facts.keys() & {"new mode", "copy to", "Binary files", "GIT binary"}:
            raise Refusal("a diff can only change text: no modes, copies, links or binary files")
        return facts

    def _header(self) -> tuple[str, ...]:
        line, below = self.line(self.index), self.line(self.index + 1)
        if line.startswith("--- ") and below.startswith("+++ "):
            self.index += 2
            return line[4:], below[4:]
        if line.startswith("+++ b/"):
            self.index += 1
            return f"a/{line[6:]}", line[4:]
        return ()

    def _hunks(self, headless: bool) -> list[Edit]:
        is_bare = self.line(self.index).startswith((" ", "+", "-")) and not self._begins(self.index)
        edits = [self._hunk("")] if headless or (is_bare and not self._is_a_signature(self.index)) else []
        while _HUNK.match(header := self.line(following := self._past_blanks(self.index))):
            self.index = following + 1
            edits.append(self._hunk(header))
        return edits

    def _hunk(self, header: str) -> Edit:
        start, numbers = self.index, HEADER.match(header)
        counts = (int(numbers["old"] or 1), int(numbers["new"] or 1)) if numbers and numbers["line"] else None
        end = self.boundary(start)
        self.index = (
            end if self.fence else self._end_before_a_list(start, self._end_before_prose(start, end), counts)
        )
        edit = edit_of(self.lines.starts[start - bool(header)], self._rows(start, self.index), [header])
        if not (edit.old or edit.new):
            raise self._empty("this hunk has no lines")
        if counts and self._is_cut(counts[0] - len(edit.old), counts[1] - len(edit.new)):
            raise Refusal("the reply ends before this hunk has the lines that it counts", "truncated")
        return edit

    def _rows(self, start: int, end: int) -> list[str]:
        return [self.line(index) for index in range(start, end)]

    def _is_cut(self, old_lacking: int, new_lacking: int) -> bool:
        last = self.line(self.index - 1) if self.index == len(self.lines) and not self.lines.finished else ""
        lacks_changes = last.startswith(("+", "-")) or old_lacking != new_lacking
        return bool(last) and max(old_lacking, new_lacking) > 0 and lacks_changes

    def _end_before_prose(self, start: int, boundary: int) -> int:
        """After the last line that is surely a change, a hunk goes on only with what is no prose."""
        end = max(
            (index for index in range(start, boundary) if _CHANGE.match(self.line(index))), default=start
        )
        while end < boundary and self._may_be_in_a_hunk(self.line(end), self.line(end - 1)):
            end += 1
        return end

    def _end_before_a_list(self, start: int, end: int, counts: tuple[int, int] | None) -> int:
        """After a blank line, `- Renamed x` is prose if the hunk has all the lines that it counts."""
        for index in range(start, end - 1):
            if not self.line(index) and _LIST_ITEM.match(self.line(index + 1)):
                edit = edit_of(0, self._rows(start, index))
                is_prose = not any(map(_CHANGE.match, self._rows(index, end)))
                return index if (len(edit.old), len(edit.new)) == counts and is_prose else end
        return end

    def _may_be_in_a_hunk(self, line: str, above: str) -> bool:
        if line[:1] in " +-\\":
            return bool(above) or line.rstrip() != "---"
        return bool(above) and (
            looks_like_code(line) or (line.isascii() and " " not in line and line[0] != "<")
        )

    def _empty(self, message: str) -> Refusal:
        return Refusal(message, "truncated" if self._past_blanks(self.index) >= len(self.lines) else "syntax")


def _names(git_line: str, header: tuple[str, ...]) -> tuple[str | None, str | None]:
    git = next(filter(None, (names.fullmatch(git_line) for names in _GIT_NAMES)), None)
    if not (written := header or (git and git.group("old", "new"))):
        return None, None
    old, new = map(_unquoted, written)
    if old != new and all(name.startswith(_prefixes(git)) or name in _NO_FILE for name in (old, new)):
        old, new = (name if name in _NO_FILE else name.partition("/")[2] for name in (old, new))
    return old, new


def _prefixes(git: re.Match[str] | None) -> tuple[str, ...]:
    """Only Git's own line tells a prefix from a folder."""
    if git and git["old"] == git["new"]:
        return ()
    return git.group("a", "b") if git and "path" in git.groupdict() else ("a/", "b/")


def _created(at: int, path: str | None, edits: list[Edit], diff: str) -> Step:
    if any(line.strip() for edit in edits for line in edit.old):
        raise Refusal(f"{path} is a new file, so each of its lines must begin with +", "syntax")
    text = "".join(f"{line}\n" if isinstance(line, str) else "\n" for edit in edits for line in edit.new)
    text = text[:-1] if edits and edits[-1].final_newline is False else text
    return Step("create", at, path, applied_exactly(diff, "") or text)


def _unquoted(written: str) -> str:
    """A date may follow the name. Git quotes one that is not ASCII, and writes its bytes in octal."""
    name = match[0] if (match := _NAME.match(written.strip()[:1100])) else ""
    if not (len(name) > 1 and name[0] == name[-1] == '"'):
        return name
    data = _OCTAL.sub(lambda byte: bytes([int(byte[1], 8)]), name[1:-1].encode(errors="replace"))
    return data.decode(errors="surrogateescape")
