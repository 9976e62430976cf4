"""A file while it is edited.

Its lines are a linked list with an index by content, so an edit costs its own length and not the file's.
A line's id is its number in the text that was read, so a diff's numbers hold however many edits came before.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from unfence.files.headings import Headings
from unfence.files.refusal import Refusal
from unfence.files.steps import Edit
from unfence.files.text import indent_width

_EDGE = 0
"""The id of the place before the first line and after the last."""
_STEPS_A_LINE = 50
_MOST_LINES_SHOWN = 12
_NO_OLD_TEXT = "there is no old text to show where the new lines go; repeat a line beside them"
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class EditPlace:
    ids: list[int]
    repair: str | None = None
    added: str = ""
    """The indent that the file has and the edit lacks."""
    removed: str = ""


class Draft:
    def __init__(self, text: str) -> None:
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        self._return = "\r" if text.count("\r\n") * 2 > text.count("\n") else ""
        lines = text.removeprefix("\ufeff").split("\n")
        self._final_newline = not lines[-1]
        if last := lines.pop():
            lines.append(last + self._return)
        self._texts = ["", *lines]
        self._keys: list[str | None] = [None, *map(str.strip, lines)]
        """Each line without the white space round it; None once it is removed."""
        self._next = [*range(1, len(lines) + 1), _EDGE]
        self._previous = [len(lines), *range(len(lines))]
        self._ids: defaultdict[str | None, list[int]] = defaultdict(list)
        for number, key in enumerate(self._keys):
            self._ids[key].append(number)
        self._lines_read = len(lines)
        self._numbers = list(range(len(lines) + 1))
        """A line that was added has the number of the one above it."""
        self._below_last_edit = 0
        self._steps_left = _STEPS_A_LINE * (len(lines) + 10_000)

    def __contains__(self, line: object) -> bool:
        """Whether the file has, or had, a line."""
        return line in self._ids

    @property
    def is_blank(self) -> bool:
        return not any(self._keys[each] for each in self._in_order())

    @property
    def text(self) -> str:
        text = "".join([self._texts[each] + "\n" for each in self._in_order()])
        return self._bom + (
            text if self._final_newline else text.removesuffix("\n").removesuffix(self._return)
        )

    def rewritten(self, text: str) -> str:
        """A whole new text, with this file's BOM and line ends."""
        return self._bom + text.removeprefix("\ufeff").replace("\n", self._return + "\n")

    def apply(self, edit: Edit) -> str | None:
        """Gives the name of the repair that was needed to find the place."""
        place = self._place_of(edit)
        if place.added and _has_the_indent(edit, place.added):
            raise Refusal("the old text lacks its indent, and the new text may have it; copy the indent")
        new = [place.ids[line] if isinstance(line, int) else _shifted(line, place) for line in edit.new]
        if place.added == " " or "context_without_space" in edit.repairs or not edit.old:
            self._refuse_a_stray_space(new, place)
        self._replace(place.ids, new, edit.final_newline)
        return place.repair

    def _replace(self, old: list[int], new: list[str | int], final_newline: bool | None) -> None:
        above = self._previous[old[0] if old else _EDGE]
        below = self._next[old[-1]] if old else _EDGE
        for each in set(old).difference(new):
            self._keys[each] = None
        for line in [*new, below]:
            each = line if isinstance(line, int) else self._added(line, above)
            self._next[above], self._previous[each], above = each, above, each
        if final_newline is not None and below == _EDGE:
            self._final_newline = final_newline
        if old:
            self._below_last_edit = self._numbers[below] or self._lines_read + 1

    def _refuse_a_stray_space(self, new: list[str | int], place: EditPlace) -> None:
        """Where context lacks its space, the first space after a + may be indent or belong to the sign."""
        first = next((line for line in new if isinstance(line, str) and line.strip()), "")
        is_odd = (len(first) - len(first.lstrip(" "))) % 2 and not first.lstrip().startswith("*")
        if is_odd and not any(self._keys[each] and indent_width(self._texts[each]) % 2 for each in place.ids):
            raise Refusal("the indent of the new lines is unclear; put one space, + or - before each line")

    def holds(self, old: Sequence[str]) -> bool:
        return next(self._places(old), None) is not None

    def _added(self, line: str, below: int) -> int:
        self._numbers.append(self._numbers[below])
        self._ids[line.strip()].append(len(self._texts))
        self._texts.append(line + self._return)
        self._keys.append(line.strip())
        self._next.append(_EDGE)
        self._previous.append(_EDGE)
        return len(self._texts) - 1

    def _in_order(self) -> Iterator[int]:
        each = _EDGE
        while (each := self._next[each]) != _EDGE:
            yield each

    def _place_of(self, edit: Edit) -> EditPlace:
        """The line number, the headings and the old text must not point at different places."""
        if not edit.old:
            if edit.at_end or self.is_blank:
                return EditPlace([])
            raise Refusal(_NO_OLD_TEXT, "ambiguous")
        line = edit.line or 0
        numbered = self._place_at(line, edit.old) if 0 < line <= self._lines_read else None
        if numbered and not self._is_under(edit, numbered):
            raise _not_under(edit.under)
        return numbered if numbered and not numbered.repair else self._only_place(edit, numbered)

    def _only_place(self, edit: Edit, numbered: EditPlace | None) -> EditPlace:
        """A place that needs a repair does not count while another needs less."""
        places = [
            each for each in self._places(edit.old) if not edit.at_end or self._next[each.ids[-1]] == _EDGE
        ]
        if not places:
            raise self._not_found(edit.old)
        best = min(map(_rank, places))
        meant = [numbered] if numbered else self._pointed_at(edit, places)
        if len(chosen := [place for place in meant if _rank(place) == best]) == 1:
            return chosen[0]
        raise self._not_unique({place.ids[0] for place in places})

    def _pointed_at(self, edit: Edit, places: list[EditPlace]) -> list[EditPlace]:
        if not (places := [place for place in places if self._is_under(edit, place)]):
            raise _not_under(edit.under)
        least = self._below_last_edit if edit.in_order else 0
        below = [place for place in places if self._numbers[place.ids[0]] >= least]
        if len(below) == edit.times:
            return [min(below, key=lambda place: self._numbers[place.ids[0]])]
        return below or places

    def _is_under(self, edit: Edit, place: EditPlace) -> bool:
        """A heading among the new lines names what the edit makes. One that is the only sign must exist."""
        first, last = self._numbers[place.ids[0]], self._numbers[place.ids[-1]]
        new = [line.strip() for line in edit.new if isinstance(line, str)] if edit.under else []
        headings = [heading for heading in edit.under if heading not in new]
        if edit.line is None and any(self._headings.is_made_up(heading) for heading in headings):
            return False
        return all(self._headings.agree(heading, first, last) for heading in headings)

    @cached_property
    def _headings(self) -> Headings:
        return Headings(self._texts[: self._lines_read + 1])

    def _places(self, old: Sequence[str]) -> Iterator[EditPlace]:
        """Looks only where the rarest of the old lines stands."""
        candidates, distance = min(
            ((self._ids.get(line.strip(), ()), number) for number, line in enumerate(old)),
            key=lambda each: len(each[0]),
        )
        self._steps_left += _STEPS_A_LINE * len(old)
        for first in candidates:
            self._spend(distance + 1)
            if self._keys[first] is not None:
                for _ in range(distance):
                    first = self._previous[first]
                if place := self._place_at(first, old):
                    yield place

    def _place_at(self, first: int, old: Sequence[str]) -> EditPlace | None:
        ids = []
        for line in old:
            if self._keys[first] != line.strip():
                break
            ids.append(first)
            first = self._next[first]
        self._spend(len(ids))
        if len(ids) < len(old):
            return None
        pairs = [(self._texts[each].removesuffix("\r"), line) for each, line in zip(ids, old, strict=True)]
        if all(real == said for real, said in pairs):
            return EditPlace(ids)
        shifts = {_shift(real.rstrip(), said.rstrip()) for real, said in pairs if said.strip()} or {("", "")}
        shift = shifts.pop()
        if shifts or shift is None:
            return None
        return EditPlace(ids, "shifted_indent" if any(shift) else "trailing_space", *shift)

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise Refusal(
                "the old lines are too common to search for; add a line that stands once", "too_large"
            )

    def _not_unique(self, starts: set[int]) -> Refusal:
        numbers = [str(number) for number, each in enumerate(self._in_order(), 1) if each in starts]
        times = f"the old text stands {len(starts)} times in the file, at lines {', '.join(numbers[:5])}"
        return Refusal(f"{times}; add lines beside it until it stands once", "ambiguous")

    def _not_found(self, old: Sequence[str]) -> Refusal:
        ids = list(self._in_order())
        if not (votes := +self._votes(ids, old)):
            return Refusal("the old text is not in the file, and no line there is like it")
        start = max(votes.most_common(1)[0][0], 0)
        real = [self._texts[each].rstrip() for each in ids[start : start + len(old)]]
        differs = next((at for at, (a, b) in enumerate(zip(real, old, strict=False)) if a != b.rstrip()), 0)
        skipped = max(0, differs - _MOST_LINES_SHOWN // 2)
        shown = [line[:200] for line in real[skipped : skipped + _MOST_LINES_SHOWN]]
        nearest = "\n".join([f"The nearest lines, from line {start + skipped + 1}, are:", *shown])
        return Refusal(f"the old text is not in the file; copy it exactly. {nearest}", quoted=shown)

    def _votes(self, ids: list[int], old: Sequence[str]) -> Counter[int]:
        """For the stretch that shares most rare lines with the old text, or else most words with one."""
        wanted = {line.strip(): number for number, line in enumerate(old) if line.strip()}
        votes: Counter[int] = Counter()
        for index, each in enumerate(ids):
            if (key := self._keys[each]) in wanted and _WORD.search(key):
                votes[index - wanted[key]] += 1000 // len(self._ids[key])
        if not votes and wanted:
            longest = max(wanted, key=len)
            words = set(_WORD.findall(longest))
            for index, each in enumerate(ids):
                own = set(_WORD.findall(self._texts[each]))
                votes[index - wanted[longest]] = 1000 * len(own & words) // (len(own | words) or 1)
        return votes


def _not_under(headings: Sequence[str]) -> Refusal:
    places = f"the old text or its line number is not under {' '.join(headings)[:160]}"
    return Refusal(f"{places}; make the @@ line and the old text agree", "ambiguous")


def _rank(place: EditPlace) -> int:
    return (None, "trailing_space", "shifted_indent").index(place.repair)


def _shift(real: str, said: str) -> tuple[str, str] | None:
    """The indent to add to a line of the edit, and the indent to take from it."""
    if real.endswith(said):
        return real.removesuffix(said), ""
    return ("", said.removesuffix(real)) if said.endswith(real) else None


def _has_the_indent(edit: Edit, added: str) -> bool:
    """Whether all the new text is further right than the old by just what a repair would add."""
    old_indent, new_indent = (
        min((indent_width(line) for line in lines if line.strip()), default=-1)
        for lines in (edit.old, edit.new_lines)
    )
    return new_indent == old_indent + len(added)


def _shifted(line: str, place: EditPlace) -> str:
    if not line.strip():
        return line.removeprefix(place.removed)
    if not line.startswith(place.removed):
        raise Refusal(
            "the old text is indented more than in the file, and the new text is not; copy the indent"
        )
    return place.added + line.removeprefix(place.removed)
