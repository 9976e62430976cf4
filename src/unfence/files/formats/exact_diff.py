"""A diff that a program made, applied byte for byte and by its numbers alone.

Models get numbers and line ends wrong, so this needs proof. The result has the checksum in Git's `index`
line; or the diff has carriage returns of its own, and each hunk stands exactly where it says.
"""

from __future__ import annotations

import hashlib
import re

from unfence.files.text import LINE_WITH_ITS_END

_CHECKSUM = re.compile(r"^index [\da-f]++\.\.([\da-f]{7,})", re.MULTILINE)
_HEADER = re.compile(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+[\d,]++ @@[^\r\n]*+\n", re.MULTILINE)
_ROW = re.compile(r"^([ +-])(.*)(\n\\ )?", re.MULTILINE)


def applied_exactly(diff: str, text: str) -> str | None:
    """None without proof."""
    if checksum := _CHECKSUM.search(diff):
        if _has_checksum(result := _applied(diff, text, needs_old_text=False), checksum[1]):
            return result
        # Git may keep LF where the folder has CRLF, and an editor may have changed the diff's own line ends.
        result = _applied(diff.replace("\r\n", "\n"), text.replace("\r\n", "\n"), needs_old_text=False)
        if result and "\r" not in result and _has_checksum(result, checksum[1]):
            return result.replace("\n", "\r\n") if "\r\n" in text else result
    return _applied(diff, text, needs_old_text=bool(text)) if "\r\n" in diff else None


def _applied(diff: str, text: str, *, needs_old_text: bool) -> str | None:
    _, *pieces = _HEADER.split(diff)
    lines = LINE_WITH_ITS_END.findall(text) if pieces else []
    result: list[str] = []
    position = 0
    for number, count, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        old, new = _side(body, "+"), _side(body, "-")
        start = int(number) - bool(old)
        is_in_place = position <= start <= len(lines) and lines[start : start + int(count or 1)] == old
        if not is_in_place or (needs_old_text and not old):
            return None
        result += lines[position:start] + new
        position = start + len(old)
    return "".join(result + lines[position:]) if len(pieces) == 3 * diff.count("\n@@") > 0 else None


def _side(hunk: str, left_out: str) -> list[str]:
    return [line + "\n" * (not is_last) for sign, line, is_last in _ROW.findall(hunk) if sign != left_out]


def _has_checksum(text: str | None, checksum: str) -> bool:
    data = (text or "").encode(errors="replace")
    blob = b"blob %d\0%b" % (len(data), data)
    digests = (hashlib.new(name, blob, usedforsecurity=False).hexdigest() for name in ("sha1", "sha256"))
    return text is not None and any(digest.startswith(checksum) for digest in digests)
