"""Why a reply's changes are refused: within this package, and as a caller sees it."""

from __future__ import annotations

from collections.abc import Sequence

from unfence.errors import Kind, ReplyError

MOST_LOSSES_NAMED = 6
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

    def __init__(self, lost: Sequence[str], omission: Refusal | None = None) -> None:
        """`omission` is the refusal of dots or a comment that stand for it."""
        named = lost[:MOST_LOSSES_NAMED]
        more = f", and {len(lost) - len(named)} more" if len(lost) > len(named) else ""
        lacks = f"this block may be only a part of the file, since it lacks {', '.join(named)}{more}"
        message = f"{lacks}; send an edit instead"
        if omission:
            super().__init__(f"{message}. Also, {omission}", omission.kind, [*named, *omission.quoted])
        else:
            super().__init__(message, "ambiguous", named)


class PartError(ReplyError):
    """A block lacks some of its file. The user is told of the options, and the model is not."""

    def __str__(self) -> str:
        return f"{super().__str__()}\n  {_OPTIONS}"
