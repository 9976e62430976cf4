"""Documents as input: a row for one file, or for each in a folder, at any depth, in the order of names."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unfence import Document, UnfenceError
from unfence.batch.input_lines import BadRow, InputLine, listed

_ENDINGS = (".txt", ".md", ".markdown", ".rst", ".eml", ".pdf", ".docx", ".html", ".htm")
_HIDDEN = re.compile(r"(^|/)(\.|~\$)")  # `~$` starts the name of Word's lock file.


def names_documents(path: Path, input_format: str | None) -> bool:
    """Whether it is a folder, or has a document's ending. A `.txt` file may as well hold rows."""
    ending = path.suffix.lower()
    return path.is_dir() or (ending in _ENDINGS and ending != ".txt" and not input_format)


def _documents_in(folder: Path, output: Path | None) -> list[str]:
    ours = output and str(output.resolve())
    names = sorted(
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_file() and str(path.resolve()).partition(".unfence-")[0] != ours
    )
    names = [name for name in names if not _HIDDEN.search(name)]
    documents = [name for name in names if name.lower().endswith(_ENDINGS)]
    if not documents:
        raise UnfenceError(f"{folder} holds no document: a file that ends in {', '.join(_ENDINGS)}")
    if others := [name for name in names if not name.lower().endswith(_ENDINGS)]:
        warnings.warn(f"left out, as not text, PDF, Word or HTML: {listed(others)}", stacklevel=1)
    return documents


class FolderInput:
    def __init__(self, path: Path, task: str, output: Path | None, *, skip_scans: bool) -> None:
        self.text, self._skip_scans = task, skip_scans
        self._folder = path if path.is_dir() else path.parent
        self._names = _documents_in(path, output) if path.is_dir() else [path.name]

    def lines(self) -> Iterator[InputLine]:
        for number, name in enumerate(self._names, 1):
            text = json.dumps({"file": name}, ensure_ascii=False)
            yield None, text.encode(errors="backslashreplace"), number

    def question(self, row: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The prompt, and the options for it. Files are asked about side by side, so their parts are not."""
        try:
            document = Document.read(self._folder / row["file"], skip_scans=self._skip_scans)
        except (UnfenceError, OSError) as error:
            raise BadRow(str(error)) from None
        return self.text, {"document": document, "jobs": 1, "progress": False}
