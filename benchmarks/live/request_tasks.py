"""Real requests to an assistant, from a file. Many fields are not in the text, and their right value is null.

A line is {"text": ..., "schema": ..., "expect": ...}. A schema is an object of strings or nulls.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field, create_model
from task import Task


def request_tasks(path: Path, count: int, *, tuning: bool) -> Iterator[Task]:
    """The first half of the file is for reporting, and the second for trying out wordings."""
    rows = list(enumerate(map(json.loads, path.read_text(encoding="utf-8-sig").splitlines())))
    half = len(rows) // 2
    chosen = (rows[half:] if tuning else rows[:half])[:count]
    for number, row in chosen:
        fields = {
            name: (str | None, Field(description=held["description"]))
            for name, held in row["schema"]["properties"].items()
        }
        prompt = f"Extract the details from this request.\n\n{row['text']}"
        target = create_model("Request", **fields)
        yield Task(
            "requests", number, prompt, row["expect"], target, source=row["text"], schema=row["schema"]
        )
