"""What the cache keeps of a run: its valid reply, under all that was sent. It is parsed again on use."""

from __future__ import annotations

import dataclasses
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import FunctionType, MethodType, ModuleType

from unfence.reply.reply import NativeCall, Reply, Token
from unfence.wire.request import MODES, Mode

_FORMAT = 1


@dataclass(frozen=True)
class CachedReply:
    reply: Reply
    mode: Mode
    run_id: str
    """Of the run that paid for it."""
    analysis: str | None = None

    def to_text(self) -> str:
        reply = self.reply
        return json.dumps(
            {
                "format": _FORMAT,
                "text": reply.text,
                "finish_reason": reply.finish_reason,
                "reasoning": reply.reasoning,
                "calls": [[call.name, call.arguments, call.id] for call in reply.calls],
                "tokens": [[token.text, token.logprob] for token in reply.tokens],
                "mode": self.mode,
                "run": self.run_id,
                "analysis": self.analysis,
            }
        )

    @classmethod
    def of(cls, text: str | None) -> CachedReply | None:
        """None for no entry, a damaged one, and one of a later release."""
        try:
            kept = json.loads(text or "")
            if kept["format"] != _FORMAT or kept["mode"] not in MODES:
                return None
            reply = Reply(
                kept["text"],
                kept["finish_reason"],
                reasoning=kept["reasoning"],
                calls=tuple(NativeCall(*call) for call in kept["calls"]),
                tokens=tuple(Token(*token) for token in kept["tokens"]),
            )
            return cls(reply, kept["mode"], kept["run"], kept["analysis"])
        except (ValueError, LookupError, TypeError):
            return None


def key_of(*sent: object) -> str:
    return json.dumps(sent, default=_plain)


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return sorted(map(repr, value)) if isinstance(value, set | frozenset) else repr(value)


def signature_of(model: object, depth: int = 4) -> list[object]:
    """What tells two models of the user's apart that share a name, as all lambdas do.

    That is the constants of each, and the strings and floats in what it uses. There, a whole number is
    mostly a count of calls.
    """
    if isinstance(model, str | float):
        return [model]
    if not depth or isinstance(model, type | ModuleType):
        return []
    if isinstance(model, partial):
        held = [model.func, *_constants(*model.args, *model.keywords.values())]
    elif isinstance(model, MethodType):
        held = [model.__self__, model.__func__]
    elif isinstance(model, FunctionType):
        code = model.__code__
        held = [model.__qualname__, *code.co_names, *map(model.__globals__.get, code.co_names)]
        held += _constants(
            *code.co_consts, *(model.__defaults__ or ()), *(model.__kwdefaults__ or {}).values()
        )
        for cell in model.__closure__ or ():
            with suppress(ValueError):  # A variable that has no value yet.
                held.append(cell.cell_contents)
    else:
        held = [type(model).__qualname__, *getattr(model, "__dict__", {}).values()]
    return [each for value in held for each in signature_of(value, depth - 1)]


def _constants(*values: object) -> list[object]:
    return [repr(value) if isinstance(value, int) else value for value in values]
