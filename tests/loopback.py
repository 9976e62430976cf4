"""A scripted HTTP server on loopback, and what each provider's server would send."""

import json
import select
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    """`chunks` are sent one by one, `gap` seconds apart. `then` is "end", "drop" or "hang"."""

    chunks: list[bytes]
    status: int = 200
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})
    then: str = "end"
    gap: float = 0
    slow_headers: int = 0
    """Interim responses before the real one, a hundredth of a second apart."""


def json_response(body, status=200, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response([json.dumps(body).encode()], status, {"content-type": "application/json", **named})


def lines(*events, **how):
    return Response([json.dumps(event, ensure_ascii=False).encode() + b"\n" for event in events], **how)


def sse(*events, **how):
    chunks = [(f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events]
    return Response(
        [chunk.encode() for chunk in chunks], headers={"content-type": "text/event-stream"}, **how
    )


def ollama_event(text, done=True, reason="stop", tokens=(11, 7), **message):
    ending = {"done_reason": reason, "prompt_eval_count": tokens[0], "eval_count": tokens[1]} if done else {}
    return {"message": {"role": "assistant", "content": text, **message}, "done": done, **ending}


def ollama(text, **details):
    return lines(ollama_event(text, **details))


def openai(text, finish="stop", tokens=(11, 7), **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, **message},
    }
    return json_response(
        {"choices": [choice], "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}}
    )


def openai_chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def anthropic(*blocks, stop="end_turn"):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    usage = {"input_tokens": 11, "output_tokens": 7}
    return json_response({"type": "message", "content": content, "stop_reason": stop, "usage": usage})


def responses(*output, status="completed"):
    items = [
        {"type": "message", "content": [{"type": "output_text", "text": item}]}
        if isinstance(item, str)
        else item
        for item in output
    ]
    usage = {"input_tokens": 11, "output_tokens": 7}
    return json_response({"object": "response", "status": status, "output": items, "usage": usage})


def error(status, message, headers=None, **details):
    return json_response({"error": {"message": message, **details}}, status, **(headers or {}))


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server(ThreadingHTTPServer):
    """Gives its responses in order, and the last one from then on. A function is called with the body."""

    request_queue_size = 512

    def __init__(self, *responses, context_limit=32768):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.responses = list(responses)
        self.context_limit = context_limit
        self.pages = {}
        """What GET gives, by path."""
        self.paths = []
        self.ports = []
        self.bodies = []
        self.headers = []
        self.connections = set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of several tests."""

    def is_left_alone(self):
        deadline = time.monotonic() + 5
        while self.connections and time.monotonic() < deadline:
            time.sleep(0.005)
        return not self.connections


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self)

    def do_GET(self):
        self._send(self.server.pages.get(self.path.partition("?")[0]) or error(404, "no such page"))

    def do_POST(self):
        self._send(self._next(json.loads(self.rfile.read(int(self.headers["content-length"])))))

    def _send(self, response):
        for _ in range(response.slow_headers):
            self.wfile.write(b"HTTP/1.1 102 Processing\r\n\r\n")
            time.sleep(0.01)
        self.send_response(response.status)
        for name, value in {**response.headers, "transfer-encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in response.chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            time.sleep(response.gap)
        if response.then == "end":
            self.wfile.write(b"0\r\n\r\n")
            return
        if response.then == "hang":
            select.select([self.connection], [], [], 30)
        self.close_connection = True

    def _next(self, body):
        server = self.server
        if self.path == "/api/show":
            facts = {"general.architecture": "llama", "llama.context_length": server.context_limit}
            return json_response({"model_info": facts})
        server.paths.append(self.path)
        server.ports.append(self.client_address[1])
        server.bodies.append(body)
        server.headers.append(self.headers)
        response = server.responses.pop(0) if len(server.responses) > 1 else server.responses[0]
        return response(body) if callable(response) else response

    def log_message(self, *arguments):
        pass
