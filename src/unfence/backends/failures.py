"""What can go wrong between here and a service, as a `BackendError` that holds no key."""

from __future__ import annotations

from collections.abc import Iterable

from unfence.errors import BackendError
from unfence.wire.faults import cleaned
from unfence.wire.request import Request


def timed_out(name: str, request: Request) -> BackendError:
    message = f"{name} did not finish its reply in {request.timeout or 0:g} s; raise the timeout"
    return BackendError(message, kind="timeout", retryable=True)


def lost(name: str, cause: object, keys: Iterable[object] = ()) -> BackendError:
    return BackendError(
        f"{name} broke off: {cleaned(str(cause), keys)}", kind="busy", blame="unclear", retryable=True
    )


def unsendable_key(name: str) -> BackendError:
    return BackendError(f"{name}: the key or a header holds a character that cannot be sent", blame="account")


def foreign(name: str, where: object) -> BackendError:
    return BackendError(f"{name}: what {cleaned(str(where))} sent is not a chat reply; check the base URL")
