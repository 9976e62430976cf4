"""Patterns that are compiled on first use. One reply needs few of them, and each slows a program's start."""

from __future__ import annotations

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = method = getattr(re.compile(self.pattern, self._flags), name)
        return method


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Stands in for `re.compile`. Only the result's methods may be used: `re.sub` does not take it."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
