"""What `ask` and `batch` share for documents."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unfence.cli.terminal import write_private

if TYPE_CHECKING:
    from unfence.result import Result

skip_scans_option = click.option(
    "--skip-scans", is_flag=True, help="Leave out the pages of a PDF that are only a picture."
)
html_option = click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write a page that shows each value at its place in the text.",
)


def check_page(html: Path | None, *others: str | os.PathLike[str] | None) -> None:
    """Before any call is paid for. `others` are the files and folders that the command reads or writes."""
    if html is None:
        return
    if not html.parent.is_dir():
        raise click.UsageError(f"--html: there is no folder {html.parent}")
    for other in filter(None, others):
        if html.resolve().is_relative_to(Path(other).resolve()):
            raise click.UsageError(f"--html would write into {other}; name a file elsewhere")


def write_page(html: Path, answers: Mapping[str, Result[Any] | str]) -> None:
    from unfence.runlog.document_page import render

    write_private(html, render(answers))
