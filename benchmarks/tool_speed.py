"""Tool calls: unfence beside SGLang's parsers, interleaved in one process.

uv run --with llm-router-utils python benchmarks/tool_speed.py REPLIES.jsonl
uv run python benchmarks/tool_speed.py REPLIES.jsonl --without-calls
uv run python benchmarks/tool_speed.py --growth

A line of REPLIES.jsonl has `reply`, `tools` (OpenAI's definitions) and `expect` (names and arguments).
Only replies that both get right are timed. SGLang is told which parser to use: for each reply, the fastest of
those that get it right. Both have their tools prepared, and both give validated arguments.
"""

import argparse
import json
import logging
import signal
import statistics
import time
import tracemalloc
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

import jsonschema_rs

import unfence


def seconds(job, rounds):
    times = []
    for _ in range(rounds):
        start = time.thread_time()
        job()
        times.append(time.thread_time() - start)
    return min(times)


def give_up(*_):
    raise KeyboardInterrupt  # The parsers catch every Exception.


def is_right(job, row):
    """A parser of another dialect may run for minutes."""
    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        return job() == [(call["name"], call["arguments"]) for call in row["expect"]]
    except (Exception, KeyboardInterrupt):
        return False
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def with_unfence(turn_of):
    return [(call.name, call.arguments) for call in turn_of().calls]


def reading(row, as_asked):
    """`ask` and the gateway give `try_parse` a service's reply, and the task as the source."""
    target, reply = unfence.prepare(unfence.Tools(row["tools"])), unfence.Reply(row["reply"], "stop")
    if as_asked:
        return lambda: unfence.try_parse(reply, target, source="The task.").value
    return partial(unfence.parse, row["reply"], target, finish_reason="stop")


def with_sglang(reply, parser, validators):
    calls = [(call.name, json.loads(call.parameters)) for call in parser.parse_non_stream(reply)[1]]
    return [(name, arguments) for name, arguments in calls if validators[name].is_valid(arguments)]


def jobs_for(row, as_asked):
    from llm_router_utils.sglang.srt.entrypoints.openai.protocol import Tool
    from llm_router_utils.sglang.srt.function_call.function_call_parser import FunctionCallParser

    tools = [Tool(type="function", function=tool) for tool in row["tools"]]
    validators = {
        tool["name"]: jsonschema_rs.validator_for(tool.get("parameters", {})) for tool in row["tools"]
    }
    one_name_each = {detector: name for name, detector in FunctionCallParser.ToolCallParserEnum.items()}
    parsers = (FunctionCallParser(tools, name) for name in one_name_each.values())
    theirs = [partial(with_sglang, row["reply"], parser, validators) for parser in parsers]
    theirs = [job for job in theirs if is_right(job, row)]
    ours = partial(with_unfence, reading(row, as_asked))
    with suppress(unfence.ReplyError):
        ours()  # Patterns are compiled on first use.
    if theirs and is_right(ours, row):
        return ours, min(theirs, key=lambda job: seconds(job, 3))
    return None


def rows_of(path):
    rows = map(json.loads, path.read_text(encoding="utf-8").rstrip("\n").split("\n"))
    return [row for row in rows if "expect" in row]


def ten_times(job):
    """One run is too short for the clock."""
    return lambda: [job() for _ in range(10)]


def report(group, pairs, other):
    sides = [partial(lambda jobs: [job() for job in jobs], jobs) for jobs in zip(*pairs, strict=True)]
    ours, theirs = map(min, zip(*([seconds(side, 1) for side in sides] for _ in range(7)), strict=True))
    median = statistics.median(seconds(ten_times(one), 3) / seconds(ten_times(two), 3) for one, two in pairs)
    print(
        f"{group or '':14}{len(pairs):5} replies  unfence {ours / len(pairs) * 1e6:6.1f} µs  "
        f"{other} {theirs / len(pairs) * 1e6:6.1f} µs  ratio {ours / theirs:.2f}, median {median:.2f}"
    )


def beside_sglang(path, as_asked):
    logging.disable()
    warnings.simplefilter("ignore")
    groups = defaultdict(list)
    for row in rows_of(path):
        if jobs := jobs_for(row, as_asked):
            for group in ("all", "with calls" if row["expect"] else "without", row.get("dialect")):
                groups[group].append(jobs)
    for group, pairs in sorted(groups.items(), key=lambda item: -len(item[1])):
        report(group, pairs, "SGLang")


def beside_json(path, as_asked):
    """A turn without a call, beside a round trip of its text through `json`."""
    pairs = []
    for row in rows_of(path):
        ours = reading(row, as_asked)
        if row["expect"] == [] and is_right(lambda ours=ours: list(ours().calls), row):
            pairs.append((ours, lambda text=row["reply"]: json.loads(json.dumps(text))))
    report("without", pairs, "json")


NOTE = unfence.Tools([{"name": "note", "parameters": {"properties": {"text": {"type": "string"}}}}])
GROWING = {
    "calls": ("", '<tool_call>{"name": "note", "arguments": {"text": "a"}}</tool_call>\n', ""),
    "calls to repair": ("", "<tool_call>{'name': 'note', 'arguments': {'text': 'a'}</tool_call>\n", ""),
    "python calls": ("[", 'note(text="a"), ', "]"),
    "xml calls": ("", "<function=note><parameter=text>a</parameter></function>", ""),
    "long argument": ("<function=note><parameter=text>", "a <b> </think> line\n", "</parameter></function>"),
    "calls in prose": ("", 'Then this:\n<tool_call>note(text="a")</tool_call>\n', ""),
    "mentions": ("", "Use note(text='a') or the <tool_call> tag, then <|im_end|> and ", ""),
    "elements": ("", "<note><text>a</text></note>\n", ""),
    "long reasoning": ("<think>", "Words, and more words. ", "</think>Done."),
    "unknown tokens": ("", "<|a|>b\n", ""),
    "prose": ("", "Words, `code` and f(x) [1].\nMore {words}.\n", ""),
    **{
        marker.strip(): ("", marker, "")
        for marker in (
            *(
                "<tool_call>",
                "[TOOL_CALLS]",
                "<function=note>",
                "<parameter=text>",
                '<|"|>',
                "<think>",
                "<|channel|>",
            ),
            *(
                "<|start|>assistant to=",
                '{"name": ',
                '{"a ',
                "[",
                "note(",
                "note(text=[",
                "```python\n",
                "`",
                "a",
            ),
        )
    },
}


def streamed(reply):
    stream = unfence.Stream(NOTE)
    for start in range(0, len(reply), 16):
        stream.feed(reply[start : start + 16])


def peak_memory(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth():
    print("Ten times the input takes this many times as much (parse to 300 KB; stream and memory to 50 KB):")
    parsed = partial(unfence.try_parse, target=NOTE)
    for name, (before, piece, after) in GROWING.items():
        figures = []
        for read, measure, size in (
            (parsed, partial(seconds, rounds=1), 30_000),
            (streamed, partial(seconds, rounds=1), 5_000),
            (parsed, peak_memory, 5_000),
        ):
            small, large = (
                measure(partial(read, before + piece * (each // len(piece)) + after))
                for each in (size, 10 * size)
            )
            figures += large / small, large
        print(
            "{:24}time {:5.1f} ({:.2f} s)  stream {:5.1f} ({:.2f} s)  memory {:5.1f}".format(name, *figures)
        )


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("replies", type=Path, nargs="?")
    arguments.add_argument("--growth", action="store_true")
    arguments.add_argument("--without-calls", action="store_true", help="only those, beside json")
    arguments.add_argument("--as-asked", action="store_true", help="as ask reads a reply, and not parse")
    options = arguments.parse_args()
    if options.replies:
        (beside_json if options.without_calls else beside_sglang)(options.replies, options.as_asked)
    if options.growth or not options.replies:
        growth()
