"""Which files are audited. Each file that is found ends as text, as skipped or as unaudited."""

from __future__ import annotations

import os
import re
import subprocess
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from unfence import UnfenceError
from unfence.audit.exclusions import why_left_out_by_name, why_left_out_by_text
from unfence.audit.findings import Skipped, Unaudited
from unfence.audit.parts import Part

Source = Part | Skipped | Unaudited

_ENOUGH_TO_JUDGE = 65536


def read_sources(
    paths: Iterable[Path], diff: str | None, max_bytes: int, exclude: Iterable[str]
) -> list[Source]:
    excluded = _patterns(exclude)
    sources: dict[str, Source] = {}
    for path in paths:
        path = path.resolve(strict=True)
        for file in _files(path, diff):
            name, is_named = _name(file), file == path
            below = file.relative_to(path).as_posix()
            reason = "excluded" if excluded.match_file(name) else why_left_out_by_name(below)
            if reason and not is_named:
                sources.setdefault(name, Skipped(name, reason))
                continue
            try:
                source = _read(file, name, max_bytes, is_named=is_named)
            except OSError as error:
                source = Unaudited(name, None, None, f"cannot be read: {error.strerror}")
            if name not in sources or not isinstance(source, Skipped):
                sources[name] = source
    return list(sources.values())


def _patterns(exclude: Iterable[str]) -> GitIgnoreSpec:
    # A shell completes to "./docs", which would match nothing.
    lines = [re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in exclude]
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise UnfenceError(f"a pattern to exclude is not as in .gitignore: {error}") from None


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
        # From where the branch left `diff`, or each file that changed there since would count as ours.
        changed = ("diff", "-z", "--name-only", "--relative", "--merge-base", "--end-of-options", diff)
        names |= _git(folder, *changed, "--", name)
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


def _read(file: Path, name: str, max_bytes: int, *, is_named: bool) -> Source:
    if file.is_symlink():
        return Skipped(name, "symbolic link")  # It could lead to a secret outside the audited folder.
    if file.is_dir():
        return Skipped(name, "ignored by git" if any(file.iterdir()) else "empty folder or submodule")
    if not file.is_file():
        return Skipped(name, "not a regular file")
    too_large = file.stat().st_size > max_bytes
    # Universal newlines, so that lines are counted as an editor does.
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        text = opened.read(_ENOUGH_TO_JUDGE if too_large else -1)
    if _is_binary(text):
        # Windows tools save scripts so. That is code, and must not pass unread as if it were an image.
        with file.open("rb") as raw:
            if raw.read(2) in (BOM_UTF16_LE, BOM_UTF16_BE):
                return Unaudited(name, None, None, "it is UTF-16 or UTF-32 text; save it as UTF-8")
        return Skipped(name, "binary")
    if not is_named and (reason := why_left_out_by_text(name, text)):
        return Skipped(name, reason)
    if too_large:
        reason = f"it is too large, with more than {max_bytes:,} bytes; raise --max-file-size, or exclude it"
        return Unaudited(name, None, None, reason)
    return Part(name, 1, text) if text.strip() else Skipped(name, "empty")
