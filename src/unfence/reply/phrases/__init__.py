"""What a reply's words are taken to mean, by purpose and by human language.

Words may let an answer through, or be a further reason to refuse. They are never all that stands between a
reply and a wrong value, so the tests also run with this table empty. Each entry is a regular expression, and
case does not count.
"""

from __future__ import annotations

import re
from functools import cache

from unfence.reply.phrases import audit, calls, code, data, files, general, verdicts

PHRASES = general.PHRASES | data.PHRASES | code.PHRASES | calls.PHRASES | files.PHRASES | verdicts.PHRASES
PHRASES |= audit.PHRASES


def pattern(purpose: str) -> re.Pattern[str]:
    """Matches the phrases of a purpose in every language. Call it at each use, since it follows the table."""
    return _compiled(tuple(PHRASES[purpose].values()))


def says(purpose: str, text: str) -> bool:
    return bool(_lowered(tuple(PHRASES[purpose].values())).search(text.lower()))


def says_only(purpose: str, text: str) -> bool:
    return bool(_lowered(tuple(PHRASES[purpose].values())).fullmatch(text.lower()))


@cache
def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(phrases) or "(?!)", re.IGNORECASE)


@cache
def _lowered(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """For text in lower case. It is much quicker than a pattern that ignores case."""
    return re.compile(re.sub(r"(?<!\\)[A-Z]", lambda letter: letter[0].lower(), "|".join(phrases)) or "(?!)")
