"""One code path for sync and async callers.

All that does I/O is written once, as coroutines. Over blocking parts these never suspend, so a sync caller
runs them to their end with no event loop, on its own thread.
"""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Generator, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


def finish(work: Awaitable[T]) -> T:
    """The result of a coroutine that never suspends."""
    try:
        next(work.__await__())
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]
    raise RuntimeError("a blocking call tried to suspend")


def pull(source: AsyncGenerator[T]) -> Generator[T]:
    """The items of an async generator that never suspends."""
    try:
        while True:
            yield finish(anext(source))
    except StopAsyncIteration:
        return
    finally:
        finish(source.aclose())


async def settled(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


async def each(items: Iterable[T] | AsyncIterable[T]) -> AsyncGenerator[T]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item


def is_async(function: object) -> bool:
    """Whether a function, or an object's `__call__`, is declared `async def`."""
    return any(
        inspect.iscoroutinefunction(candidate) or inspect.isasyncgenfunction(candidate)
        for candidate in (function, type(function).__call__)
    )


def not_async(value: T, role: str) -> T:
    """`value`, unless it is async or is what an async function returns."""
    if is_async(value) or inspect.isawaitable(value) or inspect.isasyncgen(value):
        if inspect.iscoroutine(value):
            value.close()
        raise TypeError(f"the {role} is async: use AsyncClient")
    return value
