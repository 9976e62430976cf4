"""A record for each item of a row's list, around either format. A row without items keeps one record."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from io import BytesIO

from unfence.batch.output_format import OutputFormat, RowResult

# `item` and `items` end a record: `,2,5` in CSV, and `2, "items": 5}}` in JSON Lines.
_ITEM_OF_ITEMS = re.compile(rb"(\d+)\D+(\d+)\D*$")


class ExplodedOutput:
    def __init__(self, form: OutputFormat) -> None:
        self._form = form
        self.header, self.read, self.openings = form.header, form.read, form.openings

    def finish(self, opening: bytes, result: RowResult) -> bytes:
        items = result["value"] or ()
        if not items:
            return self._form.finish(opening, result | {"value": None, "item": 0, "items": 0})
        evidence: dict[int, list[object]] = {}
        for each in result.get("evidence", ()):
            index, _, path = each["path"][1:].partition("]")
            evidence.setdefault(int(index), []).append(each | {"path": path.removeprefix(".") or "value"})
        records = []
        for index, item in enumerate(items):
            own = result | {"value": item, "item": index + 1, "items": len(items)}
            if "evidence" in own:
                own["evidence"] = evidence.get(index, [])
            if index:  # So that a column of tokens can be summed.
                own.pop("usage", None)
            records.append(self._form.finish(opening, own))
        return b"".join(records)

    def records(self, file: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
        """Those of one input row count as one, which is whole with its last item."""
        held: list[bytes] = []
        last = 0
        for record, whole in self._form.records(file):
            numbers = _ITEM_OF_ITEMS.search(record[-40:]) if whole else None
            item, items = map(int, numbers.groups()) if numbers else (last + 1, 0)
            if held and item <= last:  # Someone has deleted the row's last item.
                yield b"".join(held), True
                held = []
            held.append(record)
            last = item
            if whole and item >= items:
                yield b"".join(held), True
                held = []
        if held:
            yield b"".join(held), False

    def result_in(self, rest: bytes) -> RowResult:
        return self._form.result_in(next(self._form.records(BytesIO(rest)))[0])
