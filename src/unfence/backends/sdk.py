"""Calling through an official SDK. OpenAI's and Anthropic's are built alike."""

from __future__ import annotations

import json
import os
from abc import abstractmethod
from collections.abc import AsyncGenerator
from importlib import import_module
from typing import Any, ClassVar

import httpx2

from unfence.backends.blocking import each, settled
from unfence.backends.connection import Remote, checked_url, timeout_of
from unfence.backends.failures import ServiceFault, cleaned, lost, timed_out, unsendable_key
from unfence.backends.protocol import Request
from unfence.errors import BackendError
from unfence.reply.wire.decoder import BadResponse

# All else goes as `extra_body`, so that an option need not be known to the installed SDK.
_ARGUMENTS = ("model", "messages", "max_tokens", "stream", "extra_headers", "extra_query")


class SdkRemote(Remote):
    title: ClassVar[str]
    """The name of the SDK's client class; in lower case, of its package and of our extra."""
    other_key_variables: ClassVar[tuple[str, ...]] = ()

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
    def create(self, client: Any) -> Any:
        """The SDK's method for a chat call."""

    def connect(self) -> Any:
        # The dialogue backs off; the SDK doing so too would multiply the calls.
        if self._users_client is not None:
            return self._users_client.with_options(max_retries=0)
        key = self._api_key
        variables = (self._key_variable, *self.other_key_variables)
        if self._base_url and not (key or any(map(os.environ.get, variables))):
            key = "unset"  # A local server wants none, but the SDK insists.
        client_class = getattr(self._sdk, self.title if self.blocking else f"Async{self.title}")
        try:
            return client_class(base_url=self._base_url, api_key=key, max_retries=0)
        except getattr(self._sdk, f"{self.title}Error"):
            raise self._no_key() from None

    async def close(self) -> None:
        if self._users_client is None:
            await super().close()

    @property
    def address(self) -> object:
        return self.client.base_url

    async def events(self, body: dict[str, Any], request: Request) -> AsyncGenerator[Any]:
        arguments = {name: body[name] for name in _ARGUMENTS if name in body}
        rest = {name: value for name, value in body.items() if name not in arguments}
        rest |= rest.pop("extra_body", {})
        timeout = timeout_of(request)
        try:
            answer = await settled(self.create(self.client)(**arguments, extra_body=rest, timeout=timeout))
            if not request.stream:
                yield _plain(answer)
                return
            try:
                async for event in each(answer):
                    yield _plain(event)
            finally:
                await settled(answer.close())
        except self._sdk.APIStatusError as error:
            raise ServiceFault(error.status_code, error.body, error.response.headers) from None
        except (self._sdk.APIConnectionError, httpx2.RequestError) as error:
            raise self._not_through(error, request) from None
        except self._sdk.APIError as error:
            raise ServiceFault(200, error.body or error.message) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise BadResponse from None
        except UnicodeEncodeError:
            raise unsendable_key(self.name) from None
        except TypeError as error:  # How Anthropic's SDK says that it has no key.
            if "authentication" not in str(error):
                raise
            raise self._no_key() from None

    def error(self, fault: ServiceFault, request: Request) -> BackendError:
        hints = {401: f"check {self._key_variable}", 404: "check the model's name and the base URL"}
        return fault.error(request, self.name, self._keys(), hints.get(fault.status, ""))

    def _keys(self) -> list[object]:
        return [getattr(self.client, name, None) for name in ("api_key", "auth_token")]

    def _no_key(self) -> BackendError:
        return BackendError(f"{self.name} needs a key: set {self._key_variable}")

    def _not_through(self, error: Exception, request: Request) -> BackendError:
        cause = error if isinstance(error, httpx2.RequestError) else error.__cause__ or error
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            message = cleaned(f"{self.name}: cannot reach {self.address} ({cause})", self._keys())
            return BackendError(message, kind="unreachable", retryable=True)
        if isinstance(cause, httpx2.TimeoutException):
            return timed_out(self.name, request)
        if isinstance(cause, httpx2.LocalProtocolError):
            return unsendable_key(self.name)
        return lost(self.name, cause, self._keys())

    def _check_users_client(self, rival: str | None) -> None:
        if rival:
            raise ValueError("sdk_client has its own base URL and key: give neither beside it")
        try:
            self.create(self._users_client)
        except AttributeError:
            raise TypeError(f"{self.name} needs a client of the {self.title} SDK as sdk_client") from None
        if hasattr(self._users_client, "__aenter__") == self.blocking:
            raise TypeError("a sync SDK client goes with Client, and an async one with AsyncClient")


def _plain(answer: Any) -> Any:
    return answer.to_dict(warnings=False) if hasattr(answer, "to_dict") else answer
