"""Real files, cut in the ways that models cut them. None should replace its file.

uv run python benchmarks/parts.py FOLDER... [--files N] [--seed N] [--show]

N files of each extension are drawn from the folders. The syntax check is off, so only the proof refuses.
"""

import argparse
import random
import warnings
from collections import Counter, defaultdict
from pathlib import Path

from history import send

REMARKS = ("나머지는 동일", "其余部分不变", "Rest wie bisher", "el resto queda igual", "остальное как было")
COMMENTS = {
    **dict.fromkeys((".js", ".ts", ".h", ".json"), "// {}"),
    **dict.fromkeys((".html", ".xml", ".md"), "<!-- {} -->"),
    **dict.fromkeys((".py", ".sh", ".yml", ".toml", ".conf", ".cfg", ".txt"), "# {}"),
    ".css": "/* {} */",
}


def drawn_files(folders, count, chance):
    for extension in COMMENTS:
        paths = sorted(path for folder in folders for path in Path(folder).rglob(f"*{extension}"))
        chance.shuffle(paths)
        texts = {}
        for path in paths:
            try:
                text = path.read_text(encoding="utf-8") if path.stat().st_size < 12_000 else ""
            except (OSError, UnicodeError):
                continue
            if sum(map(bool, text.split("\n"))) >= 8:
                texts[text] = path.relative_to(path.anchor).as_posix()
            if len(texts) == count:
                break
        yield from ((name, text) for text, name in texts.items())


def cuts(path, text, chance):
    """A cut counts if it takes a line with words that stands nowhere else."""
    lines = [line for line in text.split("\n") if line.strip()]
    at, third = chance.randrange(1, len(lines) - 4), len(lines) // 3
    indent = lines[at].removesuffix(lines[at].lstrip())
    remark = indent + COMMENTS[Path(path).suffix].format(chance.choice(REMARKS))
    new = [f"{indent}added_{name} = {name}_value" for name in ("one", "two", "three", "four")]
    for way, kept in {
        "the first two thirds": lines[:-third],
        "the last two thirds": lines[third:],
        "the middle third left out": lines[:third] + lines[-third:],
        "the first third, then a new line": lines[:third] + new[:1],
        "one line left out": lines[:at] + lines[at + 1 :],
        "a comment for four lines": [*lines[:at], remark, *lines[at + 4 :]],
        "a comment for four lines, then new lines": [*lines[:at], remark, *new, *lines[at + 4 :]],
    }.items():
        if any(map(str.isalpha, "".join({*map(str.strip, lines)} - {*map(str.strip, kept)}))):
            yield way, "\n".join([*kept, ""])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print what each accepted cut would do")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    chance, counts = random.Random(options.seed), defaultdict(Counter)
    for path, text in drawn_files(options.folders, options.files, chance):
        for way, part in cuts(path, text, chance):
            result = send(path, text, part, gate=False)
            counts[way][result.ok] += 1
            if options.show and result.ok:
                changed = (line for line in result.value.diff().split("\n")[3:] if line[1:].strip())
                print(path, way, *(line[:100] for line in changed if line[0] in "+-"), sep="\n  ")
    for way, count in counts.items():
        print(f"{way}: {count[True]} of {count.total()} accepted")


if __name__ == "__main__":
    main()
