"""Times `unfence log stats`, as a process, on a log of a million attempts.

    python benchmarks/log_stats.py [--rows N] [--keep FILE]

A thousand runs are parsed and recorded as usual, then copied in SQL over 90 days.
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import unfence
from unfence.runlog import Entry, RunLog

SEED_RUNS = 1000
DAYS = 90


def schema(title):
    finding = {
        "type": "object",
        "properties": {"severity": {"enum": ["high", "low"]}, "line": {"type": "integer"}},
        "required": ["severity", "line"],
    }
    fields = {"summary": {"type": "string"}, "findings": {"type": "array", "items": finding}}
    return {"title": title, "type": "object", "properties": fields, "required": list(fields)}


def reply(chance):
    findings = [{"severity": "high", "line": chance.randrange(900)} for _ in range(3)]
    clean = json.dumps({"summary": "The balance is changed after the call. " * 5, "findings": findings})
    forms = {
        clean: 50,
        f"Here it is:\n```json\n{clean}\n```": 15,
        clean.replace('"', "'").replace("}]", "},]").replace("high", "HIGH"): 15,
        clean.replace("high", "pretty high"): 10,
        clean[:-30]: 5,
        "I cannot help with that.": 5,
    }
    return chance.choices(list(forms), list(forms.values()))[0]


def seed_entries():
    chance = random.Random(0)
    for run in range(SEED_RUNS):
        model, target = f"ollama/model-{chance.randrange(5)}", schema(f"Target{chance.randrange(8)}")
        for attempt in (1, 2, 3):
            result = unfence.try_parse(reply(chance), target)
            yield Entry(result, run_id=f"{run:016x}", attempt=attempt, model=model, prompt="Audit this.")
            if result.ok:
                break


def copy_rows(db, table, copy, **changed):
    names = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(name, name) for name in names)
    run = "key" if table == "runs" else "run"
    db.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {run} <= {SEED_RUNS}", copy)


def build(path, rows):
    entries = list(seed_entries())
    with RunLog(path) as log:
        started = time.process_time()
        log.record_many(entries)
        print(f"record_many: {(time.process_time() - started) / len(entries) * 1e6:.0f} µs of CPU a row")
    copies = -(-rows // len(entries))
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA synchronous = OFF")
        for number in range(1, copies):
            copy = {"shift": number * SEED_RUNS, "ago": f"-{(copies - number) * DAYS // copies} days"}
            moved = {"time": "strftime('%Y-%m-%dT%H:%M:%fZ', time, :ago)", "day": "date(day, :ago)"}
            with db:
                copy_rows(db, "runs", copy, key="key + :shift", id="printf('%016x', key + :shift)", **moved)
                copy_rows(db, "attempts", copy, key="NULL", run="run + :shift", **moved)
                copy_rows(db, "tags", copy, run="run + :shift")


def children_cpu():
    return os.times().children_user + os.times().children_system


def measure(path, *options):
    command = [sys.executable, "-m", "unfence", "log", "stats", "--log", path, *options]
    seconds = []
    cpu_before = children_cpu()
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - started)
    wall, cpu = statistics.median(seconds), (children_cpu() - cpu_before) / len(seconds)
    print(f"{' '.join(['stats', *options])}: {wall:.2f} s (median of 3), {cpu:.2f} s of CPU (mean)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="build the log here, or use it if it exists")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = options.keep or Path(folder, "log.db")
        if not path.exists():
            build(path, options.rows)
        with closing(sqlite3.connect(path)) as db:
            runs, attempts = db.execute("SELECT count(*), sum(attempts) FROM runs").fetchone()
        print(f"{attempts:,} attempts in {runs:,} runs, {path.stat().st_size / 1e6:,.0f} MB")
        measure(path)
        measure(path, "--since", "7d")
        measure(path, "--model", "ollama/model-0")


if __name__ == "__main__":
    main()
