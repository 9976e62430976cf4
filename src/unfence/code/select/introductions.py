"""What the prose just before a block says of it."""

from __future__ import annotations

import re
from functools import cached_property

from unfence.reply.phrases import says

_LONGEST = 400
_SENTENCE_END = re.compile(r"\s(?<=[^\d\s][.!?]\s)\s*+|[。！？]")


class Introduction:
    """Only the last sentence speaks of the block: an earlier one may be a remark on the block before."""

    def __init__(self, reply: str = "", start: int = 0, end: int = 0) -> None:
        self._stretch = reply[max(start, end - _LONGEST) : end]

    @cached_property
    def _sentences(self) -> list[str]:
        """The last two."""
        found: list[str] = []
        lines = self._stretch.rstrip().split("\n")
        lines[-1] = lines[-1].partition("```")[0].partition("~~~")[0]
        for line in reversed(lines):
            if len(found) > 1 or line.lstrip(" \t>").startswith(("```", "~~~")):
                break
            if line.strip("-*_>` \t\r"):
                found[:0] = filter(None, _SENTENCE_END.split(line.strip()))
        return ["", "", *found][-2:]

    def says(self, purpose: str) -> bool:
        return says(purpose, self._sentences[-1])

    def _offers(self, purpose: str) -> bool:
        """A heading speaks of the block too, and so does a sentence before `Here it is:`."""
        before, last = self._sentences
        reaches = (before.startswith("#") and purpose != "correction") or says("pointer", last)
        return (says(purpose, last) or (reaches and says(purpose, before))) and not says("reservation", last)

    @property
    def changes_code(self) -> bool:
        """`It should be:` does, unless it is the output that should be so."""
        return self.says("correction") and not self.says("output")

    @cached_property
    def warns(self) -> bool:
        last = self._sentences[-1]
        return says("warning", last) and not says("puts_right", last)

    @cached_property
    def corrects(self) -> bool:
        return self._offers("correction") and not self.warns

    @cached_property
    def offers_another(self) -> bool:
        """Whether the block is given as a version to use in the place of an earlier one."""
        is_offered = any(map(self._offers, ("alternative", "substitute", "new_version")))
        return self.corrects or (is_offered and not self.warns)
