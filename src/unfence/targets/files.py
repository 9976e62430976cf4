"""`Files` as a target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from unfence.checks import choose
from unfence.checks.base import SyntaxCheck
from unfence.errors import TargetError
from unfence.files import Changes, Files
from unfence.files.preview import GrowingFiles
from unfence.files.reader import read_changes
from unfence.languages import canonical, language_of_path
from unfence.reply.growing import GrowingReply, Preview
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.result import Limits, Trail
from unfence.schema.annotations import Code, Compiler
from unfence.targets.protocol import Target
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
        if given.compiler and not given.gate:
            raise TargetError("compiler needs the syntax check; leave out gate=False")
        own = {} if isinstance(given.compiler, bool) else given.compiler
        if not (isinstance(own, Mapping) and all(isinstance(tool, Compiler) for tool in own.values())):
            raise TargetError('compiler takes True, or a mapping such as {"lua": Compiler([...])}')
        super().__init__(given)
        self._checks: dict[str, SyntaxCheck | str] = {
            canonical(name): choose.check_for(Code(name, compiler=tool), canonical(name))
            for name, tool in own.items()
        }

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Changes:
        return read_changes(self.given, self._check_of, outline, reading, trail)

    def _check_of(self, path: str) -> SyntaxCheck | str:
        language = language_of_path(path)
        name = language.name if language else path.rpartition(".")[2].lower()
        if name in self._checks:
            return self._checks[name]
        if not (language and language.checked_by):
            return "there is no syntax check for this kind of file"
        if self.given.compiler and choose.has_compiler(name):
            self._checks[name] = choose.check_for(Code(name, compiler=True), name)
        else:
            try:
                self._checks[name] = choose.check_for(Code(name), name)
            except TargetError as not_installed:
                self._checks[name] = str(not_installed)
        return self._checks[name]

    @property
    def _has_files(self) -> bool:
        return next(iter(self.given.existing), None) is not None

    def preview(self, limits: Limits) -> Preview:
        return GrowingReply(GrowingFiles)

    def instructions(self) -> str:
        return _EDITS + _WHOLE_FILES if self._has_files else _WHOLE_FILES

    def stored(self) -> StoredTarget:
        files: Files = self.given
        # A log may come from anywhere, so it names no program.
        compiler = files.compiler if isinstance(files.compiler, bool) else "own"
        options = {"gate": files.gate, "allow_elided": files.allow_elided, "compiler": compiler}
        options |= {name: True for name in ("merge", "allow_removal") if getattr(files, name)}
        return StoredTarget.of("files", "files", options | {"had_files": self._has_files})

    def to_text(self, value: Any) -> str:
        return str(value.diff()).removesuffix("\n")


target_for = FilesTarget


def restored(definition: dict[str, Any]) -> Files:
    if definition.pop("had_files"):
        raise TargetError("the log does not keep the project's files; give them as the target")
    if not isinstance(definition["compiler"], bool):
        raise TargetError("the log keeps no command of your own compiler; give the target again")
    return Files({}, **definition)
