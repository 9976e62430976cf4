"""Tool calls, in whatever dialect a model writes them. No tool is ever run."""

from unfence.tools.toolset import Tools
from unfence.tools.turn import ToolCall, Turn

__all__ = ["ToolCall", "Tools", "Turn"]
