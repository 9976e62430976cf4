"""`parse` and `try_parse`. No I/O happens here or below."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Hashable
from dataclasses import replace
from inspect import isawaitable, iscoroutine, iscoroutinefunction
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, get_args, overload

from unfence.data.extract import DataReader
from unfence.data.validate import validator_for
from unfence.errors import Problem, ReplyError
from unfence.reply.reasoning import is_ordinary, set_reasoning_aside
from unfence.result import Limits, Pick, Result, Trail
from unfence.targets import Code

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from unfence.code.extract import CodeReader

T = TypeVar("T")
Check = Callable[[Any], object]

_DEFAULT_LIMITS = Limits()
_PICKS = get_args(Pick)
_MOST_TARGETS = 256
_readers: dict[Hashable, tuple[DataReader | CodeReader, object]] = {}


class ParseOptions(TypedDict, total=False):
    pick: Pick
    repair: bool
    finish_reason: str | None
    check: Check | None
    context: Any
    limits: Limits


@overload
def parse(reply: str | None, target: Code, **options: Unpack[ParseOptions]) -> str: ...
@overload
def parse(
    reply: str | None, target: dict[str, Any] | None = None, **options: Unpack[ParseOptions]
) -> Any: ...
@overload
def parse(reply: str | None, target: TypeForm[T], **options: Unpack[ParseOptions]) -> T: ...
def parse(
    reply: str | None,
    target: Any = None,
    *,
    pick: Pick = "auto",
    repair: bool = True,
    finish_reason: str | None = None,
    check: Check | None = None,
    context: Any = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> Any:
    """The validated answer in a model's reply. Raises `ReplyError` if there is none.

    `target` is a type that Pydantic validates, a JSON Schema, `Code`, or None for any JSON.
    """
    value = _read(reply, target, pick, repair, finish_reason, check, context, limits, None)
    if check is not None:
        _run_check(check, value, reply)
    return value


@overload
def try_parse(reply: str | None, target: Code, **options: Unpack[ParseOptions]) -> Result[str]: ...
@overload
def try_parse(
    reply: str | None, target: dict[str, Any] | None = None, **options: Unpack[ParseOptions]
) -> Result[Any]: ...
@overload
def try_parse(reply: str | None, target: TypeForm[T], **options: Unpack[ParseOptions]) -> Result[T]: ...
def try_parse(
    reply: str | None,
    target: Any = None,
    *,
    pick: Pick = "auto",
    repair: bool = True,
    finish_reason: str | None = None,
    check: Check | None = None,
    context: Any = None,
    limits: Limits = _DEFAULT_LIMITS,
) -> Result[Any]:
    """As `parse`, but a bad reply raises nothing: the `Result` says what was done and what was wrong."""
    trail = Trail()
    value = error = None
    try:
        value = _read(reply, target, pick, repair, finish_reason, check, context, limits, trail)
    except ReplyError as refusal:
        error = refusal
    repairs = tuple(sorted(trail.repairs, key=lambda each: each.offset)) if repair else ()
    passed_over = tuple(sorted(trail.passed_over, key=lambda each: each.span))
    result = Result(
        reply,
        value,
        error,
        trail.span,
        repairs,
        passed_over,
        tuple(trail.unchecked),
        target,
        pick,
        repair,
        finish_reason,
    )
    return checked(result, check)


def checked(result: Result[T], check: Check | None) -> Result[T]:
    """`result` after the user's own gate."""
    if check is not None and result.ok:
        try:
            _run_check(check, result.value, result.reply)
        except ReplyError as error:
            if error.kind != "check":
                raise
            return replace(result, _value=None, error=error)
    return result


def failed_check(result: Result[T], error: ValueError) -> Result[T]:
    return replace(result, _value=None, error=_check_error(error, result.reply))


def prepare(target: object) -> DataReader | CodeReader:
    """What is derived from a target, built once. Raises `TargetError` for one that cannot be used."""
    key: Any = target if isinstance(target, type) else _key(target)
    entry = _readers.get(key)
    if entry is None:
        if isinstance(target, DataReader):
            return target
        if len(_readers) >= _MOST_TARGETS:
            for oldest in list(_readers)[: _MOST_TARGETS // 4]:
                _readers.pop(oldest, None)
        # The target is kept so that no other object can take over an id in its key.
        entry = _readers[key] = _new_reader(target), target
    return entry[0]


def _key(target: object) -> Hashable:
    """By ordered content: `==` takes `{"const": 1}` for `{"const": True}`, and `A | B` for `B | A`."""
    if isinstance(target, dict):
        try:
            return marshal.dumps(target, 2)
        except ValueError:
            return repr(target)
    if target is None or isinstance(target, Code):
        return target
    if type(target) in (str, int, float, bool):
        return repr(target)
    if arguments := get_args(target):
        return id(type(target)), _key(getattr(target, "__origin__", None)), *map(_key, arguments)
    return (id(target),)


def _new_reader(target: object) -> DataReader | CodeReader:
    if isinstance(target, Code):
        from unfence.code.extract import CodeReader

        return CodeReader(target)
    reader = DataReader(validator_for(target), _gate_field)
    for code in reader.code_fields:
        prepare(code)
    return reader


def _gate_field(target: Code, text: str, repair: bool, trail: Trail) -> str:
    reader = prepare(target)
    assert not isinstance(reader, DataReader)
    return reader.read_field(text, repair=repair, trail=trail)


def _read(
    reply: str | None,
    target: object,
    pick: Pick,
    repair: bool,
    finish_reason: str | None,
    check: Check | None,
    context: Any,
    limits: Limits,
    trail: Trail | None,
) -> Any:
    reader = prepare(target)
    if pick != "auto" and (pick not in _PICKS or (pick == "all" and isinstance(reader, DataReader))):
        raise ValueError(f'pick is "auto", "first", "last", "largest" or, for code, "all"; got {pick!r}')
    if check is not None and iscoroutinefunction(check):
        raise _async_check()
    if not isinstance(reply, str):
        if reply is not None:
            raise TypeError(f"a reply is a str or None; got {type(reply).__name__}")
    elif len(reply) > limits.size:
        problem = Problem(f"the reply has {len(reply):,} characters; the limit is {limits.size:,}")
        raise ReplyError("too_large", [problem], reply)
    elif isinstance(reader, DataReader) and (finish_reason is None or is_ordinary(finish_reason)):
        if clean := reader.read_clean(reply, context, limits):
            if trail is not None:
                trail.span = clean[1]
            return clean[0]
    trail = trail or Trail()
    try:
        spoken = set_reasoning_aside(reply or "", finish_reason, trail)
        if spoken.cut and not spoken.text.strip():
            raise ReplyError("truncated", [Problem("the token limit was reached before any answer")])
        if isinstance(reader, DataReader):
            return reader.read(spoken, pick=pick, repair=repair, context=context, limits=limits, trail=trail)
        return reader.read(spoken, pick=pick, repair=repair, trail=trail)
    except RecursionError:
        raise ReplyError(
            "too_large", [Problem("the answer is nested too deeply to validate")], reply
        ) from None
    except ReplyError as error:
        error.reply = reply
        if error.kind == "no_answer" and spoken.cut:
            error.kind = "truncated"
        raise


def _run_check(check: Check, value: object, reply: str | None) -> None:
    try:
        outcome = check(value)
    except ValueError as error:
        raise _check_error(error, reply) from error
    if isawaitable(outcome):
        if iscoroutine(outcome):
            outcome.close()
        raise _async_check()
    if outcome is False:
        raise _check_error(ValueError(), reply)


def _check_error(error: ValueError, reply: str | None) -> ReplyError:
    return ReplyError("check", [Problem(str(error) or "the check refused the answer", ())], reply)


def _async_check() -> TypeError:
    return TypeError("an async check needs AsyncClient")
