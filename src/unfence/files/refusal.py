"""Why a reply's changes are refused: within this package, and as a caller sees it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from unfence.errors import Kind, Problem, ReplyError

_MOST_LOSSES_NAMED = 6
_OPTIONS = (
    "to merge the block into the file, use merge=True (--merge); "
    "to replace the file with it, use allow_removal=True (--allow-removal)"
)


class Refusal(Exception):
    """Why one step cannot be taken. Whoever knows the step's place in the reply makes a `Problem` of it."""

    def __init__(self, message: str, kind: Kind = "invalid", quoted: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.kind: Kind = kind
        self.quoted = tuple(quoted)
        """Each piece of the message that may come from a user's file."""


class Loss(Refusal):
    """A block lacks some of the file that it would replace."""

    def __init__(self, lost: Sequence[str]) -> None:
        named = lost[:_MOST_LOSSES_NAMED]
        more = f", and {len(lost) - len(named)} more" if len(lost) > len(named) else ""
        message = f"this block may be only a part of the file, since it lacks {', '.join(named)}{more}"
        super().__init__(f"{message}; send an edit instead", "ambiguous", named)
        self.lost = tuple(lost)


class PartError(ReplyError):
    """All that is wrong is that blocks lack some of their files. The model is not told of the options."""

    def __init__(self, problems: Iterable[Problem], lost: dict[str, tuple[str, ...]]) -> None:
        super().__init__("ambiguous", problems)
        self.lost = lost
        """For each file, the names and the lines that would be lost."""

    def __str__(self) -> str:
        return f"{super().__str__()}\n  {_OPTIONS}"
