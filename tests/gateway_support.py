"""A gateway on loopback in front of a scripted upstream, and the official SDK in front of both."""

import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
import loopback
import openai
import uvicorn

from unfence.gateway import create_app

PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
    "required": ["name", "age"],
}
WEATHER = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string"}, "days": {"type": "integer"}},
            "required": ["city"],
        },
    },
}
CLOCK = {"type": "function", "function": {"name": "get_time"}}
HELLO = {"model": "small", "messages": [{"role": "user", "content": "Hello"}]}


def as_format(schema):
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


@contextmanager
def listening(app):
    """The URL of an ASGI app that a thread serves."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    # The server closes the listener. Waiting for that would cost each test a third of a second.
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True


@dataclass
class Gateway:
    url: str
    upstream: loopback.Server
    http: httpx2.Client
    sdk: openai.OpenAI

    def post(self, path="/v1/chat/completions", headers=None, **body):
        return self.http.post(path, json=HELLO | body if "chat" in path else body, headers=headers)

    def create(self, **request):
        return self.sdk.chat.completions.create(**HELLO | request)

    def complete(self, stream, **request):
        """The completion, put together by the SDK if it is streamed."""
        if not stream:
            return self.create(**request)
        state = openai.lib.streaming.chat.ChatCompletionStreamState()
        for chunk in self.create(stream=True, stream_options={"include_usage": True}, **request):
            state.handle_chunk(chunk)
        return state.current_completion_snapshot


@contextmanager
def gateway(*responses, upstream="ollama", **options):
    with loopback.Server(*responses) as server:
        app = create_app(upstream, **{"base_url": server.url} | options)
        with (
            listening(app) as url,
            httpx2.Client(base_url=url, trust_env=False, verify=False, timeout=30) as http,
        ):
            key = options.get("key", "none")
            yield Gateway(
                url,
                server,
                http,
                openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, http_client=http),
            )


def until(released, response):
    """A scripted response that waits for the event `released`."""

    def respond(body):
        assert released.wait(30)
        return response(body) if callable(response) else response

    return respond


def pausing(first, released, *rest):
    """Ollama's stream, which waits for the event `released` after its first piece."""

    def chunks():
        yield from loopback.lines(loopback.ollama_event(first, done=False)).chunks
        assert released.wait(30)
        yield from loopback.ollama("".join(rest)).chunks

    return loopback.Response(chunks())


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def says(upstream, *pieces, cut=False, **how):
    """A scripted response in the upstream's own form, streamed if the request asks for that."""

    def respond(body):
        if upstream == "ollama":
            reason = "length" if cut else "stop"
            if not body["stream"]:
                return loopback.ollama("".join(pieces), reason=reason)
            events = [loopback.ollama_event(piece, done=False) for piece in pieces]
            return loopback.lines(*events, loopback.ollama_event("", reason=reason), **how)
        if upstream == "openai":
            reason = "length" if cut else "stop"
            if not body["stream"]:
                return loopback.openai("".join(pieces), reason)
            events = [loopback.openai_chunk(content=piece) for piece in pieces]
            usage = {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}
            return loopback.sse(*events, loopback.openai_chunk(reason), usage, **how)
        reason = "max_tokens" if cut else "end_turn"
        if not body["stream"]:
            return loopback.anthropic("".join(pieces), stop=reason)
        return loopback.sse(
            {
                "type": "message_start",
                "message": {"type": "message", "content": [], "usage": {"input_tokens": 11}},
            },
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            *(
                {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": piece}}
                for piece in pieces
            ),
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}},
            {"type": "message_stop"},
            **how,
        )

    return respond
