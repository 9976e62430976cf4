"""Finds the macros of C and C++ that stand where no name can: `API int f(void) NOTHROW;`.

Their definitions are in headers. So a name that is spelt as a macro is taken to be one if its statement
parses without it, and not with it. Inside a function such a name is more likely a mistake, so there only
a library's own counts.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice, pairwise

from unfence.languages.sanitize import Replacement, blank, edited

# With brackets up to four deep.
_ARGUMENTS = r"\s*+" + r"\((?>(?:[^()]++|" * 3 + r"\([^()]*+\)" + r")*)\)" * 3
_LIBRARY = r"_++[A-Z]{2,}+_[A-Z\d_]++|__(?:try|catch|extension__|restrict|attribute__)|va_arg|offsetof"
_IN_A_BODY = re.compile(rf"\b({_LIBRARY}|container_of|\w+_entry)\b(?=({_ARGUMENTS})?)")
_ELSEWHERE = re.compile(rf"\b({_LIBRARY}|[A-Z][A-Z\d_]{{2,}}+|_[_A-Z]\w++)\b(?=({_ARGUMENTS})?)")
_A_PLAIN_NAME = re.compile(
    rf"(?!(?:{_LIBRARY})\b)_\w*?[a-z]\w*+"
    r"(?!\s*+\(|\s++(?:extern|static|typedef|struct|inline|void|char|short|int|long|double|unsigned)\b)"
)
_STATEMENT = re.compile(r"\s*+([^;{}]*+)([;{}]|\Z)")
_OPENS_A_SCOPE = re.compile(r'(?<!enum )\b(?:struct|class|union|namespace|extern(?= "))\b[^=(]{0,2000}+\Z')
_OPENS_A_TYPE = re.compile(r"\b(?:struct|class|union|enum)\b[^=()]{0,2000}+\Z")
_STRING = re.compile('"+')
_ENDS = {";": (";",), "{": ("{}", "{} _;")}
# What a statement stands in while it is tried.
_FILE, _CLASS, _BODY = "%s", "struct _ { %s };", "void _() { %s }"
_MOST_USES = 50
_MOST_TRIES = 150


def macro_uses(bare: str, parses: Callable[[str], bool]) -> list[Replacement]:
    """Blanks for each use, named for the macro."""
    blanks: list[Replacement] = []
    around, lead = [(_FILE, False)], ""  # For each open brace: its frame, and whether it is a type's.
    for statement in _STATEMENT.finditer(bare):
        (head, sign), at, frame = statement.groups(), statement.start(1), around[-1][0]
        for tried in islice(_readings(head, _IN_A_BODY if frame == _BODY else _ELSEWHERE), _MOST_TRIES):
            rest = _STRING.sub('""', " ".join(edited(head, tried).split()))
            if any(parses(frame % f"{lead}{rest}{end}") for end in _ENDS.get(sign, ("",))):
                blanks += (blank(at + each.start, at + each.end, each.name) for each in tried)
                head = rest
                break
        lead = "struct _ {} " if sign == "}" and len(around) > 1 and around.pop()[1] else ""
        if sign == "{":
            is_a_type = bool(_OPENS_A_TYPE.search(head))
            is_a_scope = frame != _BODY and _OPENS_A_SCOPE.search(head)
            around.append((_BODY if not is_a_scope else _CLASS if is_a_type else _FILE, is_a_type))
    return blanks


def _readings(statement: str, macro: re.Pattern[str]) -> Iterator[Sequence[Replacement]]:
    """As it is; without its first macros; then without any one or its arguments, any two, and so on."""
    uses = list(islice(macro.finditer(statement), _MOST_USES))
    # With small letters, and before any `)`, it is mostly a library's name for a type or a variable.
    closed = statement.find(")") % (len(statement) + 1)
    uses = [use for use in uses if use.start() > closed or not _A_PLAIN_NAME.match(statement, use.start())]
    whole: list[Replacement] = []
    for use in uses:
        if not whole or use.start() >= whole[-1].end:
            whole.append(blank(use.start(), max(use.end(), use.end(2)), use[1]))
    yield from (whole[:count] for count in range(len(whole) + bool(whole)))
    parts = whole + [blank(*use.span(2), use[1]) for use in uses if use[2]]
    parts.sort(key=lambda each: each.start)
    for count in (1, 2, 3):
        for some in combinations(parts, count):
            if all(first.end <= second.start for first, second in pairwise(some)):
                yield some
