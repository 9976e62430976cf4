"""Diffs applied by unfence, `git apply --recount` and `patch`; and how unfence's cost grows with the input.

uv run python benchmarks/edits.py peers [ROWS.jsonl]
uv run python benchmarks/edits.py growth

A row has `reply`, `files` (path to text), and `expect` (the changed files) or `refuse`; with `"loose":
"indent"`, indents are not compared. Only replies that are a bare diff of one file are used. Without ROWS,
diffs of unfence's own source are made: correct, with wrong numbers, without their indent, and misremembered.
"""

import difflib
import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import Counter
from functools import partial
from pathlib import Path

import unfence


def made_rows():
    chance = random.Random(0)
    for number, source in enumerate(sorted(Path(unfence.__file__).parent.rglob("*.py"))):
        old = source.read_text(encoding="utf-8").splitlines(keepends=True)
        places = [
            at for at in range(3, len(old) - 3) if all(line[:4] == "    " for line in old[at - 3 : at + 4])
        ]
        if not places:
            continue
        at = chance.choice(places)
        new = [*old[:at], old[at].replace("\n", "  # changed\n"), *old[at + 1 :]]
        diff = "".join(difflib.unified_diff(old, new, "a/a.py", "b/a.py"))
        faulty = [
            diff,
            re.sub(r"(?m)^@@.*", "@@ -900,5 +900,6 @@", diff),
            re.sub(r"(?m)^([ +-])    ", r"\1", diff),
            re.sub(r"(?m)^(@@.*\n.*)", r"\1 and more", diff),
        ]
        outcome = {"refuse": True} if number % 4 == 3 else {"expect": {"a.py": "".join(new)}}
        yield {"reply": faulty[number % 4], "files": {"a.py": "".join(old)}, **outcome}


def by_unfence(reply, folder, name):
    result = unfence.try_parse(reply, unfence.Files.at(folder, gate=False, allow_elided=True))
    if result.ok:
        result.value.write(folder)
    return result.ok


def by_program(command, reply, folder, name):
    """The header is corrected for it, since models write `before.c` and `after.c`."""
    diff = f"--- a/{name}\n+++ b/{name}\n{reply[reply.find('@@') :]}"
    alone = os.environ | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    return not subprocess.run(
        command, input=diff.encode(), cwd=folder, env=alone, capture_output=True
    ).returncode


TOOLS = {
    "unfence": by_unfence,
    "git apply --recount": partial(by_program, ["git", "apply", "--recount"]),
    "git apply --recount --ignore-whitespace --unidiff-zero": partial(
        by_program, ["git", "apply", "--recount", "--ignore-whitespace", "--unidiff-zero"]
    ),
    "patch": partial(by_program, ["patch", "-p1", "--force"]),
    "patch --ignore-whitespace": partial(by_program, ["patch", "-p1", "--force", "--ignore-whitespace"]),
}


def outcome_of(row, name, text):
    if "refuse" in row:
        return "right refusal" if text is None else "wrong"
    if text is None:
        return "refused"
    got, wanted = (each.strip("\n").split("\n") for each in (text, row["expect"][name]))
    if row.get("loose") == "indent":
        got, wanted = ([line.strip() for line in each] for each in (got, wanted))
    return "right" if got == wanted else "wrong"


def processor_time():
    """With that of the programs that were run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peers(path=None):
    rows = map(json.loads, Path(path).read_bytes().splitlines()) if path else made_rows()
    rows = [row for row in rows if row["reply"].startswith(("--- ", "diff ")) and len(row["files"]) == 1]
    unfence.parse("a.txt\n```\nLoads the modules.\n```", unfence.Files()).diff()
    print(f"{len(rows)} diffs, of which {sum('refuse' in row for row in rows)} must be refused")
    for title, tool in TOOLS.items():
        counts, spent = Counter(), 0.0
        for row in rows:
            [(name, text)] = row["files"].items()
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, Path(name).name)
                file.write_bytes(text.encode())
                start = processor_time()
                applied = tool(row["reply"], file.parent, name)
                spent += processor_time() - start
                counts[outcome_of(row, name, file.read_bytes().decode() if applied else None)] += 1
        print(f"{title}: {dict(sorted(counts.items()))}, {spent / len(rows) * 1000:.2f} ms a diff")


FORMS = {
    "SEARCH/REPLACE": ("a.txt\n", "<<<<<<< SEARCH\nline {}\n}}\n=======\nnew\n}}\n>>>>>>> REPLACE\n", ""),
    "diff, indent off": ("--- a.txt\n+++ a.txt\n", "@@\n-  line {}\n+  new\n   }}\n", ""),
    "envelope": ("*** Begin Patch\n*** Update File: a.txt\n", "@@\n-line {}\n+new\n", "*** End Patch"),
    "no path": ("", "<<<<<<< SEARCH\nline {}\n}}\n=======\nnew\n}}\n>>>>>>> REPLACE\nAnd:\n", ""),
    "no path, a file for each edit": (
        "",
        "<<<<<<< SEARCH\nline {}\n=======\nnew\n>>>>>>> REPLACE\nAnd:\n",
        "",
    ),
    "whole files": ("", "f{}.txt\n```\n" + "text\n" * 100 + "```\n", ""),
}


def growth():
    for title, (head, edit, tail) in FORMS.items():
        costs = []
        for size in (5_000, 50_000):
            lines = [f"line {each}\n}}\n" for each in range(size // 2)]
            step = 125 if "a file for each" in title else len(lines)
            texts = ("".join(lines[at : at + step]) for at in range(0, len(lines), step))
            files = unfence.Files({f"a{number or ''}.txt": text for number, text in enumerate(texts)})
            reply = head + "".join(edit.format(each) for each in range(0, size // 2, 125)) + tail
            times = []
            for _ in range(5):
                start = time.process_time()
                unfence.parse(reply, files).diff()
                times.append(time.process_time() - start)
            tracemalloc.start()
            unfence.parse(reply, files).diff()
            costs.append((min(times), tracemalloc.get_traced_memory()[1]))
            tracemalloc.stop()
        (small_time, small_memory), (large_time, large_memory) = costs
        print(
            f"{title}: ten times the input takes {large_time / small_time:.1f} times the time "
            f"({large_time * 1000:.0f} ms) and {large_memory / small_memory:.1f} times the memory"
        )


if __name__ == "__main__":
    {"peers": peers, "growth": growth}[sys.argv[1]](*sys.argv[2:])
