"""The function that each line stands in. It goes by the indents, so it suits any language."""

from __future__ import annotations

import re

_KEYWORD = r"class|contract|def|fn|fun|func|function|impl|modifier|module|sub"
_CONTROL = (
    r"case|catch|do|elif|else|except|finally|(?:async\ )?(?:for|with)|foreach|if|return|switch|try|while"
)
_HEADING = re.compile(
    rf"""(?:\w++\ )* (?:{_KEYWORD})\ (?:\([^()]*+\)\ )? ([\w.$]++)         # func (s *Shop) Pay(
       | (?!(?:{_CONTROL})\b) .*? ([\w.$-]++) \ ?[(=:] (["'][^"']*+["'])?  # void pay(, pay = (, get("/pay"
    """,
    re.VERBOSE,
)
_STATEMENT = re.compile(r"[ \t]*+(?=[\w$])")
_LONGEST_HEADING = 200


def scopes_of(code: str, bare: str) -> list[str]:
    """For each line, a name such as `Shop.pay`. `bare` is the code without its literals."""
    around: list[tuple[int, str]] = []
    scopes, start = [], 0
    for line in code.split("\n"):
        if statement := _STATEMENT.match(bare, start, start + len(line)):
            indent = len(statement[0])
            around = [each for each in around if each[0] < indent]
        scopes.append(".".join(name for _, name in around))
        if statement and (heading := _HEADING.match(line[indent : indent + _LONGEST_HEADING])):
            around.append((indent, "".join(heading.groups(""))))
        start += len(line) + 1
    return scopes
