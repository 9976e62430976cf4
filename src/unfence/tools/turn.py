"""What a model did in one turn: its calls, its text and its reasoning."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from unfence.errors import Problem, ReplyError
from unfence.result import HasPlainForm, as_json


@dataclass(frozen=True, slots=True)
class ToolCall(HasPlainForm):
    """A validated call of a tool that was offered."""

    id: str
    name: str
    arguments: dict[str, Any]
    """Plain JSON data."""
    value: Any = field(repr=False)
    """The instance of a type, the keywords for a function, or else the same as `arguments`."""

    def result(self, content: object) -> dict[str, Any]:
        """The message that gives the model the tool's result. What is not a string is sent as JSON."""
        text = content if isinstance(content, str) else as_json(content)
        return {"role": "tool", "tool_call_id": self.id, "name": self.name, "content": text}

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "name": self.name, "arguments": self.arguments}


@dataclass(frozen=True, slots=True)
class Turn(HasPlainForm):
    """A reply from a model that was offered tools."""

    calls: tuple[ToolCall, ...] = ()
    text: str = ""
    """What the model said to its reader, without calls, markers and reasoning."""
    reasoning: str = ""

    @property
    def message(self) -> dict[str, Any]:
        """The turn as an assistant message, for the history of the next request."""
        if not self.calls:
            return {"role": "assistant", "content": self.text}
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": as_json(call.arguments)},
            }
            for call in self.calls
        ]
        return {"role": "assistant", "content": self.text or None, "tool_calls": calls}

    def to_dict(self) -> dict[str, Any]:
        calls = [call.to_dict() for call in self.calls]
        return {"calls": calls, "text": self.text, "reasoning": self.reasoning}


class WordsCut(ReplyError):
    """The token limit ended a reply that had begun no call. The gateway hands its words on, as cut."""

    def __init__(self, turn: Turn) -> None:
        super().__init__("truncated", [Problem("the token limit ended the text, perhaps before a call")])
        self.turn = turn


def made_id(number: int) -> str:
    """Nine letters and digits, as Mistral demands."""
    return f"c{number & 0xFFFFFFFF:08x}"
