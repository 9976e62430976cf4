"""Shows how the time of a `Code` target grows when a hostile reply grows tenfold.

python benchmarks/code_scaling.py [SMALLER_SIZE [LANGUAGE ...]]
"""

import sys
import time
from pathlib import Path

from unfence import Code, try_parse

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from hostile_code import LANGUAGES, SHAPES, hostile_reply

TOO_QUICK_TO_TELL = 0.02


def seconds(reply, target):
    start = time.process_time()
    try_parse(reply, target)
    return time.process_time() - start


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 20_000
    for language in sys.argv[2:] or LANGUAGES:
        target, rows = Code(language), []
        for shape in SHAPES:
            for form in ("%s", f"````{language}\n%s\n````"):
                small = min(seconds(form % hostile_reply(shape, size), target) for _ in range(2))
                large = seconds(form % hostile_reply(shape, size * 10), target)
                if large > TOO_QUICK_TO_TELL:
                    rows.append((large / small, large, shape + ", fenced" * (form != "%s")))
        for growth, large, shape in sorted(rows, reverse=True)[:5]:
            print(
                f"{language:11}{shape:34}{large * 1000:7.0f} ms, {growth:5.1f} times the smaller", flush=True
            )


if __name__ == "__main__":
    main()
