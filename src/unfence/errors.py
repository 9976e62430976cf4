"""The errors. The model's mistakes, the server's and the caller's are different classes."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["no_answer", "truncated", "ambiguous", "syntax", "invalid", "check", "refused", "too_large"]
BackendKind = Literal["too_long", "rejected", "unsupported", "busy", "timeout", "unreachable", "failed"]
Blame = Literal["request", "account", "service", "unclear"]
Path = tuple[str | int, ...]

_MOST_PROBLEMS_TOLD = 20
_USUAL_BLAME: dict[BackendKind, Blame] = {
    "too_long": "request",
    "rejected": "request",
    "unsupported": "request",
    "timeout": "unclear",
}
# The problems follow, since a small model acts best on what it read last.
_REQUESTS: dict[Kind, str] = {
    "no_answer": "Your reply holds no answer in the wanted form. Send the answer alone",
    "truncated": "Your reply was cut off. Send it again, whole and short",
    "ambiguous": "Your reply can be read in more than one way. Send exactly one answer",
    "syntax": "Your reply has a syntax error. Send it again, corrected",
    "invalid": "Rewrite your answer so that it follows these rules",
    "check": "Your answer failed a check. Send it again, corrected",
    "refused": "Your reply was withheld. Send the answer alone",
    "too_large": "Your reply is too large. Send a smaller answer",
}


def format_path(path: Path) -> str:
    """`("findings", 2, "severity")` as `findings[2].severity`; the root is `$`."""
    steps = (
        f".{step}"
        if isinstance(step, str) and step.isidentifier()
        else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    )
    return sendable("".join(steps).removeprefix(".") or "$")


def sendable(text: str) -> str:
    """A lone surrogate can be neither printed nor sent as UTF-8, so it goes as its escape."""
    return text.encode(errors="backslashreplace").decode()


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing that is wrong. `line` and `column` count from 1, in the reply."""

    message: str
    path: Path | None = None
    line: int | None = None
    column: int | None = None
    source: str | None = None
    """The offending line, or the part of it around the place."""
    rule: str | None = field(default=None, repr=False, compare=False)
    """The message less the refused value, if it quotes one."""
    invented: bool = field(default=False, repr=False, compare=False)
    """The value is not in the source."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", sendable(self.message))
        object.__setattr__(self, "source", self.source and sendable(self.source))

    @classmethod
    def breaking(cls, rule: str, shown: str, path: Path) -> Problem:
        """A value, as it is `shown`, that breaks a rule."""
        return cls(f"got {shown}; {rule}", path, rule=rule)

    @property
    def quotes_text(self) -> bool:
        """Whether the refused value is a string."""
        return self.rule is not None and self.message.startswith('got "')

    @classmethod
    def at(cls, text: str, offset: int, message: str) -> Problem:
        """A problem at an offset. Costs a pass over `text`."""
        line_start = text.rfind("\n", 0, offset) + 1
        before = text[max(line_start, offset - 80) : offset]
        source = before + text[offset : offset + 80].partition("\n")[0]
        return cls(message, None, text.count("\n", 0, offset) + 1, offset - line_start + 1, source.rstrip())

    def __str__(self) -> str:
        if self.path is not None:
            return f"{format_path(self.path)}: {self.message}" if self.path else self.message
        if self.line is None:
            return self.message
        shown = f" in: {self.source.strip()}" if self.source else ""
        return f"line {self.line}, column {self.column}: {self.message}{shown}"

    def to_dict(self) -> dict[str, Any]:
        path = None if self.path is None else format_path(self.path)
        return {"message": self.message, "path": path, "line": self.line, "column": self.column}


class UnfenceError(Exception):
    """The base of every error that unfence raises on purpose."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Constructors differ by class, so unpickling goes around them.
        return type(self).__new__, (type(self),), {**self.__dict__, "args": self.args}


class TargetError(UnfenceError):
    """The target cannot be used: the caller's mistake."""


class BackendError(UnfenceError):
    """The model could not be asked. `retryable` says whether the same call may work later.

    `retry_after` is the wait that the service asked for, in seconds. `blame` says whose fault it is:
    `unclear` (a 500, a dropped connection, a timeout) may be the service's or this one request's.
    `status` is the HTTP status with which the service refused, if it did.
    """

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        kind: BackendKind = "failed",
        retry_after: float | None = None,
        blame: Blame | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.kind: BackendKind = kind
        self.retry_after = retry_after
        self.status = status
        self.blame: Blame = blame or _USUAL_BLAME.get(kind, "service")


class ReplyError(UnfenceError):
    """The reply was refused: the model's mistake."""

    def __init__(self, kind: Kind, problems: Iterable[Problem], reply: str | None = None) -> None:
        super().__init__()
        self.kind: Kind = kind
        self.problems = tuple(problems)
        self.reply = reply

    def __str__(self) -> str:
        return f"{self.kind}: " + "\n  ".join(self._told())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    @property
    def feedback(self) -> str:
        """What was wrong, in words to send to the model."""
        return "\n- ".join([f"{_REQUESTS[self.kind]}:", *self._told()])

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "message": str(self), "problems": [p.to_dict() for p in self.problems]}

    def _told(self) -> list[str]:
        lines = [str(problem) for problem in self.problems[:_MOST_PROBLEMS_TOLD]]
        if untold := len(self.problems) - len(lines):
            lines.append(f"and {untold} more")
        return lines
