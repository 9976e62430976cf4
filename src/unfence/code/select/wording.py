"""What the prose just before a block says of it. Only its last sentence speaks of the block."""

from __future__ import annotations

from unfence.reply.phrases import says
from unfence.reply.prose import Prose


def warns(before: Prose) -> bool:
    """`A common mistake is:` does, and `This fixes the mistake:` does not."""
    return before.says("warning") and not before.says("puts_right")


def changes_code(before: Prose) -> bool:
    """`It should be:` does, unless it is the output that should be so."""
    return before.says("correction") and not before.says("output")


def corrects(before: Prose) -> bool:
    return _offers(before, "correction")


def offers_a_version(before: Prose) -> bool:
    """Whether the block is given to be used in the place of an earlier one."""
    return any(_offers(before, each) for each in ("new_version", "correction", "alternative", "substitute"))


def _offers(before: Prose, purpose: str) -> bool:
    """A heading speaks of the block too, and so does a sentence before `Here it is:`."""
    earlier, last = before.last_sentences
    reaches = (earlier.startswith("#") and purpose != "correction") or says("pointer", last)
    is_said = says(purpose, last) or (reaches and says(purpose, earlier))
    return is_said and not says("reservation", last) and not warns(before)
