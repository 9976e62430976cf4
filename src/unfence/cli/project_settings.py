"""A command's defaults from the working folder's pyproject.toml."""

from __future__ import annotations

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click


def project_settings(command: click.Command, allowed: Collection[str]) -> dict[str, Any]:
    """The table `[tool.unfence.COMMAND]` by the names of the command's parameters. Its keys are flags."""
    file, title = Path("pyproject.toml"), f"[tool.unfence.{command.name}]"
    if not file.is_file():
        return {}
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        for step in ("tool", "unfence", command.name or ""):
            table = table.get(step, {})
        given = {key.replace("_", "-"): value for key, value in table.items()}
    except (ValueError, AttributeError) as error:
        raise click.UsageError(f"cannot read {title} in {file}: {error}") from None
    if unknown := given.keys() - set(allowed):
        raise click.UsageError(f"{title} in {file} has no key {min(unknown)!r}; use {', '.join(allowed)}")
    options = {flag.removeprefix("--"): option for option in command.params for flag in option.opts}
    settings = {}
    for key, value in given.items():
        option = options[key]
        values = value if isinstance(value, list) and option.multiple else [value]
        if not all(isinstance(each, str | int) for each in values):
            raise click.UsageError(f"{key} under {title} in {file} cannot be {value!r}")
        settings[option.name or key] = [*map(str, values)] if option.multiple else str(value)
    return settings
