"""The user's own `check`: what its outcome means."""

from __future__ import annotations

from dataclasses import replace
from inspect import isawaitable, iscoroutine, iscoroutinefunction
from typing import TypeVar

from unfence.errors import Problem, ReplyError
from unfence.reply.options import Check
from unfence.result import Result

T = TypeVar("T")

_NEEDS_ASYNC_CLIENT = "an async check needs AsyncClient"


def not_async(check: Check) -> None:
    if iscoroutinefunction(check):
        raise TypeError(_NEEDS_ASYNC_CLIENT)


def run_check(check: Check, value: object, reply: str | None) -> None:
    try:
        outcome = check(value)
        if isawaitable(outcome):
            if iscoroutine(outcome):
                outcome.close()
            raise TypeError(_NEEDS_ASYNC_CLIENT)
        heed(outcome, value)
    except ValueError as error:
        raise _check_error(error, reply) from error


def heed(outcome: object, value: object) -> None:
    """Raises `ValueError` if what a check returned refuses the value, and `TypeError` if it is no verdict."""
    if outcome is False:
        raise ValueError
    if outcome is None or outcome is True or outcome is value:
        return
    # A string may be a complaint or a cleaned value, and 0 may be success or "false".
    if type(outcome) is not type(value) or outcome != value:
        raise TypeError(
            f"the check returned a value of type {type(outcome).__name__}, which is no verdict; to refuse an"
            " answer, raise ValueError or return False, and to accept it, return None or True"
        )


def checked(result: Result[T], check: Check | None) -> Result[T]:
    if check is not None and result.ok:
        try:
            run_check(check, result.value, result.reply)
        except ReplyError as error:
            if error.kind != "check":
                raise
            return replace(result, _value=None, error=error)
    return result


def failed_check(result: Result[T], error: ValueError) -> Result[T]:
    return replace(result, _value=None, error=_check_error(error, result.reply))


def _check_error(error: ValueError, reply: str | None) -> ReplyError:
    return ReplyError("check", [Problem(str(error) or "the check refused the answer", ())], reply)
