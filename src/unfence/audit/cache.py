"""Validated answers on disk, one file each, so that unchanged code is not asked about twice."""

from __future__ import annotations

import hashlib
import os
import tempfile
import warnings
from pathlib import Path

from unfence.audit.findings import Answer
from unfence.audit.parts import Part


def default_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("unfence", appauthor=False) / "audit"


class Cache:
    """With no folder, it keeps nothing. `asker` stands for the model and the question."""

    def __init__(self, folder: Path | None, asker: str) -> None:
        self._folder = folder
        self._asker = asker

    def get(self, part: Part) -> Answer | None:
        if self._folder is None:
            return None
        try:
            return Answer.model_validate_json((self._folder / self._name(part)).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, part: Part, answer: Answer) -> None:
        if self._folder is None:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            text = answer.model_dump_json().encode()
            # Whole or not at all, whatever kills the process.
            with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".tmp", delete=False) as file:
                file.write(text)
            os.replace(file.name, self._folder / self._name(part))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or "an answer cannot be saved"
            warnings.warn(f"cannot write to the cache {self._folder}: {reason}", stacklevel=1)

    def _name(self, part: Part) -> str:
        return hashlib.sha256(ascii((self._asker, part.text)).encode()).hexdigest() + ".json"
