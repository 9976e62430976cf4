"""Calling through an official SDK. OpenAI's and Anthropic's are built alike."""

from __future__ import annotations

import os
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

import httpx2

from unfence.backends.connection import Remote
from unfence.backends.deadline import Deadline
from unfence.backends.http import checked_url, client_settings
from unfence.errors import BackendError
from unfence.wire.faults import ServiceFault
from unfence.wire.request import Request

_OPTIONS = {"extra_headers": "headers", "extra_query": "params", "extra_body": "extra_json"}


class SdkRemote(Remote):
    title: ClassVar[str]
    """The name of the SDK's client class; in lower case, of its package and of our extra."""
    other_key_variables: ClassVar[tuple[str, ...]] = ()
    resource: ClassVar[str]
    """An attribute that only this SDK's clients have."""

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

    def events(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> AsyncGenerator[Any]:
        """The SDK signs and sends. Its typed methods and objects would cost more than all the rest."""
        given = dict(body or {})
        options = {theirs: given.pop(ours) for ours, theirs in _OPTIONS.items() if ours in given}
        options |= {"timeout": deadline.for_client(), "security": {"bearer_auth": True}}  # No admin key.
        method = self.client.get if body is None else partial(self.client.post, body=given)
        send = partial(method, path, cast_to=httpx2.Response, options=options, stream=True)
        return self.exchange(send, deadline, "server-sent" if given.get("stream") else None)

    async def call(self, path: str, body: dict[str, Any] | None, deadline: Deadline) -> AsyncGenerator[Any]:
        try:
            async with aclosing(self.events(path, body, deadline)) as events:
                async for event in events:
                    yield event
        except self._sdk.APIStatusError as error:
            raise ServiceFault(error.status_code, error.body, error.response.headers) from None
        except self._sdk.APIConnectionError as error:
            if isinstance(cause := error.__cause__, httpx2.RequestError):
                raise cause from None
            raise httpx2.RequestError(str(cause)) from None
        except UnicodeEncodeError:
            raise self.unsendable_key() from None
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

    def _check_users_client(self, rival: str | None) -> None:
        if rival:
            raise ValueError("sdk_client has its own base URL and key: give neither beside it")
        if not hasattr(self._users_client, self.resource):
            raise TypeError(f"{self.name} needs a client of the {self.title} SDK as sdk_client")
        if hasattr(self._users_client, "__aenter__") == self.blocking:
            raise TypeError("a sync SDK client goes with Client, and an async one with AsyncClient")
