"""`Code` as a target."""

from __future__ import annotations

import dataclasses
from typing import Any

from unfence.code.reader import CodeReader
from unfence.marks import Code
from unfence.options import Reading
from unfence.reply.growing import GrowingBlock
from unfence.reply.scan import Scan
from unfence.result import Limits, Trail
from unfence.targets.protocol import Preview, Target
from unfence.targets.stored import StoredTarget


class CodeTarget(Target[str]):
    picks = (*Target.picks, "all")

    def __init__(self, given: Code) -> None:
        super().__init__(given)
        self.reader = CodeReader(given)

    def read(self, scan: Scan, reading: Reading, trail: Trail) -> str:
        return self.reader.read(scan, pick=reading.pick, repair=reading.repair, trail=trail)

    def preview(self, limits: Limits) -> Preview:
        return GrowingBlock()

    def instructions(self) -> str:
        code: Code = self.given
        sentences = [f"Answer with the complete {code.dialect or code.language} code in one fenced block."]
        if code.defines:
            sentences.append(f"It must define {', '.join(code.defines)}.")
        if code.queries_only:
            sentences.append("It must only read, and change nothing.")
        tables = f"The tables are:\n{code.ddl.strip()}\n\n" if code.ddl else ""
        return tables + " ".join(sentences)

    def stored(self) -> StoredTarget:
        return StoredTarget.of("code", f"{self.given.language} code", dataclasses.asdict(self.given))

    def to_text(self, value: Any) -> str:
        return str(value)


target_for = CodeTarget


def restored(definition: dict[str, Any]) -> Code:
    return Code(**definition)
