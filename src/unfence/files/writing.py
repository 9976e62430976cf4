"""Writes changes to disk, all or none.

Each new text, and a copy of each old one, is first written beside its place. Only then are files renamed,
which needs no space and cannot leave half a file. After any failure the copies are renamed back.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from unfence.errors import Problem, ReplyError, TargetError
from unfence.files.folder import Folder
from unfence.files.refusal import Refusal


def write_all(
    folder: str | os.PathLike[str],
    before: Mapping[str, str | None],
    after: Mapping[str, str | None],
    origins: Mapping[str, str],
) -> None:
    """`origins` says where each moved file came from, since it keeps that file's mode."""
    project = Folder(folder)
    places = _checked_places(project, before, after)
    spares = {place: place.with_name(f".unfence-{os.urandom(8).hex()}") for place in places}
    # Each undoing is noted before the deed, so that Ctrl-C between the two loses nothing.
    with ExitStack() as undo:
        for place, path in places.items():
            _make_folders(place.parent, undo)
            _stage(place, project.place_of(origins.get(path, path)), spares[place], after[path], undo)
        for place, path in places.items():
            old, new = spares[place].with_suffix(".old"), spares[place].with_suffix(".new")
            undo.callback(_put_back, place, old if before[path] is not None else None)
            if after[path] is None:
                place.unlink()
            else:
                os.replace(new, place)
        undo.pop_all()
    for spare in spares.values():
        spare.with_suffix(".old").unlink(missing_ok=True)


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


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        undo.callback(_remove_folder, missing)
        missing.mkdir()


def _stage(place: Path, origin: Path, spare: Path, text: str | None, undo: ExitStack) -> None:
    old, new = spare.with_suffix(".old"), spare.with_suffix(".new")
    undo.callback(new.unlink, missing_ok=True)
    undo.callback(old.unlink, missing_ok=True)
    if place.exists():
        old.touch(0o600, exist_ok=False)
        shutil.copy2(place, old)
    if text is not None:
        new.touch(0o600 if origin.exists() else 0o666, exist_ok=False)
        with new.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if origin.exists():
            shutil.copymode(origin, new)


def _put_back(place: Path, old: Path | None) -> None:
    if old is None:
        place.unlink(missing_ok=True)
        return
    # Under another name first: if the next step fails too, the clearing up must leave the only old copy.
    kept = old.rename(old.with_suffix(".kept"))
    os.replace(kept, place)


def _remove_folder(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
