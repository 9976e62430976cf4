"""Fuzzes the readers of tool calls with generated replies, and prints each one that breaks a rule.

uv run python fuzz/calls.py [--seconds 60] [--seed 0]
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from tool_dialects import check_cut, check_response, check_round_trip, check_stream, check_unknown_family


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random, runs, failures = Random(options.seed), Counter(), []
    while time.process_time() < options.seconds:
        for check in (check_round_trip, check_cut, check_response, check_stream, check_unknown_family):
            runs[check.__name__] += 1
            try:
                runs["round trips refused"] += check(random) is False and check is check_round_trip
            except AssertionError as error:
                failures.append((check.__name__, str(error)))
    for name, reply in sorted(failures, key=lambda failure: len(failure[1]))[:40]:
        print(name, repr(reply))
    print(dict(runs), f"{len(failures)} failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
