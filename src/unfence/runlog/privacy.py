"""What the log may keep of an attempt to change files.

It keeps no line that an error quotes from the user's files. If the attempt has to do with a file of secrets,
it keeps how the attempt ended and none of its texts, since any of them may repeat a secret.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from unfence.errors import BackendError, Problem, ReplyError
from unfence.files import Files
from unfence.files.refusal import Refusal
from unfence.files.secrets import WITHHELD, is_secret, quoting_only
from unfence.result import Result
from unfence.targets.prepare import prepared

# `.env` or `deploy/site.key`, but not `process.env` or `self.key`.
_PATH = re.compile(r"(?<![\w./-])(?!(?:self|this|process|import\.meta)\.)[\w/-]*+(?>(?:\.[\w/-]++)+)")
_SHORTEST_TELLING_LINE = 8
_NOT_KEPT = "[not kept: it has to do with a file of secrets]"


class Logged(NamedTuple):
    result: Result[Any] | BackendError
    prompt: object
    has_secrets: bool = False


def as_logged(
    result: Result[Any] | BackendError, prompt: object, target: object, *, is_retry: bool
) -> Logged:
    files = prepared(target if isinstance(result, BackendError) else result.target).given
    if not isinstance(files, Files):
        return Logged(result, prompt)
    if isinstance(result, BackendError):
        has_secrets = _tells_secrets(files, _text_of(prompt), is_refused=is_retry)
        return Logged(result, _NOT_KEPT if has_secrets else prompt, has_secrets)
    said = _text_of([prompt, result.source, result.reply])
    changes = result.value if result.ok else {}
    secret = {path for path, text in changes.items() if is_secret(path, text) or _secret_in(files, path)}
    if not (secret or _tells_secrets(files, said, is_refused=is_retry or not result.ok)):
        return Logged(replace(result, error=result.error and quoting_only(result.error, said)), prompt)
    value = {path: text and WITHHELD if path in secret else text for path, text in changes.items()}
    error = result.error and ReplyError(result.error.kind, [Problem(_NOT_KEPT)])
    bare = Result(_NOT_KEPT, value, error, target=result.target, finish_reason=result.finish_reason)
    return Logged(bare, prompt and _NOT_KEPT, has_secrets=True)


def _tells_secrets(files: Files, said: str, *, is_refused: bool) -> bool:
    """What a refused reply wrote is not known, so there the name of such a file is enough."""
    paths = {re.sub(r"^[ab]/", "", path) for path in _PATH.findall(said)}
    if is_refused and any(map(is_secret, paths)):
        return True
    lines = (line.strip() for path in {".env", *paths} for line in _secret_in(files, path).splitlines())
    return any(len(line) >= _SHORTEST_TELLING_LINE and line in said for line in lines)


def _secret_in(files: Files, path: str) -> str:
    """The file's text if it is a file of secrets, and else nothing."""
    with suppress(Refusal, OSError):
        if (text := files.existing.get(path)) and is_secret(path, text):
            return text
    return ""


def _text_of(part: object) -> str:
    """Of a prompt in any form."""
    if isinstance(part, dict | list | tuple):
        return "\n".join(map(_text_of, part.values() if isinstance(part, dict) else part))
    return part if isinstance(part, str) else ""
