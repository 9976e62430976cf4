"""The gateway on loopback, in front of gateway_upstream.py. Linux only.

uv run --with aiohttp python benchmarks/gateway.py speed LITELLM     beside the program of `litellm[proxy]`
uv run --with aiohttp python benchmarks/gateway.py endurance
uv run --with aiohttp python benchmarks/gateway.py replay ROWS.jsonl  lines with `reply` and `tools`

`--requests N` makes a run of speed or endurance shorter or longer.
Every answer is compared with its own request, so a mixed-up one ends the run.
"""

import argparse
import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import product
from pathlib import Path

import aiohttp
from gateway_protocols import PROTOCOLS

import unfence
from unfence.tools.turn import WordsCut

SCHEMA = {
    "type": "object",
    "properties": {"number": {"type": "integer"}, "words": {"type": "string"}},
    "required": ["number", "words"],
}
KEY = "sk-for-this-benchmark"
LISTS_THAT_LITELLM_FETCHES = (
    *("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"),
)
ENVIRONMENT = {f"LITELLM_LOCAL_{name}": "True" for name in LISTS_THAT_LITELLM_FETCHES} | {
    "OPENAI_API_KEY": KEY,
    "LITELLM_MASTER_KEY": KEY,
    "LITELLM_LOG": "ERROR",
}


@contextmanager
def serving(*command):
    """The URL and the process of a command that takes a port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "env": os.environ | ENVIRONMENT}
    with subprocess.Popen([*map(str, command), str(port)], **quiet) as process:
        try:
            while not is_open(port):
                if process.poll() is not None:
                    sys.exit(f"{command[0]} has ended")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.terminate()


def is_open(port):
    with socket.socket() as line:
        return line.connect_ex(("127.0.0.1", port)) == 0


async def events_of(session, url, protocol, prompt, **request):
    """The answer as a list of events, also if it is no stream."""
    body = {"model": "echo", "stream": False} | protocol.prompt(prompt) | request
    async with session.post(url + protocol.path, json=body) as response:
        lines = (line.removeprefix("data: ") for line in (await response.text()).split("\n"))
    return [json.loads(line) for line in lines if line.startswith("{")]


async def echoed(session, url, protocol, with_schema, number, **request):
    sent = {"number": number, "words": "the quick brown fox " * 5}
    request |= protocol.schema(SCHEMA) if with_schema else {}
    events = await events_of(session, url, protocol, json.dumps(sent), **request)
    assert not events[-1].get("error"), events[-1]
    said, _ = protocol.turn(events)
    assert json.loads(said) == sent, (sent, said)


async def seconds_for(job, count, at_once):
    numbers = iter(range(count))

    async def work():
        for number in numbers:
            await job(number)

    began = time.perf_counter()
    await asyncio.gather(*(work() for _ in range(at_once)))
    return time.perf_counter() - began


def processor_seconds(process):
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


async def speed(session, direct, proxies, requests):
    """LiteLLM's proxy does not have Ollama's protocol."""
    print("protocol   request  proxy     adds, ms  processor, ms  requests a second")
    for name, with_schema in product(("chat", "responses", "messages"), (False, True)):
        jobs = {"direct": partial(echoed, session, direct, PROTOCOLS["chat"], with_schema)}
        jobs |= {
            who: partial(echoed, session, url, PROTOCOLS[name], with_schema)
            for who, (url, _) in proxies.items()
        }
        latency = defaultdict(list)
        for _, who in product(range(5), jobs):
            latency[who] += [await seconds_for(jobs[who], 1, 1) * 1000 for _ in range(requests // 5)]
        rows = {}
        for who, (_, process) in proxies.items():
            began = processor_seconds(process)
            rate = requests / await seconds_for(jobs[who], requests, 32)
            added = statistics.median(latency[who]) - statistics.median(latency["direct"])
            rows[who] = added, (processor_seconds(process) - began) * 1000 / requests, rate
        rows["ratio"] = [ours / theirs for ours, theirs in zip(*rows.values(), strict=True)]
        for who, (added, work, rate) in rows.items():
            kind = "schema" if with_schema else "text"
            print(f"{name:11}{kind:9}{who:8}{added:10.2f}{work:15.2f}{rate:19.1f}", flush=True)


async def endurance(session, url, process, requests):
    protocols = [*PROTOCOLS.values()]

    def memory():
        status = Path(f"/proc/{process.pid}/status").read_text()
        return f"{int(status.partition('VmRSS:')[2].split()[0]) / 1024:.1f} MB"

    def job(number, **request):
        return echoed(session, url, protocols[number // 2 % 4], number % 2, number, **request)

    for _ in range(3):
        seconds = await seconds_for(partial(job, model="size=20,pause=1", stream=True), 500, 500)
        print(f"500 streams at once: {seconds:.0f} s, {memory()}", flush=True)
    for tenth in range(1, 11):
        await seconds_for(lambda n: job(n, model="size=200", stream=n % 5 == 0), requests // 10, 32)
        print(f"{tenth * requests // 10:,} requests: {memory()}", flush=True)


async def replay(session, url, path):
    """Each row in each protocol: whole, and streamed in pieces of a size that changes from row to row."""
    counts = Counter()
    for number, row in enumerate(map(json.loads, path.read_text(encoding="utf-8").rstrip("\n").split("\n"))):
        finish_reason = row.get("finish_reason") or "stop"
        result = unfence.try_parse(row["reply"], unfence.Tools(row["tools"]), finish_reason=finish_reason)
        wanted = result.error.kind if result.error else as_plain(result.value)
        if isinstance(result.error, WordsCut):  # The gateway gives these back, marked as cut.
            wanted = as_plain(result.error.turn)
        for (name, protocol), stream in product(PROTOCOLS.items(), (False, True)):
            model = f"size={4 ** (number % 3) + 1},seed={name},finish={finish_reason}"
            asked = {"model": model, "stream": stream} | protocol.tools(row["tools"])
            last = (events := await events_of(session, url, protocol, row["reply"], **asked))[-1]
            error = last.get("error")
            got = (error if isinstance(error, dict) else last).get("kind") if error else protocol.turn(events)
            counts[name, "the same" if got == wanted else "different"] += 1
            if got != wanted:
                print(f"{row.get('id')} {name} {stream=}", wanted, error or got, sep="\n  ")
    print(dict(counts))


def as_plain(turn):
    return turn.text, [(call.name, call.arguments) for call in turn.calls]


async def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("run", choices=["speed", "endurance", "replay"])
    parser.add_argument("path", nargs="?", type=Path)
    parser.add_argument("--requests", type=int)
    given = parser.parse_args()
    with ExitStack() as stack:
        direct, _ = stack.enter_context(
            serving(sys.executable, Path(__file__).with_name("gateway_upstream.py"))
        )
        serve = ["unfence", "serve", "--upstream", "openai", "--base-url", f"{direct}/v1", "--attempts", 1]
        url, process = stack.enter_context(serving(sys.executable, "-m", *serve, "--port"))
        # LiteLLM closes a connection that was idle for five seconds.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=1)
        headers = {"authorization": f"Bearer {KEY}"}
        async with aiohttp.ClientSession(connector=connector, headers=headers) as session:
            if given.run == "speed":
                # Under this name, LiteLLM too turns each protocol into chat completions.
                proxy = ["--model", "custom_openai/echo", "--alias", "echo", "--api_base", f"{direct}/v1"]
                proxy += ["--host", "127.0.0.1", "--telemetry", "False", "--port"]
                proxies = {
                    "unfence": (url, process),
                    "litellm": stack.enter_context(serving(given.path, *proxy)),
                }
                await speed(session, direct, proxies, given.requests or 500)
            elif given.run == "endurance":
                await endurance(session, url, process, given.requests or 100_000)
            else:
                await replay(session, url, given.path)


if __name__ == "__main__":
    asyncio.run(main())
