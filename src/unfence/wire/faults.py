"""An error that a service sent and whose fault it is, as a `BackendError` that holds no key."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

from unfence.errors import BackendError, BackendKind, Blame
from unfence.wire.ending import ABORTED
from unfence.wire.parts import NativeCall, Parts
from unfence.wire.request import Mode, Request

_SECRETS = re.compile(
    r"\bsk-[\w*-]{6,}|(?<=Bearer )[^\s'\"]+|(?<=://)[^/\s]+(?=@)|[?&][\w-]{0,30}(?i:key|token)=[^&\s]+"
)
_ABOUT_CAP = re.compile(r"max_(?:completion_|new_|output_)?tokens|in the completion|output tokens", re.I)
_UNPARSED_CALL = re.compile(r"error parsing tool call(?:: raw='(.*)', err=)?", re.S)
_LONGEST_MESSAGE = 600
_LONGEST_WAIT = 7 * 24 * 3600.0

_BAD_REQUEST = (400, 413, 422)
_REFUSAL = (*_BAD_REQUEST, 501)
_SERVERS_OWN = (200, *range(500, 600))
_FORMAT = r"(?<!in)format|schema|grammar|structured|guided"
_NO_IMAGE = r"^(?!.*image).*"
# Whole phrases: an error may quote the prompt, and "billing" also comes with a limit that soon passes.
_NO_ACCOUNT = (
    r"credit balance is too low|insufficient_quota|billing_(?:error|hard)|api usage limits"
    r"|spend_limit_reached|api key (?:not valid|expired)|organization has been disabled"
    r"|location is not supported"
)
_NOT_LOADED = r"(?:unable to|failed to|error) load(?:ing)? model(?! vocab)"
_UNPAIRED_CALL = r"tool_(?:call_id|use_id|result)|role .tool.|no tool (?:call|output)"
_NOT_COMPILED = r"invalid json schema|schema conversion|grammar|requires --jinja"
_ENFORCING: tuple[Mode, ...] = ("schema", "tool", "json")


@dataclass(frozen=True)
class _Fault:
    """It fits an error that has one of its statuses and its words, in one of its modes. Empty means any."""

    kind: BackendKind
    blame: Blame
    statuses: Container[int] = ()
    words: str = ""
    modes: tuple[Mode, ...] = ()


# The first that fits counts. Status 200 is an error in the midst of a reply.
_RULES = (
    _Fault("failed", "account", (401, 402)),
    _Fault("failed", "account", words=_NO_ACCOUNT),
    _Fault("rejected", "request", (403, 404), r"flagged|support image input"),
    _Fault("unsupported", "request", (404,), r"no endpoints found that", _ENFORCING),
    _Fault("failed", "unclear", (403,), r"<html"),  # A firewall's page, which one prompt can set off.
    _Fault("failed", "account", (403,)),
    _Fault("failed", "service", (404,)),
    _Fault("too_long", "request", (413,)),
    _Fault("too_long", "request", (429,), r"request too large"),
    _Fault("busy", "service", (429,)),
    _Fault("failed", "service", _SERVERS_OWN, _NOT_LOADED),
    _Fault("failed", "service", words=r"requires more system memory"),
    _Fault("busy", "service", _SERVERS_OWN, r"runner process has terminated|overloaded"),
    _Fault("too_long", "request", words=r"context[_ ](?:length|size|window|limit)|maximum model length"),
    _Fault("too_long", "request", words=r"(?:prompt|input) is too long|input token count.{0,30} exceeds"),
    # A history whose calls and results do not match says nothing of what the model can do.
    _Fault("rejected", "request", _BAD_REQUEST, _UNPAIRED_CALL),
    _Fault("rejected", "request", _BAD_REQUEST, r"thought.?signature|reasoning_content|thinking.? block"),
    _Fault("unsupported", "request", _REFUSAL, rf"{_NO_IMAGE}(?:{_FORMAT}|output_config)", ("schema",)),
    _Fault("unsupported", "request", _REFUSAL, r"union type|optional param", ("schema",)),
    _Fault("unsupported", "request", _REFUSAL, rf"{_NO_IMAGE}(?:{_FORMAT}|json_object|json mode)", ("json",)),
    _Fault("unsupported", "request", _REFUSAL, rf"{_NO_IMAGE}(?:tool|function|schema|grammar)", ("tool",)),
    _Fault("rejected", "request", _BAD_REQUEST),
    # Local servers report a schema that they cannot compile as a fault of their own.
    _Fault("unsupported", "request", (), _NOT_COMPILED, _ENFORCING),
    _Fault("busy", "unclear", (200, 408, 500, 502, 504)),
    _Fault("busy", "service", (409, *_SERVERS_OWN)),
    _Fault("failed", "service"),
)


@dataclass
class ServiceFault(Exception):
    """An error that the server sent. `status` is 200 when it came in the midst of a reply."""

    status: int
    body: object
    headers: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def _layers(self) -> list[dict[str, Any]]:
        """The error, and after it the one that a router got from its provider."""
        layers = [_error_in(self.body)]
        if isinstance(metadata := layers[0].get("metadata"), dict) and (raw := metadata.get("raw")):
            with suppress(ValueError, TypeError):
                raw = json.loads(raw)
            layers.append(_error_in(raw))
        return layers

    @cached_property
    def message(self) -> str:
        return ": ".join(str(layer.get("message", layer) or "") for layer in self._layers)

    @cached_property
    def said(self) -> str:
        """All the words that tell what the error is about, on one line."""
        marks = [layer.get(name) for layer in self._layers for name in ("param", "code", "type", "details")]
        parts = (str(part or "")[: 4 * _LONGEST_MESSAGE] for part in (self.message, *marks))
        return " ".join(" ".join(parts).split())

    @property
    def rejected(self) -> bool:
        return self.status in _BAD_REQUEST

    @property
    def about_cap(self) -> bool:
        """The cap on output tokens is more than the model, or what is left of its context, allows."""
        return self.rejected and bool(_ABOUT_CAP.search(self.message))

    def models_own(self) -> Parts | None:
        """What the model wrote, where the service turned its mistake into an error."""
        for layer in self._layers:
            written = layer.get("failed_generation")
            if isinstance(written, str) or layer.get("code") in ("json_validate_failed", "tool_use_failed"):
                if str(written).startswith("max completion tokens reached"):
                    return Parts(text="", finish_reason="length")
                return Parts(text=str(written or ""), finish_reason=None if written else ABORTED)
        if unparsed := _UNPARSED_CALL.match(self.message):  # Ollama does not say which tool was called.
            calls = (NativeCall("", unparsed[1]),) if unparsed[1] else ()
            return Parts(text="", finish_reason=None if calls else ABORTED, calls=calls)
        if "token repeat limit" in self.message:
            return Parts(text="", finish_reason=ABORTED)
        return None

    def kind(self, request: Request) -> BackendKind:
        kind = self._rule(request).kind
        if kind in ("busy", "failed") and (advice := self.headers.get("x-should-retry")):
            return "busy" if advice == "true" and self._rule(request).blame != "account" else "failed"
        return kind

    def error(self, request: Request, name: str, keys: Iterable[object], hint: str = "") -> BackendError:
        kind = self.kind(request)
        status = "failed while replying" if self.status == 200 else f"answered HTTP {self.status}"
        said = cleaned(self.message, keys)
        if 300 <= self.status < 400:
            hint = "it is a redirect: check the base URL"
        return BackendError(
            f"{name} {status}{said and f': {said}'}{hint and f'; {hint}'}",
            kind=kind,
            blame=self._rule(request).blame,
            status=None if self.status == 200 else self.status,
            retryable=kind == "busy",
            retry_after=None if (wait := self._wait()) is None else min(wait, _LONGEST_WAIT),
        )

    def _rule(self, request: Request) -> _Fault:
        code = self._layers[0].get("code")
        status = code if self.status == 200 and isinstance(code, int) and 400 <= code < 600 else self.status
        return next(
            rule
            for rule in _RULES
            if (not rule.statuses or status in rule.statuses)
            and (not rule.modes or request.mode in rule.modes)
            and re.search(rule.words, self.said, re.I)
        )

    def _wait(self) -> float | None:
        for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            if re.fullmatch(r"[0-9]+(\.[0-9]*)?", given := self.headers.get(name, "")):
                return float(given) * unit
        with suppress(ValueError, OverflowError):
            then = parsedate_to_datetime(self.headers.get("retry-after", "")).timestamp()
            return max(0.0, then - time.time())
        told = re.search(r"(?:retryDelay': '|retry in )([0-9]+(?:\.[0-9]+)?)s", self.said)  # Gemini's ways.
        return float(told[1]) if told else None


def _error_in(body: object) -> dict[str, Any]:
    error = body[0] if isinstance(body, list) and body else body
    error = error.get("error") or error if isinstance(error, dict) else error
    return error if isinstance(error, dict) else {"message": error}


def cleaned(text: str, keys: Iterable[object] = ()) -> str:
    """A server's or a library's words on one short line, without keys and passwords."""
    for key in keys:
        # A shorter one is a placeholder, such as "ollama", that may be an ordinary word of the message.
        if isinstance(key, str) and len(key.strip()) >= 8:
            text = text.replace(key.strip(), "***")
    line = " ".join(_SECRETS.sub("***", text[: 4 * _LONGEST_MESSAGE]).split())
    return "".join(c if c.isprintable() else "?" for c in line[:_LONGEST_MESSAGE])
