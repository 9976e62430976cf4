"""Run one contender and append a line to the results for each task that is not there yet."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from contenders import CONTENDERS
from families import FAMILIES, family_tasks
from file_tasks import file_tasks
from request_tasks import request_tasks
from task import Task
from tool_tasks import tool_tasks

REPORTED_SEED = 4  # Other seeds are for trying out wordings.


def read_results(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contender", choices=CONTENDERS)
    parser.add_argument("--url", required=True, help="the address that scripts/ollama.sh prints")
    parser.add_argument("--results", required=True, type=Path, help="a JSON Lines file")
    parser.add_argument("--label", help="the contender's name in the results, such as an older version")
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--tasks", type=int, default=20, help="how many of each family, or how many requests")
    parser.add_argument("--seed", type=int, default=REPORTED_SEED, help="another one gives other tasks")
    parser.add_argument("--jobs", type=int, default=1, help="tasks at once; see OLLAMA_NUM_PARALLEL")
    parser.add_argument("--families", nargs="+", help=f"only these of {', '.join(FAMILIES)}, or of --file")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--file", type=Path, help="ask the tasks of this file: see file_tasks.py")
    kind.add_argument("--requests", type=Path, help="ask the requests of this file: see request_tasks.py")
    kind.add_argument("--tools", action="store_true", help="ask the tasks with tools")
    return parser.parse_args()


def tasks_for(given: argparse.Namespace) -> Iterable[Task]:
    if given.tools:
        return tool_tasks(given.tasks)
    if given.requests:
        return request_tasks(given.requests, given.tasks, tuning=given.seed != REPORTED_SEED)
    if given.file:
        return file_tasks(given.file, given.tasks, given.families)
    families = given.families or FAMILIES
    return [task for family in families for task in family_tasks(family, given.tasks, given.seed)]


def main() -> None:
    given = arguments()
    given.results.touch()
    series = {"model": given.model, "contender": given.label or given.contender, "seed": given.seed}
    earlier = [row for row in read_results(given.results) if series.items() <= row.items()]
    done = {(row["family"], row["number"]) for row in earlier}
    tasks = [task for task in tasks_for(given) if (task.family, task.number) not in done]
    with ThreadPoolExecutor(given.jobs) as pool:
        outcomes = pool.map(partial(CONTENDERS[given.contender], given.url, given.model), tasks)
        for task, outcome in zip(tasks, outcomes, strict=True):
            asked = {
                name: getattr(task, name) for name in ("family", "number", "prompt", "source", "expected")
            }
            with given.results.open("a", encoding="utf-8") as results:
                print(json.dumps(series | asked | asdict(outcome)), file=results)
            print(series["contender"], task.family, task.number, json.dumps(outcome.value), flush=True)


if __name__ == "__main__":
    main()
