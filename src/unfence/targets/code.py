"""`Code` as a target."""

from __future__ import annotations

import dataclasses
from typing import Any

from unfence.checks import choose
from unfence.code.preview import CodePreview
from unfence.code.reader import CodeReader
from unfence.errors import TargetError
from unfence.reply.growing import GrowingReply, Preview
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.result import Limits, Trail
from unfence.schema.annotations import Code, Compiler
from unfence.targets.protocol import Target
from unfence.targets.stored import StoredTarget


class CodeTarget(Target[str]):
    picks = (*Target.picks, "all")

    def __init__(self, given: Code) -> None:
        super().__init__(given)
        self.reader = CodeReader(given, choose.check_for)

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> str:
        return self.reader.read(outline, pick=reading.pick, repair=reading.repair, trail=trail)

    def preview(self, limits: Limits) -> Preview:
        return GrowingReply(lambda: CodePreview(self.given.language))

    def instructions(self) -> str:
        code: Code = self.given
        dialect, ddl = code.dialect, code.ddl
        if code.connection is not None:
            from unfence.checks.connections import database_of

            database = database_of(code.connection)
            dialect, ddl = database.dialect, database.tables()
        sentences = [f"Answer with the complete {dialect or code.language} code in one fenced block."]
        if code.defines:
            sentences.append(f"It must define {', '.join(code.defines)}.")
        if code.queries_only:
            sentences.append("It must only read, and change nothing.")
        tables = f"The tables are:\n{ddl.strip()}\n\n" if ddl else ""
        return tables + " ".join(sentences)

    def stored(self) -> StoredTarget:
        """A log may come from anywhere, so it names no program and holds no connection."""
        options = {field.name: getattr(self.given, field.name) for field in dataclasses.fields(self.given)}
        compiler, connection = options.pop("compiler"), options.pop("connection")
        if compiler:
            options["compiler"] = "own" if isinstance(compiler, Compiler) else True
        if connection is not None:
            options["connection"] = True
        return StoredTarget.of("code", f"{self.given.language} code", options)

    def to_text(self, value: Any) -> str:
        return str(value)


target_for = CodeTarget


def restored(definition: dict[str, Any]) -> Code:
    if "connection" in definition:
        raise TargetError("the log keeps no connection to a database; give the target again")
    if definition.get("compiler", True) is not True:
        raise TargetError("the log keeps no command of your own compiler; give the target again")
    return Code(**definition)
