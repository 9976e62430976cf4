"""The records in the user's state folder, and the lock that lets one apply run at a time.

A record is `.open` from before its first file changes until after its last, and `.done` from then on.
Whoever holds the lock and finds an open one knows that its process died, and takes that apply back.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from unfence.errors import TargetError
from unfence.files.disk.record import ApplyRecord

_LONGEST_WAIT = 120
_MOST_RECORDS = 50
_MOST_BYTES = 100_000_000
_OLDEST = 30 * 24 * 60 * 60


class Journal:
    def __init__(self, home: Path, root: Path) -> None:
        self._home, self._root = home, root
        self.open = home / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:32]}.open"
        self.done = self.open.with_suffix(".done")

    def left_open(self) -> Iterator[tuple[Path, ApplyRecord]]:
        """Also of a folder inside this one or around it, since they share files."""
        for place in sorted(self._home.glob("*.open")):
            record = ApplyRecord.load(place)
            if self._root.is_relative_to(record.folder) or Path(record.folder).is_relative_to(self._root):
                yield place, record

    def prune(self) -> None:
        others = [(place.stat(), place) for place in self._home.glob("*.done") if place != self.done]
        size = self.done.stat().st_size
        for count, (facts, place) in enumerate(sorted(others, key=lambda each: -each[0].st_mtime), 2):
            size += facts.st_size
            if count > _MOST_RECORDS or size > _MOST_BYTES or time.time() - facts.st_mtime > _OLDEST:
                place.unlink()


@contextmanager
def journal_of(root: Path, *, kept: bool = True) -> Iterator[Journal]:
    """Holds the lock, which is one for all folders. A thread that holds it may take it again."""
    home = user_state_path("unfence", appauthor=False) / "undo"
    with ExitStack() as held:
        try:
            if kept:
                home.mkdir(0o700, parents=True, exist_ok=True)
                held.enter_context(FileLock(home / "lock", _LONGEST_WAIT, is_singleton=True))
        except Timeout:
            raise TargetError(f"another apply has been running for {_LONGEST_WAIT} seconds; end it") from None
        except OSError as error:
            warnings.warn(
                f"nothing can be undone, since {home} cannot be used: {error.strerror}", stacklevel=1
            )
            kept = False
        yield Journal(home if kept else Path(held.enter_context(tempfile.TemporaryDirectory())), root)
