"""Which files are audited. Each file that is found ends as text, as skipped or as unaudited."""

from __future__ import annotations

import os
import re
import stat
import subprocess
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from unfence import UnfenceError
from unfence.audit.findings import Skipped, Unaudited
from unfence.audit.skip_rules import holds_others_code, why_no_source_code
from unfence.audit.source_file import SourceFile
from unfence.files.secrets import is_secret

ListedFile = SourceFile | Skipped | Unaudited

_ENOUGH_TO_JUDGE = 65536
_NOT_IGNORED = ("ls-files", "-z", "--others", "--exclude-standard")


def read_files(
    paths: Iterable[Path], diff: str | None, max_bytes: int, exclude: Iterable[str], *, force_exclude: bool
) -> list[ListedFile]:
    excluded, marked, is_vendored = _patterns(exclude), cache(_marked_by_git), cache(holds_others_code)
    here = Path.cwd().resolve()
    listed: dict[str, ListedFile] = {}
    for given in paths:
        path = given.absolute() if force_exclude and given.is_symlink() else given.resolve(strict=True)
        top = (here if path.is_relative_to(here) else path.parent) if force_exclude else path
        for file in _files(path, diff):
            name = (file.relative_to(here) if file.is_relative_to(here) else file).as_posix()
            reason = "excluded" if file != top and excluded.match_file(name) else marked(top).get(file)
            if any(is_vendored(top / folder, top) for folder in file.relative_to(top).parents[:-1]):
                reason = reason or "vendored"
            try:
                outcome = Skipped(name, reason) if reason else _read(file, name, max_bytes, file == top)
            except (FileNotFoundError, NotADirectoryError):  # Git also lists what was deleted.
                continue
            except OSError as error:
                outcome = Unaudited(name, None, None, f"cannot be read: {error.strerror}")
            if name not in listed or not isinstance(outcome, Skipped):
                listed[name] = outcome
    return list(listed.values())


def _patterns(exclude: Iterable[str]) -> GitIgnoreSpec:
    try:  # A shell completes to "./docs", which would match nothing.
        return GitIgnoreSpec.from_lines([re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in exclude])
    except (ValueError, re.error) as error:
        raise UnfenceError(f"a pattern to exclude is not as in .gitignore: {error}") from None


def _files(path: Path, diff: str | None) -> Iterator[Path]:
    if path.is_symlink() or (diff is None and not (path.is_dir() and os.access(path, os.R_OK | os.X_OK))):
        yield path
    elif diff is not None or _is_in_git(path):
        known = _known_to_git(path, diff)
        if not known and diff is None:
            yield path  # To be counted as skipped: a folder that was named must not pass as audited.
        for file in known:
            # A submodule is listed as its folder, and has no commit named `diff`.
            yield from _files(file, None) if file != path and os.path.exists(file / ".git") else [file]
    else:
        for entry in sorted(path.iterdir()):
            yield from _files(entry, None)


def _is_in_git(path: Path) -> bool:
    return any(os.path.exists(folder / ".git") for folder in (path, *path.parents))


def _marked_by_git(folder: Path) -> dict[Path, str]:
    """The files that `.gitattributes` calls `linguist-vendored` or `linguist-generated`."""
    if not (folder.is_dir() and _is_in_git(folder)):
        return {}
    names = _git(folder, *_NOT_IGNORED, "--cached")
    fields = _git(folder, "check-attr", "-z", "--stdin", "linguist-generated", "linguist-vendored", fed=names)
    marks = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    return {folder / name: key.partition("-")[2] for name, key, value in marks if value in ("set", "true")}


def _known_to_git(path: Path, diff: str | None) -> list[Path]:
    folder, name = (path, ".") if path.is_dir() else (path.parent, f":(literal){path.name}")
    # From where the branch left `diff`, or each file that changed there since would count as ours.
    changed = ("diff", "-z", "--name-only", "--relative", "--merge-base", "--end-of-options", diff or "")
    tracked = _git(folder, *(("ls-files", "-z") if diff is None else changed), "--", name)
    return [folder / each for each in sorted({*tracked, *_git(folder, *_NOT_IGNORED, "--", name)})]


def _git(folder: Path, *arguments: str, fed: Iterable[str] = ()) -> list[str]:
    # A checkout's own configuration could name a program as its file monitor.
    command, stdin = ["git", "-c", "core.fsmonitor=false", *arguments], os.fsencode("\0".join(fed))
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UnfenceError(f"git cannot list the files of {folder}: {said}")
    return os.fsdecode(done.stdout).split("\0")[:-1]


def _read(file: Path, name: str, max_bytes: int, is_named: bool) -> ListedFile:
    facts = file.lstat()
    if stat.S_ISDIR(facts.st_mode):
        return Skipped(name, "ignored by git" if any(file.iterdir()) else "empty folder or submodule")
    if not stat.S_ISREG(facts.st_mode):  # A link could lead to a secret outside the audited folder.
        return Skipped(name, "symbolic link" if file.is_symlink() else "not a regular file")
    # Universal newlines, so that lines are counted as an editor does.
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        text = opened.read(_ENOUGH_TO_JUDGE if facts.st_size > max_bytes else -1)
    holds_secrets = is_secret(name, text)
    if not is_named and (reason := "secrets" if holds_secrets else why_no_source_code(file.name, text)):
        return Skipped(name, reason)
    # A stray NUL in a comment must not take a source file out of the audit.
    if "\0" in text and (text.count("\0") + text.count("\ufffd")) * 100 > len(text):
        with file.open("rb") as raw:
            if raw.read(2) in (BOM_UTF16_LE, BOM_UTF16_BE):  # Windows tools save scripts so.
                return Unaudited(name, None, None, "it is UTF-16 or UTF-32 text; save it as UTF-8")
        return Skipped(name, "binary")
    if facts.st_size > max_bytes:
        reason = f"it is too large, with more than {max_bytes:,} bytes; raise --max-file-size, or exclude it"
        return Unaudited(name, None, None, reason)
    return SourceFile(name, text, holds_secrets) if text.strip() else Skipped(name, "empty")
