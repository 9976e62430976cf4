"""Every way in which a request can fail, as an HTTP status and a code."""

from __future__ import annotations

import logging
import math

from unfence import BackendError, ReplyError, TargetError
from unfence.wire.http_error import HttpError, invalid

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
_BY_UPSTREAM_STATUS: dict[tuple[str, int | None], tuple[int, str]] = {
    ("failed", 404): (404, "model_not_found"),
    ("busy", 429): (429, "upstream_busy"),
}


def http_error(error: Exception) -> HttpError:
    match error:
        case HttpError():
            return error
        case ReplyError():
            return HttpError(422, error.kind, str(error), details=error.to_dict())
        case TargetError():
            return invalid(None, str(error))
        case BackendError():
            return _of_upstream(error)
    logging.getLogger("unfence").error("the gateway failed on a request", exc_info=error)
    return HttpError(500, "internal_error", "the gateway failed; its standard error has the cause")


def broken_off() -> BackendError:
    return BackendError("the upstream gave up on the reply before its end", retryable=True)


def _of_upstream(error: BackendError) -> HttpError:
    status, code = _BY_UPSTREAM_STATUS.get((error.kind, error.status), _BY_BACKEND_KIND[error.kind])
    headers = {"x-should-retry": str(error.retryable).lower()}
    if error.retry_after is not None:
        headers["retry-after"] = str(math.ceil(error.retry_after))
    return HttpError(status, code, str(error), headers=headers)
