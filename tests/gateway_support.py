"""A gateway on loopback in front of a scripted upstream, and the official SDK in front of both."""

import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
import loopback
import openai
import uvicorn
from real_tools import needs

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

    def script(self, *responses):
        """For a gateway that several tests share. Gives the bodies that the upstream will get."""
        self.upstream.responses, self.upstream.bodies, self.upstream.paths = list(responses), [], []
        return self.upstream.bodies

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


def pausing(first, released, *rest, **message):
    """Ollama's stream, which waits for the event `released` after its first piece."""

    def chunks():
        yield from loopback.lines(loopback.ollama_event(first, done=False, **message)).chunks
        assert released.wait(30)
        yield from loopback.ollama("".join(rest)).chunks

    return loopback.Response(chunks())


def run_in_node(folder, packages, script, *arguments):
    """What `script` prints, with `packages` installed beside it."""
    node, npm = needs("node"), needs("npm")
    quietly = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    subprocess.run([npm, "install", "--prefix", folder, *quietly, *packages], check=True, timeout=300)
    return subprocess.check_output([node, shutil.copy(script, folder), *arguments], timeout=120)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def says(upstream, *pieces, cut=False, thinks=(), calls=(), **how):
    """A scripted response in the upstream's own form, streamed if the request asks for that.

    `thinks` are pieces of reasoning that the service sets apart, and `calls` are its own: name and arguments.
    """
    write = {"ollama": _ollama_says, "openai": _openai_says, "anthropic": _anthropic_says}[upstream]
    return lambda body: write(body["stream"], pieces, thinks, calls, cut, how)


def _ollama_says(stream, pieces, thinks, calls, cut, how):
    made = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    last = {"reason": "length" if cut else "stop", "tool_calls": made}
    if not stream:
        return loopback.ollama("".join(pieces), thinking="".join(thinks), **last)
    events = [loopback.ollama_event("", done=False, thinking=piece) for piece in thinks]
    events += [loopback.ollama_event(piece, done=False) for piece in pieces]
    return loopback.lines(*events, loopback.ollama_event("", **last), **how)


def _openai_says(stream, pieces, thinks, calls, cut, how):
    reason = "length" if cut else "tool_calls" if calls else "stop"
    made = [
        {"index": at, "id": f"call_{at}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for at, (name, arguments) in enumerate(calls)
    ]
    if not stream:
        return loopback.openai("".join(pieces), reason, reasoning_content="".join(thinks), tool_calls=made)
    events = [loopback.openai_chunk(reasoning_content=piece) for piece in thinks]
    events += [loopback.openai_chunk(content=piece) for piece in pieces]
    usage = {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}
    return loopback.sse(*events, loopback.openai_chunk(reason, tool_calls=made), usage, **how)


def _anthropic_says(stream, pieces, thinks, calls, cut, how):
    reason = "max_tokens" if cut else "tool_use" if calls else "end_turn"
    said = {kind: parts for kind, parts in (("thinking", thinks), ("text", pieces)) if parts}
    uses = [
        {"type": "tool_use", "id": f"toolu_{at}", "name": name, "input": arguments}
        for at, (name, arguments) in enumerate(calls)
    ]
    if not stream:
        blocks = [{"type": kind, kind: "".join(parts)} for kind, parts in said.items()]
        return loopback.anthropic(*blocks, *uses, stop=reason)
    begun = {"type": "message", "content": [], "usage": {"input_tokens": 11}}
    events = [{"type": "message_start", "message": begun}]
    for at, block in enumerate([*({"type": kind, kind: ""} for kind in said), *uses]):
        events.append({"type": "content_block_start", "index": at, "content_block": block})
        deltas = [{"type": f"{block['type']}_delta", block["type"]: p} for p in said.get(block["type"], ())]
        events += [{"type": "content_block_delta", "index": at, "delta": delta} for delta in deltas]
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}})
    return loopback.sse(*events, {"type": "message_stop"}, **how)
