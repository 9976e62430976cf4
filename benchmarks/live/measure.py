"""Run one contender and append a line to the results for each task that is not there yet."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from contenders import CONTENDERS
from families import FAMILIES, task

REPORTED_SEED = 4  # Seeds 1 to 3 are for trying out wordings.


def read_results(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contender", choices=CONTENDERS)
    parser.add_argument("--url", required=True, help="the address that scripts/ollama.sh prints")
    parser.add_argument("--results", required=True, type=Path, help="a JSON Lines file")
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--tasks", type=int, default=20, help="how many of each family")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    return parser.parse_args()


def main() -> None:
    given = arguments()
    given.results.touch()
    earlier = read_results(given.results)
    for family in given.families:
        series = {"model": given.model, "contender": given.contender, "seed": given.seed, "family": family}
        done = {row["number"] for row in earlier if series.items() <= row.items()}
        for number in sorted(set(range(given.tasks)) - done):
            asked = task(family, given.seed, number)
            outcome = CONTENDERS[given.contender](given.url, given.model, asked)
            value = None if outcome.value is None else outcome.value.model_dump()
            verdict = "failed" if value is None else "right" if asked.is_right(value) else "wrong"
            row = series | {"number": number, "verdict": verdict, "calls": outcome.calls, "value": value}
            with given.results.open("a", encoding="utf-8") as results:
                print(json.dumps(row), file=results)
            print(given.contender, family, number, verdict, flush=True)


if __name__ == "__main__":
    main()
