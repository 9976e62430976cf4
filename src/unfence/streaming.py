"""Parsing a reply as it arrives."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, overload

from unfence.errors import Path, ReplyError
from unfence.parsing import try_parse
from unfence.reply.options import ParseOptions, Reading
from unfence.result import Result
from unfence.targets.prepare import prepared

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from unfence.schema.target_of import TargetOf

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
        # A bad target or option fails now, not after the model has spoken.
        try_parse("", target, **options)
        self._given = target
        self._target = prepared(target)
        self._options = options
        given: Any = {name: value for name, value in options.items() if name in Reading._fields}
        self._reading = Reading(**given)
        self._room = self._reading.limits.size
        self._chunks: list[str] = []
        self._preview = self._target.preview(self._reading.limits)
        self._result: Result[T] | None = None
        self._items: list[Item] = []
        self._items_from: object = None
        self._bad_item = False

    def feed(self, chunk: str | None) -> None:
        """Adds text. None, as SDKs give for a chunk without any, adds nothing. Raises past the size limit."""
        if chunk:
            self._chunks.append(chunk)
            self._result = None
            self._room -= len(chunk)
            if self._room < 0:
                self.finish()
            self._preview.feed(chunk)

    @property
    def partial(self) -> Any:
        """The answer so far as plain, unvalidated data, or None. Later chunks change it, or take it back."""
        return self._preview.value

    def snapshot(self) -> Any:
        """`partial` as a copy that later chunks leave alone."""
        return self._preview.snapshot()

    @property
    def items(self) -> list[Item]:
        """The items of the answer's outermost lists that have closed, up to the first bad one.

        The list grows in place. It is another list once they are taken back, and after `finish`.
        """
        if self._result is not None:
            return items_of(self._result, self._target, self._reading)
        closed: list[tuple[Path, Any]] = getattr(self._preview, "closed_items", list)()
        if closed is not self._items_from:
            self._items, self._items_from, self._bad_item = [], closed, False
        if not self._bad_item:
            self._items += _validated(closed[len(self._items) :], self._target, self._reading)
            self._bad_item = len(self._items) < len(closed)
        return self._items

    def finish(self, finish_reason: str | None = None) -> T:
        """The validated answer. Raises `ReplyError` if there is none."""
        return self.try_finish(finish_reason).value

    def try_finish(self, finish_reason: str | None = None) -> Result[T]:
        """As `finish`, with the `Result` that `try_parse` gives."""
        options = self._options if finish_reason is None else self._options | {"finish_reason": finish_reason}
        result: Result[T] = try_parse("".join(self._chunks), self._given, **options)
        self._result = result
        return result


def items_of(result: Result[Any], target: object, reading: Reading) -> list[Item]:
    """The items of a whole answer, in the order of the reply; none if it was refused."""
    parts = result.locate().items() if result.ok and result.locate else ()
    outermost = [
        (part.span.start, path, part.value)
        for path, part in parts
        if path and isinstance(path[-1], int) and not any(isinstance(step, int) for step in path[:-1])
    ]
    outermost.sort(key=lambda each: each[0])
    return _validated([each[1:] for each in outermost], target, reading)


def _validated(closed: Iterable[tuple[Path, Any]], target: object, reading: Reading) -> list[Item]:
    items = []
    for path, value in closed:
        try:
            items.append(Item(path, prepared(target).item(path, value, reading)))
        except ReplyError:
            break
    return items
