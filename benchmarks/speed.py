"""unfence beside its peers, interleaved in one process. Every figure is a ratio within this run.

uv run --group peers python benchmarks/speed.py [--corpus FOLDER] [--only clean,sets,code,stream,growth,start]
"""

import argparse
import gc
import json
import os
import re
import subprocess
import sys
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import json_repair
import jsonmend
import jsonschema_rs
import repairjson
import speed_inputs as inputs
from langchain_core.utils.json import parse_json_markdown

import unfence

EXAMPLES = Path(__file__).parents[1] / "examples"
FENCE = re.compile(r"```\w*\n(.*?)```", re.DOTALL)
PEERS = {
    "json_repair": json_repair.loads,
    "jsonmend": jsonmend.loads,
    "repairjson": repairjson.loads,
    "langchain": parse_json_markdown,
}


def best_times(jobs, rounds, clock=time.process_time):
    """The shortest of several interleaved rounds for each job, in seconds of CPU by default."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = clock()
            job()
            best[name] = min(best[name], clock() - start)
    return best


def compare(title, parsers, rows, rounds):
    def over_rows(parse):
        for row in rows:
            try:  # noqa: SIM105 (a context manager would be timed too)
                parse(row)
            except Exception:
                pass

    times = best_times({name: partial(over_rows, parse) for name, parse in parsers.items()}, rounds)
    print(title)
    for name, seconds in times.items():
        ratio = "" if name == "unfence" else f"  unfence takes {times['unfence'] / seconds:.2f} times this"
        print(f"  {name:22}{seconds / len(rows) * 1e6:10.1f} µs{ratio}")


def clean(_):
    text, target = inputs.review(1000), unfence.prepare(inputs.Review)
    for title, reply in (("clean 1 KB reply", text), ("the same, fenced in prose", inputs.in_prose(text))):
        assert unfence.parse(reply, inputs.Review) == inputs.Review.model_validate_json(text)
        parsers = {
            "unfence": lambda reply: unfence.parse(reply, target),
            "model_validate_json": lambda _: inputs.Review.model_validate_json(text),
        }
        compare(title, parsers, [reply] * 200, rounds=100)


def sets(arguments):
    corpus = arguments.corpus
    found = inputs.corpus_sets(corpus) if corpus else inputs.generated_sets()
    source = "corpus" if corpus else "generated"
    for name in ("json-replies", "json-malformed", "nested-replies"):
        rows = with_validators(found[name])
        parsers = {
            "unfence": lambda row: unfence.parse(row[0], row[1]),
            "try_parse": lambda row: unfence.try_parse(row[0], row[1]),
        }
        for peer, loads in PEERS.items():
            parsers[peer] = lambda row, loads=loads: row[2](loads(row[0]))
        slow = {name: parsers.pop(name) for name in ("json_repair", "langchain")}
        compare(f"{name} ({source})", parsers, rows, rounds=20)
        compare("  every tenth row", {"unfence": parsers["unfence"], **slow}, rows[::10], rounds=2)


def with_validators(rows):
    """Each reply with its prepared target, and with the same schema compiled for the peers."""
    built = {}
    for row in rows:
        key = json.dumps(row["schema"])
        if key not in built:
            validator = jsonschema_rs.validator_for(row["schema"], validate_formats=True)
            built[key] = unfence.prepare(row["schema"]), validator.validate
    return [(row["reply"], *built[json.dumps(row["schema"])]) for row in rows]


def code(arguments):
    corpus = arguments.corpus
    found = (inputs.corpus_sets(corpus) if corpus else inputs.generated_sets())["python-replies"]
    rows = [
        (row["reply"], unfence.prepare(unfence.Code("python", defines=[row["defines"]]))) for row in found
    ]

    def recipe(row):
        block = FENCE.search(row[0])
        compile(block[1] if block else row[0], "reply", "exec")

    parsers = {"unfence": lambda row: unfence.parse(*row), "fence regex + compile": recipe}
    compare(f"python-replies ({'corpus' if corpus else 'generated'})", parsers, rows, rounds=7)


def in_chunks(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def streamed(chunks, target=None):
    stream = unfence.Stream(target)
    for chunk in chunks:
        stream.feed(chunk)
        _ = stream.partial
    return stream.try_finish()


def stream(_):
    def mender(chunks):
        machine = jsonmend.Mender()
        for chunk in chunks:
            machine.feed(chunk)
        return inputs.Review.model_validate(machine.close())

    chunks = in_chunks(inputs.review(20_000), 4)
    assert streamed(chunks, inputs.Review).value == mender(chunks)
    parsers = {"unfence": lambda chunks: streamed(chunks, inputs.Review), "jsonmend Mender": mender}
    compare("20 KB in 4-character chunks, the partial value read after each", parsers, [chunks], rounds=40)


def peak_memory(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(arguments):
    print("ten times the input (10 KB to 100 KB): times the time, times the memory")
    python = unfence.Code("python")
    ways = [
        ("parse", inputs.GROWING_JSON, lambda text: partial(unfence.try_parse, text)),
        ("keys", inputs.GROWING_NOTATIONS, lambda text: partial(unfence.try_parse, text, inputs.Review)),
        ("stream", inputs.GROWING_JSON, lambda text: partial(streamed, in_chunks(text, 16))),
        ("code", inputs.GROWING_CODE, lambda text: partial(unfence.try_parse, text, python)),
    ]
    for way, shapes, job_for in ways:
        if arguments.ways and way not in arguments.ways.split(","):
            continue
        for name, make in shapes.items():
            jobs = {size: job_for(make(size)) for size in (10_000, 100_000)}
            gc.collect()
            small, large = best_times(jobs, rounds=3).values()
            light, heavy = map(peak_memory, jobs.values())
            print(f"  {way:7}{name:32}{large / small:6.1f}{heavy / light:6.1f}   ({large * 1000:.0f} ms)")


def start(_):
    command = [Path(sys.executable).with_name("unfence"), "parse", EXAMPLES / "reply.txt"]
    commands = {
        "from pydantic import BaseModel": [sys.executable, "-c", "from pydantic import BaseModel"],
        "import unfence": [sys.executable, "-c", "import unfence"],
        "from unfence import parse": [sys.executable, "-c", "from unfence import parse"],
        "unfence parse": [*command, "--schema", EXAMPLES / "review.schema.json"],
    }
    # With bytecode cached, as in an installed package.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    run = partial(subprocess.run, check=True, capture_output=True, env=environment)
    times = best_times(
        {name: partial(run, command) for name, command in commands.items()},
        rounds=15,
        clock=time.perf_counter,
    )
    print("as a process")
    for name, seconds in times.items():
        print(f"  {name:32}{seconds * 1000:6.0f} ms{seconds / next(iter(times.values())):6.2f}")


def main():
    parts = {part.__name__: part for part in (clean, sets, code, stream, growth, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a folder with the four sets of replies, as JSON Lines")
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--ways", help="for growth, some of parse,keys,stream,code")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    sys.stdout.reconfigure(line_buffering=True)
    for name in arguments.only.split(","):
        parts[name](arguments)


if __name__ == "__main__":
    main()
