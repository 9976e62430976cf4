"""The value of a string's body. Each kind of repair is listed once a string, at its first place."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Any

from unfence.data.syntax import latex
from unfence.data.syntax.faults import Unreadable
from unfence.reply.patterns import lazy_regex
from unfence.result import Repair

# While a body is worked on, this stands for an escaped backslash: as long, and never in a valid string.
_PAIR = "\udc00\udc01"
_KEPT = "\udc02"
"""Stands for a single backslash that stays in the value."""

_HEX = "[0-9a-fA-F]"
_NOT_JSON = rf"(?:[^\"/bfnrtu'_]|u(?!{_HEX}{{4}})|\Z)"
_INVALID = lazy_regex(rf"\\(?={_NOT_JSON})")
# Beside an invalid escape, `\b` and `\f` are a pattern's or a formula's, not control characters.
_INVALID_OR_RARE = lazy_regex(rf"\\(?![\"/nrt'_]|u{_HEX}{{4}})")
_NEEDLESS = lazy_regex(r"\\(?=['_])")
_PYTHON = lazy_regex(rf"\\(?:x[01789a-f]{_HEX}|U000{_HEX}{{5}})")
_NO_BREAK_SPACE = lazy_regex(r"\\xa0")
_UNUSUAL = lazy_regex(r'\\(?!["/]|[nt][^a-z])')
_BROKEN_UNICODE = lazy_regex(rf"\\u(?!{_HEX}{{4}}|[a-fA-F]{{0,3}}[g-zG-Z])")
_TWO_FOLDERS = lazy_regex(r"\\[\w.-]{2,}+(?: [A-Z(]|\\\w)")
# The search for a path is slow, since it can start anywhere. Every path holds one of these.
_PATH_HINT = lazy_regex(r"\\(?:(?<=[C-Z]:\\|\w%\\)|(?<=[.~]\\)(?<![\w$)}]..)|[\w-]++\.[a-z])")
_WINDOWS_PATH = lazy_regex(
    r"(?<![^\s'\"(`])(?:(?:[C-Z]:|\.\.?|~|%\w++%)(?>(?:\\[\w.$~()-]++(?>(?: [A-Z(][\w.()-]*+)*))+)"
    r"|[\w-]++(?>(?:\\[\w-]++)+)\.[a-z]{1,4}\b)"
)
_CERTAIN_LATEX = lazy_regex(rf"\\(?={latex.CERTAIN})")
_DOUBTFUL_LATEX = lazy_regex(rf"\\{latex.DOUBTFUL}")
# The last of an odd number of backslashes, unless a usual escape follows.
_UNPAIRED = r'\\(?![\\"/nt][^a-z\\]|["/])(?<!\\\\)(?>(?:\\\\)*)(?![\\"/])'
_LATEX = lazy_regex(rf"{_UNPAIRED}(?:{latex.CERTAIN}|{latex.DOUBTFUL})")
_NOT_AS_IN_JSON = lazy_regex(rf"{_UNPAIRED}(?:[^bfnrtu]|{latex.CERTAIN}|{latex.DOUBTFUL})")
_ESCAPE = lazy_regex(rf"({_UNUSUAL.pattern}(?:[a-zA-Z]{{1,30}}+[{{(^]?+|[^a-zA-Z]))")
_DEPENDS_ON_STRING = lazy_regex(rf"\\(?!{latex.CERTAIN}|{latex.APPLIED})(?:[bfu]|xa|{latex.DOUBTFUL})")
_NOT_CONTROL = bytes(range(0x20, 0x100))
SURROGATE = lazy_regex("[\ud800-\udfff]")


def may_hold_latex(text: str) -> bool:
    """Whether valid JSON could read differently here than in a JSON parser."""
    return _LATEX.search(text) is not None


def needs_repair(text: str) -> bool:
    """Whether a JSON parser would refuse or misread an escape."""
    return _NOT_AS_IN_JSON.search(text) is not None


def decode(
    body: str, offset: int, repairs: list[Repair], *, keep_latex: bool = True, python: bool = False
) -> str:
    """The value of a string whose body stands at `offset`. `python`: the answer is written with `'`."""
    if not (body.isascii() and body.isprintable()):
        try:
            controls = body.encode().translate(None, _NOT_CONTROL)
        except UnicodeEncodeError as error:
            raise Unreadable(offset + error.start, "the string holds half of a character") from None
        if controls:
            repairs.append(Repair("raw_control_character", offset + body.find(chr(controls[0]))))
    if "\\" not in body:
        return body
    work = _valid_escapes(body.replace("\\\\", _PAIR), offset, repairs, keep_latex, python)
    if '"' in work:
        work = work.replace('\\"', '"').replace('"', '\\"')
    value: str = scanstring(_restored(work) + '"', 0, False)[0]
    if not value.isascii() and "\\u" in body and SURROGATE.search(value):
        raise Unreadable(offset + body.index("\\u"), "a \\u escape gives half of a character")
    return value


def each_as_json(text: str) -> str | None:
    """`as_json` for any number of strings at once, if every escape has one reading wherever it stands."""
    pieces: list[Any] = _ESCAPE.split(text)
    pieces[1::2] = escapes = list(map(_alone_as_json, pieces[1::2]))
    if not all(escapes) or (_TWO_FOLDERS.search(text) and _PATH_HINT.search(text)):
        return None
    return "".join(pieces)


@lru_cache(maxsize=2048)
def _alone_as_json(escape: str) -> str | None:
    return None if _DEPENDS_ON_STRING.match(escape) else as_json(escape)


def as_json(body: str) -> str:
    """A string's body with the escapes that `decode` reads in it, written as JSON has them."""
    body.encode()
    return _restored(_valid_escapes(body.replace("\\\\", _PAIR), 0, [], True, False))


def _restored(work: str) -> str:
    return work.replace(_PAIR, "\\\\").replace(_KEPT, "\\\\")


def _valid_escapes(work: str, offset: int, repairs: list[Repair], keep_latex: bool, python: bool) -> str:
    if not _UNUSUAL.search(work):
        return work
    if broken := _BROKEN_UNICODE.search(work):
        raise Unreadable(offset + broken.start(), "\\u must be followed by four hexadecimal digits")
    if (keep_latex or python) and (escape := (_PYTHON if python else _NO_BREAK_SPACE).search(work)):
        if not _INVALID.search(escape.re.sub("", work)):
            repairs.append(Repair("python_escape", offset + escape.start()))
            work = escape.re.sub(_as_json_escape, work)
    if keep_latex:
        work = _keep_latex(work, offset, repairs)
    if invalid := _INVALID.search(work):
        repairs.append(Repair("invalid_escape", offset + invalid.start()))
        if _PATH_HINT.search(work) and _TWO_FOLDERS.search(work):
            work = _WINDOWS_PATH.sub(_keep_path, work)
        work = _INVALID_OR_RARE.sub(_KEPT, work)
    if needless := _NEEDLESS.search(work):
        repairs.append(Repair("needless_escape", offset + needless.start()))
        work = _NEEDLESS.sub("", work)
    return work


def _as_json_escape(escape: re.Match[str]) -> str:
    return json.dumps(chr(int(escape[0][2:], 16)))[1:-1]


def _keep_latex(work: str, offset: int, repairs: list[Repair]) -> str:
    places = []
    if _DOUBTFUL_LATEX.search(work):
        places = latex.doubtful_commands(work.replace(_PAIR, " \\"), _DOUBTFUL_LATEX.finditer(work))
        edges = zip([-1, *places], [*places, len(work)], strict=True)
        work = _KEPT.join(work[before + 1 : after] for before, after in edges)
    if certain := _CERTAIN_LATEX.search(work):
        places.append(certain.start())
        work = _CERTAIN_LATEX.sub(_KEPT, work)
    if places:
        repairs.append(Repair("latex_command", offset + min(places)))
    return work


def _keep_path(path: re.Match[str]) -> str:
    r"""In `C:\Users\tom`, `\U` shows that no backslash is an escape."""
    return path[0].replace("\\", _KEPT) if _INVALID.search(path[0]) else path[0]
