"""Texts on disk by key, one file each. The folder is private and bounded, and processes may share it."""

from __future__ import annotations

import hashlib
import os
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

_MOST_BYTES = 1 << 30
_SHELVES = 256
_BLOCK = 4096
_NAME = "[0-9a-f]" * 62 + ".json"


class Cache:
    """`True` is the user's cache folder. Past `most_bytes`, what was used longest ago goes."""

    def __init__(self, folder: str | os.PathLike[str] | bool = True, most_bytes: int = _MOST_BYTES) -> None:
        if isinstance(folder, bool):
            from platformdirs import user_cache_path

            folder = user_cache_path("unfence", appauthor=False) / "replies"
        self.folder = Path(folder).expanduser()
        self._room_of_a_shelf = most_bytes // _SHELVES

    def get(self, key: str) -> str | None:
        path = self._path(key)
        try:
            text = path.read_text("utf-8")
        except (OSError, ValueError):
            return None
        with suppress(OSError):
            os.utime(path)
        return text

    def put(self, key: str, text: str) -> None:
        """A failure is a warning: it must not cost the answer."""
        path = self._path(key)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
            self._make_room(path.parent, len(data := text.encode()))
            # Whole or not at all, whatever kills the process.
            with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".tmp", delete=False) as file:
                file.write(data)
            os.replace(file.name, path)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or "an answer cannot be saved"
            warnings.warn(f"cannot write to the cache {self.folder}: {reason}", stacklevel=1)

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()
        return self.folder / name[:2] / f"{name[2:]}.json"

    def _make_room(self, shelf: Path, needed: int) -> None:
        """Each subfolder has its share of the bound, so a write never lists the whole cache."""
        with suppress(FileNotFoundError):  # Another process is at the same work.
            entries = [(path.stat(), path) for path in shelf.glob(_NAME)]
            for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                needed += max(facts.st_size, _BLOCK)
                if needed > self._room_of_a_shelf:
                    path.unlink()
