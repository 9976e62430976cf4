"""The little that is kept from one request to a later one."""

from __future__ import annotations

import sys
import threading
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_BYTES = 32 * 2**20


class Recent(Generic[T]):
    """The values that were used last: at most `most`, and `MOST_BYTES` as text, with their keys."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._kept: dict[Hashable, tuple[T, int]] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key not in self._kept:
                return None
            value, _ = self._kept[key] = self._kept.pop(key)
            return value

    def keep(self, key: Hashable, value: T) -> None:
        if (size := sys.getsizeof(f"{key}{value}")) > MOST_BYTES:
            return
        with self._lock:
            self._bytes += size - self._kept.pop(key, (value, 0))[1]
            self._kept[key] = value, size
            while len(self._kept) > self._most or self._bytes > MOST_BYTES:
                self._bytes -= self._kept.pop(next(iter(self._kept)))[1]
