"""Small pieces of the commands' sentences and tables."""

from __future__ import annotations

from unfence.cli.terminal import harmless


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def one_line(text: object) -> str:
    """Untrusted text that cannot begin a line of its own."""
    return harmless(str(text)).replace("\n", "\\n").replace("\t", "\\t")
