"""`Files` as a target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from unfence.code.gates import gate_for
from unfence.code.gates.base import Gate
from unfence.errors import TargetError
from unfence.files import Changes, Files
from unfence.files.preview import GrowingFiles
from unfence.files.reader import read_changes
from unfence.marks import Code
from unfence.options import Reading
from unfence.reply.growing import GrowingReply
from unfence.reply.scan import Scan
from unfence.result import Limits, Trail
from unfence.targets.protocol import Preview, Target
from unfence.targets.stored import StoredTarget

_WHOLE_FILES = """\
For each new file, write its path on a line of its own, then the complete file in a fenced block:

path/to/file.ext
```
the complete file
```

Leave out no code, and write no other code blocks."""
_EDITS = """\
To change a file, write its path on a line of its own, then a block like this for each change:

path/to/file.ext
```
<<<<<<< SEARCH
the old lines, copied exactly from the file
=======
the new lines
>>>>>>> REPLACE
```

Copy enough old lines that they stand only once in the file.

"""


class FilesTarget(Target[Changes]):
    def __init__(self, given: Files) -> None:
        if not isinstance(given.existing, Mapping):
            got = type(given.existing).__name__
            raise TargetError(
                f"Files takes a mapping from path to text; got {got}. For a folder, use Files.at"
            )
        if isinstance(given.existing, dict) and not all(isinstance(path, str) for path in given.existing):
            raise TargetError('Files takes each path as a str, such as "src/a.py"')
        super().__init__(given)
        self._gates: dict[str, Gate | str] = {}

    def read(self, scan: Scan, reading: Reading, trail: Trail) -> Changes:
        return read_changes(self.given, self._gate_of, scan, reading, trail)

    def _gate_of(self, language: str) -> Gate | str:
        if language not in self._gates:
            try:
                self._gates[language] = gate_for(Code(language), language)
            except TargetError as not_installed:
                self._gates[language] = str(not_installed)
        return self._gates[language]

    @property
    def _has_files(self) -> bool:
        return next(iter(self.given.existing), None) is not None

    def preview(self, limits: Limits) -> Preview:
        return GrowingReply(GrowingFiles)

    def instructions(self) -> str:
        return _EDITS + _WHOLE_FILES if self._has_files else _WHOLE_FILES

    def stored(self) -> StoredTarget:
        files: Files = self.given
        options = {"gate": files.gate, "allow_elided": files.allow_elided}
        return StoredTarget.of("files", "files", options | {"had_files": self._has_files})

    def to_text(self, value: Any) -> str:
        return str(value.diff()).removesuffix("\n")


target_for = FilesTarget


def restored(definition: dict[str, Any]) -> Files:
    if definition.pop("had_files"):
        raise TargetError("the log does not keep the project's files; give them as the target")
    return Files({}, **definition)
