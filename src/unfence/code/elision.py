"""Comments that stand for code which the model left out."""

from __future__ import annotations

import re

from unfence.code.gates.base import Flaw
from unfence.code.languages import literals

_CODE = (
    r"(?:code|methods?|functions?|class(?:es)?|imports?|implementation|logic|file|script|program|module|fields"
    r"|routes|tests|cases|handlers|properties|columns|config(?:uration)?|contract|component|query|body)"
)
_OTHER = r"(?:(?:the )?rest of|(?:the |all |your )?(?:remaining|other|existing|previous|original|more))"
_SAME = (
    r"(?:(?:remains?|stays?|is|are) )?"
    r"(?:unchanged|(?:the )?same(?: as (?:before|above))?|as (?:before|above|is|it was)|omitted)"
)
_SOME_CODE = rf"{_OTHER} (?:\w+ ){{0,3}}{_CODE}"
# The whole comment must say so: "other values remain unchanged" describes what the code does.
_ELISION = re.compile(
    rf"(?:keep )?(?:{_SOME_CODE}|(?:the )?rest|everything else|(?:the )?{_CODE}) {_SAME}(?: here)?"
    rf"|(?:the )?rest of (?:the |your )(?:\w+ ){{0,2}}{_CODE}(?: goes| follows)?(?: here)?"
    rf"|{_SOME_CODE} (?:goes |go )?here|(?:\w+ ){{0,4}}omitted for brevity|same as before"
    r"|(?:todo )?(?:implement|fill in) the rest"
)
_AFTER_DOTS = re.compile(rf"|{_SOME_CODE}.*|(?:the )?rest\b.*|{_SAME}|(?:and )?so on|etc|snip")
_PLACEHOLDER = re.compile(
    rf"(?:todo )?(?:(?:add|insert|put|write) )?(?:your |the )?(?:\w+ )?{_CODE} (?:goes )?here"
)
_NOTHING_FOLLOWS = re.compile(r"\s*+(?:pass\b|\.\.\.|\}|\Z)")
_CLUE = re.compile(r"\.\.|…|rest|here|same|unchanged|omitted| as ")
_COMMENT = re.compile(r"(?:#|//|--|/\*)[^\n]*")
_WORD = re.compile(r"[^\W_]+")
_LONGEST = 120


def elisions(code: str, language: str) -> list[Flaw]:
    # Nearly all code is cleared without being lexed.
    if language == "python" and "#" not in code:
        return []
    if not any(_elides(code, comment) for comment in _COMMENT.finditer(code)):
        return []
    return [
        Flaw(literal.start(), "this comment stands for code that is left out; write all of it", "invalid")
        for literal in literals(language).finditer(code)
        if literal.lastgroup == "comment" and _elides(code, literal)
    ]


def _elides(code: str, comment: re.Match[str]) -> bool:
    text = comment[0].lower()
    if len(text) > _LONGEST or not _CLUE.search(text):
        return False
    words = " ".join(_WORD.findall(text))
    if _PLACEHOLDER.fullmatch(words):
        return bool(_NOTHING_FOLLOWS.match(code, comment.end()))
    *earlier, own = code[max(0, comment.start() - 200) : comment.start()].split("\n")
    # Beside whole code or among other comments, such words abbreviate a remark or a sample of output.
    if own.strip() and not own.rstrip().endswith(("...", "pass", "{", "[", "(", ":")):
        return False
    if _ELISION.fullmatch(words):
        return True
    dots = text.strip("#/*-()[] \t")
    if not words:
        return dots in ("...", "…") and not (earlier and earlier[-1].lstrip().startswith(text[0]))
    return (dots.startswith(("...", "…")) or dots.endswith(("...", "…"))) and bool(
        _AFTER_DOTS.fullmatch(words)
    )
