"""A folder on disk as a mapping from path to text. It remembers nothing that it has read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from unfence.errors import TargetError
from unfence.files.paths import checked_path, is_closed_folder
from unfence.files.refusal import Refusal

_LARGEST_FILE = 64 * 1024 * 1024
_INSTALLED = ("node_modules", "__pycache__", "site-packages")
# What lies in a virtual environment, in conda's, in a bare git repository, and in the folder that CVS keeps.
_MARKS = (("pyvenv.cfg",), ("conda-meta",), ("HEAD", "objects", "refs"), ("Entries", "Repository"))


class Folder(Mapping[str, str]):
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.root = Path(os.path.realpath(folder))
        if self.root.exists() and not self.root.is_dir():
            raise TargetError(f"{folder} is not a folder")

    def place_of(self, path: str) -> Path:
        """Where the file really is, with links followed."""
        place = Path(os.path.realpath(self.root / checked_path(path)))
        if not place.is_relative_to(self.root):
            raise Refusal(f"{path} leads, by a link, out of the folder")
        inside = place.relative_to(self.root)
        if closed := next(filter(is_closed_folder, inside.parts), None):
            raise Refusal(f"{path} leads, by a link, into {closed}")
        for folder in inside.parents[:-1]:
            if _is_a_tools_own(self.root / folder):
                raise Refusal(f"{path} is inside {folder}, an environment or a repository's own data")
        return place

    def __getitem__(self, path: str) -> str:
        place = self.place_of(path)
        if not os.path.lexists(place):
            if any(parent.is_file() for parent in place.parents):
                raise Refusal(f"{path} cannot be made, since one of its folders is a file")
            raise KeyError(path)
        if not place.is_file():
            raise Refusal(f"{path} is a folder, or something else that is not a file")
        if place.stat().st_size > _LARGEST_FILE:
            raise Refusal(f"{path} is larger than {_LARGEST_FILE:,} bytes", "too_large")
        try:
            return place.read_bytes().decode()
        except UnicodeDecodeError as error:
            raise Refusal(f"{path} is binary, or is not UTF-8 text (byte {error.start})") from None
        except PermissionError:
            raise Refusal(f"{path} may not be read") from None

    def __iter__(self) -> Iterator[str]:
        """The project's own files: not those in hidden folders or installed packages."""
        for folder, folders, names in os.walk(self.root):
            own = (name for name in folders if name[0] != "." and name not in _INSTALLED)
            folders[:] = sorted(name for name in own if not _is_a_tools_own(Path(folder, name)))
            yield from (Path(folder, name).relative_to(self.root).as_posix() for name in sorted(names))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _is_a_tools_own(folder: Path) -> bool:
    """Whatever its name."""
    return any(all(os.path.exists(folder / mark) for mark in marks) for marks in _MARKS)
