"""Print the results as Markdown tables. A table counts only the tasks that all its contenders have done."""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path

from families import FAMILIES
from measure import REPORTED_SEED, read_results

TABLES = {
    "peers": ["unfence", "pydantic-ai", "recipe"],
    "the closest peer": ["unfence", "pydantic-ai"],
    "instructor with a schema": ["unfence", "instructor-schema"],
    "instructor's default mode": ["unfence", "instructor"],
    "where the shape is told": ["unfence", "shape-none", "shape-system", "shape-after"],
    "flat and nested": ["unfence", "schema-flat", "json-nested", "json-flat", "text-nested", "text-flat"],
}


def table(rows: list[dict], contenders: list[str]) -> list[str]:
    done = {
        name: tasks
        for name in contenders
        if (tasks := {(row["family"], row["number"]): row for row in rows if row["contender"] == name})
    }
    shared = set.intersection(*map(set, done.values())) if len(done) > 1 else set()
    if not shared:
        return []
    sizes = Counter(family for family, _ in shared)
    families = [family for family in FAMILIES if family in sizes]
    head = ["", f"valid of {len(shared)}", "right", "valid but wrong", "calls"]
    head += [f"{family} ({sizes[family]})" for family in families]
    lines = [head, ["---"] + ["--:"] * (len(head) - 1)]
    for name, tasks in done.items():
        counted = [tasks[key] for key in shared]
        valid, right = tally(counted)
        line = [name, valid, right, valid - right, sum(row["calls"] for row in counted)]
        for family in families:
            valid, right = tally([row for row in counted if row["family"] == family])
            line.append(f"{right} / {valid}")
        lines.append(line)
    return ["| " + " | ".join(map(str, line)) + " |" for line in lines]


def tally(rows: list[dict]) -> tuple[int, int]:
    verdicts = Counter(row["verdict"] for row in rows)
    return verdicts["right"] + verdicts["wrong"], verdicts["right"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    given = parser.parse_args()
    rows = [row for row in read_results(given.results) if row["seed"] == given.seed]
    for model in dict.fromkeys(row["model"] for row in rows):
        for title, contenders in TABLES.items():
            if lines := table([row for row in rows if row["model"] == model], contenders):
                print(f"{model}, {title}. A family's column is right / valid.\n", *lines, "", sep="\n")


if __name__ == "__main__":
    main()
