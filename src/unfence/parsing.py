"""`parse` and `try_parse`. No I/O happens here or below."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from unfence.checks.users_check import checked, not_async, run_check
from unfence.errors import Problem, ReplyError, TargetError
from unfence.evidence import NEEDS_SOURCE
from unfence.reply.options import DEFAULT_LIMITS, Check, ParseOptions, Reading
from unfence.reply.reply import Reply
from unfence.reply.scan import outline_of
from unfence.reply.template_tokens import refuse_unknown_tokens
from unfence.result import Limits, Pick, Result, Trail
from unfence.schema.target_of import TargetOf, as_given
from unfence.targets.prepare import prepared
from unfence.targets.protocol import NOT_QUICK, Target
from unfence.wire.ending import AFTER_CALLS, ending_of

if TYPE_CHECKING:
    from typing_extensions import TypeForm

T = TypeVar("T")


@overload
def parse(reply: object, target: TargetOf[T], **options: Unpack[ParseOptions]) -> T: ...
@overload
def parse(reply: object, target: dict[str, Any] | None = None, **options: Unpack[ParseOptions]) -> Any: ...
@overload
def parse(reply: object, target: TypeForm[T], **options: Unpack[ParseOptions]) -> T: ...
def parse(
    reply: object,
    target: Any = None,
    *,
    pick: Pick = "auto",
    repair: bool = True,
    finish_reason: str | None = None,
    check: Check | None = None,
    context: Any = None,
    limits: Limits = DEFAULT_LIMITS,
    source: str | None = None,
) -> Any:
    """The validated answer in a model's reply. Raises `ReplyError` if there is none.

    `reply` is text, None, or what `Reply.of` takes. `target` is a type that Pydantic validates, a JSON
    Schema, `Code`, `Tools`, `Files`, or None for any JSON.
    """
    reader = prepared(target)
    text, response = (reply, None) if type(reply) is str else _text_of(reply, reader)
    if response is not None:
        finish_reason = finish_reason or response.finish_reason
    if check is not None:
        not_async(check)
    value = _read(text, response, reader, finish_reason, (pick, repair, context, limits, source), None)
    if check is not None:
        run_check(check, value, text)
    return value


@overload
def try_parse(reply: object, target: TargetOf[T], **options: Unpack[ParseOptions]) -> Result[T]: ...
@overload
def try_parse(
    reply: object, target: dict[str, Any] | None = None, **options: Unpack[ParseOptions]
) -> Result[Any]: ...
@overload
def try_parse(reply: object, target: TypeForm[T], **options: Unpack[ParseOptions]) -> Result[T]: ...
def try_parse(
    reply: object,
    target: Any = None,
    *,
    pick: Pick = "auto",
    repair: bool = True,
    finish_reason: str | None = None,
    check: Check | None = None,
    context: Any = None,
    limits: Limits = DEFAULT_LIMITS,
    source: str | None = None,
) -> Result[Any]:
    """As `parse`, but a bad reply raises nothing: the `Result` says what was done and what was wrong."""
    reader = prepared(target)
    text, response = (reply, None) if type(reply) is str else _text_of(reply, reader)
    if response is not None:
        finish_reason = finish_reason or response.finish_reason
    if check is not None:
        not_async(check)
    trail = Trail()
    value = error = None
    try:
        value = _read(text, response, reader, finish_reason, (pick, repair, context, limits, source), trail)
    except ReplyError as refusal:
        error = refusal
    if not repair:
        trail.repairs.clear()  # They were needed, and not made.
    result = Result.of(
        trail,
        reply=text,
        _value=value,
        error=error,
        target=as_given(target),
        pick=pick,
        repair=repair,
        finish_reason=finish_reason,
        source=source,
    )
    if source is not None and error is None and trail.locate:
        from unfence.evidence.support import LaterEvidence, evidence_of

        vars(result)["evidence"] = (LaterEvidence if trail.locate_can_wait else evidence_of)(result)
    return result if check is None else checked(result, check)


def _text_of(reply: object, target: Target[Any]) -> tuple[str | None, Reply | None]:
    if reply is None or isinstance(reply, str):
        return reply, None
    response = Reply.of(reply)
    return target.text_of(response), response


def _read(
    text: str | None,
    response: Reply | None,
    target: Target[Any],
    finish_reason: str | None,
    options: tuple[Pick, bool, Any, Limits, str | None],
    trail: Trail | None,
) -> Any:
    pick, repair, context, limits, source = options
    if pick not in target.picks:
        raise ValueError(f'pick is "auto", "first", "last", "largest" or, for code, "all"; got {pick!r}')
    if source is not None and not isinstance(source, str):
        raise TypeError(f"source is the text that the answer is drawn from; got {type(source).__name__}")
    if text is not None:
        if source is None and target.needs_source:
            raise TargetError(NEEDS_SOURCE)
        if len(text) > limits.size:
            problem = Problem(f"the reply has {len(text):,} characters; the limit is {limits.size:,}")
            raise ReplyError("too_large", [problem], text)
        stands_alone = not (target.needs_source or (response and response.tool_results))
        if repair and stands_alone and (finish_reason is None or _is_plain_stop(finish_reason)):
            if (value := target.read_quickly(text, context, limits, trail)) is not NOT_QUICK:
                return value
    return _read_outline(text, response, target, finish_reason, Reading._make(options), trail or Trail())


def _is_plain_stop(finish_reason: str) -> bool:
    return ending_of(finish_reason) == "finished" and finish_reason not in AFTER_CALLS


def _read_outline(
    text: str | None,
    response: Reply | None,
    target: Target[Any],
    finish_reason: str | None,
    reading: Reading,
    trail: Trail,
) -> Any:
    outline = None
    try:
        outline = outline_of(text or "", finish_reason, trail, response)
        if outline.cut and not outline.text.strip():
            raise ReplyError("truncated", [Problem("the token limit was reached before any answer")])
        value = target.read(outline, reading, trail)
        if outline.unknown_tokens:
            refuse_unknown_tokens(outline, trail.span)
        return value
    except RecursionError:
        raise ReplyError(
            "too_large", [Problem("the answer is nested too deeply to validate")], text
        ) from None
    except ReplyError as error:
        error.reply = text
        if outline and error.kind == "no_answer":
            if outline.cut:
                error.kind = "truncated"
            elif outline.unknown_tokens:
                refuse_unknown_tokens(outline, None)
        raise
