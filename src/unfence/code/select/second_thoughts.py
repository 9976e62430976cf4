"""What a reply says outside the chosen code that would change it: a clause, a step, another version."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from unfence.checks.base import SyntaxCheck
from unfence.code.pieces import Piece, joined
from unfence.errors import Problem, ReplyError
from unfence.languages import Language, statement
from unfence.reply import phrases
from unfence.reply.fences import fenced_blocks

_WORD = re.compile(r"\w+|[<>=+*/-]")
_SENTENCE = re.compile(r": |[.:!?。]\s*+$|\s-\s")
_SENTENCE_END = re.compile(r"[.!?] (?<!e\.g\. )|[。！？\n]")
_CHANGES_ROWS = re.compile(r"(?im)^(?:update|delete)\s")
_BACKTICKED = re.compile(r"`(?<!``)(?:[^`\n ]++|([^`\n]++))`(?!`)")
# Code that has no backticks round it, in the languages whose whole answer may fit into a sentence.
_BARE = {
    "query": re.compile(
        r"\b((?:(?:SELECT|UPDATE|DELETE|INSERT|(?<=[:：] )(?:select|update|delete|insert))"
        r"(?= (?:.{0,200}? )?(?i:FROM|SET|VALUES) )|(?<=[:：] )WHERE)"
        r"(?:[ -:<-_a-~](?<!\. )){1,1000})"
    ),
    "shell": re.compile(
        r"(?:^|(?<=[:：] ))(?!(?:[a-z]++,? ){4})([a-z][\w.-]*+ [^\s:`](?:(?!: )[^\n`])*+)$", re.MULTILINE
    ),
    "json": re.compile(r'(\{\s*+"[^{}]*+\}|\[(?!\d++\]\s*+(?:[(:.,]|$))\s*+[-\d"\]][^\[\]{}]*+\])'),
    "program": re.compile(r"\n\r?\n ++(return .*)"),
}
_EDIT = re.compile(
    r"\n-(.*+)\n(?>(?:-.*+\n)*)(?:\+(.*))?|SEARCH\r?\n(.*+)\n(?>(?:[^=<].*+\n){0,50})=++\r?\n(.*)"
)
_LINE_HEAD = re.compile(r"(?:return |(?:if|for|while) (?=.*[<>=(])|[\w$\[\]]++ [-+*/]?= (?=.*[(+*/%-]))")
_SETTING = re.compile(r"[\w.-]++(?:: | = )")
_MOST_TRIES = 500


def refuse_second_thoughts(
    text: str, chosen: Sequence[Piece], end: int, language: Language, check: SyntaxCheck
) -> None:
    """What only quotes the chosen code is harmless."""
    doubt = _code_in_a_sentence(text, end, joined(chosen), language, check)
    if doubt is None and (text.find("\n+", end) > 0 or text.find("\n=======", end) > 0):
        doubt = _edit_of_it(text, end, joined(chosen))
    if doubt is None and language.clause:
        doubt = _clause_apart(text, chosen, language.clause, language)
    if doubt is not None:
        message = "this may change the code, but is no part of it (send all of the code in one block)"
        raise ReplyError("ambiguous", [Problem.at(text, doubt, message)])


def _edit_of_it(text: str, end: int, whole: str) -> int | None:
    """A diff that shows what was changed has its new lines in the code, and not its old ones."""
    lines = set(map(str.strip, whole.split("\n")))
    for edit in _EDIT.finditer(text, end):
        old, *new = (line.strip() for line in edit.groups() if line is not None)
        if old in lines and not lines.issuperset(new):
            return edit.end()
    return None


def _clause_apart(text: str, chosen: Sequence[Piece], clause: str, language: Language) -> int | None:
    """`WHERE id = 1` apart from its statement, or `$ cd build` before a command."""
    if chosen[0].text.startswith("#!"):
        return None
    own = _words(joined(chosen))
    # A clause before a query is a step of the reasoning; a command before another is a step of the work.
    start = chosen[-1].end if language.kind == "query" else 0
    for line in _clause(clause).finditer(text, start):
        is_new = not chosen[0].start <= line.start() < chosen[-1].end and not _words(line[1]) <= own
        if is_new and not _SENTENCE.search(line[1]) and not _calls(line[1], chosen[0]):
            return line.start(1)
    return None


def _calls(command: str, script: Piece) -> bool:
    name = command.partition(" ")[0]
    return f"{name}()" in script.text or bool(script.filename and script.filename in command)


@cache
def _clause(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t]*+(?:{pattern})(.+)", re.MULTILINE)


def _code_in_a_sentence(
    text: str, end: int, whole: str, language: Language, check: SyntaxCheck
) -> int | None:
    """After the code: another version of it or of one of its lines, or any new code after `Wait`."""
    if len(text) < end + len("\n```\n"):
        return None
    spans = [each.span(1) for each in _BACKTICKED.finditer(text, end) if each[1]]
    if language.kind != "program" or text.find("  return ", end) > 0:
        spans += _bare_code(text, end, language, check)
    if len(spans) > _MOST_TRIES:
        return end
    packed = "".join(whole.split()) if spans else ""
    new = [
        (start, stop) for start, stop in spans if "".join(text[start:stop].split()).rstrip(";:") not in packed
    ]
    # An explanation that goes through the code quotes it often, and some of its lines only roughly.
    explains = len(spans) - len(new) > 1
    for start, stop in new:
        code = text[start:stop]
        if "..." in code:
            continue
        before = _SENTENCE_END.split(text[max(end, start - 400) : start].rpartition("\n")[2])[-2:]
        is_taken_back = any(phrases.pattern("second_thought").match(each.lstrip("*_> \t")) for each in before)
        is_another = _is_like_the_whole(code, whole, language) or (
            not explains and _is_like_a_line(code, whole, language)
        )
        if is_taken_back or (is_another and not _is_a_remark(before[-1], text, stop)):
            return start
    return None


def _bare_code(text: str, start: int, language: Language, check: SyntaxCheck) -> Iterator[tuple[int, int]]:
    pattern = _BARE.get(language.name) or _BARE.get(language.kind)
    blocks = None
    for found in islice(pattern.finditer(text, start), _MOST_TRIES + 1) if pattern else ():
        blocks = fenced_blocks(text) if blocks is None else blocks
        at, code = found.start(1), found[1].rstrip(". \r")
        # Inside a block it is a part of other code, unless the block is only the same under another tag.
        if any(block.start <= at - (language.kind != "program") < block.end for block in blocks):
            continue
        if language.kind == "query" and code[0].islower() and code[:6] not in text[:start]:
            continue  # The query has capitals, so this is prose.
        # `SELECT a FROM t picks a column` is an explanation.
        if code.startswith(("WHERE", "return")) or all(flaw.kind != "syntax" for flaw in check.flaws(code)):
            yield at, at + len(code)


def _is_a_remark(before: str, text: str, stop: int) -> bool:
    """Whether its sentence gives the code as an explanation or an option, so that the answer stands."""
    sentence = f"{before} {_SENTENCE_END.split(text[stop : stop + 200])[0]}"
    return phrases.says("remark", sentence) and not phrases.says("correction", sentence)


def _is_like_a_line(code: str, whole: str, language: Language) -> bool:
    """Whether it begins as a line of a program does, or gives a setting another value."""
    if language.kind == "document" and (setting := _SETTING.match(code)):
        return bool(re.search(rf"(?m)^[ -]*+{re.escape(setting[0])}", whole))
    head = _LINE_HEAD.match(code) if language.kind == "program" else None
    return head is not None and head[0] in whole and not _quotes(code, whole)


def _is_like_the_whole(code: str, whole: str, language: Language) -> bool:
    """Whether it is the function again, a statement of the same verb, a further condition, or other JSON."""
    if language.name == "json":
        return code[0] == whole[0] and code[0] in "[{"
    if language.kind == "program":
        head, _, rest = code.partition("(")
        is_alike = "return " in rest and " " in head and f"\n{head}(" in f"\n{whole}"
    elif language.kind == "query" and language.clause and _clause(language.clause).match(code):
        is_alike = bool(_CHANGES_ROWS.search(whole)) or code.upper().startswith(("AND ", "OR "))
    elif language.kind in ("query", "shell") and statement(language.name).match(code):
        verb = code.strip().partition(" ")[0]
        is_only_a_head = verb.lower() == "select" and "from" in _words(whole) - _words(code)
        is_alike = not is_only_a_head and bool(re.search(rf"(?im)^{re.escape(verb)}\s", whole))
    else:
        return False
    return is_alike and not _quotes(code, whole)


def _quotes(code: str, whole: str) -> bool:
    """A quotation may leave words out, but it keeps their order."""
    words = iter(_WORD.findall(whole.lower()))
    return all(each in words for each in _WORD.findall(code.lower()))


def _words(code: str) -> set[str]:
    return set(_WORD.findall(code.lower()))
