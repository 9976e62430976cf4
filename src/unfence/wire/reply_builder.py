"""From a decoder's reply to the one that the request asked for."""

from __future__ import annotations

from dataclasses import dataclass

from unfence.wire.decoder import Decoder, Growth, left_open
from unfence.wire.ending import ending_of, for_the_asker
from unfence.wire.envelope import Envelope
from unfence.wire.parts import CallPiece, Parts, ReasoningPiece, Usage
from unfence.wire.request import Request


@dataclass
class ReplyBuilder:
    decoder: Decoder
    request: Request
    envelope: Envelope

    def read(self, event: object) -> list[Growth]:
        """What there is to show of `event`."""
        pieces = self.decoder.read(event)
        if not self.request.stream:
            return []
        if self.request.tools is not None:
            return pieces
        return [shown for piece in pieces if (shown := self._of_the_answer(piece))]

    def as_asked(self, reply: Parts) -> Parts:
        request, made = self.request, reply.get("calls", ())
        at_cap = reply.get("usage", Usage()).output_tokens == request.max_tokens
        calls = made if request.tools is not None or request.mode == "tool" else ()
        finish = for_the_asker(reply["finish_reason"], at_cap=at_cap, has_calls=bool(made))
        if calls and ending_of(finish) == "cut":
            calls = (*calls[:-1], left_open(calls[-1]))
        if request.tools is not None:
            return reply | {"finish_reason": finish, "calls": calls}
        # The one tool is the answer, so its arguments are the text.
        text = "\n".join(map(self.envelope.opened, [call.arguments for call in calls] or [reply["text"]]))
        return reply | {"text": text, "finish_reason": finish, "calls": ()}

    def _of_the_answer(self, piece: Growth) -> str | ReasoningPiece:
        if isinstance(piece, CallPiece):
            piece = piece.arguments if self.request.mode == "tool" else ""
        return self.envelope.piece(piece) if isinstance(piece, str) else piece
