"""Turn a language model's reply into a validated value or validated code, or fail loudly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unfence.errors import AttemptsExhausted, BackendError, Problem, ReplyError, TargetError, UnfenceError
from unfence.result import Limits, PassedOver, Repair, Result, Span
from unfence.targets import Code, Synonyms

if TYPE_CHECKING:
    from unfence.asking.client import AsyncClient, Client, ask
    from unfence.asking.run import Attempt, Done, Partial, Retry, Run
    from unfence.backends import Image
    from unfence.code.sanitize import sanitize
    from unfence.parsing import parse, try_parse
    from unfence.reply.fences import Block, blocks
    from unfence.schema.advice import Advice, lint
    from unfence.schema.flat import Flat, flatten
    from unfence.streaming import Stream

# Loaded on first use, so that a program pays only for the rooms that it enters.
_HOMES = {
    "asking.client": ("AsyncClient", "Client", "ask"),
    "asking.run": ("Attempt", "Done", "Partial", "Retry", "Run"),
    "backends": ("Image",),
    "code.sanitize": ("sanitize",),
    "parsing": ("parse", "try_parse"),
    "reply.fences": ("Block", "blocks"),
    "schema.advice": ("Advice", "lint"),
    "schema.flat": ("Flat", "flatten"),
    "streaming": ("Stream",),
}

__all__ = [
    "Advice",
    "AsyncClient",
    "Attempt",
    "AttemptsExhausted",
    "BackendError",
    "Block",
    "Client",
    "Code",
    "Done",
    "Flat",
    "Image",
    "Limits",
    "Partial",
    "PassedOver",
    "Problem",
    "Repair",
    "ReplyError",
    "Result",
    "Retry",
    "Run",
    "Span",
    "Stream",
    "Synonyms",
    "TargetError",
    "UnfenceError",
    "ask",
    "blocks",
    "flatten",
    "lint",
    "parse",
    "sanitize",
    "try_parse",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"unfence.{home}"), name)
                return value
        raise AttributeError(f"module 'unfence' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
