"""Every code block of a reply, with no choice among them and no syntax check."""

from __future__ import annotations

from unfence.reply.fences import Block, fenced_blocks, whole_text
from unfence.reply.file_names import with_names


def blocks(reply: str | None) -> list[Block]:
    """The code blocks of a reply, in order. With no fence, the whole text is one block."""
    if not reply or reply.isspace():
        return []
    return with_names(reply, fenced_blocks(reply) or [whole_text(reply)])
