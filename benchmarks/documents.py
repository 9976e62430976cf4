"""Whether each mention in a long text gets its own place, and how the work grows with the text.

    python benchmarks/documents.py places TEXTS.jsonl
    python benchmarks/documents.py scale [--megabytes 1]

A row of TEXTS has `text`, and `mentions` as [start, end, kind]. The model is a function that reports exactly
the labelled mentions in the part that it is shown. `scale` compares a text with one ten times as long, each
in a process of its own, by processor time and by the growth of its peak memory. Needs a POSIX system.
"""

import argparse
import json
import re
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from pydantic import BaseModel

import unfence

PART_SIZES = (1000, 2000, 4000, 8000)


class Mention(BaseModel):
    text: str
    kind: str


def shown(messages):
    return re.search(r"```\n(.*)\n```", messages[-1]["content"], re.DOTALL)[1]


def placed(row, part_size):
    def model(messages):
        text, first = row["text"], row["text"].index(part := shown(messages))
        seen = [each for each in row["mentions"] if first <= each[0] and each[1] <= first + len(part)]
        return json.dumps([{"text": text[start:end], "kind": kind} for start, end, kind in seen])

    run = unfence.Client(model).run("List them.", list[Mention], document=row["text"], part_size=part_size)
    return [run.evidence[number, "text"].source for number in range(len(run.value))]


def places(path):
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    print("| part size | mentions | at their own place | too many |\n|---|---|---|---|")
    for part_size in PART_SIZES:
        labelled = right = surplus = 0
        for row in rows:
            spans, wanted = placed(row, part_size), {(start, end) for start, end, _ in row["mentions"]}
            labelled += len(wanted)
            right += len(wanted.intersection(spans))
            surplus += max(len(spans) - len(wanted), 0)
        print(f"| {part_size:,} | {labelled:,} | {right / labelled:.1%} | {surplus / labelled:.2%} |")


def cost(characters):
    def model(messages):
        return json.dumps(
            [{"text": name, "kind": "firm"} for name in re.findall(r"Firm \d+", shown(messages))]
        )

    paragraph = "The goods are delivered by Firm {} to the place that the order names. " + "And so on. " * 30
    client = unfence.Client(model, jobs=1)
    client.ask("List them.", list[Mention], document=paragraph.format(0) * 20)  # Loads everything.
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    count = characters // len(paragraph)
    text = "\n\n".join(paragraph.format(number % 500) for number in range(count))
    assert len(client.ask("List them.", list[Mention], document=text)) == count
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before


def scale(megabytes):
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        small, large = pool.map(cost, [int(megabytes * 1e6), int(megabytes * 1e7)])
    print(f"time: {small[0]:.2f} s and {large[0]:.2f} s, {large[0] / small[0]:.1f} times")
    print(f"memory: {small[1]:,} and {large[1]:,} (kB on Linux), {large[1] / small[1]:.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=["places", "scale"])
    parser.add_argument("texts", type=Path, nargs="?")
    parser.add_argument("--megabytes", type=float, default=1)
    options = parser.parse_args()
    places(options.texts) if options.what == "places" else scale(options.megabytes)
