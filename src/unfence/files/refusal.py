"""The error that is raised within this package."""

from __future__ import annotations

from unfence.errors import Kind


class Refusal(Exception):
    """Why one step cannot be taken. Whoever knows the step's place in the reply makes a `Problem` of it."""

    def __init__(self, message: str, kind: Kind = "invalid") -> None:
        super().__init__(message)
        self.kind: Kind = kind
