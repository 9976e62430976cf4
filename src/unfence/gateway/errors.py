"""Every way in which a request can fail, as an HTTP status and OpenAI's error form."""

from __future__ import annotations

import logging
import math
import re
from typing import Any

from unfence import BackendError, ReplyError, TargetError

_UPSTREAM_STATUS = re.compile(r"\S+ answered HTTP (404|429)\b")
_BY_BACKEND_KIND = {
    "too_long": (400, "context_length_exceeded"),
    "rejected": (400, "upstream_rejected"),
    "unsupported": (400, "upstream_rejected"),
    "busy": (503, "upstream_busy"),
    "timeout": (504, "upstream_timeout"),
    "unreachable": (502, "upstream_unreachable"),
    "failed": (502, "upstream_failed"),
}
# A 401 or 403 is not passed on: the caller would take it to be about their own key.
_BY_UPSTREAM_STATUS = {("failed", "404"): (404, "model_not_found"), ("busy", "429"): (429, "upstream_busy")}


class HttpError(Exception):
    """`param` is the part of the request that is at fault."""

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers: dict[str, str] = {}
        group = (
            "invalid_reply" if status == 422 else "server_error" if status >= 500 else "invalid_request_error"
        )
        self.error: dict[str, Any] = {"message": message, "type": group, "param": param, "code": code}


def invalid(param: str | None, problem: str) -> HttpError:
    return HttpError(400, "invalid_value", f"{param}: {problem}" if param else problem, param)


def unsupported(param: str, reason: str = "the gateway does not support this") -> HttpError:
    return HttpError(400, "unsupported_parameter", f"{param}: {reason}", param)


def http_error(error: Exception) -> HttpError:
    match error:
        case HttpError():
            return error
        case ReplyError():
            refusal = HttpError(422, error.kind, str(error))
            refusal.error |= error.to_dict()
            return refusal
        case TargetError():
            return invalid(None, str(error))
        case BackendError():
            return _of_upstream(error)
    logging.getLogger("unfence").error("the gateway failed on a request", exc_info=error)
    return HttpError(500, "internal_error", "the gateway failed; its standard error has the cause")


def _of_upstream(error: BackendError) -> HttpError:
    told = _UPSTREAM_STATUS.match(str(error))
    status, code = _BY_UPSTREAM_STATUS.get(
        (error.kind, told[1] if told else ""), _BY_BACKEND_KIND[error.kind]
    )
    failure = HttpError(status, code, str(error))
    failure.headers["x-should-retry"] = str(error.retryable).lower()
    if error.retry_after is not None:
        failure.headers["retry-after"] = str(math.ceil(error.retry_after))
    return failure
