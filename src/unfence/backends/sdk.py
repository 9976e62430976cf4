"""Calling through an official SDK. OpenAI's and Anthropic's are built alike."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

import httpx2

from unfence.backends.blocking import each, settled
from unfence.backends.connection import Remote
from unfence.backends.deadline import Deadline
from unfence.backends.failures import lost, unsendable_key
from unfence.backends.http import checked_url, client_settings
from unfence.backends.protocol import Request
from unfence.errors import BackendError
from unfence.wire.decoder import field
from unfence.wire.faults import ServiceFault, cleaned

# All else goes as `extra_body`: an option need not be known to the installed SDK, which also copies nothing.
_ARGUMENTS = ("model", "stream", "extra_headers", "extra_query")


class SdkRemote(Remote):
    title: ClassVar[str]
    """The name of the SDK's client class; in lower case, of its package and of our extra."""
    other_key_variables: ClassVar[tuple[str, ...]] = ()
    whole_list: ClassVar[tuple[tuple[str, int], ...]] = ()
    """The arguments that ask for all the models on one page."""

    def __init__(
        self, model: str, *, blocking: bool, base_url: str | None, api_key: str | None, sdk_client: Any
    ) -> None:
        package = self.title.lower()
        super().__init__(f"{package}/{model}", blocking=blocking)
        self.model = model
        self._key_variable = f"{package.upper()}_API_KEY"
        try:
            self._sdk = import_module(package)
        except ImportError:
            remedy = f"pip install {package}, or install the extra unfence[{package}]"
            raise BackendError(f"{self.name} needs its SDK: {remedy}") from None
        self._base_url = base_url or os.environ.get(f"{package.upper()}_BASE_URL") or None
        self._api_key = api_key
        self._users_client = sdk_client
        if sdk_client is not None:
            self._check_users_client(base_url or api_key)
        elif self._base_url:
            checked_url(self._base_url, self.name)

    @abstractmethod
    def route(self, client: Any, body: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The SDK's resource that takes `body`, and the arguments that it insists on."""

    def connect(self) -> Any:
        # The dialogue backs off; the SDK doing so too would multiply the calls.
        if self._users_client is not None:
            return self._users_client.with_options(max_retries=0)
        key = self._api_key
        variables = (self._key_variable, *self.other_key_variables)
        if self._base_url and not (key or any(map(os.environ.get, variables))):
            key = "unset"  # A local server wants none, but the SDK insists.
        prefix = "" if self.blocking else "Async"
        http = getattr(self._sdk, f"Default{prefix}HttpxClient")(**client_settings(blocking=self.blocking))
        client_class = getattr(self._sdk, prefix + self.title)
        try:
            return client_class(base_url=self._base_url, api_key=key, max_retries=0, http_client=http)
        except getattr(self._sdk, f"{self.title}Error"):
            raise self._no_key() from None

    def forked(self) -> None:
        super().forked()
        if self._users_client is not None and self.blocking:
            # It cannot be built again, but a closed pool opens new connections. The parent's stay open.
            http = self._users_client._client
            for transport in filter(None, [http._transport, *http._mounts.values()]):
                transport.close()

    async def close(self) -> None:
        if self._users_client is None:
            await super().close()

    @property
    def address(self) -> object:
        return self.client.base_url

    def events(self, body: dict[str, Any], deadline: Deadline) -> AsyncGenerator[Any]:
        resource, arguments = self.route(self.client, body)
        arguments |= {name: body[name] for name in _ARGUMENTS if name in body}
        rest = {name: value for name, value in body.items() if name not in _ARGUMENTS}
        arguments["extra_body"] = rest
        rest |= rest.pop("extra_body", {})
        if body["stream"] and "Bedrock" in type(self.client).__name__:
            return self._translated(self._through_sdk(resource.create, arguments, deadline))
        return self._raw(resource.with_streaming_response.create, arguments, deadline)

    async def listed(self, deadline: Deadline) -> list[str]:
        pages = self._raw(self.client.models.with_streaming_response.list, dict(self.whole_list), deadline)
        return [
            field(model, "id", str)
            for page in [p async for p in pages]
            for model in field(page, "data", list)
        ]

    def call(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> AsyncGenerator[Any]:
        method = self.client.get if body is None else partial(self.client.post, body=body)
        options = {"timeout": deadline.for_client()}
        send = partial(method, path, cast_to=httpx2.Response, options=options, stream=True)
        return self._translated(self.exchange(send, deadline, server_sent=bool(body and body.get("stream"))))

    def _raw(self, method: Any, arguments: dict[str, Any], deadline: Deadline) -> AsyncGenerator[Any]:
        """The SDK signs and sends. Building its objects from the answer would cost more than all the rest."""

        def send() -> Any:
            return method(**arguments, timeout=deadline.for_client()).__enter__().http_response

        async def send_async() -> Any:
            return (await method(**arguments, timeout=deadline.for_client()).__aenter__()).http_response

        sender = send if self.blocking else send_async
        return self._translated(self.exchange(sender, deadline, server_sent=bool(arguments.get("stream"))))

    async def _through_sdk(
        self, method: Any, arguments: dict[str, Any], deadline: Deadline
    ) -> AsyncGenerator[Any]:
        """Amazon streams in a binary format that only the SDK reads."""
        stream = await settled(method(**arguments, timeout=deadline.for_client()))
        try:
            async for event in each(stream):
                deadline.left()
                yield event.to_dict(warnings=False)
        finally:
            await settled(stream.close())

    async def _translated(self, events: AsyncGenerator[Any]) -> AsyncGenerator[Any]:
        try:
            async with aclosing(events):
                async for event in events:
                    yield event
        except self._sdk.APIStatusError as error:
            raise ServiceFault(error.status_code, error.body, error.response.headers) from None
        except self._sdk.APIConnectionError as error:
            cause = error.__cause__
            raise (
                cause if isinstance(cause, httpx2.RequestError) else lost(self.name, cause, self.keys())
            ) from None
        except UnicodeEncodeError:
            raise unsendable_key(self.name) from None
        except TypeError as error:  # How Anthropic's SDK says that it has no key.
            if "authentication" not in str(error):
                raise
            raise self._no_key() from None

    def error(self, fault: ServiceFault, request: Request) -> BackendError:
        hints = {401: f"check {self._key_variable}", 404: "check the model's name and the base URL"}
        return fault.error(request, self.name, self.keys(), hints.get(fault.status, ""))

    def keys(self) -> list[object]:
        return [getattr(self.client, name, None) for name in ("api_key", "auth_token")]

    def _no_key(self) -> BackendError:
        return BackendError(f"{self.name} needs a key: set {self._key_variable}", blame="account")

    def unreachable(self, cause: Exception) -> str:
        return cleaned(f"{self.name}: cannot reach {self.address} ({cause})", self.keys())

    def _check_users_client(self, rival: str | None) -> None:
        if rival:
            raise ValueError("sdk_client has its own base URL and key: give neither beside it")
        try:
            self.route(self._users_client, {})
        except AttributeError:
            raise TypeError(f"{self.name} needs a client of the {self.title} SDK as sdk_client") from None
        if hasattr(self._users_client, "__aenter__") == self.blocking:
            raise TypeError("a sync SDK client goes with Client, and an async one with AsyncClient")
