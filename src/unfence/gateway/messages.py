"""A request's messages. They are built anew from known fields, so that none can name a file or a URL."""

from __future__ import annotations

import re
from typing import Any, Literal

from pydantic import Field, field_validator

from unfence.gateway.errors import HttpError
from unfence.gateway.fields import Fields

MOST_PARTS = 10_000
_LISTS = ("content", "tool_calls")
_DATA_URL = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,[A-Za-z0-9+/=\r\n]++")


class _Image(Fields):
    url: str
    detail: str | None = None

    @field_validator("url")
    @classmethod
    def _holds_the_picture(cls, url: str) -> str:
        if not _DATA_URL.fullmatch(url):
            raise ValueError("the gateway passes on no URL; send the picture as data:image/png;base64,...")
        return url


class _Part(Fields):
    type: Literal["text", "image_url"]


class _TextPart(_Part):
    text: str
    cache_control: dict[str, str] | None = None


class _ImagePart(_Part):
    image_url: _Image


class _Function(Fields):
    name: str
    arguments: str = "{}"
    parsed_arguments: Any = Field(None, exclude=True)


class _Call(Fields):
    id: str
    type: Literal["function"] = "function"
    function: _Function
    index: Any = Field(None, exclude=True)


class _Message(Fields):
    """The excluded fields are those that SDKs add to a reply, and send back with it."""

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Any] = ""
    name: str | None = None
    tool_calls: list[_Call] = Field([])
    tool_call_id: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    annotations: Any = Field(None, exclude=True)
    parsed: Any = Field(None, exclude=True)


def messages_of(given: list[Any]) -> list[dict[str, Any]]:
    inner = (message.get(name) for message in given if isinstance(message, dict) for name in _LISTS)
    if len(given) + sum(len(each) for each in inner if type(each) is list) > MOST_PARTS:
        problem = f"there are more than {MOST_PARTS:,} messages, parts and calls in all"
        raise HttpError(413, "request_too_large", problem, "messages")
    return [_message(message, index) for index, message in enumerate(given)]


def _message(given: object, index: int) -> dict[str, Any]:
    message = _Message.of(given, "messages", index).model_dump(exclude_none=True)
    if isinstance(parts := message["content"], list):
        message["content"] = [_part(part, "messages", index, "content", at) for at, part in enumerate(parts)]
    if not message["tool_calls"]:
        del message["tool_calls"]
    elif not message["content"]:
        message["content"] = None
    return message


def _part(given: object, *place: str | int) -> dict[str, Any]:
    is_image = isinstance(given, dict) and given.get("type") == "image_url"
    return (_ImagePart if is_image else _TextPart).of(given, *place).model_dump(exclude_none=True)
