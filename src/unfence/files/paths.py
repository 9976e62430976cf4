"""Which paths a reply may name. Every system's rules hold, so that a reply is judged alike on all."""

from __future__ import annotations

import re

from unfence.files.refusal import Refusal

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:")
_FORBIDDEN = re.compile(
    r'[\x00-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u206f\ufeff\ud800-\udfff<>:"|?*]'
)
_DEVICE = re.compile(r"(?:con|prn|nul|com\d|lpt\d)", re.IGNORECASE)
# Their files are run without being asked for, and no diff shows a change to them.
_CLOSED_FOLDERS = {
    *(".git", "git~1", ".hg", "hg~1", ".svn", "_svn", ".bzr", ".jj", ".sl", "_darcs", ".pijul"),
    *(".venv", ".tox", ".nox", "site-packages"),
}
_LONGEST_NAME = 255
_LONGEST_PATH = 1024


def checked_path(written: str) -> str:
    """The path from the project's folder, with `/` between its parts."""
    path = written.replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if _ABSOLUTE.match(path) or ".." in parts:
        raise Refusal(f"{written} leaves the folder; give a path from the top of the project")
    if closed := next(filter(is_closed_folder, parts), None):
        raise Refusal(f"{written} is inside {closed}, which cannot be changed")
    if (
        not parts
        or path.endswith("/")
        or len(path) > _LONGEST_PATH
        or _FORBIDDEN.search(path)
        or any(
            len(part.encode()) > _LONGEST_NAME or part[-1] in ". " or _DEVICE.fullmatch(part)
            for part in parts
        )
    ):
        raise Refusal(f"{written[:80]!r} cannot be the name of a file")
    return "/".join(parts)


def is_closed_folder(name: str) -> bool:
    """Also as Windows and macOS would take it."""
    return name.lower().rstrip(". ") in _CLOSED_FOLDERS
