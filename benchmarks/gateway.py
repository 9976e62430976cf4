"""The gateway on loopback, in front of gateway_upstream.py. Linux only.

uv run --with aiohttp python benchmarks/gateway.py speed LITELLM     beside the program of `litellm[proxy]`
uv run --with aiohttp python benchmarks/gateway.py endurance
uv run --with aiohttp python benchmarks/gateway.py replay ROWS.jsonl  lines with `reply` and `tools`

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
from pathlib import Path

import aiohttp

import unfence

SCHEMA = {
    "type": "object",
    "properties": {"number": {"type": "integer"}, "words": {"type": "string"}},
    "required": ["number", "words"],
}
KINDS = {
    "text": {},
    "schema": {"response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}}},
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
            yield f"http://127.0.0.1:{port}/v1", process
        finally:
            process.terminate()


def is_open(port):
    with socket.socket() as line:
        return line.connect_ex(("127.0.0.1", port)) == 0


async def events_of(session, url, prompt, model="echo", **request):
    """The answer as a list of events, also if it is no stream."""
    body = {"model": model, "messages": [{"role": "user", "content": prompt}]} | request
    async with session.post(f"{url}/chat/completions", json=body) as response:
        text = await response.text()
        if response.content_type == "application/json":
            return [json.loads(text)]
    return [json.loads(line[6:]) for line in text.split("\n") if line.startswith("data: {")]


def parts_of(events):
    return [choice.get("message") or choice["delta"] for event in events for choice in event["choices"]]


async def echoed(session, url, number, **request):
    sent = {"number": number, "words": "the quick brown fox " * 5}
    events = await events_of(session, url, json.dumps(sent), **request)
    assert "error" not in events[-1], events[-1]
    said = "".join(part.get("content") or "" for part in parts_of(events))
    assert json.loads(said) == sent, (sent, said)


async def seconds_for(job, count, at_once):
    numbers = iter(range(count))

    async def work():
        for number in numbers:
            await job(number)

    began = time.perf_counter()
    await asyncio.gather(*(work() for _ in range(at_once)))
    return time.perf_counter() - began


async def speed(session, urls):
    for kind, request in KINDS.items():
        latency, rate = defaultdict(list), defaultdict(list)
        for _ in range(5):
            for name, url in urls.items():

                def job(number, url=url, request=request):
                    return echoed(session, url, number, **request)

                latency[name] += [await seconds_for(job, 1, 1) * 1000 for _ in range(100)]
                rate[name].append(320 / await seconds_for(job, 320, 32))
        direct = statistics.median(latency["direct"])
        added = {name: statistics.median(latency[name]) - direct for name in ("unfence", "litellm")}
        rates = {name: statistics.median(rate[name]) for name in added}
        for name in added:
            print(f"{kind:7}{name:8} adds {added[name]:6.2f} ms, {rates[name]:5.0f} requests a second")
        ratios = [each["unfence"] / each["litellm"] for each in (added, rates)]
        print(f"{kind:7}ratios {ratios[0]:13.2f} {ratios[1]:9.1f}")


async def endurance(session, url, process):
    def memory():
        status = Path(f"/proc/{process.pid}/status").read_text()
        return f"{int(status.partition('VmRSS:')[2].split()[0]) / 1024:.1f} MB"

    def slow_stream(number):
        request = KINDS["schema" if number % 2 else "text"]
        return echoed(session, url, number, model="size=20,pause=1", stream=True, **request)

    def mixed(number):
        request = KINDS["schema" if number % 2 else "text"]
        return echoed(session, url, number, model="size=200", stream=number % 10 < 2, **request)

    print(f"500 streams at once: {await seconds_for(slow_stream, 500, 500):.0f} s, {memory()}", flush=True)
    for done in range(10_000, 100_001, 10_000):
        await seconds_for(mixed, 10_000, 32)
        print(f"{done:,} requests: {memory()}", flush=True)


async def replay(session, url, path):
    counts = Counter()
    for row in map(json.loads, path.read_text(encoding="utf-8").rstrip("\n").split("\n")):
        finish_reason = row.get("finish_reason") or "stop"
        result = unfence.try_parse(row["reply"], unfence.Tools(row["tools"]), finish_reason=finish_reason)
        tools = [{"type": "function", "function": tool} for tool in row["tools"]]
        wanted = result.error.kind if result.error else as_plain(result.value)
        for seed in range(3):
            model = f"size={4**seed + 1},seed={seed},finish={finish_reason}"
            events = await events_of(session, url, row["reply"], model, tools=tools, stream=True)
            got = events[-1]["error"].get("kind") if "error" in events[-1] else turn_in(parts_of(events))
            counts["the same" if got == wanted else "different"] += 1
            if got != wanted:
                print(row.get("id"), wanted, events[-1] if "error" in events[-1] else got, sep="\n  ")
    print(dict(counts))


def as_plain(turn):
    return turn.text, [(call.name, call.arguments) for call in turn.calls]


def turn_in(parts):
    calls = [call["function"] for part in parts for call in part.get("tool_calls", ())]
    text = "".join(part.get("content") or "" for part in parts)
    return text, [(call["name"], json.loads(call["arguments"])) for call in calls]


async def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("run", choices=["speed", "endurance", "replay"])
    parser.add_argument("path", nargs="?", type=Path)
    given = parser.parse_args()
    with ExitStack() as stack:
        direct, _ = stack.enter_context(
            serving(sys.executable, Path(__file__).with_name("gateway_upstream.py"))
        )
        serve = ["unfence", "serve", "--upstream", "openai", "--base-url", direct, "--attempts", 1]
        url, process = stack.enter_context(serving(sys.executable, "-m", *serve, "--port"))
        connector, headers = aiohttp.TCPConnector(limit=0), {"authorization": f"Bearer {KEY}"}
        async with aiohttp.ClientSession(connector=connector, headers=headers) as session:
            if given.run == "speed":
                proxy = [
                    "--model",
                    "openai/echo",
                    "--alias",
                    "echo",
                    "--api_base",
                    direct,
                    "--host",
                    "127.0.0.1",
                ]
                peer, _ = stack.enter_context(serving(given.path, *proxy, "--telemetry", "False", "--port"))
                await speed(session, {"direct": direct, "unfence": url, "litellm": peer})
            elif given.run == "endurance":
                await endurance(session, url, process)
            else:
                await replay(session, url, given.path)


if __name__ == "__main__":
    asyncio.run(main())
