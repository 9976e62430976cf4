"""Times `parse(reply, Code("python"))` against the usual recipe: a fence regex, the longest block, `compile`.

python benchmarks/code_speed.py [REPLIES.jsonl]

Each line of the file is an object with `reply`, and perhaps `defines`. Without one, replies are generated.
"""

import contextlib
import json
import re
import sys
import time
import warnings
from pathlib import Path

from unfence import Code, ReplyError, parse

ROUNDS = 15
FENCE = re.compile(r"```(?:\w+)?\s*\n(.*?)```", re.DOTALL)
SOLUTION = '''def total_{n}(rows):
    """The sum of the positive rows."""
    result = 0
    for row in rows:
        if row > {n}:  # Small ones are noise.
            result += row
    return result'''


def generated():
    for n in range(100):
        code = SOLUTION.format(n=n)
        fenced = f"Here is the function:\n\n```python\n{code}\n```\n\nIt goes through the rows once."
        usage = f"\n\nFor example:\n\n```python\nprint(total_{n}([1, 2, 3]))\n```"
        yield from ({"reply": text, "defines": f"total_{n}"} for text in (code, fenced, fenced + usage))


def recipe(reply, target):
    with contextlib.suppress(SyntaxError, ValueError):
        compile(max(FENCE.findall(reply), key=len, default=reply), "<reply>", "exec")


def with_unfence(reply, target):
    with contextlib.suppress(ReplyError):
        parse(reply, target)


def compare(name, work):
    best = dict.fromkeys((recipe, with_unfence), float("inf"))
    for _ in range(ROUNDS):
        for run in best:
            start = time.process_time()
            for reply, target in work:
                run(reply, target)
            best[run] = min(best[run], (time.process_time() - start) / len(work) * 1e6)
    theirs, ours = best.values()
    print(f"{name}: unfence {ours:.0f} µs a reply, the recipe {theirs:.0f} µs, ratio {ours / theirs:.2f}")


def main():
    warnings.simplefilter("ignore")
    if sys.argv[1:]:
        with Path(sys.argv[1]).open(encoding="utf-8-sig") as file:
            rows = [json.loads(line) for line in file if line.strip()]
    else:
        rows = list(generated())
    compare("no hint", [(row["reply"], Code("python")) for row in rows])
    compare("defines", [(row["reply"], Code("python", defines=row.get("defines", ()))) for row in rows])


if __name__ == "__main__":
    main()
