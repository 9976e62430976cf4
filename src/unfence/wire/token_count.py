"""How many tokens a text has, without the model's own tokenizer."""

from __future__ import annotations

import re

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese.
_LARGEST_TOKEN = re.compile(rf"[{_UNSPACED}]{{1,3}}|\d{{1,3}}|[^\W\d_{_UNSPACED}]+")
_USUAL_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|\S")
_OLLAMA_CONTEXTS = (4096, 8192, 16384, 32768, 65536, 131072, 262144)
_KEPT_FROM_THE_FRONT = 5


def usual_tokens(text: str) -> int:
    return _USUAL_TOKEN.subn("", text)[1]


def was_cut_by_ollama(prompt: str, count: int) -> bool:
    """At its /v1 only the count gives it away: it is too small for the text, or just what a cut leaves."""
    if count in _OLLAMA_CONTEXTS:
        return usual_tokens(prompt) > 0.75 * count
    if any(0 < count - context // 2 <= _KEPT_FROM_THE_FRONT for context in _OLLAMA_CONTEXTS):
        return usual_tokens(prompt) > 1.25 * count
    return 0 < count < _LARGEST_TOKEN.subn("", prompt)[1]
