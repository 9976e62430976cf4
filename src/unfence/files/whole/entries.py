"""Which definitions, keys and items of a file a new text lacks."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial

from unfence.files.structure.entry import Entry, Structure
from unfence.files.text import lines_of, share_kept, words_of

_TOKEN = re.compile(r"\w+|\S")
# `flask>=2`, `DEBUG=1`, `actions/checkout@v4` and `name: build`, as items of a list.
_ITEM_NAME = re.compile(r"""\W*+(?:(?:name|id|uses)["']?: *+[^\n,@]++|[\w./-]++(?= ?[=<>~@]))""")
_FOR_ITS_EFFECT = re.compile(r"""#include|(?:import|require\w*)\W++["']""")
_MOST_RIVALS = 12


def lost_entries(old: Structure, new: Structure, *, is_vouched_for: bool = False) -> list[str]:
    """`is_vouched_for`: so much of the file is there that a new item in an old one's place is a change."""
    return list(_Comparison(old, new, is_vouched_for).lost(old.root, new.root, ""))


class _Comparison:
    def __init__(self, old: Structure, new: Structure, is_vouched_for: bool) -> None:
        self.old, self.new, self.is_vouched_for = old, new, is_vouched_for

    @cached_property
    def old_words(self) -> Counter[str]:
        return Counter(words_of(self.old.text))

    @cached_property
    def new_words(self) -> Counter[str]:
        return Counter(words_of(self.new.text))

    @cached_property
    def imported(self) -> set[str]:
        imports = (each for each in self.new.root.walk() if each.role == "import")
        return {word for each in imports for word in words_of(self.new[each])}

    @cached_property
    def kept_lines(self) -> set[str]:
        """Those that stand no less often than before."""
        old, new = Counter(lines_of(self.old.text)), Counter(lines_of(self.new.text))
        return {line.rstrip(",") for line, count in old.items() if new[line] >= count}

    def lost(self, parent: Entry, successor: Entry, owner: str) -> Iterator[str]:
        pairs = self._pairs(parent.children, successor.children)
        for entry in parent.children:
            label = self.old.label(entry)
            if entry.role == "import":
                if self._is_missed(entry, pairs.get(entry)):
                    yield self.old[entry].partition("\n")[0]
            elif entry not in pairs:
                if not self._has_moved(entry):
                    yield f"{owner}{'.' if entry.name else ': '}{label}" if owner else label
            elif entry.children and self.old[entry] != self.new[pairs[entry]]:
                yield from self.lost(
                    entry, pairs[entry], f"{owner}.{label}" if owner and entry.name else owner or label
                )

    def _pairs(self, olds: Sequence[Entry], news: Sequence[Entry]) -> dict[Entry, Entry]:
        """Each old entry that is still there, with what it has become. The surest signs come first."""
        signs: tuple[Callable[[Structure, Entry], Hashable], ...] = (
            Structure.squeezed,
            lambda _, entry: entry.name and (entry.name, entry.parameters),
            lambda file, entry: entry.name or ((item := _ITEM_NAME.match(file[entry])) and item[0]),
        )
        pairs: dict[Entry, Entry] = {}
        for sign in signs:
            taken = set(pairs.values())
            waiting = defaultdict(deque[Entry])
            for entry in news:
                if entry not in taken:
                    waiting[sign(self.new, entry)].append(entry)
            for entry in olds:
                if entry not in pairs and (key := sign(self.old, entry)) and waiting[key]:
                    pairs[entry] = waiting[key].popleft()
        return pairs | self._changed_in_place(olds, news, pairs)

    def _changed_in_place(
        self, olds: Sequence[Entry], news: Sequence[Entry], pairs: dict[Entry, Entry]
    ) -> dict[Entry, Entry]:
        """What is left can only have become something that follows the same neighbour."""
        rivals = dict(_runs_between(news, set(pairs.values())))
        changed = {}
        for neighbour, entries in _runs_between(olds, set(pairs)):
            others = rivals.get(neighbour and pairs[neighbour], [])
            for entry in entries:
                near = sorted(others[:_MOST_RIVALS], key=partial(self._likeness, entry), reverse=True)
                if other := next((each for each in near if self._became(entry, each, len(pairs))), None):
                    changed[entry] = other
                    others.remove(other)
        return changed

    def _likeness(self, entry: Entry, other: Entry) -> float:
        return share_kept(words_of(self.old[entry]), words_of(self.new[other]))

    def _became(self, entry: Entry, other: Entry, kept_siblings: int) -> bool:
        if entry.name and other.name:
            return entry.role == other.role and self._is_renamed(entry, other, kept_siblings)
        if entry.name or other.name:
            return False
        before, after = self.old[entry], self.new[other]
        if self.is_vouched_for and after.count("\n") * 2 + 1 >= before.count("\n"):
            return True
        return set(words_of(before)) <= set(words_of(after))

    def _is_renamed(self, entry: Entry, other: Entry, kept_siblings: int) -> bool:
        """The same text under another name. For a plain value that is proof only among kept ones."""
        was, now = (words_of(each.name or "") for each in (entry, other))
        dropped = set(was).difference(now)
        if self.old.program and len(was) == 1 and any(self.new_words[word] for word in dropped):
            return False
        before = [token for token in _TOKEN.findall(self.old[entry]) if token not in was]
        after = [token for token in _TOKEN.findall(self.new[other]) if token not in now]
        if not self.old.program:
            return (
                before == after
                and kept_siblings >= 2 - bool(entry.children)
                and entry.name != self.old[entry]
            )
        lines = lines_of(self.old[entry])[1:]
        is_alike = len(lines) > 2 and share_kept(lines, lines_of(self.new[other])) > 2 / 3
        is_used = any(self.old_words[word] > 1 for word in was)
        return (before == after or is_alike) and (entry.is_definition or is_used or kept_siblings > 1)

    def _has_moved(self, entry: Entry) -> bool:
        lines = (line.rstrip(",") for line in lines_of(self.old[entry]))
        return bool(self.old.program) and self.kept_lines.issuperset(lines)

    def _is_missed(self, entry: Entry, successor: Entry | None) -> bool:
        """An import may go only together with the code that used it."""
        if _FOR_ITS_EFFECT.match(self.old[entry]) and not entry.children:
            return successor is None
        for each in entry.children or [entry]:
            *_, name = "*", *words_of(re.split(r" from | ?= ?", self.old[each])[0])
            if name not in self.imported and (self.new_words[name] or self.old_words[name] < 2):
                return successor is None or name != "*"
        return False


def _runs_between(entries: Sequence[Entry], paired: set[Entry]) -> Iterator[tuple[Entry | None, list[Entry]]]:
    """The entries that have no pair, by the last one before them that has."""
    neighbour, run = None, []
    for entry in entries:
        if entry in paired:
            yield neighbour, run
            neighbour, run = entry, []
        else:
            run.append(entry)
    yield neighbour, run
