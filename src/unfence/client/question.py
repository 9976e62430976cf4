"""A target as the dialogue sees it: how it can be asked for, and how a reply to it is read."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from unfence.backends.messages import Message, messages_of, with_note
from unfence.backends.protocol import Mode
from unfence.client.settings import Settings
from unfence.errors import Kind, Problem, ReplyError
from unfence.parsing import try_parse
from unfence.reply.ending import ABORTED
from unfence.reply.reply import Reply
from unfence.reply.scan import scan_reply
from unfence.result import Result, Trail
from unfence.schema.describe import tell_shape
from unfence.schema.nodes import follow, takes_only_objects
from unfence.targets.prepare import prepared

if TYPE_CHECKING:
    from unfence.streaming import Stream


class Question:
    def __init__(self, target: Any, settings: Settings) -> None:
        try_parse(None, target, pick=settings.pick)  # A bad target or pick fails before any call.
        self.target = target
        self._settings = settings
        self._parse_options: dict[str, Any] = {
            "pick": settings.pick,
            "repair": settings.repair,
            "limits": settings.limits,
        }
        nested = prepared(target)
        self._form = nested.flattened() if settings.flat else nested
        self.schema = self._form.schema
        self.flat = self._form is not nested

    def modes(self, offered: Sequence[Mode]) -> list[Mode]:
        """The modes to try, in order."""
        wanted = self._settings.mode
        if not self._form.is_json or not offered:
            return ["text"]
        if wanted == "auto":
            return [mode for mode in offered if self._suits(mode)] or ["text"]
        # A client's mode may be meant for its other targets.
        return [wanted if self.schema is not None or wanted == "text" else "json"]

    def told(self, messages: list[Message], *, constrained: bool) -> list[Message]:
        """`messages`, saying what form the answer must have."""
        where = self._settings.shape
        if self.schema is not None:
            return messages_of(tell_shape(messages, self.schema, where=where, constrained=constrained))
        if where == "none":
            return messages
        return with_note(messages, self._form.instructions())

    def read(self, reply: Reply) -> Result[Any]:
        """The reply parsed and validated, but for the user's check."""
        if (withdrawn := self._withdrawn(reply)) is not None:
            return withdrawn
        finish = reply.finish_reason
        if finish == "stop" and _has_stop_sequence(self._settings.options or {}):
            finish = None  # The user's stop sequence may have come in the midst of the answer.
        options: dict[str, Any] = {"finish_reason": finish, "context": self._settings.context}
        options |= self._parse_options
        return try_parse(reply.text, self._form, **options)

    def read_analysis(self, reply: Reply) -> Result[Any] | None:
        """The failure, if a free-form reply is not whole: formatting half of one would hide the loss."""
        if (withdrawn := self._withdrawn(reply)) is not None:
            return withdrawn
        text = reply.text or ""
        try:
            scan = scan_reply(text, reply.finish_reason, Trail())
        except ReplyError as error:
            return self._failed(reply, error.kind, error.problems[0].message)
        if scan.cut:
            return self._failed(reply, "truncated", "the analysis reached the cap on output tokens")
        return None if text.strip() else self._failed(reply, "no_answer", "the analysis is empty")

    def could_be_constrained(self, reply: Reply) -> bool:
        """Whether a grammar could have written this: plain JSON, with the keys that the root requires."""
        try:
            value = json.loads(reply.text or "", strict=False)
        except (ValueError, RecursionError):
            return False
        required = follow(self.schema, self.schema or {}).get("required", ())
        return not required or (isinstance(value, dict) and value.keys() >= set(required))

    def stream(self) -> Stream[Any]:
        from unfence.streaming import Stream

        return Stream(self._form, **self._parse_options)

    def _withdrawn(self, reply: Reply) -> Result[Any] | None:
        if reply.finish_reason == ABORTED:
            return self._failed(reply, "truncated", "the server gave up on the reply before its end")
        try:
            scan_reply("", reply.finish_reason, Trail())  # With no text, only a refusal raises.
        except ReplyError:
            said = f": {reply.text.strip()[:300]}" if reply.text and reply.text.strip() else ""
            return self._failed(reply, "refused", f"the provider refused ({reply.finish_reason}){said}")
        return None

    def _failed(self, reply: Reply, kind: Kind, message: str) -> Result[Any]:
        return Result(
            reply.text,
            error=ReplyError(kind, [Problem(message)], reply.text),
            target=self.target,
            pick=self._settings.pick,
            repair=self._settings.repair,
            finish_reason=reply.finish_reason,
        )

    def _suits(self, mode: Mode) -> bool:
        if self.schema is None:
            return mode in ("json", "text")
        return mode != "json" or takes_only_objects(self.schema)  # JSON mode forces an object.


def _has_stop_sequence(options: Mapping[str, Any]) -> bool:
    """Also one level down, as in OpenAI's `extra_body` and Ollama's `options`."""
    return any(held.get("stop") for held in (options, *options.values()) if isinstance(held, Mapping))
