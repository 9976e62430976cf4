"""Images stay out of the log: a size and a digest tell which one was sent."""

from __future__ import annotations

import base64
import dataclasses
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress

_DATA_URL = re.compile(r"data:[\w.+/-]+;base64,")


def without_images(part: object) -> object:
    """A prompt, with images as bytes, as OpenAI's data URLs or as Anthropic's sources reduced."""
    if isinstance(part, bytes):
        return {"bytes": len(part), "sha256": hashlib.sha256(part).hexdigest()}
    if isinstance(part, str) and (url := _DATA_URL.match(part)):
        return _reduced(part[url.end() :]) or part
    if isinstance(part, list | tuple):
        return [without_images(item) for item in part]
    if dataclasses.is_dataclass(part):
        part = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
    if not isinstance(part, Mapping):
        return part
    kept = {key: without_images(item) for key, item in part.items()}
    if kept.get("type") == "base64" and isinstance(data := kept.get("data"), str):
        kept["data"] = _reduced(data) or data
    return kept


def _reduced(encoded: str) -> object:
    with suppress(ValueError):
        return without_images(base64.b64decode(encoded, validate=True))
    return None
