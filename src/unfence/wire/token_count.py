"""How many tokens a text has, without the model's own tokenizer."""

from __future__ import annotations

import re

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese.
_LARGEST_TOKEN = re.compile(rf"[{_UNSPACED}]{{1,3}}|\d{{1,3}}|[^\W\d_{_UNSPACED}]+")
_USUAL_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|\S")


def fewest_tokens(text: str) -> int:
    return _LARGEST_TOKEN.subn("", text)[1]


def usual_tokens(text: str) -> int:
    return _USUAL_TOKEN.subn("", text)[1]
