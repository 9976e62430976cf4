"""The public faces of asking: `ask`, `Client` and `AsyncClient`."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, Unpack, overload

from unfence.backends.blocking import finish, pull
from unfence.backends.choose import Model, service_for
from unfence.backends.messages import Prompt
from unfence.client.driver import Driver, Event
from unfence.client.run import Done, Partial, Retry, Run
from unfence.client.settings import Options, Settings
from unfence.target_of import TargetOf

if TYPE_CHECKING:
    from typing_extensions import TypeForm

T = TypeVar("T")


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
        self._settings = Settings().changed(options)
        service = service_for(
            model, blocking=self._blocking, base_url=base_url, api_key=api_key, sdk_client=sdk_client
        )
        self._driver = Driver(service, blocking=self._blocking)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._driver.service.name!r})"

    def _events(
        self, prompt: Prompt, target: Any, options: Options, *, stream: bool
    ) -> AsyncGenerator[Event]:
        return self._driver.events(prompt, target, self._settings.changed(options), stream=stream)

    async def _run(self, prompt: Prompt, target: Any, options: Options) -> Run[Any]:
        events = self._events(prompt, target, options, stream=False)
        [run] = [event.run async for event in events if isinstance(event, Done)]
        return run


class Client(_Base):
    """Asks one model until its answer is valid. Threads may share it; a call may override its options."""

    _blocking = True

    @overload
    def ask(self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]) -> T: ...
    @overload
    def ask(
        self, prompt: Prompt, target: dict[str, Any] | None = None, **options: Unpack[Options]
    ) -> Any: ...
    @overload
    def ask(self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]) -> T: ...
    def ask(self, prompt: Prompt, target: Any = None, **options: Unpack[Options]) -> Any:
        """The validated value. Raises `AttemptsExhausted` or `BackendError` if there is none."""
        return finish(self._run(prompt, target, options)).value

    @overload
    def run(self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]) -> Run[T]: ...
    @overload
    def run(
        self, prompt: Prompt, target: dict[str, Any] | None = None, **options: Unpack[Options]
    ) -> Run[Any]: ...
    @overload
    def run(self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]) -> Run[T]: ...
    def run(self, prompt: Prompt, target: Any = None, **options: Unpack[Options]) -> Run[Any]:
        """As `ask`, with the attempts, tokens and time beside the value."""
        return finish(self._run(prompt, target, options))

    @overload
    def stream(
        self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]
    ) -> Generator[Partial | Retry | Done[T]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: dict[str, Any] | None = None, **options: Unpack[Options]
    ) -> Generator[Partial | Retry | Done[Any]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]
    ) -> Generator[Partial | Retry | Done[T]]: ...
    def stream(
        self, prompt: Prompt, target: Any = None, **options: Unpack[Options]
    ) -> Generator[Partial | Retry | Done[Any]]:
        """As `run`, showing the answer while it is written. Only the last event holds a validated value."""
        return pull(self._events(prompt, target, options, stream=True))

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
    async def ask(self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]) -> T: ...
    @overload
    async def ask(
        self, prompt: Prompt, target: dict[str, Any] | None = None, **options: Unpack[Options]
    ) -> Any: ...
    @overload
    async def ask(self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]) -> T: ...
    async def ask(self, prompt: Prompt, target: Any = None, **options: Unpack[Options]) -> Any:
        return (await self._run(prompt, target, options)).value

    @overload
    async def run(self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]) -> Run[T]: ...
    @overload
    async def run(
        self, prompt: Prompt, target: dict[str, Any] | None = None, **options: Unpack[Options]
    ) -> Run[Any]: ...
    @overload
    async def run(self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]) -> Run[T]: ...
    async def run(self, prompt: Prompt, target: Any = None, **options: Unpack[Options]) -> Run[Any]:
        return await self._run(prompt, target, options)

    @overload
    def stream(
        self, prompt: Prompt, target: TargetOf[T], **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Retry | Done[T]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: dict[str, Any] | None = None, **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Retry | Done[Any]]: ...
    @overload
    def stream(
        self, prompt: Prompt, target: TypeForm[T], **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Retry | Done[T]]: ...
    def stream(
        self, prompt: Prompt, target: Any = None, **options: Unpack[Options]
    ) -> AsyncGenerator[Partial | Retry | Done[Any]]:
        return self._events(prompt, target, options, stream=True)

    async def aclose(self) -> None:
        await self._driver.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


@overload
def ask(model: Model, prompt: Prompt, target: TargetOf[T], **options: Unpack[ClientOptions]) -> T: ...
@overload
def ask(
    model: Model, prompt: Prompt, target: dict[str, Any] | None = None, **options: Unpack[ClientOptions]
) -> Any: ...
@overload
def ask(model: Model, prompt: Prompt, target: TypeForm[T], **options: Unpack[ClientOptions]) -> T: ...
def ask(model: Model, prompt: Prompt, target: Any = None, **options: Unpack[ClientOptions]) -> Any:
    """One question to `model`, through a `Client` of its own."""
    with Client(model, **options) as client:
        return client.ask(prompt, target)
