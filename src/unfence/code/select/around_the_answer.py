"""Rules for what a reply says around the chosen code. Each gives the first place that puts the code in doubt.

What only quotes the code is harmless.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from unfence.code.select.candidates import CodeSelection
from unfence.languages import Language, statement
from unfence.reply import phrases
from unfence.reply.prose import Prose
from unfence.result import Span

_WORD = re.compile(r"\w+|[<>=+*/-]")
_SENTENCE = re.compile(r": |[.:!?。]\s*+$|\s-\s")
_CHANGES_ROWS = re.compile(r"(?im)^(?:update|delete)\s")
# Code that has no backticks round it, in the languages whose whole answer may fit into a sentence.
_BARE = {
    "query": re.compile(  # No, use DELETE FROM t WHERE a = 1.
        r"\b((?:(?:SELECT|UPDATE|DELETE|INSERT|(?<=[:：] )(?:select|update|delete|insert))"
        r"(?= (?:.{0,200}? )?(?i:FROM|SET|VALUES) )|(?<=[:：] )WHERE)(?:[ -:<-_a-~](?<!\. )){1,1000})"
    ),
    "shell": re.compile(  # Better: rm -r out/tmp
        r"(?:^|(?<=[:：] ))(?!(?:[a-z]++,? ){4})([a-z][\w.-]*+ [^\s:`](?>(?:(?!: )[^\n`])*))$", re.MULTILINE
    ),
    "json": re.compile(r'(\{\s*+"[^{}]*+\}|\[(?!\d++\]\s*+(?:[(:.,]|$))\s*+[-\d"\]][^\[\]{}]*+\])'),
    "program": re.compile(r"\n\r?\n ++(return .*)"),
}
_EDIT = re.compile(  # The first old line and the first new one, of a diff or of SEARCH and REPLACE.
    r"\n-(.*+)\n(?>(?:-.*+\n)*)\+(.*)|SEARCH\r?\n(.*+)\n(?>(?:[^=<].*+\n){0,50})=++\r?\n(.*)"
)
_LINE_HEAD = re.compile(r"(?:return |(?:if|for|while) (?=.*[<>=(])|[\w$\[\]]++ [-+*/]?= (?=.*[(+*/%-]))")
_SETTING = re.compile(r"[\w.-]++(?:: | = )")
_SMALL_KEY = re.compile(r"^[a-z][\w-]*+:", re.MULTILINE)
_LABELLED_SENTENCE = re.compile(r"^\**+(?![a-z])[^\W\d]++\**+:\**+ [^\s\"'\[{]++ \S", re.MULTILINE)
_MOST_TRIES = 500
_NEARBY = 400


def warnings(selection: CodeSelection) -> int | None:
    """`Never run this:` or `I cannot help with that.` before the code, or `Do not run it.` after it."""
    first, last = selection.kept[0], selection.kept[-1]
    if _may_be_negative(first.before.text.rstrip()[-_NEARBY:]):
        earlier, sentence = first.before.last_sentences
        warns = _may_be_negative(sentence[-80:]) and phrases.says("warns_against", sentence)
        if warns or (_may_be_negative(near := f"{earlier} {sentence}") and phrases.says("refusal", near)):
            return first.piece.start
    is_disowned = phrases.pattern("disowns").match(selection.outline.after(last.piece.span).text)
    return last.piece.start if is_disowned else None


def code_in_sentences(selection: CodeSelection) -> int | None:
    """After the code: another version of it or of one of its lines, or any new code after `Wait`."""
    outline = selection.outline
    spans = [*outline.backticked(selection.end), *_bare_code(selection)]
    if not 0 < len(spans) <= _MOST_TRIES:
        return selection.end if spans else None
    packed = "".join(selection.code.split())
    new = [at for at in spans if "".join(outline.text[at.start : at.end].split()).rstrip(";:") not in packed]
    # An explanation that goes through the code quotes it often, and some of its lines only roughly.
    explains = len(spans) - len(new) > 1
    return next((span.start for span in new if _is_meant(span, selection, explains)), None)


def edits(selection: CodeSelection) -> int | None:
    """A diff that only shows what was changed has its new lines in the code, and not its old ones."""
    for edit in _EDIT.finditer(selection.outline.text, selection.end):
        old, new = (line.strip() for line in edit.groups() if line is not None)
        if old in (lines := set(map(str.strip, selection.code.split("\n")))) and new not in lines:
            return edit.end()
    return None


def clauses_apart(selection: CodeSelection) -> int | None:
    """`WHERE id = 1` apart from its statement, or `$ cd build` before a command."""
    language, first = selection.language, selection.kept[0].piece
    if not language.clause or first.text.startswith("#!"):
        return None
    own = set(_words(selection.code))
    # A clause before a query is a step of the reasoning; a command before another is a step of the work.
    start = selection.end if language.kind == "query" else 0
    for line in re.compile(rf"(?m)^[ \t]*+(?:{language.clause})(.+)").finditer(selection.outline.text, start):
        is_new = not first.start <= line.start() < selection.end and not own.issuperset(_words(line[1]))
        runs_it = f"{line[1].partition(' ')[0]}()" in first.text or (first.filename or "\n") in line[1]
        if is_new and not runs_it and not _SENTENCE.search(line[1]):
            return line.start(1)
    return None


def prose_as_a_key(selection: CodeSelection) -> int | None:
    """In YAML without a fence, `Note: adjust this` is as good a key as any."""
    outline = selection.outline
    if selection.language.name != "yaml" or outline.blocks or not _SMALL_KEY.search(selection.code):
        return None
    line = _LABELLED_SENTENCE.search(outline.text, *selection.kept[0].piece.span)
    return line.start() if line else None


def _may_be_negative(text: str) -> bool:
    return bool(text) and (not text.isascii() or phrases.says("negative", text))


def _bare_code(selection: CodeSelection) -> Iterator[Span]:
    outline, language = selection.outline, selection.language
    pattern = _BARE.get(language.name) or _BARE.get(language.kind)
    for match in islice(pattern.finditer(outline.text, selection.end), _MOST_TRIES + 1) if pattern else ():
        at, code = match.start(1), match[1].rstrip(". \r")
        # Inside a block it is a part of other code, unless the block is only the same under another tag.
        if (block := outline.block_at(at)) and block.start < at:
            continue
        if language.kind == "query" and code[0].islower() and code[:6] not in selection.code:
            continue  # The query has capitals, so this is prose.
        # `SELECT a FROM t picks a column` is an explanation.
        if code.startswith(("WHERE", "return")) or not selection.kept[0].rejects(code):
            yield Span(at, at + len(code))


def _is_meant(span: Span, selection: CodeSelection, explains: bool) -> bool:
    """Code after `Wait` is; so is another version, unless its sentence explains or offers an option."""
    outline, whole, language = selection.outline, selection.code, selection.language
    code = outline.text[span.start : span.end]
    if "..." in code:
        return False
    before = Prose(outline.text, span.start - len(outline.line_before(span.start)), span.start)
    if any(phrases.pattern("second_thought").match(each.lstrip("*_> \t")) for each in before.last_sentences):
        return True
    if not _is_like_it(code, whole, language) and (explains or not _is_like_a_line(code, whole, language)):
        return False
    sentence = f"{before.last_sentence} {Prose(outline.text, span.end, len(outline.text)).first_sentence}"
    return not phrases.says("remark", sentence) or phrases.says("correction", sentence)


def _is_like_a_line(code: str, whole: str, language: Language) -> bool:
    """Whether it begins as a line of a program does, or gives a setting another value."""
    if language.kind == "document" and (setting := _SETTING.match(code)):
        return bool(re.search(rf"(?m)^[ -]*+{re.escape(setting[0])}", whole))
    head = _LINE_HEAD.match(code) if language.kind == "program" else None
    return head is not None and head[0] in whole and not _quotes(code, whole)


def _is_like_it(code: str, whole: str, language: Language) -> bool:
    """Whether it is other JSON, the function again, a further condition, a query, or the same command."""
    if language.name == "json":
        return code[0] == whole[0] and code[0] in "[{"
    head, _, rest = code.partition("(")
    is_the_function = "return " in rest and " " in head and f"\n{head}(" in f"\n{whole}"
    is_alike = is_the_function if language.kind == "program" else _is_like_a_statement(code, whole, language)
    return is_alike and not _quotes(code, whole)


def _is_like_a_statement(code: str, whole: str, language: Language) -> bool:
    if language.kind == "query" and re.match(language.clause or "", code):
        return bool(_CHANGES_ROWS.search(whole)) or code.upper().startswith(("AND ", "OR "))
    if language.kind not in ("query", "shell") or not statement(language.name).match(code):
        return False
    verb = code.strip().partition(" ")[0]
    has_its_verb = bool(re.search(rf"(?im)^{re.escape(verb)}\s", whole))
    return "from" in _words(code) if verb.lower() == "select" else has_its_verb


def _quotes(code: str, whole: str) -> bool:
    """A quotation may leave words out, but it keeps their order."""
    words = iter(_words(whole))
    return all(each in words for each in _words(code))


def _words(code: str) -> list[str]:
    return _WORD.findall(code.lower())
