"""Writes changes to disk, all or none, and takes them back.

The old texts go into a record first. Then each new text is written beside its place, and only then are
files renamed, which needs no space and cannot leave half a file. A failure, a kill and `undo` all end in
the same steps, which may be repeated: each file that is still as the apply wrote it gets its old text.
"""

from __future__ import annotations

import os
import stat
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from unfence.errors import Problem, ReplyError, TargetError
from unfence.files.diffing import diff_of
from unfence.files.disk.journal import Journal, journal_of
from unfence.files.disk.record import ApplyRecord, ChangedFile, sha256_of, write_new
from unfence.files.folder import Folder
from unfence.files.refusal import Refusal


@contextmanager
def locked(folder: str | os.PathLike[str], *, kept: bool = True) -> Iterator[Journal]:
    """While this lasts no other apply runs, and none is half done."""
    with journal_of(Folder(folder).root, kept=kept) as journal:
        _roll_back_killed(journal)
        yield journal


def write_all(
    folder: str | os.PathLike[str],
    before: Mapping[str, str | None],
    after: Mapping[str, str | None],
    origins: Mapping[str, str],
    *,
    undoable: bool,
) -> None:
    """`origins` says where each moved file came from, since it keeps that file's mode."""
    if not after:
        return  # The last apply that changed something stays the one to undo.
    project = Folder(folder)
    with locked(folder, kept=undoable) as journal:
        places = _checked_places(project, before, after)
        record = _record_of(project.root, places, before, after)
        texts = {
            file: (after[path], _mode_of(project.place_of(origins.get(path, path))))
            for file, path in zip(record.files, places.values(), strict=True)
        }
        try:
            record.save(journal.open)
            _put(record, texts)
        except BaseException:
            _roll_back(journal.open, record)
            raise
        os.replace(journal.open, journal.done)
        journal.prune()


def undo(folder: str | os.PathLike[str]) -> str:
    """Takes back the last apply in a folder, and returns the diff of that."""
    with journal_of(Folder(folder).root) as journal:
        if killed := _roll_back_killed(journal):
            return "".join(killed)
        if not journal.done.exists():
            raise TargetError(f"there is no apply to undo in {os.path.abspath(folder)}")
        record = ApplyRecord.load(journal.done)
        if changed := _compared(record)[1]:
            raise TargetError(f"nothing was undone; changed since the apply: {', '.join(changed)}")
        os.replace(journal.done, journal.open)
        return _roll_back(journal.open, record)


def _record_of(
    root: Path, places: Mapping[Path, str], before: Mapping[str, str | None], after: Mapping[str, str | None]
) -> ApplyRecord:
    files = [
        ChangedFile(place.relative_to(root).as_posix(), before[path], _mode_of(place), sha256_of(after[path]))
        for place, path in places.items()
    ]
    missing = sorted({folder for place in places for folder in place.parents if not folder.exists()})
    return ApplyRecord(
        str(root), os.urandom(4).hex(), files, [os.path.relpath(each, root) for each in missing]
    )


def _put(record: ApplyRecord, texts: Mapping[ChangedFile, tuple[str | None, int | None]]) -> None:
    """Gives each file its text and mode."""
    for file, (text, mode) in texts.items():
        if text is not None:
            record.place_of(file).parent.mkdir(parents=True, exist_ok=True)
            write_new(record.spare_of(file), text, mode)
    for file, (text, _) in texts.items():
        if text is None:
            record.place_of(file).unlink()
        else:
            os.replace(record.spare_of(file), record.place_of(file))


def _roll_back_killed(journal: Journal) -> list[str]:
    rolled_back = []
    for place, record in journal.left_open():
        changed = _compared(record)[1]
        rolled_back.append(_roll_back(place, record))
        spared = f", except in what has changed since: {', '.join(changed)}" if changed else ""
        warnings.warn(f"an apply in {record.folder} did not finish, and is rolled back{spared}", stacklevel=1)
    return rolled_back


def _roll_back(place: Path, record: ApplyRecord) -> str:
    for file in record.files:
        with suppress(FileNotFoundError, NotADirectoryError):
            record.spare_of(file).unlink()
    written = _compared(record)[0]
    _put(record, {file: (file.old, file.mode) for file in written})
    for folder in reversed(record.made_folders):
        with suppress(OSError):
            os.rmdir(os.path.normpath(Path(record.folder, folder)))
    place.unlink(missing_ok=True)
    return "".join(diff_of(file.path, text, file.old) for file, text in written.items())


def _compared(record: ApplyRecord) -> tuple[dict[ChangedFile, str | None], list[str]]:
    """The files that are as the apply wrote them, with their text; and those that are neither new nor old."""
    written, changed = {}, []
    for file in record.files:
        place = record.place_of(file)
        is_plain = place.is_file() and place.resolve() == place
        text = place.read_bytes().decode(errors="replace") if is_plain else None
        if os.path.lexists(place) and not is_plain:
            changed.append(file.path)
        elif sha256_of(text) == file.new_sha256:
            written[file] = text
        elif text != file.old:
            changed.append(file.path)
    return written, changed


def _checked_places(
    folder: Folder, before: Mapping[str, str | None], after: Mapping[str, str | None]
) -> dict[Path, str]:
    places: dict[Path, str] = {}
    try:
        for path, text in after.items():
            if (other := places.setdefault(folder.place_of(path), path)) != path:
                raise Refusal(f"{path} and {other} are the same file, by a link")
            if text is None and (folder.root / path).is_symlink():
                raise Refusal(f"{path} is a link; delete it by hand")
            if before[path] is not None and _is_read_only(folder.place_of(path)):
                raise TargetError(f"{path} is read-only; nothing was written")
            if folder.get(path) != before[path]:
                fault = (
                    "exists, and was not read" if before[path] is None else "has changed since it was read"
                )
                raise TargetError(f"{path} {fault}; nothing was written")
    except Refusal as refusal:
        raise ReplyError(refusal.kind, [Problem(f"{refusal}; nothing was written")]) from None
    return places


def _is_read_only(place: Path) -> bool:
    """A rename would replace such a file all the same."""
    return place.exists() and not place.stat().st_mode & 0o222


def _mode_of(place: Path) -> int | None:
    return stat.S_IMODE(place.stat().st_mode) if place.exists() else None
