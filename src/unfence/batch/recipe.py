"""What decides an output's rows. It is kept beside the output, so that a resumed run cannot mix two jobs."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from unfence import UnfenceError
from unfence.batch.exploded_output import ExplodedOutput
from unfence.batch.row_worker import RowWorker
from unfence.targets.prepare import prepared


def recipe_of(worker: RowWorker) -> dict[str, str]:
    """Hashes, since a prompt may be private. The keys are the words of the error."""
    client = worker.client
    recipe = {
        "prompt": worker.prompts and worker.prompts.text,
        "system prompt": client and client.options["system"],
        "model": client and client.model,
        "target": json.loads(prepared(worker.target).stored().definition or "null"),
        "choice of fields": {name: path for name, path in asdict(worker.fields).items() if path},
        "choice of --explode": isinstance(worker.form, ExplodedOutput),
    }
    return {
        name: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
        for name, value in recipe.items()
    }


def keep_recipe(output: Path, recipe: dict[str, str]) -> None:
    if output.is_file() and not (output.stat().st_size and _path_for(output).exists()):
        _path_for(output).write_text(json.dumps(recipe), "utf-8")


def refuse_another_recipe(output: Path, recipe: dict[str, str]) -> None:
    """An output of release 0.2.0 or before has none."""
    if not (output.stat().st_size and (path := _path_for(output)).exists()):
        return
    try:
        kept = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise UnfenceError(f"cannot resume: {path} is damaged; remove it to go on unchecked") from None
    if others := [name for name in recipe if kept.get(name, recipe[name]) != recipe[name]]:
        raise UnfenceError(
            f"cannot resume: the rows of {output} were made with another {' and '.join(others)}; "
            "give the same again, or name another output"
        )


def _path_for(output: Path) -> Path:
    return Path(f"{output.resolve()}.unfence-recipe")
