"""A user's test command as a `check`."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path, PurePath
from typing import Any

from unfence.checks import process
from unfence.errors import TargetError
from unfence.result import HasPlainForm, as_json, to_plain
from unfence.schema.annotations import command_words

_LONGEST_OUTPUT = 2000
_NOT_COPIED = shutil.ignore_patterns(".git", ".venv", "__pycache__")


@dataclass(frozen=True)
class CommandCheck:
    """Runs a command on the answer, in a scratch folder. If it fails, its trimmed output is the feedback.

    The command runs the model's code with your rights; the folder is no sandbox.
    """

    command: Sequence[str]
    _: KW_ONLY
    file: str | None = None
    """Where in the scratch folder the answer is written. Without it, the answer is the standard input."""
    folder: str | os.PathLike[str] | None = None
    """What the scratch folder is a copy of."""
    timeout: float = 60.0

    def __post_init__(self) -> None:
        words = command_words(self.command, self.timeout)
        object.__setattr__(self, "command", (process.installed(words[0]), *words[1:]))
        if self.file is not None and (PurePath(self.file).anchor or ".." in PurePath(self.file).parts):
            raise TargetError(f"file takes a path inside the scratch folder; got {self.file!r}")
        if self.folder is not None and not os.path.isdir(self.folder):
            raise TargetError(f"there is no folder {self.folder}")

    def __call__(self, value: Any) -> None:
        with tempfile.TemporaryDirectory(prefix="unfence-", ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            if self.folder is not None:
                shutil.copytree(self.folder, scratch, symlinks=True, ignore=_NOT_COPIED, dirs_exist_ok=True)
            outcome = process.run(self.command, scratch, self._hand_over(value, scratch), self.timeout)
        if outcome.status != 0:
            late = f"did not finish in {self.timeout:g} seconds"
            ending = late if outcome.status is None else f"failed with status {outcome.status}"
            raise ValueError(f"the test {ending}\n{process.trimmed(outcome.output, _LONGEST_OUTPUT)}".strip())

    def _hand_over(self, value: Any, scratch: Path) -> str:
        """Writes the answer to its files, or returns it for the standard input."""
        if isinstance(value, HasPlainForm) and hasattr(value, "write"):  # The changes of a `Files` target.
            value.write(scratch, undoable=False)
            return ""
        text = f"{value if isinstance(value, str) else as_json(to_plain(value))}\n"
        if self.file is None:
            return text
        path = scratch / self.file
        # A link in the copy leads to the user's own files.
        if not path.parent.resolve().is_relative_to(scratch.resolve()):
            raise TargetError(f"{self.file} is behind a link that leaves the folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
        return ""
