"""Turn a language model's reply into a validated value or validated code, or fail loudly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unfence.errors import BackendError, Problem, ReplyError, TargetError, UnfenceError

if TYPE_CHECKING:
    from unfence.backends import Image
    from unfence.checks.command_check import CommandCheck
    from unfence.client.clients import AsyncClient, Client, ask
    from unfence.client.outcome import Outcome
    from unfence.client.run import (
        Attempt,
        AttemptsExhausted,
        DocumentFailed,
        DocumentStopped,
        Done,
        Partial,
        Retry,
        Run,
    )
    from unfence.client.settings import Options
    from unfence.code.blocks import blocks
    from unfence.documents.document import Document
    from unfence.files import Changes, Files
    from unfence.languages.sanitize import sanitize
    from unfence.parsing import parse, try_parse
    from unfence.reply.fences import Block
    from unfence.reply.options import ParseOptions
    from unfence.reply.reply import Reply
    from unfence.result import Evidence, Limits, PassedOver, Pick, Repair, Result, Span
    from unfence.schema.annotations import After, Code, Compiler, DateOrder, DecimalMark, Quoted, Synonyms
    from unfence.schema.flatten import Flat, flatten
    from unfence.schema.lint import Advice, lint
    from unfence.schema.target_of import TargetOf
    from unfence.streaming import Item, Stream
    from unfence.targets.prepare import prepare
    from unfence.tools import ToolCall, Tools, Turn
    from unfence.wire.request import Mode

# Loaded on first use, so that a program pays only for the packages that it uses.
_HOMES = {
    "backends": ("Image",),
    "backends.protocol": ("Mode",),
    "client.clients": ("AsyncClient", "Client", "ask"),
    "client.outcome": ("Outcome",),
    "client.run": (
        "Attempt",
        "AttemptsExhausted",
        "DocumentFailed",
        "DocumentStopped",
        "Done",
        "Partial",
        "Retry",
        "Run",
    ),
    "client.settings": ("Options",),
    "documents.document": ("Document",),
    "languages.sanitize": ("sanitize",),
    "files": ("Changes", "Files"),
    "checks.command_check": ("CommandCheck",),
    "schema.annotations": ("After", "Code", "Compiler", "DateOrder", "DecimalMark", "Quoted", "Synonyms"),
    "reply.options": ("ParseOptions",),
    "parsing": ("parse", "try_parse"),
    "reply.fences": ("Block",),
    "code.blocks": ("blocks",),
    "reply.reply": ("Reply",),
    "result": ("Evidence", "Limits", "PassedOver", "Pick", "Repair", "Result", "Span"),
    "schema.lint": ("Advice", "lint"),
    "schema.flatten": ("Flat", "flatten"),
    "streaming": ("Item", "Stream"),
    "schema.target_of": ("TargetOf",),
    "targets.prepare": ("prepare",),
    "tools": ("ToolCall", "Tools", "Turn"),
}

__all__ = [
    "Advice",
    "After",
    "AsyncClient",
    "Attempt",
    "AttemptsExhausted",
    "BackendError",
    "Block",
    "Changes",
    "Client",
    "Code",
    "CommandCheck",
    "Compiler",
    "DateOrder",
    "DecimalMark",
    "Document",
    "DocumentFailed",
    "DocumentStopped",
    "Done",
    "Evidence",
    "Files",
    "Flat",
    "Image",
    "Item",
    "Limits",
    "Mode",
    "Options",
    "Outcome",
    "ParseOptions",
    "Partial",
    "PassedOver",
    "Pick",
    "Problem",
    "Quoted",
    "Repair",
    "Reply",
    "ReplyError",
    "Result",
    "Retry",
    "Run",
    "Span",
    "Stream",
    "Synonyms",
    "TargetError",
    "TargetOf",
    "ToolCall",
    "Tools",
    "Turn",
    "UnfenceError",
    "ask",
    "blocks",
    "flatten",
    "lint",
    "parse",
    "prepare",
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
