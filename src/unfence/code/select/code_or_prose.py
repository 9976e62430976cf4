"""Tells a line of code from a line of prose by its looks, since prose may parse and code may be broken."""

from __future__ import annotations

import re
from functools import cache

from unfence.code.languages import NAMES

SQL_VERBS = (
    "SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|REPLACE|VALUES|TABLE|CREATE|ALTER|DROP|TRUNCATE|RENAME|COMMENT"
    "|GRANT|REVOKE|BEGIN|START|COMMIT|END|ROLLBACK|SAVEPOINT|RELEASE|SET|RESET|USE|SHOW|DESCRIBE|DESC|EXPLAIN"
    "|ANALYZE|VACUUM|REINDEX|REFRESH|CLUSTER|OPTIMIZE|PRAGMA|ATTACH|DETACH|COPY|LOAD|UNLOAD|CALL|DO|EXEC"
    "|EXECUTE|PREPARE|DEALLOCATE|DECLARE|FETCH|CLOSE|LOCK|UNLOCK|LISTEN|NOTIFY|INSTALL|PIVOT|UNPIVOT|FROM|IF"
    "|PRINT"
)

_NAME = r"[^\W\d][\w.]*+"
_CALL_OR_ASSIGNMENT = (
    rf"(?:{_NAME}|\$[\w$.]*+)"
    rf"(?:\((?!s\))|\[[^\]\n]*+\](?: *+[-+*/]?=|[.(\[])"
    rf"|(?>(?:, *+{_NAME})*) *+[-+*/%|&^@:<>]{{0,2}}(?<![\w ][<>])=(?!=))"
)
_NO_SENTENCE = r"(?!(?!.* -- ).*[a-z][.:!?][ \r]*+$|[^'\"\n/:-]*+: [A-Za-z]++ [a-z])"
_PYTHON = (
    r"(?:async +)?def +\w|class +\w++ *+[:(\[]|@\w|import +(?![a-z]+ [a-z]{3})\S|from +[\w.]++ +import\b"
    r"|(?:if|elif|for|while|with|except|match|async|lambda)\b.*[:(\[\\]|(?:try|else|finally) *+:"
    rf"|(?:return|raise|assert|del|await|yield|global|pass)\b|print ?[\"'(]|{_CALL_OR_ASSIGNMENT}"
    r"|\w++ *+: *+[\w.\"']++(?:\[.*\])?(?>(?: \| \w++)*) *+= "  # An annotated assignment.
    r"|[\[({](?>.*? for )\w.* in |\(?\w++(?>(?:, *+\w++)+)\) *+="  # A comprehension; names in brackets.
    # The head of a block that lacks its colon, or has a capital.
    r"|(?:if|elif|else|for|while|with|try|except|Else|Class \w++[:(]|For \w++(?>(?:, \w++)*) in "
    r"|(?:If|Elif|While) [^,=<>\n]*+[=<>](?!.*,))(?!\B\w).*+\n[ \t]++\S"
)
_BRACES = (
    r"(?:function|const|let|var|class|import|export|async|package|func|fn|pub|use|impl|struct|enum|interface"
    r"|type|public|private|static|template|namespace|using|typedef|pragma|contract|return)\b"
    r"(?!(?: [a-z]++,?){4})"
    rf"|# *(?:include|define|undef|if|el(?:se|if)|endif|error|pragma|!?\[)|@\w|{_CALL_OR_ASSIGNMENT}"
    r"|.*(?:[;{][ \t\r]*+(?:$|//)|\)[ \t\r]*+\n[ \t]*+\{|\) *+=>|\{[^{}\n]*+\}[ \t\r]*+$(?<=[; ]\}))"
)
_SQL = (
    rf"\(*+(?:(?:{SQL_VERBS}|select|insert|update|delete|create|alter|drop|truncate|grant|explain|pragma"
    rf"|begin)\b{_NO_SENTENCE}|(?i:with (?:recursive )?\w++(?: ?\([^()\n]*+\))? as\b"
    r"|(?:select|create|insert|update|delete|alter|drop) "
    r"(?=.*[*=(;_<>]|(?>(?:\w++, *+)*)\w++\s++from \w++[ \r]*+$)(?!.*[.:!?][ \r]*+$)"
    r"|(?:commit|rollback);?[ \r]*+$))"
)
_YAML = (
    r"(?!(?:Note|Explanation|Sorry|(?:Error|Answer|Response): (?:I|Sorry))\b(?!.*\n[ \w-]++:))"
    r"(?:- |---|(?:\"[^\"\n]*+\"|'[^'\n]*+'|[^\s:#*]++(?: [^\s:]++){0,2}):[ \t]++\S|[^\s:#*]++:[ \r]*+$"
    r"|[\w ]++:[ \r]*+\n ++\S)|[\[{]"
)
_STATEMENTS = {
    "python": _PYTHON,
    "sql": _SQL,
    "json": r"[\[{](?![A-Za-z/]++\])",
    "toml": r"\[++[\w.\"' -]++\]++[ \r]*+(?:#|$)|[\w.\"'-]++ *+=",
    "yaml": _YAML,
    "bash": r"#!|\w++=|echo |printf "
    r"|(?!(?:i|it|the|this|here|sorry|you)\b[ ,'])[a-z_./$\[({\"~](?!.*[a-z][.!?][ \r]*+$)",
}

_WORD = r"[^\W\d_][\w'’-]*+"
_MARKDOWN = re.compile(
    r"(?:\d++[.)]|[-*•>]) +\S|\*\*\w|`[^`\n]++`[ :,.]|[\u2600-\u27bf\U0001f300-\U0001faff]"
    r"|(?:-{3,}+|={3,}+|\*{3,}+|\[/?[A-Z]++\]|</?[a-z_]++>)\s*+$"
)
_HEADING = re.compile(r"#{1,6} +\S")
_SENTENCE_START = re.compile(rf"(?=[^a-z]){_WORD}(?:[,.:!?]*+ ++[^\s=+*/<>|&%]|[.:!?,]*+\s*+$|[，。：！、])")
_MANY_WORDS = re.compile(rf"(?<!\S)(?:{_WORD},? ){{4}}{_WORD}")
_SHOUTED = re.compile(r"[A-Z_]{3,}+ ")
_CODE_SIGN = re.compile(r"=|\w\(|\$[A-Za-z{(]")
_KEYWORD = re.compile(r"(?i:return|print|import|from|raise|yield|break|continue|pass|export|throw)\b")
_NAMED_LINE = re.compile(r"[A-Z][a-z]++(?: \w++){0,3}:")
_ONLY_WORDS = re.compile(r"(?>(?:[\w\s,.:!?/\"`]|\((?<!\w\()[\w\s]*+\))*)")
_DATA = re.compile(r"\s*+[\[{(][^=;(]*+")
_COMMAND = re.compile(
    r"(?:[$%!>] ?)?(?:sudo )?(?:\./\w|(?:python3?|node|npx|pytest|javac?|gcc|g\+\+|rustc) [-\w./]"
    r"|(?:pip3?|pipx|uv|uv pip|conda|poetry|npm|pnpm|yarn|apt|apt-get|brew|cargo|go|gem)"
    r" (?:install|add|i|get|init|run|test|build|mod)\b(?![(.]))"
)
_RUNS_A_SCRIPT = re.compile(r"(?:\$ )?(?:chmod \+x |\./|(?:ba)?sh \S+\.sh)")


@cache
def statement(language: str) -> re.Pattern[str]:
    """Matches, from the start of a line, what is surely meant as code."""
    return re.compile(rf"^[ \t]*+(?:{_STATEMENTS.get(language, _BRACES)})", re.MULTILINE)


def is_prose(line: str, language: str) -> bool:
    """For a line, without its indent, that is not a `statement`."""
    if line.startswith("#"):
        return language not in ("python", "bash", "toml", "yaml") and bool(_HEADING.match(line))
    last = line.rstrip()[-1:] or "."
    if last in ";{([\\":
        return False
    if _MARKDOWN.match(line) or NAMES.get(line.strip().lower()) == language:
        return True
    if _SHOUTED.match(line) and last not in ".:!?":
        return False  # A macro, a command, or a keyword that may be misspelt.
    if not _SENTENCE_START.match(line):
        return bool(_MANY_WORDS.match(line))
    if last in ".:!?。：" or not _CODE_SIGN.search(line):
        return True
    return bool(_NAMED_LINE.match(line) or _MANY_WORDS.search(line))


def may_be_a_slip(line: str, following: str, language: str) -> bool:
    """For words directly under code: `Return x`, or a line with no full stop and more code directly below."""
    if line.rstrip()[-1] in ".:!?。：" or not (line[0].isascii() and line[0].isalpha()):
        return False
    return bool(_KEYWORD.match(line) or statement(language).match(following))


def is_only_words(bare: str) -> bool:
    """`Sorry`, `Note: this`, a number or comments alone: valid in some languages, and an answer in none."""
    return bool(_ONLY_WORDS.fullmatch(bare))


def is_data(bare: str) -> bool:
    """Whether code, without its literals, is a printed list or mapping."""
    return bool(_DATA.fullmatch(bare))


def is_command(code: str, language: str) -> bool:
    """Whether a block says how to install or to run something."""
    pattern = _RUNS_A_SCRIPT if language == "bash" else _COMMAND
    if not code.startswith(("#", "//")) and not pattern.match(code):
        return False
    lines = (line for line in map(str.strip, code.split("\n")) if line and not line.startswith(("#", "//")))
    first = next(lines, "")
    return bool(pattern.match(first)) and all(map(pattern.match, lines))
