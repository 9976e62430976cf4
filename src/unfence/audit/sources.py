"""Which files are audited. Each file that is found ends as text, as skipped or as unaudited."""

from __future__ import annotations

import os
import subprocess
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from pathlib import Path

from unfence import UnfenceError
from unfence.audit.findings import Skipped, Unaudited
from unfence.audit.parts import Part

Source = Part | Skipped | Unaudited


def read_sources(paths: Iterable[Path], diff: str | None, max_bytes: int) -> list[Source]:
    sources: dict[str, Source] = {}
    for path in paths:
        for file in _files(path.resolve(strict=True), diff):
            name = _name(file)
            try:
                sources[name] = _read(file, name, max_bytes)
            except OSError as error:
                sources[name] = Unaudited(name, None, None, f"cannot be read: {error.strerror}")
    return list(sources.values())


def _files(path: Path, diff: str | None) -> Iterator[Path]:
    if diff is None and not path.is_dir():
        yield path
    elif diff is not None or any(os.path.exists(folder / ".git") for folder in (path, *path.parents)):
        known = _known_to_git(path, diff)
        if not known and diff is None:
            yield path  # To be counted as skipped: a folder that was named must not pass as audited.
        for file in known:
            # A submodule is listed as its folder, and has no commit named `diff`.
            is_checkout = file != path and not os.path.islink(file) and os.path.exists(file / ".git")
            yield from _files(file, None) if is_checkout else [file]
    elif not os.access(path, os.R_OK | os.X_OK):
        yield path
    else:
        for entry in sorted(path.iterdir()):
            yield from [entry] if entry.is_symlink() else _files(entry, None)


def _known_to_git(path: Path, diff: str | None) -> list[Path]:
    folder, name = (path, ".") if path.is_dir() else (path.parent, path.name)
    names = _git(folder, "ls-files", "-z", "--others", "--exclude-standard", "--", name)
    if diff is None:
        names |= _git(folder, "ls-files", "-z", "--", name)
    else:
        names |= _git(folder, "diff", "-z", "--name-only", "--relative", "--end-of-options", diff, "--", name)
    return [folder / name for name in sorted(names) if not _is_deleted(folder / name)]


def _is_deleted(file: Path) -> bool:
    try:
        file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _git(folder: Path, *arguments: str) -> set[str]:
    # A checkout's own configuration could name a program as its file monitor.
    command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UnfenceError(f"git cannot list the files of {folder}: {said}")
    return set(os.fsdecode(done.stdout).split("\0")) - {""}


def _name(file: Path) -> str:
    here = Path.cwd().resolve()
    return (file.relative_to(here) if file.is_relative_to(here) else file).as_posix()


def _is_binary(text: str) -> bool:
    """A stray NUL in a comment must not take a source file out of the audit."""
    return "\0" in text and (text.count("\0") + text.count("\ufffd")) * 100 > len(text)


def _read(file: Path, name: str, max_bytes: int) -> Source:
    if file.is_symlink():
        return Skipped(name, "symbolic link")  # It could lead to a secret outside the audited folder.
    if file.is_dir():
        return Skipped(name, "ignored by git" if any(file.iterdir()) else "empty folder or submodule")
    if not file.is_file():
        return Skipped(name, "not a regular file")
    if file.stat().st_size > max_bytes:
        return Skipped(name, "too large")
    # Universal newlines, so that lines are counted as an editor does.
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    if _is_binary(text):
        # Windows tools save scripts so. That is code, and must not pass unread as if it were an image.
        if file.read_bytes().startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            return Unaudited(name, None, None, "it is UTF-16 or UTF-32 text; save it as UTF-8")
        return Skipped(name, "binary")
    return Part(name, 1, text) if text.strip() else Skipped(name, "empty")
