"""Which definitions, keys and items of a file a new text lacks."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial

from unfence.files.structure.entry import FileEntry, Structure
from unfence.files.text import lines_of, share_kept, words_of
from unfence.languages import without_literals

_TOKEN = re.compile(r"\w+|\S")
# `flask>=2`, `DEBUG=1`, `actions/checkout@v4` and `name: build`, as items of a list.
_ITEM_NAME = re.compile(r"""\W*+(?:(?:name|id|uses)["']?: *+[^\n,@]++|[\w./-]++(?= ?[=<>~@]))""")
_FOR_ITS_EFFECT = re.compile(r"""#include|(?:import|require\w*)\W++["']""")
_ATTRIBUTE = re.compile(r"(?<=[\w)\]])\.\w++")
_CODE_IN_A_STRING = re.compile(r"""\{[^{}\n]*+|\$\w++|(?<=["'])[A-Z][\w.\[\], |]*+(?=["'])""")  # Or a type.
_MOST_RIVALS = 12


class EntryComparison:
    def __init__(self, old: Structure, new: Structure, is_vouched_for: bool) -> None:
        self.old, self.new, self.is_vouched_for = old, new, is_vouched_for
        self.old_words, self.new_words = Counter(words_of(old.text)), Counter(words_of(new.text))

    @cached_property
    def provided(self) -> set[str | None]:
        imports = (each for each in self.new.root.walk() if each.role == "import")
        defined = (each.name for each in self.new.root.children if each.role != "import")
        return {*defined, *(word for each in imports for word in words_of(self.new[each]))}

    @cached_property
    def uses(self) -> tuple[Counter[str], Counter[str]]:
        return _uses(self.old), _uses(self.new)

    @cached_property
    def kept_lines(self) -> set[str]:
        """Those that stand no less often than before."""
        old, new = Counter(lines_of(self.old.text)), Counter(lines_of(self.new.text))
        return {line.rstrip(",") for line, count in old.items() if new[line] >= count}

    def is_rewritten_elsewhere(self, lines: list[str]) -> bool:
        """Most of their words stand as often as before, as when code is put into a function of its own."""
        words = set(words_of(" ".join(lines)))
        kept = sum(self.new_words[word] >= self.old_words[word] for word in words)
        return kept * 3 > len(words) * 2

    def missing(self, parent: FileEntry, successor: FileEntry, owner: str = "") -> Iterator[str]:
        pairs = self._pairs(parent.children, successor.children)
        for entry in parent.children:
            label = (owner and owner + ("." if entry.name else ": ")) + self.old.label(entry)
            if entry.role == "import":
                if self._is_missed(entry, pairs.get(entry)):
                    yield self.old[entry].partition("\n")[0]
            elif entry in pairs:
                if entry.children and self.old[entry] != self.new[pairs[entry]]:
                    yield from self.missing(entry, pairs[entry], label if entry.name else owner or label)
            elif not self._has_moved(entry):
                yield label

    def _pairs(self, olds: Sequence[FileEntry], news: Sequence[FileEntry]) -> dict[FileEntry, FileEntry]:
        """Each old entry that is still there, with what it has become. The surest signs come first."""
        signs: tuple[Callable[[Structure, FileEntry], Hashable], ...] = (
            Structure.squeezed,
            lambda _, entry: entry.name and (entry.name, entry.parameters),
            lambda file, entry: entry.name or ((item := _ITEM_NAME.match(file[entry])) and item[0]),
        )
        pairs: dict[FileEntry, FileEntry] = {}
        for sign in signs:
            taken = set(pairs.values())
            waiting: defaultdict[Hashable, deque[FileEntry]] = defaultdict(deque)
            for entry in news:
                if entry not in taken:
                    waiting[sign(self.new, entry)].append(entry)
            for entry in olds:
                if entry not in pairs and (key := sign(self.old, entry)) and waiting[key]:
                    pairs[entry] = waiting[key].popleft()
        return pairs | self._changed_in_place(olds, news, pairs)

    def _changed_in_place(
        self, olds: Sequence[FileEntry], news: Sequence[FileEntry], pairs: dict[FileEntry, FileEntry]
    ) -> dict[FileEntry, FileEntry]:
        """What is left can only have become something that follows the same neighbour."""
        rivals = _runs_between(news, set(pairs.values()))
        changed = {}
        for neighbour, entries in _runs_between(olds, set(pairs)).items():
            others = rivals[neighbour and pairs[neighbour]]
            for entry in entries:
                near = sorted(others[:_MOST_RIVALS], key=partial(self._likeness, entry), reverse=True)
                if other := next((each for each in near if self._became(entry, each, bool(pairs))), None):
                    changed[entry] = other
                    others.remove(other)
        return changed

    def _likeness(self, entry: FileEntry, other: FileEntry) -> float:
        return share_kept(words_of(self.old[entry]), words_of(self.new[other]))

    def _became(self, entry: FileEntry, other: FileEntry, has_kept_siblings: bool) -> bool:
        if entry.name or other.name:
            is_placed = has_kept_siblings or self.old.program is not None
            return all((entry.name, other.name, is_placed)) and self._is_renamed(entry, other)
        if set(words_of(self.old[entry])) <= set(words_of(self.new[other])):
            return True
        # The items of a list are alike by nature, so a new one must not pass for an old one that has changed.
        is_a_statement = self.old.program and not self.old.text.startswith((",", "]", "}", ")"), entry.end)
        return self.is_vouched_for and self._likeness(entry, other) >= (1 / 2 if is_a_statement else 3 / 4)

    def _is_renamed(self, entry: FileEntry, other: FileEntry) -> bool:
        """The same lines under another name. If its uses have the new name too, most of them will do."""
        was, now = (words_of(each.name or "") for each in (entry, other))
        is_still_used = self.old.program and len(was) == 1 and was[0] not in now and self.new_words[was[0]]
        if is_still_used or entry.role != other.role:
            return False
        is_the_same = _tokens(self.old[entry], but=was) == _tokens(self.new[other], but=now)
        body = lines_of(self.old[entry])[1:]
        if not (self.old.program and len(was) == 1 and self.old_words[was[0]] > 1):
            return is_the_same and bool(body)
        return is_the_same or (len(body) > 2 and share_kept(body, lines_of(self.new[other])) > 2 / 3)

    def _has_moved(self, entry: FileEntry) -> bool:
        lines = (line.rstrip(",") for line in lines_of(self.old[entry]))
        return bool(self.old.program) and self.kept_lines.issuperset(lines)

    def _is_missed(self, entry: FileEntry, successor: FileEntry | None) -> bool:
        """An import may go only together with the code that used it."""
        if _FOR_ITS_EFFECT.match(self.old[entry]) and not entry.children:
            return successor is None
        was, now = self.uses
        for each in entry.children or [entry]:
            *_, name = "*", *words_of(re.split(r" from | ?= ?", self.old[each])[0])
            if name not in self.provided and (now[name] or was[name] < 2):
                return successor is None or name != "*"
        return False


def _tokens(text: str, *, but: list[str]) -> list[str]:
    """The name's words are left out once: in the body they are what tells two such definitions apart."""
    tokens = _TOKEN.findall(text)
    for word in filter(tokens.__contains__, but):
        tokens.remove(word)
    return tokens


def _uses(file: Structure) -> Counter[str]:
    """The names in its code: not attributes, and not the words of comments and strings."""
    code = without_literals(file.text, file.program.name) if file.program else file.text
    return Counter(words_of(_ATTRIBUTE.sub("", " ".join([code, *_CODE_IN_A_STRING.findall(file.text)]))))


def _runs_between(
    entries: Sequence[FileEntry], paired: set[FileEntry]
) -> defaultdict[FileEntry | None, list[FileEntry]]:
    """The entries that have no pair, by the last one before them that has."""
    runs: defaultdict[FileEntry | None, list[FileEntry]] = defaultdict(list)
    neighbour = None
    for entry in entries:
        if entry in paired:
            neighbour = entry
        else:
            runs[neighbour].append(entry)
    return runs
