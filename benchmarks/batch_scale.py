"""How `unfence batch` scales: its speed on two cores against one, and its memory as the file grows.

    python benchmarks/batch_scale.py [--rows 100000] [--rounds 3]

Times are of the whole command, start-up included. Memory is the peak resident size of the largest
process, at `rows` and at ten times that. Needs a POSIX system with two idle cores.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

SCHEMA = {
    "type": "object",
    "properties": {
        "id": {"type": "integer"},
        "verdict": {"enum": ["pass", "fail"]},
        "reasons": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["id", "verdict", "reasons"],
}


def reply(number):
    """Four in ten are clean, three fenced in prose, two in need of repair and one cut off."""
    answer = {"id": number, "verdict": "pass", "reasons": [f"Step {step} is sound." for step in range(8)]}
    text = json.dumps(answer)
    fenced = f"Here is my verdict:\n```json\n{text}\n```\nAsk if you need more."
    return ([text] * 4 + [fenced] * 3 + [repr(answer), text[:-1] + ",}", text[:-30]])[number % 10]


def write_rows(path, rows):
    with path.open("w") as file:
        file.writelines(json.dumps({"id": number, "reply": reply(number)}) + "\n" for number in range(rows))


def run(folder, rows, jobs):
    """Seconds, and peak megabytes."""
    output = folder / "out.jsonl"
    command = [sys.executable, "-m", "unfence", "batch", folder / f"{rows}.jsonl", "-o", output]
    command += ["--schema", folder / "schema.json", "--jobs", str(jobs)]
    started = time.perf_counter()
    _, _, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    seconds = time.perf_counter() - started
    with output.open("rb") as file:
        assert sum(b'"ok": true' in line for line in file) == rows - rows // 10
    output.unlink()
    return seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    small, large = options.rows, options.rows * 10
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "schema.json").write_text(json.dumps(SCHEMA))
        for rows in (small, large):
            write_rows(folder / f"{rows}.jsonl", rows)
        rounds = [(run(folder, small, 1), run(folder, small, 2)) for _ in range(options.rounds)]
        large_one, large_two = run(folder, large, 1), run(folder, large, 2)

    speed_up = statistics.median(one[0] / two[0] for one, two in rounds)
    memory = max(two[1] for _, two in rounds)
    print(f"{small:,} rows: two cores are {speed_up:.2f} times one; {memory:.0f} MB")
    print(
        f"{large:,} rows: two cores are {large_one[0] / large_two[0]:.2f} times one; {large_two[1]:.0f} MB "
        f"({large_two[1] / memory:.2f} times); {large / large_two[0]:,.0f} rows a second"
    )


if __name__ == "__main__":
    main()
