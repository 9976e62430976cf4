"""The unified diff of one file."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

from unfence.files.text import LINE_WITH_ITS_END

_MOST_PAIRS_COMPARED = 250_000


def diff_of(path: str, before: str | None, after: str | None) -> str:
    old, new = LINE_WITH_ITS_END.findall(before or ""), LINE_WITH_ITS_END.findall(after or "")
    out = [f"diff --git a/{path} b/{path}\n"]
    if before is None or after is None:
        out.append(f"{'new' if before is None else 'deleted'} file mode 100644\n")
    if old or new:
        out += _header("--- ", f"a/{path}", before), _header("+++ ", f"b/{path}", after), *_hunks(old, new)
    return "".join(line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in out)


def _header(mark: str, path: str, text: str | None) -> str:
    return mark + ("/dev/null" if text is None else path + "\t" * (" " in path)) + "\n"


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    for group in _Matcher(old, new).get_grouped_opcodes():
        first, last = group[0], group[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n"
        for kind, old_start, old_end, new_start, new_end in group:
            yield from ((" " if kind == "equal" else "-") + line for line in old[old_start:old_end])
            if kind != "equal":
                yield from ("+" + line for line in new[new_start:new_end])


def replacements(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str], bool]]:
    """Each run of old lines that is gone, the new lines in its place, and whether it is the first or last."""
    for kind, old_start, old_end, new_start, new_end in _Matcher(old, new).get_opcodes():
        if kind in ("replace", "delete"):
            yield old[old_start:old_end], new[new_start:new_end], old_start == 0 or old_end == len(old)


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


class _Matcher(SequenceMatcher[str]):
    """difflib is quadratic, so it is given only the stretches between lines that stand once in each text."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for a, b, size in self._matches():
            if blocks and (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size) == (a, b):
                blocks[-1] = Match(blocks[-1].a, blocks[-1].b, blocks[-1].size + size)
            elif size:
                blocks.append(Match(a, b, size))
        return [*blocks, Match(len(self._old), len(self._new), 0)]

    def _matches(self) -> Iterator[tuple[int, int, int]]:
        a = b = 0
        for next_a, next_b in [*_landmarks(self._old, self._new), (len(self._old), len(self._new))]:
            old, new = self._old[a:next_a], self._new[b:next_b]
            head, tail = shared_ends(old, new)
            old, new = old[head : len(old) - tail], new[head : len(new) - tail]
            yield a, b, head
            if 0 < len(old) * len(new) <= _MOST_PAIRS_COMPARED:
                for match in SequenceMatcher(None, old, new).get_matching_blocks():
                    yield a + head + match.a, b + head + match.b, match.size
            yield next_a - tail, next_b - tail, tail + (next_a < len(self._old))
            a, b = next_a + 1, next_b + 1


def shared_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines are the same before the first difference, and after the last."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(old: list[str], new: list[str]) -> int:
    differences = (number for number, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))


def _landmarks(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest series of lines that stand once in each text, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: b for b, line in enumerate(new) if in_new[line] == 1 and in_old[line] == 1}
    pairs = [(a, places[line]) for a, line in enumerate(old) if line in places]
    ends: list[int] = []
    lengths = []
    for _, b in pairs:
        length = bisect_left(ends, b)
        ends[length : length + 1] = [b]
        lengths.append(length)
    series: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(series) - 1:
            series.append(pair)
    return series[::-1]
