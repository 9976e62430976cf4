"""`Files`: the project that a reply may change."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from unfence.files.changes import Changes
from unfence.schema.annotations import Compiler
from unfence.schema.target_of import TargetOf


@dataclass(frozen=True, eq=False)
class Files(TargetOf[Changes]):
    """Whole files, and edits to the `existing` ones, which are looked up afresh for each reply."""

    _kind = "files"

    existing: Mapping[str, str] = field(default_factory=dict, repr=False)
    _: KW_ONLY
    gate: bool = True
    merge: bool = False
    """A block for an existing file is a part, whose definitions and keys go into that file."""
    allow_removal: bool = False
    """A block may replace a file though it lacks some of it."""
    allow_elided: bool = False
    """Dots or a comment may stand where code was. It implies `allow_removal`."""
    compiler: bool | Mapping[str, Compiler] = False
    """Whether each language's own tool checks the syntax. A mapping adds tools, by language or extension."""

    @classmethod
    def at(
        cls,
        folder: str | os.PathLike[str],
        *,
        gate: bool = True,
        merge: bool = False,
        allow_removal: bool = False,
        allow_elided: bool = False,
        compiler: bool | Mapping[str, Compiler] = False,
    ) -> Files:
        """The files under a folder. Each is read when a reply needs it."""
        from unfence.files.folder import Folder

        return cls(
            Folder(folder),
            gate=gate,
            merge=merge,
            allow_removal=allow_removal,
            allow_elided=allow_elided,
            compiler=compiler,
        )
