"""The tools that are offered to a model, as plain data for any wire format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class ToolDefinition:
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""


@dataclass(frozen=True, slots=True)
class Offer:
    tools: tuple[ToolDefinition, ...]
    required: bool = False
    """The model must call one."""
    parallel: bool = True
    """It may make several calls in one turn."""
