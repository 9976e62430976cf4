"""The public faces of asking: `ask`, `Client` and `AsyncClient`."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Generator, Iterable, Mapping
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, Unpack, overload

from unfence.backends.blocking import finish, pull
from unfence.backends.choose import Model, service_for
from unfence.client.cached_replies import key_of, signature_of
from unfence.client.driver import Driver, RunEvent, run_of
from unfence.client.outcome import Outcome, outcome_of
from unfence.client.progress import progress_of
from unfence.client.prompts import Prompt, task_of
from unfence.client.run import Done, Partial, Retry, Run
from unfence.client.scheduler import Scheduler
from unfence.client.settings import DEFAULTS, Options, changed
from unfence.errors import BackendError
from unfence.reply.reply import Reply
from unfence.streaming import Item
from unfence.wire.request import Request

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from unfence.schema.target_of import TargetOf

T = TypeVar("T")
Untyped = dict[str, Any] | None

_NOT_SHAPING_A_REPLY = (
    *("timeout", "busy_retries", "jobs", "cache"),
    *("on_attempt", "on_reasoning", "progress", "parse_with", "log", "metadata"),
)


class ClientOptions(Options, total=False):
    base_url: str | None
    api_key: str | None
    sdk_client: Any


class _Base:
    _blocking: ClassVar[bool]

    def __init__(
        self,
        model: Model,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        sdk_client: Any = None,
        **options: Unpack[Options],
    ) -> None:
        self._settings = changed(DEFAULTS, options)
        service = service_for(
            model, blocking=self._blocking, base_url=base_url, api_key=api_key, sdk_client=sdk_client
        )
        signature = None if isinstance(model, str) else signature_of(model)
        self._driver = Driver(service, signature, blocking=self._blocking)

    @property
    def model(self) -> str:
        """Its name, as in the log."""
        return self._driver.service.name

    @property
    def options(self) -> Options:
        """A copy of them all, with the defaults."""
        return self._settings.copy()

    @property
    def fingerprint(self) -> str:
        """A key for a cache: a hash of the model, its server, and the options that shape a reply."""
        import hashlib

        settings = {name: value for name, value in self._settings.items() if name not in _NOT_SHAPING_A_REPLY}
        service = self._driver.service
        identity = key_of(service.name, self._driver.signature, getattr(service, "address", None))
        if self._blocking:
            with suppress(BackendError):  # The first call will tell of it.
                identity = finish(self._driver.identity())
        return hashlib.sha256(key_of(identity, settings).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model!r})"

    def _events(
        self, prompt: Prompt, target: Any, options: Options, *, stream: bool, items: bool = False
    ) -> AsyncGenerator[RunEvent]:
        settings = changed(self._settings, options)
        if settings["document"] is None:
            return self._driver.events(prompt, target, settings, stream=stream, items=items)
        from unfence.client.document_run import DocumentRun

        return DocumentRun(self._driver, prompt, target, settings).events(stream=stream, items=items)

    async def _run(self, prompt: Prompt, target: Any, options: Options) -> Run[Any]:
        return await run_of(self._events(prompt, target, options, stream=False))

    async def _relay(self, prompt: Prompt, stream: bool, options: Options) -> AsyncGenerator[str | Reply]:
        settings = changed(self._settings, options)
        request = Request(
            task_of(prompt, settings["system"]),
            options=settings["options"] or {},
            temperature=settings["temperature"],
            max_tokens=settings["max_tokens"],
            timeout=settings["timeout"],
            stream=stream,
        )
        texts = []
        async with aclosing(self._driver.pieces(request, settings)) as pieces:
            async for piece in pieces:
                if isinstance(piece, Reply):
                    yield piece
                    return
                if isinstance(piece, str):
                    texts.append(piece)
                    if stream:
                        yield piece
        yield Reply("".join(texts))

    async def _map(self, prompts: Iterable[Prompt], target: Any, options: Options) -> list[Outcome[Any]]:
        if isinstance(prompts, str):
            raise TypeError("map takes several prompts; for one, use run")
        if isinstance(prompts, Mapping) or hasattr(prompts, "columns"):  # These yield their keys.
            raise TypeError(f"map takes a list or one column of prompts; got a {type(prompts).__name__}")
        # A bad target or option fails once, and asks nothing.
        self._events("?", target, options, stream=False)
        settings, prompts = changed(self._settings, options), list(prompts)

        def run(prompt: Prompt, **more: Unpack[Options]) -> Awaitable[Run[Any]]:
            return self._run(prompt, target, options | {"jobs": 1, "progress": False} | more)

        scheduler = Scheduler[Prompt, Outcome[Any]](
            lambda prompt, **more: outcome_of(run(prompt, **more)), run, jobs=settings["jobs"]
        )
        outcomes = []
        with progress_of(settings["progress"], len(prompts)) as advance:
            async with aclosing(scheduler.outcomes(prompts, blocking=self._blocking)) as ended:
                async for _, outcome in ended:
                    outcomes.append(outcome if isinstance(outcome, Outcome) else Outcome(error=outcome))
                    advance(1)
        return outcomes


class Client(_Base):
    """Asks one model until its answer is valid. Threads may share it; a call may override its options."""

    _blocking = True

    @overload
    def ask(self, prompt: Prompt, target: Untyped = None, **options: Unpack[Options]) -> Any: ...
    @overload
    def ask(self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]) -> T: ...
    @overload
    def ask(self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]) -> T: ...
    def ask(self, prompt: Prompt, target: Any = None, **options: Unpack[Options]) -> Any:
        """The validated value. Raises `AttemptsExhausted` or `BackendError` if there is none."""
        return finish(self._run(prompt, target, options)).value

    @overload
    def run(self, prompt: Prompt, target: Untyped = None, **options: Unpack[Options]) -> Run[Any]: ...
    @overload
    def run(self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]) -> Run[T]: ...
    @overload
    def run(self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]) -> Run[T]: ...
    def run(self, prompt: Prompt, target: Any = None, **options: Unpack[Options]) -> Run[Any]:
        """As `ask`, with the attempts, evidence, tokens and time beside the value."""
        return finish(self._run(prompt, target, options))

    @overload
    def stream(
        self, prompt: Prompt, target: Untyped = None, **options: Unpack[Options]
    ) -> Generator[Partial | Retry | Done[Any]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]
    ) -> Generator[Partial | Retry | Done[T]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]
    ) -> Generator[Partial | Retry | Done[T]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: Untyped = None, *, items: bool, **options: Unpack[Options]
    ) -> Generator[Partial | Item | Retry | Done[Any]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TargetOf[T], *, items: bool, **options: Unpack[Options]
    ) -> Generator[Partial | Item | Retry | Done[T]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TypeForm[T], *, items: bool, **options: Unpack[Options]
    ) -> Generator[Partial | Item | Retry | Done[T]]: ...
    def stream(
        self, prompt: Prompt, target: Any = None, *, items: bool = False, **options: Unpack[Options]
    ) -> Generator[Any]:
        """As `run`, showing the answer while it is written. With `items`, also list items as they close."""
        return pull(self._events(prompt, target, options, stream=True, items=items))

    @overload
    def map(
        self, prompts: Iterable[Prompt], target: Untyped = None, **options: Unpack[Options]
    ) -> list[Outcome[Any]]: ...
    @overload
    def map(
        self, prompts: Iterable[Prompt], target: TargetOf[T], **options: Unpack[Options]
    ) -> list[Outcome[T]]: ...
    @overload
    def map(
        self, prompts: Iterable[Prompt], target: TypeForm[T], **options: Unpack[Options]
    ) -> list[Outcome[T]]: ...
    def map(
        self, prompts: Iterable[Prompt], target: Any = None, **options: Unpack[Options]
    ) -> list[Outcome[Any]]:
        """`run` for each prompt, `jobs` at a time. The outcomes are in order, failures included."""
        return finish(self._map(prompts, target, options))

    def models(self) -> list[str]:
        """The service's own names for the models that it has."""
        return finish(self._driver.service.models())

    def relay(
        self, prompt: Prompt, *, stream: bool = False, **options: Unpack[Options]
    ) -> Generator[str | Reply]:
        """One call, unchecked and not logged. With `stream`, its text as it grows; last, the `Reply`."""
        return pull(self._relay(prompt, stream, options))

    def close(self) -> None:
        finish(self._driver.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Base):
    """`Client` for asyncio. The model, `check` and `on_attempt` may each be async."""

    _blocking = False

    @overload
    async def ask(self, prompt: Prompt, target: Untyped = None, **options: Unpack[Options]) -> Any: ...
    @overload
    async def ask(self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]) -> T: ...
    @overload
    async def ask(self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]) -> T: ...
    async def ask(self, prompt: Prompt, target: Any = None, **options: Unpack[Options]) -> Any:
        return (await self._run(prompt, target, options)).value

    @overload
    async def run(self, prompt: Prompt, target: Untyped = None, **options: Unpack[Options]) -> Run[Any]: ...
    @overload
    async def run(self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]) -> Run[T]: ...
    @overload
    async def run(self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]) -> Run[T]: ...
    async def run(self, prompt: Prompt, target: Any = None, **options: Unpack[Options]) -> Run[Any]:
        return await self._run(prompt, target, options)

    @overload
    def stream(
        self, prompt: Prompt, target: Untyped = None, **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Retry | Done[Any]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Retry | Done[T]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Retry | Done[T]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: Untyped = None, *, items: bool, **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Item | Retry | Done[Any]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TargetOf[T], *, items: bool, **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Item | Retry | Done[T]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TypeForm[T], *, items: bool, **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Item | Retry | Done[T]]: ...
    def stream(
        self, prompt: Prompt, target: Any = None, *, items: bool = False, **options: Unpack[Options]
    ) -> AsyncGenerator[Any]:
        return self._events(prompt, target, options, stream=True, items=items)

    @overload
    async def map(
        self, prompts: Iterable[Prompt], target: Untyped = None, **options: Unpack[Options]
    ) -> list[Outcome[Any]]: ...
    @overload
    async def map(
        self, prompts: Iterable[Prompt], target: TargetOf[T], **options: Unpack[Options]
    ) -> list[Outcome[T]]: ...
    @overload
    async def map(
        self, prompts: Iterable[Prompt], target: TypeForm[T], **options: Unpack[Options]
    ) -> list[Outcome[T]]: ...
    async def map(
        self, prompts: Iterable[Prompt], target: Any = None, **options: Unpack[Options]
    ) -> list[Outcome[Any]]:
        return await self._map(prompts, target, options)

    async def models(self) -> list[str]:
        return await self._driver.service.models()

    def relay(
        self, prompt: Prompt, *, stream: bool = False, **options: Unpack[Options]
    ) -> AsyncGenerator[str | Reply]:
        return self._relay(prompt, stream, options)

    async def aclose(self) -> None:
        await self._driver.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


@overload
def ask(model: Model, prompt: Prompt, target: Untyped = None, **options: Unpack[ClientOptions]) -> Any: ...
@overload
def ask(model: Model, prompt: Prompt, target: TargetOf[T], **options: Unpack[ClientOptions]) -> T: ...
@overload
def ask(model: Model, prompt: Prompt, target: TypeForm[T], **options: Unpack[ClientOptions]) -> T: ...
def ask(model: Model, prompt: Prompt, target: Any = None, **options: Unpack[ClientOptions]) -> Any:
    """One question to `model`, through a `Client` of its own."""
    with Client(model, **options) as client:
        return client.ask(prompt, target)
