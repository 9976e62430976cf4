"""The part of a JSON Schema that each service is sent."""

from __future__ import annotations

from dataclasses import dataclass

LONGEST_REPEAT = 100  # A grammar spells out each repeat, and too many kill the server.


@dataclass(frozen=True)
class Dialect:
    seen_by_model: bool = True
    """So descriptions are kept, and a rule that is left out is told in one."""
    closed: bool = False
    """Every object lists its keys, and every value has a type."""
    all_required: bool = False
    recursion: bool = True
    most_min_items: int = LONGEST_REPEAT
    most_max_items: int = LONGEST_REPEAT


GRAMMAR = Dialect(seen_by_model=False)
LOOSE = Dialect()
OPENAI = Dialect(closed=True, all_required=True)
ANTHROPIC = Dialect(closed=True, recursion=False, most_min_items=1, most_max_items=-1)
