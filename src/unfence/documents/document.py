"""A document: its text, its name, and where its pages start."""

from __future__ import annotations

import os
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from unfence.result import Span

_BETWEEN_PAGES = "\n\n"


@dataclass(frozen=True)
class Document:
    text: str = field(repr=False)
    name: str = ""
    page_starts: tuple[int, ...] = field(default=(), repr=False)
    """Offsets in `text`. Empty if the document has no pages."""

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, skip_scans: bool = False) -> Document:
        """A text, Markdown, PDF, Word or HTML file. Raises `UnfenceError` for one that cannot be read whole.

        With `skip_scans`, the pages of a PDF that are only a picture count as empty.
        """
        from unfence.documents.formats import content_of

        content = content_of(Path(path), skip_scans=skip_scans)
        if isinstance(content, str):
            return cls(content, os.fspath(path))
        starts = accumulate((len(page) + len(_BETWEEN_PAGES) for page in content[:-1]), initial=0)
        return cls(_BETWEEN_PAGES.join(content), os.fspath(path), tuple(starts))

    def page_of(self, offset: int) -> int | None:
        """Counted from 1. None if the document has no pages."""
        return bisect_right(self.page_starts, offset) or None

    def where(self, span: Span) -> str:
        """For a message: `pages 2 to 3`, or `characters 0 to 4,000`."""
        first, last = self.page_of(span.start), self.page_of(span.end - 1)
        if first is None:
            return f"characters {span.start:,} to {span.end:,}"
        return f"page {first}" if first == last else f"pages {first} to {last}"
