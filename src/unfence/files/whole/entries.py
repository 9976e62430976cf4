"""Which definitions, keys and items of a file a new text lacks."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial

from unfence.files.structure.entry import Entry, Structure
from unfence.files.structure.python import FOR_TYPES
from unfence.files.text import lines_of, share_kept, words_of
from unfence.languages import without_literals

_TOKEN = re.compile(r"\w+|\S")
# `flask>=2`, `DEBUG=1`, `actions/checkout@v4` and `name: build`, as items of a list.
_ITEM_NAME = re.compile(r"""\W*+(?:(?:name|id|uses)["']?: *+[^\n,@]++|[\w./-]++(?= ?[=<>~@]))""")
_FOR_ITS_EFFECT = re.compile(r"""#include|(?:import|require\w*)\W++["']""")
_ATTRIBUTE = re.compile(r"(?<=[\w)\]])\.\w++")
_CODE_IN_A_STRING = re.compile(r"""\{[^{}\n]*+|\$\w++|(?<=["'])[A-Z][\w.\[\], |]*+(?=["'])""")  # Or a type.
_PRIVATE_NAME = re.compile(r"_[^\W_]")
_PRIVATE_CALL = re.compile(r"(?:(?<![\w.])|(?<=self\.|this\.))(_[^\W_]\w*+)\(")
_PRIVATE_VALUE = re.compile(r"\b(_\w++)(?: =|[:,])")
_MOST_RIVALS = 12


class EntryComparison:
    def __init__(self, old: Structure, new: Structure, is_vouched_for: bool) -> None:
        """`is_vouched_for`: so much is kept that a new item in an old one's place is a change."""
        self.old, self.new, self.is_vouched_for = old, new, is_vouched_for
        self.retired: list[Entry] = []
        """What is gone, and was plainly meant to go."""
        self.missing = list(self._missing(old.root, new.root, ""))

    @cached_property
    def old_words(self) -> Counter[str]:
        return Counter(words_of(self.old.text))

    @cached_property
    def new_words(self) -> Counter[str]:
        return Counter(words_of(self.new.text))

    @cached_property
    def newly_imported(self) -> set[str]:
        """Not the modules that they come from."""
        names = (each for one in self.new.root.children if one.role == "import" for each in one.children)
        return {word for each in names for word in words_of(self.new[each])[-1:]} - _imported(self.old)

    @cached_property
    def provided(self) -> set[str | None]:
        defined = (each.name for each in self.new.root.children if each.role != "import")
        return {*_imported(self.new), *defined}

    @cached_property
    def uses(self) -> tuple[Counter[str], Counter[str]]:
        return _uses(self.old), _uses(self.new)

    @cached_property
    def stands_by_itself(self) -> bool:
        """The new text has each private function that it newly calls."""
        defined = {each.name for each in self.new.root.walk()} | self.provided
        called = set(_PRIVATE_CALL.findall(self.new.text)).difference(_PRIVATE_VALUE.findall(self.new.text))
        return all(name in defined or self.old_words[name] for name in called)

    @cached_property
    def kept_lines(self) -> set[str]:
        """Those that stand no less often than before."""
        old, new = Counter(lines_of(self.old.text)), Counter(lines_of(self.new.text))
        return {line.rstrip(",") for line, count in old.items() if new[line] >= count}

    def is_rewritten_elsewhere(self, lines: list[str]) -> bool:
        """Most of their words stand as often as before, as when code is put into a function of its own."""
        words = set(words_of(" ".join(lines)))
        kept = sum(self.new_words[word] >= self.old_words[word] for word in words)
        return self.is_vouched_for and kept * 3 > len(words) * 2

    def _missing(self, parent: Entry, successor: Entry, owner: str) -> Iterator[str]:
        pairs = self._pairs(parent.children, successor.children)
        for entry in parent.children:
            label = _joined(owner, entry, self.old.label(entry))
            if entry.role == "import":
                if self._is_missed(entry, pairs.get(entry)):
                    yield self.old[entry].partition("\n")[0]
            elif entry in pairs:
                if entry.children and self.old[entry] != self.new[pairs[entry]]:
                    yield from self._missing(entry, pairs[entry], label if entry.name else owner or label)
            elif self._is_retired(entry, parent):
                self.retired.append(entry)
            elif not self._has_moved(entry):
                yield label

    def _is_retired(self, entry: Entry, parent: Entry) -> bool:
        """A name that is now imported; or a private one whose uses are all gone with it.

        A part does neither: it leaves a definition out, and goes on using it.
        """
        name = entry.name or ""
        if name == FOR_TYPES:
            return all(each.role == "import" and not self._is_missed(each, None) for each in entry.children)
        if not (self.old.program and self.is_vouched_for and name.isidentifier()) or parent.commas:
            return False
        return (parent is self.old.root and name in self.newly_imported) or self._is_unused(entry, parent)

    def _is_unused(self, entry: Entry, parent: Entry) -> bool:
        name = entry.name or ""
        has_a_private_name = _PRIVATE_NAME.match(name) or _PRIVATE_NAME.match(parent.name or "")
        is_private = has_a_private_name or parent.role == "function" or self.old[entry].startswith("private ")
        was_used = self.old_words[name] > words_of(self.old[entry]).count(name)
        return bool(is_private) and was_used and not self.new_words[name] and self.stands_by_itself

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
            waiting: defaultdict[Hashable, deque[Entry]] = defaultdict(deque)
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
        is_the_same = _tokens(self.old[entry], but=was) == _tokens(self.new[other], but=now)
        if not self.old.program:
            return is_the_same and kept_siblings >= 2 - bool(entry.children) and entry.name != self.old[entry]
        if len(was) == 1 and was[0] not in now and self.new_words[was[0]]:
            return False
        is_used = any(self.old_words[word] > 1 for word in was)
        has_a_witness = entry.is_definition or is_used or kept_siblings > 1
        return has_a_witness and (is_the_same or self._is_alike(entry, other))

    def _is_alike(self, entry: Entry, other: Entry) -> bool:
        body = lines_of(self.old[entry])[1:]
        return len(body) > 2 and share_kept(body, lines_of(self.new[other])) > 2 / 3

    def _has_moved(self, entry: Entry) -> bool:
        lines = (line.rstrip(",") for line in lines_of(self.old[entry]))
        return bool(self.old.program) and self.kept_lines.issuperset(lines)

    def _is_missed(self, entry: Entry, successor: Entry | None) -> bool:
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


def _imported(file: Structure) -> set[str]:
    return {word for each in file.root.walk() if each.role == "import" for word in words_of(file[each])}


def _joined(owner: str, entry: Entry, label: str) -> str:
    return f"{owner}{'.' if entry.name else ': '}{label}" if owner else label


def _runs_between(entries: Sequence[Entry], paired: set[Entry]) -> Iterator[tuple[Entry | None, list[Entry]]]:
    """The entries that have no pair, by the last one before them that has."""
    neighbour = None
    run: list[Entry] = []
    for entry in entries:
        if entry in paired:
            yield neighbour, run
            neighbour, run = entry, []
        else:
            run.append(entry)
    yield neighbour, run
