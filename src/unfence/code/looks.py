"""Tells a line of code from a line of prose by its looks, since prose may parse and code may be broken."""

from __future__ import annotations

import re
from functools import cache

from unfence.reply.languages import NAMES, without_literals

SQL_VERBS = (
    "SELECT WITH INSERT UPDATE DELETE MERGE REPLACE VALUES TABLE CREATE ALTER DROP TRUNCATE RENAME COMMENT "
    "GRANT REVOKE BEGIN START COMMIT END ROLLBACK SAVEPOINT RELEASE SET RESET USE SHOW DESCRIBE DESC EXPLAIN "
    "ANALYZE VACUUM REINDEX REFRESH CLUSTER OPTIMIZE PRAGMA ATTACH DETACH COPY LOAD UNLOAD CALL DO EXEC EXECUTE "
    "PREPARE DEALLOCATE DECLARE FETCH CLOSE LOCK UNLOCK LISTEN NOTIFY INSTALL PIVOT UNPIVOT FROM IF PRINT"
).split()

_NAME = r"[^\W\d][\w.]*+"
_CALL_OR_ASSIGNMENT = rf"(?:{_NAME}|\$[\w$.]*+)(?:\((?!s\))|\[[^\]\n]*+\](?: *[-+*/]?=|[.(\[])|(?:, *{_NAME})*+ *(?:[-+*/%|&:]|//|<<)?=(?!=))"
_PYTHON = (
    r"(?:async +)?def +\w+|class +\w+ *[:(\[]|@\w|import +[\w.]++ *(?:[,;#]|as |$)|from +[\w.]+ +import\b"
    r"|(?:if|elif|for|while|with|except|match|async|lambda)\b.*:|(?:if|for|while|with) .*[(\[\\]$"
    rf"|(?:try|else|finally) *:|(?:return|raise|assert|del|await|yield|global|pass)\b|print ?[\"'(]|{_CALL_OR_ASSIGNMENT}"
    r"|[a-z_A-Z]\w*+ *: *[\w.]++(?:\[.*\])?(?: \| \w+)* *= |[\[({].* for \w.* in |\(?\w+(?:, *\w+)+\) *="
)
_BRACES = (
    r"(?:function|const|let|var|class|import|export|async|package|func|fn|pub|use|impl|struct|enum|interface|type"
    r"|public|private|static|template|namespace|using|typedef|pragma|contract|return)\b(?!(?: [a-z]+,?){4})"
    rf"|#(?:include|define|if|pragma|!?\[)|@\w|{_CALL_OR_ASSIGNMENT}|.*(?:[;{{]|=>.*)[ \t\r]*+(?://.*)?$"
)
_SQL = (
    rf"\(*+(?:(?:{'|'.join(SQL_VERBS)})\b(?!.*[a-z][.:!?][ \r]*$)"
    r"|(?:select|insert|update|delete|create|alter|drop|truncate|grant|explain|pragma|begin)\b(?!.*[a-z][.:!?][ \r]*$)"
    r"|(?i:with (?:recursive )?\w+(?: ?\(.*\))? as\b|(?:select|create|insert|update|delete|alter|drop) "
    r"(?=.*[*=(;_]|\S+(?:, *\S+)* from \w+[ \r]*$)(?!.*[.:!?][ \r]*$)))"
)
_YAML = (
    r"(?!(?:Note|Explanation|Sorry)\b.*[.!]\s*?$)"
    r"(?:- |---|(?:\"[^\"\n]*\"|'[^'\n]*'|[^\s:#*]++(?: [^\s:]++){0,2}):[ \t]+\S|[^\s:#*]++:[ \r]*$"
    r"|[\w ]++:[ \r]*\n +[^\s])|[\[{]"
)
_STATEMENTS = {
    "python": _PYTHON,
    "sql": _SQL,
    "json": r"[\[{](?![A-Za-z/]+\])",
    "toml": r"\[+[\w.\"' -]+\]+[ \r]*(?:#.*)?$|[\w.\"'-]+ *=",
    "yaml": _YAML,
    "bash": r"#!|\w++=|[a-z_./$\[({\"~](?!.*[a-z][.!?][ \r]*$)",
}
_WORD = r"[^\W\d_][\w'’-]*+"
_PROSE = re.compile(
    r"(?!.*[;{(\[\\][ \t\r]*+$)(?:"
    rf"(?=[^a-z]){_WORD}(?:[,.:!?]*+ +[^\s=+*/<>|&%]|[.:!?,]*+[ \r]*$|[，。：！、])"  # Starts as a sentence does.
    rf"|(?:{_WORD},? ){{4}}{_WORD}"
    r"|(?:\d++[.)]|[-*•>]) +\S|\*\*\w|`[^`\n]++`[ :,.]|[\u2600-\u27bf\U0001f300-\U0001faff]"  # Markdown
    r"|(?:-{3,}+|={3,}+|\*{3,}+|\[/?[A-Z]+\]|</?[a-z_]+>)[ \r]*$)",
    re.MULTILINE,
)
_HEADING = re.compile(r"#{1,6} +[^\W\d]")
_ONLY_WORDS = re.compile(r"(?:[\w\s,.:!?/\"]|\((?<!\w\()[\w\s]*+\))*+")
LABEL = re.compile(
    r"[ \t]*+(?:\**(?:(?:Final |SQL ?|Python )?(?:Answer|Code|Query|Solution|Response|Command)|SQL|Python|A"
    r"|[A-Z][a-z']*+,?(?: [\w'’]++,?){1,20})\**:\**[ \t]++|(?:python|javascript|sql) (?=def |function |SELECT ))"
)
_COMMAND = re.compile(
    r"(?:[$%!>] ?)?(?:sudo )?(?:(?:pip3?|pipx|uv|uv pip|conda|poetry|npm|pnpm|yarn|apt|apt-get|brew|cargo|go|gem)"
    r" (?:install|add|i|get|init|run|test|build|mod)\b|(?:python3?|node|npx|pytest|javac?|gcc|g\+\+|rustc) [-\w./]|\./\w)"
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
    return bool(_PROSE.match(line)) or NAMES.get(line.strip().lower()) == language


def is_only_words(code: str, language: str) -> bool:
    """`Sorry`, `Note: this`, a number or comments alone: valid in some languages, and an answer in none."""
    return bool(_ONLY_WORDS.fullmatch(without_literals(code, language)))


def is_command(code: str, language: str) -> bool:
    """Whether a block says how to install or to run something."""
    pattern = _RUNS_A_SCRIPT if language == "bash" else _COMMAND
    lines = [line for line in map(str.strip, code.split("\n")) if line and not line.startswith(("#", "//"))]
    return bool(lines) and all(map(pattern.match, lines))
