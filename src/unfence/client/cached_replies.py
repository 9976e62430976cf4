"""What the cache keeps of a run: its valid reply, under all that was sent. It is parsed again on use."""

from __future__ import annotations

import dataclasses
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import FunctionType, MethodType

from unfence.backends.protocol import MODES, Mode
from unfence.reply.reply import NativeCall, Reply, Token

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


def signature_of(model: object) -> list[object]:
    """What tells two models of the user's apart that share a name, as all lambdas do: the strings in each."""
    if isinstance(model, partial):
        return [*signature_of(model.func), *_strings(*model.args, *model.keywords.values())]
    if isinstance(model, MethodType):
        return [*signature_of(model.__self__), *signature_of(model.__func__)]
    if not isinstance(model, FunctionType):
        return [type(model).__qualname__, *_strings(*getattr(model, "__dict__", {}).values())]
    code = model.__code__
    outer = [*(model.__defaults__ or ())]
    for cell in model.__closure__ or ():
        with suppress(ValueError):  # A variable that has no value yet.
            outer.append(cell.cell_contents)
    named = [model.__globals__.get(name) for name in code.co_names]
    return [model.__qualname__, *code.co_names, *_strings(*code.co_consts, *outer, *named)]


def _strings(*values: object) -> list[str]:
    return [value for value in values if isinstance(value, str)]
