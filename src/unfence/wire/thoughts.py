"""Reasoning, kept for the next turn of a tool loop.

Services want it back beside the calls that it led to, and a history in OpenAI's chat form has no place for
it. So it is found again by the first call's id, or else by that call and all that came before it.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from typing import Any

from unfence.wire.history import THOUGHTS, Message, attachments_of, calls_in, image_url, text_of
from unfence.wire.parts import NativeCall
from unfence.wire.recent import Recent
from unfence.wire.request import Request

# Under "call_1", one conversation would get another's. The second form is the end of a UUID.
_UNGUESSABLE = re.compile(r"[A-Za-z0-9]{16}|[0-9a-f]{12}")
_KEPT: Recent[list[dict[str, Any]]] = Recent(2048)  # A turn has up to two keys.


class Thoughts:
    """`messages` are the request's, with what is kept for them.

    A `bound` thought goes back only after the very messages that led to it, so not if a retry's feedback did.
    """

    def __init__(self, model: str, request: Request, *, bound: bool) -> None:
        self._model = model
        self._bound = bound
        self._before = hashlib.sha256()
        self.messages = request.messages
        if request.tools is not None or any(message.get("tool_calls") for message in request.messages):
            self._note(request.tools and request.tools.tools, request.options.get("system"))
            self.messages = [*map(self._recalled, request.messages)]

    def remember(self, calls: Sequence[NativeCall], thoughts: list[dict[str, Any]]) -> None:
        for key in self._keys(calls[0]) if thoughts and calls else ():
            _KEPT.keep(key, thoughts)

    def _recalled(self, message: Message) -> Message:
        calls = calls_in(message)
        kept = next(filter(None, map(_KEPT.get, self._keys(calls[0]))), None) if calls else None
        attachments = [image_url(part) or part for part in attachments_of(message)]
        self._note(message["role"], text_of(message), attachments, [call.name for call in calls], kept)
        return message | {THOUGHTS: kept} if kept else message

    def _keys(self, call: NativeCall) -> list[tuple[str, str, bytes]]:
        before = self._before.digest()
        keys = [(self._model, "".join(f"{call.name}{call.arguments}".split()), before)]
        if call.id and _UNGUESSABLE.search(call.id):
            keys.insert(0, (self._model, call.id, before if self._bound else b""))
        return keys

    def _note(self, *facts: object) -> None:
        self._before.update(ascii(facts).encode())
