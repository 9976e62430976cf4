"""What the rest of unfence may ask of a target, whatever its kind."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from unfence.errors import Path, Problem, ReplyError
from unfence.result import Limits, Pick, Trail
from unfence.schema.target_of import TargetOf

if TYPE_CHECKING:
    from unfence.reply.growing import Preview
    from unfence.reply.options import Reading
    from unfence.reply.outline import Outline
    from unfence.reply.reply import Reply
    from unfence.schema.offer import Offer
    from unfence.targets.stored import StoredTarget

T_co = TypeVar("T_co", covariant=True)

NOT_QUICK: Any = object()


class Target(TargetOf[T_co]):
    """All that is derived from one target. It keeps nothing of a reply, so threads can share it."""

    picks: ClassVar[tuple[Pick, ...]] = ("auto", "first", "last", "largest")
    is_json: bool = False
    """The answer is one JSON value, so a server's JSON modes suit it."""
    converts: bool = False
    """It reads dates and amounts as people write them."""
    needs_source: bool = False
    """It has `Quoted` values, so reading an answer without a source is a `TargetError`."""

    def __init__(self, given: Any) -> None:
        self.given = given

    @abstractmethod
    def read(self, outline: Outline, reading: Reading, trail: Trail) -> T_co:
        """The validated answer. Raises `ReplyError`."""

    def read_quickly(self, reply: str, context: Any, limits: Limits, trail: Trail | None) -> T_co:
        """What `read` would give, for a reply that needs no scan. Else `NOT_QUICK`.

        Repairs are allowed. `trail.later` may list them on request.
        """
        return NOT_QUICK  # type: ignore[no-any-return]

    def text_of(self, reply: Reply) -> str | None:
        """The reply as the one text that spans point into, and that the log keeps."""
        return reply.text

    @abstractmethod
    def preview(self, limits: Limits) -> Preview: ...

    def item(self, path: Path, value: Any, reading: Reading) -> Any:
        """One item of a list in the answer, fitted and validated alone. Raises `ReplyError`."""
        raise ReplyError("invalid", [Problem("is no item of a list", path)])

    @property
    def schema(self) -> dict[str, Any] | None:
        """The JSON Schema to ask for."""
        return None

    @property
    def offer(self) -> Offer | None:
        """The tools to offer."""
        return None

    @abstractmethod
    def instructions(self) -> str:
        """What tells a model the form of the answer, where there is no schema to tell."""

    def flattened(self) -> Target[T_co]:
        """This target, asked for and read in the flat form. Itself, if it has none."""
        return self

    @abstractmethod
    def stored(self) -> StoredTarget:
        """What the log keeps of it."""

    def to_text(self, value: Any) -> str | None:
        """A value as a command prints it, if that is not as JSON."""
        return None

    def __repr__(self) -> str:
        return f"prepare({self.given!r})"

    def _as_given(self) -> object:
        return self.given
