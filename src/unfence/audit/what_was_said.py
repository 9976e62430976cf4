"""What a model said of a part in all its replies. Told to send a list again, it may shorten or empty it."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence

from unfence import ReplyError, try_parse
from unfence.audit.findings import SEVERITIES, Claim
from unfence.client.run import Attempt
from unfence.reply.phrases import says_only
from unfence.reply.scan import blanked, outline_of
from unfence.result import Trail
from unfence.wire.history import text_of

# An object with none inside it, as far as it goes; with the bracket or comma before it, if it is in a list.
_STRING = r'"(?>(?:[^"\\]++|\\[\s\S])*)"?'
_OBJECT = re.compile(rf'([\[,]\s*+)?(\{{(?>(?:{_STRING}|[^{{}}"\[]++|\[(?!\s*+\{{))*)\}}?)')
_FIRST_KEY = re.compile(r"""\{\s*+(?:["']|\Z)""")
_SEVERITY = re.compile(r"""\bseverity["']?\s*+:\s*+["']?(\w++)""")
_COUNT = re.compile(r"^[*_` ]*+flaws\W++(\d{1,3})\W*+\Z", re.IGNORECASE | re.MULTILINE)
_SENTENCE = re.compile(r"\w[^.!?:\n{}\[\]。！？]*+")
# The words of an empty answer, and of a fence, a tag or a call round it.
_NO_CONTENT = re.compile(
    r"(?>(?:(?:findings|null|none|json|answer|name|arguments|parameters|tool_call)\W*+)+)", re.IGNORECASE
)
_SAID_MORE = "the model said more than its list of findings, and may have named a flaw or declined"


def claims_in(attempt: Attempt) -> list[Claim]:
    """Every finding that it completed, also in a draft, or in a reply that was refused."""
    answered = attempt.result.value.findings if attempt.result.ok else []
    return [*answered, *(each for each in _outside_the_answer(attempt) if isinstance(each, Claim))]


def why_in_doubt(attempts: Sequence[Attempt], kept: Sequence[Claim], *, analysed: bool) -> str | None:
    """None on proof that `kept` is all that the model has reported."""
    analyses = [*map(_analysis_of, attempts)] if analysed else []
    counted = max((int(count) for text in analyses for count in _COUNT.findall(text)), default=0)
    if counted > len(kept) or not all(_is_covered(attempt, kept) for attempt in attempts):
        return "the model began to report a flaw, and then left it out"
    # Any sentence that we do not know may name a grave flaw. Only a grave finding answers for it.
    if any(claim.severity in ("critical", "high") for claim in kept):
        return None
    texts = [_prose_of(attempt, kept) for attempt in attempts]
    texts += [text for text in analyses if not _COUNT.search(text)]
    sentences = (each for text in texts for each in _sentences(text))
    known = all(says_only("offers_audit", each) or says_only("no_flaw", each) for each in sentences)
    return None if known and (kept or not _sentences(_said(attempts[-1]))) else _SAID_MORE


def _prose_of(attempt: Attempt, kept: Sequence[Claim]) -> str:
    """The reply without the findings whose severity is known."""

    def unless_rated(match: re.Match[str]) -> str:
        is_rated = any(word in SEVERITIES for word in _SEVERITY.findall(match[0].lower()))
        return "\n" if is_rated or any(f'"{claim.title}"' in match[0] for claim in kept) else match[0]

    result = attempt.result
    has_comment = result.ok and any(repair.name == "comment" for repair in result.repairs)
    is_plain_list = result.ok and result.value.findings and not has_comment
    spans = [result.span] if is_plain_list and result.span else []
    return _OBJECT.sub(unless_rated, blanked(_said(attempt), spans))


def _is_covered(attempt: Attempt, kept: Sequence[Claim]) -> bool:
    """Each finding that a refused reply began has one among those kept that is at least as severe."""
    begun = _outside_the_answer(attempt) if attempt.error else []
    whole = [(each.title, each.code, each.severity) for each in begun if isinstance(each, Claim)]
    unfinished = [each for each in begun if isinstance(each, str)]
    if not unfinished or len(set(whole)) < len(whole):  # What is cut off in a loop is one more repeat.
        return True
    needed = sorted(map(SEVERITIES.index, [*(severity for *_, severity in whole), *unfinished]))
    ranks = sorted(SEVERITIES.index(claim.severity) for claim in kept)
    return len(ranks) >= len(needed) and all(map(operator.le, ranks, needed))


def _outside_the_answer(attempt: Attempt) -> list[Claim | str]:
    """Each finding; of one that is cut off or invalid, its severity as far as that is known."""
    span = attempt.result.span if attempt.result.ok else None
    findings: list[Claim | str] = []
    for in_list, text in _OBJECT.findall(blanked(_said(attempt), [span] if span else [])):
        # An unescaped quotation mark makes several findings one text.
        words = [word if word in SEVERITIES else "info" for word in _SEVERITY.findall(text.lower())]
        if words or (in_list and _FIRST_KEY.match(text)):
            claim = try_parse(text, Claim)
            findings += [claim.value] if claim.ok else words or ["info"]
    return findings


def _said(attempt: Attempt) -> str:
    """The reply without its reasoning."""
    try:
        return outline_of(attempt.reply or "", None, Trail()).text
    except ReplyError:
        return ""


def _analysis_of(attempt: Attempt) -> str:
    return next((text_of(message) for message in attempt.messages if message["role"] == "assistant"), "")


def _sentences(text: str) -> list[str]:
    return [each.strip(" *`") for each in _SENTENCE.findall(text) if not _NO_CONTENT.fullmatch(each)]
