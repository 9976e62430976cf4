"""The record of one apply: all that is needed to take it back. A stored format; see docs/apply.md."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from unfence.errors import TargetError

_VERSION = 1


@dataclass(frozen=True)
class ChangedFile:
    path: str
    old: str | None
    mode: int | None
    new_sha256: str | None


@dataclass(frozen=True)
class ApplyRecord:
    folder: str
    id: str
    files: list[ChangedFile]
    made_folders: list[str]
    """Each before those inside it."""

    def place_of(self, file: ChangedFile) -> Path:
        return Path(self.folder, file.path)

    def spare_of(self, file: ChangedFile) -> Path:
        """Where a text waits to be renamed to the file."""
        name = hashlib.sha256(os.fsencode(file.path)).hexdigest()[:16]
        return self.place_of(file).with_name(f".unfence-{self.id}-{name}")

    def save(self, place: Path) -> None:
        draft = place.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        write_new(draft, json.dumps({"version": _VERSION, **asdict(self)}), 0o600)
        os.replace(draft, place)

    @classmethod
    def load(cls, place: Path) -> ApplyRecord:
        try:
            fields = json.loads(place.read_bytes())
            if fields.pop("version") != _VERSION:
                raise TargetError(f"{place} is from a newer release; upgrade unfence")
            return cls(**fields | {"files": [ChangedFile(**file) for file in fields["files"]]})
        except (ValueError, TypeError, KeyError, AttributeError):
            raise TargetError(f"{place}, the record of an apply, is damaged; delete it") from None


def sha256_of(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()


def write_new(place: Path, text: str, mode: int | None) -> None:
    """With no `mode`, the file gets that of any new one."""
    place.touch(0o666 if mode is None else 0o600, exist_ok=False)
    with place.open("wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    if mode is not None:
        place.chmod(mode)
