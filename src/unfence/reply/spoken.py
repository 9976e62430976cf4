"""What the model said to its reader, and what is known of how it ended."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Spoken:
    reply: str
    """The reply as it was passed."""
    text: str
    """The reply with reasoning, stop tokens and a leading BOM blanked out. Offsets and lines are kept."""
    finished: bool = False
    """There is evidence that the model had finished: its finish reason, or a leaked stop token."""
    cut: bool = False
    """The finish reason says that the token cap ended the reply."""
