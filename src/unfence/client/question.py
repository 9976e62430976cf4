"""A target as the dialogue sees it: how it can be asked for, and how a reply to it is read."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from unfence.backends.blocking import settled
from unfence.backends.protocol import Service
from unfence.client import told_tools
from unfence.client.confidence import by_tokens
from unfence.client.copying import for_copying, with_written_numbers
from unfence.client.prompts import messages_of, users_text
from unfence.client.settings import DEFAULTS, Options
from unfence.client.watcher import Watcher
from unfence.errors import Kind, Problem, ReplyError
from unfence.parsing import try_parse
from unfence.reply.options import Reading
from unfence.reply.reply import Reply
from unfence.reply.scan import outline_of
from unfence.result import Result, Trail
from unfence.schema.describe import tell_shape
from unfence.schema.model import Schema, takes_only_objects
from unfence.streaming import Item, Stream, items_of
from unfence.targets.prepare import prepared
from unfence.wire.ending import ending_of, was_broken_off
from unfence.wire.history import Message, with_note
from unfence.wire.request import WITH_SCHEMA, Mode, Request


class Question:
    def __init__(self, target: Any, settings: Options) -> None:
        self.target = target
        self._settings = settings = DEFAULTS | settings
        self._reading: Any = {name: settings[name] for name in Reading._fields}  # type: ignore[literal-required]
        try_parse(None, target, **self._reading)  # A bad target or pick fails before any call.
        nested = prepared(target)
        self._form = nested.flattened() if settings["flat"] else nested
        self.flat = self._form is not nested
        self.schema = self._form.schema
        self._converts = settings["repair"] and self._form.converts

    @cached_property
    def key(self) -> str:
        """The same for questions that a server takes, or refuses, alike."""
        return json.dumps(self.schema, default=str)

    def offered_by(self, service: Service) -> Sequence[Mode]:
        return service.modes

    def modes(self, offered: Sequence[Mode]) -> list[Mode]:
        """The modes to try, in order."""
        wanted = self._settings["mode"]
        if not (self._form.is_json and offered):
            return ["text"]
        if wanted == "auto":
            return [mode for mode in offered if self._suits(mode)] or ["text"]
        # A client's mode may be meant for its other targets.
        return [wanted if self.schema is not None or wanted == "text" else "json"]

    def asked(self, request: Request, *, grammar_held: bool) -> Request:
        """`request`, asking for an answer in the target's form."""
        messages = self.told(request.messages, constrained=request.mode in WITH_SCHEMA and grammar_held)
        schema = self.schema
        if schema is not None and request.mode == "schema" and self._converts:
            schema = with_written_numbers(schema, users_text(request.messages))
        return replace(request, messages=messages, schema=schema)

    def told(self, messages: list[Message], *, constrained: bool) -> list[Message]:
        where = self._settings["shape"]
        if self.schema is None:
            return messages if where == "none" else with_note(messages, self._form.instructions())
        reworded = None
        if constrained and where == "auto":
            reworded = partial(for_copying, text=users_text(messages), converts=self._converts)
        return messages_of(
            tell_shape(messages, self.schema, where=where, constrained=constrained, reworded=reworded)
        )

    async def read(self, reply: Reply, mode: Mode) -> Result[Any]:
        """The reply parsed and validated, but for the user's check."""
        if (withdrawn := self._withdrawn(reply)) is not None:
            return withdrawn
        if ending_of(reply.finish_reason) == "finished" and _has_stop_sequence(
            self._settings["options"] or {}
        ):
            reply = replace(reply, finish_reason=None)  # It may have come in the midst of the answer.
        parse = self._settings["parse_with"] or try_parse
        result: Result[Any] = await settled(parse(self._answer_in(reply, mode), self._form, **self._reading))
        return by_tokens(result, reply.tokens) if self._settings["confidence"] else result

    def said(self, result: Result[Any]) -> Message:
        """A valid reply as a message."""
        return {"role": "assistant", "content": result.reply}

    def echo(self, reply: Reply) -> str | None:
        """A refused reply as the model is shown it again."""
        return told_tools.with_calls(reply.text, reply.calls)

    def read_analysis(self, reply: Reply) -> Result[Any] | None:
        """The failure, if a free-form reply is not whole: formatting half of one would hide the loss."""
        if (withdrawn := self._withdrawn(reply)) is not None:
            return withdrawn
        text = reply.text or ""
        try:
            outline = outline_of(text, reply.finish_reason, Trail())
        except ReplyError as error:
            return self._failed(reply, error.kind, error.problems[0].message)
        if outline.cut or outline.unknown_ending:
            return self._failed(reply, "truncated", "the analysis reached the cap on output tokens")
        return None if text.strip() else self._failed(reply, "no_answer", "the analysis is empty")

    def could_be_constrained(self, reply: Reply) -> bool:
        """Whether a grammar could have written this: plain JSON, with the keys that the root requires."""
        try:
            value = json.loads(reply.text or "", strict=False)
        except (ValueError, RecursionError):
            return False
        required = Schema(self.schema or {}).required
        return not required or (isinstance(value, dict) and value.keys() >= set(required))

    def watcher(self, mode: Mode, *, items: bool) -> Watcher:
        return Watcher(Stream(self._form, **self._reading), items=items)

    def items(self, result: Result[Any]) -> list[Item]:
        return items_of(result, self._form, Reading(**self._reading))

    def _answer_in(self, reply: Reply, mode: Mode) -> Reply:
        # A call of a tool from the user's own options is no answer.
        return replace(reply, calls=()) if reply.calls and (mode != "tool" or reply.text) else reply

    def _withdrawn(self, reply: Reply) -> Result[Any] | None:
        if was_broken_off(reply.finish_reason):
            return self._failed(reply, "truncated", "the server gave up on the reply before its end")
        if ending_of(reply.finish_reason) == "refused":
            said = f": {reply.text.strip()[:300]}" if reply.text and reply.text.strip() else ""
            return self._failed(reply, "refused", f"the provider refused ({reply.finish_reason}){said}")
        return None

    def _failed(self, reply: Reply, kind: Kind, message: str) -> Result[Any]:
        return Result(
            reply.text,
            error=ReplyError(kind, [Problem(message)], reply.text),
            target=self._form.given,
            pick=self._settings["pick"],
            repair=self._settings["repair"],
            finish_reason=reply.finish_reason,
        )

    def _suits(self, mode: Mode) -> bool:
        if self.schema is None:
            return mode in ("json", "text")
        return mode != "json" or takes_only_objects(self.schema)  # JSON mode forces an object.


def _has_stop_sequence(options: Mapping[str, Any]) -> bool:
    """Also one level down, as in OpenAI's `extra_body` and Ollama's `options`."""
    return any(held.get("stop") for held in (options, *options.values()) if isinstance(held, Mapping))
