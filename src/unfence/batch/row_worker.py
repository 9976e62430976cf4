"""The row function, which is the same in a process, in a thread and on Ray."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from unfence import AttemptsExhausted, BackendError, Pick, Result, TargetError, try_parse
from unfence.backends import Usage
from unfence.batch.input_lines import BadRow, InputLine
from unfence.batch.output_format import OutputFormat, OutputRow, RowResult
from unfence.batch.prompt_template import PromptTemplate
from unfence.batch.providers import model_of
from unfence.batch.row_fields import Fields, prompt_of, reply_of, source_of, target_of
from unfence.runlog import Entry, RunLog

if TYPE_CHECKING:
    from unfence import Client


@dataclass(frozen=True)
class RowWorker:
    target: Any
    fields: Fields
    form: OutputFormat
    pick: Pick = "auto"
    repair: bool = True
    evidence: bool = False
    log: RunLog | None = None
    client: Client | None = None
    template: PromptTemplate | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Laid over the client's own."""

    def __call__(self, lines: Iterable[InputLine]) -> list[OutputRow]:
        written: list[OutputRow] = []
        entries: list[Entry] = []
        for line in lines:
            row, opening = self.form.read(line)
            if isinstance(row, BadRow):
                result = _failure("bad_row", row)
            else:
                result, parsed = self.result_of(row)
                if self.log and parsed is not None:
                    usage = result.get("usage", {})
                    entries.append(Entry(parsed, model=model_of(row), metadata={"line": line[0]}, **usage))
            written.append(OutputRow.of(self.form.finish(opening, result), result))
        if self.log:
            self.log.record_many(entries)
        return written

    def failed(self, line: InputLine, error: BackendError) -> OutputRow:
        result = _failure("backend", error)
        return OutputRow.of(self.form.finish(self.form.read(line)[1], result), result)

    def result_of(self, row: dict[str, Any]) -> tuple[RowResult, Result[Any] | None]:
        """The output's result, and the parser's if any. Raises a `BackendError` that may not be the row's."""
        try:
            result, usage = self._asked(row, self.client) if self.client else self._parsed(row)
            told = result.to_dict()
        except (BadRow, TargetError) as fault:
            return _failure("bad_row", fault), None
        except BackendError as error:
            # What a server does not support is mostly the target, which every row shares.
            if self.client and (error.blame != "request" or error.kind == "unsupported"):
                raise
            return _failure("rejected", error), None
        except Exception as error:  # A user's validator may raise anything. No resume would get past it.
            return _failure("exception", f"{type(error).__name__}: {error}"), None
        kept = {key: told[key] for key in ("ok", "value", "error", "repairs")}
        if result.unchecked:
            kept["unchecked"] = told["unchecked"]
        if self.evidence:
            kept["evidence"] = told.get("evidence", [])
        if usage.input_tokens or usage.output_tokens:
            kept["usage"] = asdict(usage)
        return kept, result

    def _parsed(self, row: dict[str, Any]) -> tuple[Result[Any], Usage]:
        target: Any = target_of(row, self.fields, self.target)
        reply, source = reply_of(row, self.fields, target), source_of(row, self.fields)
        return try_parse(reply, target, pick=self.pick, repair=self.repair, source=source), reply.usage

    def _asked(self, row: dict[str, Any], client: Client) -> tuple[Result[Any], Usage]:
        target: Any = target_of(row, self.fields, self.target)
        prompt, options = prompt_of(row, self.fields, self.template), self.options.copy()
        if (source := source_of(row, self.fields)) is not None:
            options["source"] = source
        try:
            client.stream(prompt, target)  # It checks its arguments at once, and asks only when it is read.
        except (TypeError, ValueError) as error:
            raise BadRow(f"the row's prompt cannot be asked: {error}") from None
        try:
            run = client.run(prompt, target, **options)
        except AttemptsExhausted as error:
            return error.attempts[-1].result, sum((each.usage for each in error.attempts), Usage())
        return run.attempts[-1].result, run.usage


def _failure(kind: str, cause: object) -> RowResult:
    error = {"kind": kind, "message": f"{kind}: {cause}", "problems": []}
    return {"ok": False, "value": None, "error": error, "repairs": []}
