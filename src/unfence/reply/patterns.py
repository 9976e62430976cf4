"""Patterns that are compiled on first use. One reply needs few of them, and each slows a program's start."""

from __future__ import annotations

import re
from typing import Any, cast

_METHODS = ("match", "fullmatch", "search", "findall", "finditer", "split", "sub")


class _Pattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags


class _NotCompiled(_Pattern):
    def __getattr__(self, name: str) -> Any:
        compiled = re.compile(self.pattern, self._flags)
        vars(self).update({method: getattr(compiled, method) for method in _METHODS})
        self.__class__ = _Pattern  # type: ignore[assignment]  # `__getattr__` slows every later use.
        return getattr(self, name)


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Stands in for `re.compile`. Only the result's methods may be used: `re.sub` does not take it."""
    return cast(re.Pattern[str], _NotCompiled(pattern, flags))
