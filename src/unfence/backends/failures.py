"""What went wrong on the wire, as a `BackendError` that holds no key."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from unfence.backends.protocol import Request
from unfence.errors import BackendError, BackendKind

_SECRETS = re.compile(
    r"\bsk-[\w*-]{6,}|(?<=Bearer )[^\s'\"]+|(?<=://)[^/\s]+(?=@)|[?&][\w-]{0,30}(?i:key|token)=[^&\s]+"
)
_TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window|limit)|(?:prompt|input) is too long|maximum model length", re.I
)
_ABOUT_CAP = re.compile(r"max_(?:completion_|new_)?tokens|in the completion|output tokens", re.I)
_ABOUT_FORMAT = r"(?<!in)format|schema|grammar|structured|guided"
_ABOUT_MODE = {
    "schema": re.compile(_ABOUT_FORMAT + r"|output_config|union type|optional param", re.I),
    "json": re.compile(_ABOUT_FORMAT + r"|json_object|json mode", re.I),
    "tool": re.compile(r"tool|function|schema|grammar", re.I),
}
# Local servers report a schema that they cannot compile as a fault of their own.
_FAILED_TO_COMPILE = re.compile(r"invalid json schema|schema conversion|grammar|requires --jinja", re.I)
_LONGEST_MESSAGE = 600


@dataclass
class ServiceFault(Exception):
    """An error that the server sent. `status` is 200 when it came in the midst of a reply."""

    status: int
    body: object
    headers: Mapping[str, str] = field(default_factory=dict)

    def detail(self, name: str) -> str:
        error = self.body.get("error", self.body) if isinstance(self.body, dict) else self.body
        if not isinstance(error, dict):
            return str(error or "") if name == "message" else ""
        return str(error.get(name) or (error if name == "message" else ""))

    @property
    def message(self) -> str:
        return self.detail("message")

    @property
    def rejected(self) -> bool:
        return self.status in (400, 413, 422)

    @property
    def about_cap(self) -> bool:
        """The cap on output tokens is more than the model, or what is left of its context, allows."""
        return self.rejected and bool(_ABOUT_CAP.search(self.message))

    def kind(self, request: Request) -> BackendKind:
        said = " ".join(self.detail(name) for name in ("message", "param", "code"))
        if self.status in (401, 402, 403, 404) or "insufficient_quota" in (
            self.detail("code"),
            self.detail("type"),
        ):
            return "failed"
        if self.status == 413 or (self.status != 429 and _TOO_LONG.search(said)):
            return "too_long"
        if about_mode := _ABOUT_MODE.get(request.mode):
            sign = about_mode if self.rejected or self.status == 501 else _FAILED_TO_COMPILE
            if sign.search(said) and "image" not in said.lower():
                return "unsupported"
        if self.rejected:
            return "rejected"
        transient = self.status in (200, 408, 409, 429) or self.status >= 500
        should_retry = self.headers.get("x-should-retry", str(transient).lower())
        return "busy" if should_retry == "true" else "failed"

    def error(self, request: Request, name: str, keys: Iterable[object], hint: str = "") -> BackendError:
        kind = self.kind(request)
        status = "failed while replying" if self.status == 200 else f"answered HTTP {self.status}"
        said = cleaned(self.message, keys)
        if 300 <= self.status < 400:
            hint = "it is a redirect: check the base URL"
        return BackendError(
            f"{name} {status}{said and f': {said}'}{hint and f'; {hint}'}",
            kind=kind,
            retryable=kind == "busy",
            retry_after=_retry_after(self.headers),
        )


def cleaned(text: str, keys: Iterable[object] = ()) -> str:
    """A server's or a library's words on one short line, without keys and passwords."""
    for key in keys:
        # A shorter one is a placeholder, such as "ollama", that may be an ordinary word of the message.
        if isinstance(key, str) and len(key.strip()) >= 8:
            text = text.replace(key.strip(), "***")
    line = " ".join(_SECRETS.sub("***", text[: 4 * _LONGEST_MESSAGE]).split())
    return "".join(c if c.isprintable() else "?" for c in line[:_LONGEST_MESSAGE])


def timed_out(name: str, request: Request) -> BackendError:
    message = f"{name} did not finish its reply in {request.timeout or 0:g} s; raise the timeout"
    return BackendError(message, kind="timeout", retryable=True)


def lost(name: str, cause: object, keys: Iterable[object] = ()) -> BackendError:
    return BackendError(f"{name} broke off: {cleaned(str(cause), keys)}", kind="busy", retryable=True)


def unsendable_key(name: str) -> BackendError:
    return BackendError(f"{name}: the key or a header holds a character that cannot be sent")


def foreign(name: str, where: object) -> BackendError:
    return BackendError(f"{name}: what {cleaned(str(where))} sent is not a chat reply; check the base URL")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d*)?", given := headers.get(name, "")):
            return float(given) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except ValueError:
        return None
