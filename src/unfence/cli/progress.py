"""The progress bar of the long commands. It is drawn only if stderr is a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager

from unfence.client.progress import progress_of


def progress_bar(label: str, total: int | None) -> AbstractContextManager[Callable[..., None]]:
    return progress_of(sys.stderr.isatty(), total, label, stays=False)
