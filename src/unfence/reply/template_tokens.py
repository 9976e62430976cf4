"""Two rules for the tokens of chat templates, whatever the target.

- A token that a sentence only mentions is text.
- One that is not known, outside strings and code, means that the reply's structure is unknown.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from unfence.errors import Problem, ReplyError
from unfence.result import Span

if TYPE_CHECKING:
    from unfence.reply.outline import Outline

UNKNOWN_TOKEN = r"""
      </?[|｜](?=[/|｜]?\w)[^\s<>]{1,60}+> | <\w{1,30}+[|｜]>                     # <|x|>, <x|>
    | <(?:unused|SPECIAL_)\d++> | \[(?:unused|control_)\d++\]                   # spare tokens, put to use
    | </[a-zA-Z]\w{0,24}+[:|][\w-]{1,40}+>                                      # </ns:x>
    | (?<![^\n>])<[a-zA-Z]\w{0,24}+[:|][\w-]{1,40}+>                            # <ns:x>, but no <host:port>
"""
"""A verbose pattern."""

_CJK = "\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
_WORDS_BEFORE = r"""(?x)(?: (?:[^\W\d]|[,:|*•–—-]|\d[.)])[ ] [("'“‘*]*+ | \s[("'*]++ | [“‘「（] )\Z"""
# More tokens may follow at once, as in "between <think>...</think> tags".
_MORE_TOKENS = r"(?>(?:(?:\.{3}|…)?<[^<>\n]{1,60}+>){0,4})"
_WORDS_AFTER = rf"""(?x){_MORE_TOKENS}
    (?= [.,;:!?)"'*]++(?:\s|\Z) | [”’」）。、，] | [ ][a-zß-ÿа-я(|–—-] | [ ]?[{_CJK}] )"""
_WORDS_MAY_FOLLOW = rf"""{_MORE_TOKENS}(?:[.…]*+(?:<[^<>\n]*+)?|[ ]|[.,;:!?)"'*]++)\Z"""


def mention_end(text: str, start: int, end: int, *, is_stop: bool = False) -> int | None:
    """Where the sentence goes on, if the token is a word of it. A template sets no words on both sides.

    A stop token is followed by nothing but another turn, so it takes less to show that one is mentioned.
    """
    if _follows_words(text, start) or (is_stop and text.endswith(":\n", 0, start)):
        if is_stop and text.startswith("<|", start) and re.compile(r"\s*\n\s*+[^<\s]").match(text, end):
            return end
    elif not (is_stop and re.fullmatch(rf"[\n{_CJK}]?", text[start - 1 : start] if start else "")):
        return None
    after = re.compile(_WORDS_AFTER).match(text, end)
    return after.end() if after else None


def may_become_mention(text: str, start: int, end: int) -> bool:
    """For a reply that is still arriving."""
    return _follows_words(text, start) and re.compile(_WORDS_MAY_FOLLOW).match(text, end) is not None


def _follows_words(text: str, start: int) -> bool:
    return re.compile(_WORDS_BEFORE).search(text, max(0, start - 6), start) is not None


def refuse_unknown_tokens(outline: Outline, answer: Span | None) -> None:
    """Only a tag may stand in the answer itself, as `<xs:element>` does in code without a fence."""
    for start, end in outline.unknown_tokens:
        token = outline.reply[start:end]
        if not (
            answer and answer.start <= start < answer.end and re.fullmatch(r"</?\w++[:|][\w-]++>", token)
        ):
            message = (
                f"{token} is an unknown template token, so the reply cannot be read; write no such token"
            )
            raise ReplyError("ambiguous", [Problem.at(outline.reply, start, message)], outline.reply)
