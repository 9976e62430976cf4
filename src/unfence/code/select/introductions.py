"""What the prose just before a block says of it."""

from __future__ import annotations

import re
from functools import cached_property

_LONGEST = 200
_FENCE = re.compile(r"(?:```+|~~~+).*")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_CORRECTION = re.compile(
    r"(?i)\b(?:correct(?:ed|ion)|(?<!\ba )fixed(?!-)|revised|sorry|oops|my mistake)\b|\bshould be\W*\Z"
)
_EDIT = re.compile(r"(?i)\b(?:change|replace|update|modify|swap)\b.*\b(?:to|with|by|for|this|follows)\W*\Z")
_REWRITE = re.compile(r"(?i)\b(?:change|replace|rewrite) (?:it|this|that)(?: line)? (?:to|with|by|as)\W*\Z")
_ALTERNATIVE = re.compile(
    r"(?im)\b(?:alternative|another (?:way|option|approach)|(?:option|method|approach) (?:2|B|two))|^\W*or\b"
)
_PERHAPS_ALTERNATIVE = re.compile(r"(?i)\b(?:can also|instead)")
_CASE = re.compile(r"(?i)[\W\d]*+(using|on|for|with|in|if you)\b(?: [^\s,]++){1,4}\W*\Z")
_WRONG = re.compile(
    r"(?i)(?:\b(?:old|original|buggy|wrong|incorrect|broken|bad) (?:version|code|one|way|approach)\b"
    r"[^,]{0,20}|\b(?:instead of(?: this)?|the original|is (?:wrong|incorrect))"
    r"|\bcommon (?:mistake|error|pitfall)(?: is)?"
    r"|\b(?:don['’]t|do not|never|avoid)(?: \w++)? this|(?:\bnot|n['’]t) work"
    r"|^\W*(?:before|original|wrong|incorrect|bad|buggy))\W*\Z|^\W*❌"
)
_MENDS = re.compile(r"(?i)\b(?:fix|correct|improv|better|to avoid|avoids|rewrit|faster)")
_OUTPUT = re.compile(r"(?i)\b(?:outputs?|prints?|printed|results?|returns?)\b[^.\n]{0,40}:\W*\Z")
_USAGE = re.compile(r"(?i)\b(?:usage|run|example|execute|call|install)")


class Introduction:
    def __init__(self, reply: str = "", start: int = 0, end: int = 0) -> None:
        self._stretch = reply[max(start, end - _LONGEST) : end]

    @cached_property
    def _prose(self) -> str:
        return _FENCE.sub("", self._stretch).strip()

    @cached_property
    def _last_sentence(self) -> str:
        return _SENTENCE_END.split(self._prose)[-1]

    @property
    def says_correction(self) -> bool:
        return bool(_CORRECTION.search(self._prose))

    @property
    def says_edit(self) -> bool:
        """`Change the function to:` the block is a part of what came before."""
        return bool(_EDIT.search(self._last_sentence))

    @property
    def says_alternative(self) -> bool:
        return bool(_ALTERNATIVE.search(self._prose) or _REWRITE.search(self._last_sentence))

    @property
    def hints_at_alternative(self) -> bool:
        return bool(_PERHAPS_ALTERNATIVE.search(self._prose))

    def is_parallel_to(self, other: Introduction) -> bool:
        """`On Linux:` and `On macOS:`."""
        own, theirs = _CASE.match(self._last_sentence), _CASE.match(other._last_sentence)
        return bool(own and theirs and own[1].lower() == theirs[1].lower())

    @property
    def says_wrong(self) -> bool:
        """A full stop would close a remark on the block before."""
        last = self._last_sentence
        return bool(_WRONG.search(last)) and not last.endswith((".", "!")) and not _MENDS.search(last)

    @property
    def says_overload(self) -> bool:
        return "overload" in self._stretch.lower()

    @property
    def says_output(self) -> bool:
        return bool(_OUTPUT.search(self._prose))

    @property
    def says_usage(self) -> bool:
        return bool(_USAGE.search(self._prose))
