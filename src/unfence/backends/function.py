"""The user's own model: a function of the messages, or a `Backend`."""

from __future__ import annotations

import copy
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from unfence.backends.blocking import is_async, not_async, settled
from unfence.backends.protocol import Mode, Request
from unfence.reply.reply import Reply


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

    async def pieces(self, request: Request) -> AsyncGenerator[str | Reply]:
        # A function that adds to its history must not change ours.
        messages = copy.deepcopy(request.messages)
        argument = replace(request, messages=messages) if self._takes_request else messages
        answer = await self._call(self._function, argument)
        if not isinstance(answer, Iterator | AsyncIterable):
            yield self._reply(answer)
            return
        if self._blocking and not isinstance(answer, Iterator):
            raise TypeError("the model is async: use AsyncClient")
        try:
            if not isinstance(answer, Iterator):
                async for piece in answer:
                    yield piece if isinstance(piece, Reply) else self._text(piece) or ""
            else:
                while (piece := await self._call(next, answer, _END)) is not _END:
                    yield piece if isinstance(piece, Reply) else self._text(piece) or ""
        finally:
            # A cancelled caller leaves a sync generator at work in its thread, where it cannot be closed.
            close = getattr(answer, "aclose", None) or getattr(answer, "close", None)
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

    def _reply(self, answer: object) -> Reply:
        try:
            return Reply.of(answer)
        except TypeError as error:
            raise TypeError(f"the model {self.name} must give a str or a Reply: {error}") from None

    def _text(self, answer: object) -> str | None:
        if answer is None or isinstance(answer, str):
            return answer
        raise TypeError(f"the model {self.name} must give a str or a Reply; got {type(answer).__name__}")


_END = object()


def _in_thread(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except StopIteration as error:  # A future cannot hold one, and would never end.
        raise RuntimeError("the model raised StopIteration") from error
