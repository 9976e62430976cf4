"""The row function, which is the same in a process, in a thread and on Ray."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from unfence import AttemptsExhausted, BackendError, Client, DocumentFailed, Result, TargetError, try_parse
from unfence.backends import Usage
from unfence.batch.folder_input import FolderInput
from unfence.batch.input_lines import BadRow, InputLine
from unfence.batch.output_format import OutputFormat, OutputRow, RowResult
from unfence.batch.prompt_template import PromptTemplate
from unfence.batch.providers import model_of
from unfence.batch.row_fields import Fields, reply_of, required, source_of, target_of
from unfence.client.scheduler import may_be_the_servers
from unfence.runlog import Entry, RunLog

OnResult = Callable[[int, dict[str, Any], Result[Any] | str], object]
"""Called with a row's number, the row, and its result or why it has none."""


@dataclass(frozen=True)
class RowWorker:
    target: Any
    fields: Fields
    form: OutputFormat
    reading: dict[str, Any]
    """Keywords for `try_parse`."""
    evidence: bool = False
    log: RunLog | None = None
    client: Client | None = None
    prompts: PromptTemplate | FolderInput | None = None
    on_result: OnResult | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Laid over the client's own."""

    def __call__(self, lines: Iterable[InputLine], error: BackendError | None = None) -> list[OutputRow]:
        """With `error`, the rows are marked as failed by it."""
        output: list[OutputRow] = []
        entries: list[Entry] = []
        for line in lines:
            row, opening = self.form.read(line)
            where = {"line": line[0], "row": line[2]} if line[0] else {"row": line[2]}
            if isinstance(row, BadRow):
                row, (result, parsed) = {}, _failure("bad_row", row)
            else:
                result, parsed = _failure("backend", error) if error else self.result_of(row, where)
            if self.log and parsed is not None:
                entries.append(Entry(parsed, model=model_of(row), metadata=where, **result.get("usage", {})))
            if self.on_result:
                self.on_result(line[2], row, result["error"]["message"] if parsed is None else parsed)
            output.append(OutputRow.of(self.form.finish(opening, result), result))
        if self.log:
            self.log.record_many(entries)
        return output

    def result_of(self, row: dict[str, Any], where: dict[str, Any]) -> tuple[RowResult, Result[Any] | None]:
        """The output's result, and the parser's if any. Raises a `BackendError` that may not be the row's."""
        try:
            result, usage = self._asked(row, self.client, where) if self.client else self._parsed(row)
            whole = result.to_dict()
        except (BadRow, TargetError) as fault:
            return _failure("bad_row", fault)
        except BackendError as error:
            if self.client and may_be_the_servers(error):
                raise
            return _failure("rejected", error)
        except Exception as error:  # A user's validator may raise anything. No resume would get past it.
            return _failure("exception", f"{type(error).__name__}: {error}")
        kept = {key: whole[key] for key in ("ok", "value", "error", "repairs")}
        if result.unchecked:
            kept["unchecked"] = whole["unchecked"]
        if self.evidence:
            kept["evidence"] = whole.get("evidence", [])
        if usage.input_tokens or usage.output_tokens:
            kept["usage"] = asdict(usage)
        return kept, result

    def _parsed(self, row: dict[str, Any]) -> tuple[Result[Any], Usage]:
        target: Any = target_of(row, self.fields, self.target)
        reply, source = reply_of(row, self.fields, target), source_of(row, self.fields)
        return try_parse(reply, target, source=source, **self.reading), reply.usage

    def _asked(self, row: dict[str, Any], client: Client, where: dict[str, Any]) -> tuple[Result[Any], Usage]:
        target: Any = target_of(row, self.fields, self.target)
        prompt, options = (
            self.prompts.question(row) if self.prompts else (required(row, self.fields.text), {})
        )
        for source in (client.options["source"], source_of(row, self.fields)):
            options |= {} if source is None else {"source": source}
        options |= {"metadata": {**(client.options["metadata"] or {}), **where}, **self.options}
        try:
            client.stream(prompt, target)  # It checks its arguments at once, and asks only when it is read.
        except (TypeError, ValueError) as error:
            raise BadRow(f"the row's prompt cannot be asked: {error}") from None
        try:
            run = client.run(prompt, target, **options)
        except DocumentFailed as error:  # Its last attempt is one part's, and may be valid.
            return Result(error.reply, error=error), error.usage
        except AttemptsExhausted as error:
            return error.attempts[-1].result, error.usage
        return run.result, run.usage


def _failure(kind: str, cause: object) -> tuple[RowResult, None]:
    error = {"kind": kind, "message": f"{kind}: {cause}", "problems": []}
    return {"ok": False, "value": None, "error": error, "repairs": []}, None
