"""Parsing a reply as it arrives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, overload

from unfence.errors import Path
from unfence.options import ParseOptions
from unfence.parsing import try_parse
from unfence.result import Limits, Result
from unfence.target_of import TargetOf
from unfence.targets.prepare import prepared

if TYPE_CHECKING:
    from dataclasses import dataclass
from typing_extensions import TypeForm

T = TypeVar("T")


@dataclass(frozen=True)
class Item:
    """One item of a list in the answer, fitted and validated. `path` ends with its index."""

    path: Path
    value: Any


class Stream(Generic[T]):
    """`feed` it chunks and look at `partial`; `finish` gives what `parse` gives for the whole text."""

    @overload
    def __init__(self, target: TargetOf[T], **options: Unpack[ParseOptions]) -> None: ...
    @overload
    def __init__(
        self: Stream[Any], target: dict[str, Any] | None = None, **options: Unpack[ParseOptions]
    ) -> None: ...
    @overload
    def __init__(self, target: TypeForm[T], **options: Unpack[ParseOptions]) -> None: ...
    def __init__(self, target: Any = None, **options: Unpack[ParseOptions]) -> None:
        # A bad target or option fails now, not after the model has scan.
        try_parse(None, target, **options)
        self._target = target
        self._options = options
        limits = options.get("limits", Limits())
        self._room = limits.size
        self._chunks: list[str] = []
        self._preview = prepared(target).preview(limits)

    def feed(self, chunk: str | None) -> None:
        """Adds text. None, as SDKs give for a chunk without any, adds nothing. Raises past the size limit."""
        if chunk:
            self._chunks.append(chunk)
            self._room -= len(chunk)
            if self._room < 0:
                self.finish()
            self._preview.feed(chunk)

    @property
    def partial(self) -> Any:
        """The answer so far as plain, unvalidated data, or None. Later chunks change it, or take it back."""
        return self._preview.value

    @property
    def items(self) -> list[Item]:
        return []

    def snapshot(self) -> Any:
        """`partial` as a copy that later chunks leave alone."""
        return self._preview.snapshot()

    def finish(self, finish_reason: str | None = None) -> T:
        """The validated answer. Raises `ReplyError` if there is none."""
        return self.try_finish(finish_reason).value

    def try_finish(self, finish_reason: str | None = None) -> Result[T]:
        """As `finish`, with the `Result` that `try_parse` gives."""
        options = self._options if finish_reason is None else self._options | {"finish_reason": finish_reason}
        return try_parse("".join(self._chunks), self._target, **options)
