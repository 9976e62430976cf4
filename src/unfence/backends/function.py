"""The user's own model: a function of the messages, or a `Backend`."""

from __future__ import annotations

import copy
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import replace
from typing import Any

from unfence.backends.blocking import is_async, not_async, settled
from unfence.backends.protocol import ModelFacts, Piece
from unfence.reply.reply import CallPiece, Reply
from unfence.schema.nodes import without_marks
from unfence.wire.formats import AnyDecoder
from unfence.wire.request import Mode, Request


class UsersModel:
    def __init__(self, model: Any, *, blocking: bool) -> None:
        self._blocking = blocking
        # A mock makes up any attribute that it is asked for, `send` and `name` among them.
        self._takes_request = not callable(model) or inspect.getattr_static(model, "send", None) is not None
        self._function = model.send if self._takes_request else model
        if blocking:
            not_async(self._function, "model")
        names = (getattr(model, "name", None), getattr(model, "__name__", None), type(model).__name__)
        self.name = next(name for name in names if name and isinstance(name, str))
        # Nothing is known to enforce a schema, so the model is told its shape.
        self.modes: Sequence[Mode] = getattr(model, "modes", ("text",)) if self._takes_request else ()

    async def pieces(self, request: Request) -> AsyncGenerator[Piece]:
        # A function that adds to its history must not change ours.
        messages = copy.deepcopy(request.messages)
        if self._takes_request:
            schema = request.schema and without_marks(request.schema)
            answer = await self._call(self._function, replace(request, messages=messages, schema=schema))
        else:
            answer = await self._call(self._function, messages)
        if not isinstance(answer, Iterator | AsyncIterable):
            with self._named():
                reply = Reply.of(answer)
            yield reply
            return
        decoder = None
        async with aclosing(self._each(answer)) as chunks:
            async for chunk in chunks:
                pieces = [chunk or ""]
                if not isinstance(chunk, Piece | None):
                    decoder = decoder or AnyDecoder()
                    with self._named():
                        pieces = decoder.read(chunk)
                for piece in pieces:
                    if request.tools is not None or not isinstance(piece, CallPiece):
                        yield piece
        if decoder is not None:
            yield Reply(**decoder.parts())

    async def models(self) -> list[str]:
        return [self.name]

    async def facts(self) -> ModelFacts:
        return ModelFacts()

    async def _each(self, answer: Any) -> AsyncGenerator[Any]:
        if self._blocking and not isinstance(answer, Iterator):
            raise TypeError("the model is async: use AsyncClient")
        # LiteLLM's streams are both kinds.
        awaited = not self._blocking and isinstance(answer, AsyncIterable)
        try:
            if awaited:
                async for chunk in answer:
                    yield chunk
            else:
                while (chunk := await self._call(next, answer, _END)) is not _END:
                    yield chunk
        finally:
            # A cancelled caller leaves a sync generator at work in its thread, where it cannot be closed.
            close = (awaited and getattr(answer, "aclose", None)) or getattr(answer, "close", None)
            if close and not getattr(answer, "gi_running", False):
                await settled(close())

    async def close(self) -> None:
        """It is the user's to close."""

    async def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        if self._blocking:
            return not_async(function(*arguments), "model")
        if is_async(function):
            return await settled(function(*arguments))
        import asyncio

        return await settled(await asyncio.to_thread(_in_thread, function, *arguments))

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except TypeError as error:
            raise TypeError(f"the model {self.name} must give a str or a Reply: {error}") from None


_END = object()


def _in_thread(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except StopIteration as error:  # A future cannot hold one, and would never end.
        raise RuntimeError("the model raised StopIteration") from error
