"""Whole files and merges, on the real commits of a Git repository.

uv run python benchmarks/history.py [REPOSITORY] [REVISION] [--commits N] [--show]

Each file that a commit changes is sent in three ways, for the file as it was before the commit:
whole; whole but for one definition, key or section, or for its last third; and, if the commit changes
one Python function, as only that function, to be merged. The cuts are made without unfence's parsers.
"""

import argparse
import ast
import random
import re
import subprocess
import warnings
from collections import Counter, defaultdict
from pathlib import PurePosixPath

import unfence

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
SECTIONS = {".md": r"#{1,6} ", ".toml": r"\[", ".ini": r"\[", ".cfg": r"\[", ".yml": r"\w", ".yaml": r"\w"}
BLOCK = r"[^\s#/*})].*\{$"


def changed_files(repository, revision, commits):
    def git(*arguments):
        return subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=True).stdout

    log = git("log", f"-{commits}", "--no-merges", "--raw", "--no-abbrev", "--format=%H", revision).decode()
    command = ["git", "-C", repository, "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as store:

        def text_of(blob):
            store.stdin.write(f"{blob}\n".encode())
            store.stdin.flush()
            size = int(store.stdout.readline().split()[2])
            return store.stdout.read(size + 1)[:-1].decode(errors="replace")

        for line in filter(None, log.split("\n")):
            if not line.startswith(":"):
                commit = line
            elif change := re.fullmatch(r":100\d+ 100\d+ (\w+) (\w+) M\t([^\"]+)", line):
                before, after = text_of(change[1]), text_of(change[2])
                is_text = not re.search("[\0\r\ufffd]", before + after) and after.endswith("\n")
                if is_text and before != after and len(after) < 100_000:
                    yield commit, change[3], before, after


def definitions(text):
    """From each dotted name to its lines, as a slice."""

    def within(parent, owner):
        for node in parent.body:
            if isinstance(node, DEFINITIONS):
                first = min(each.lineno for each in [node, *node.decorator_list])
                yield (*owner, node), slice(first - 1, node.end_lineno)
                if isinstance(node, ast.ClassDef):
                    yield from within(node, (*owner, node))

    try:
        return list(within(ast.parse(text), ()))
    except SyntaxError:
        return []


def sections(path, text):
    """From a name to the lines of each definition or section."""
    if path.endswith(".py"):
        return {".".join(node.name for node in nodes): lines for nodes, lines in definitions(text)}
    lines, pattern = text.split("\n"), SECTIONS.get(PurePosixPath(path).suffix, BLOCK)
    heads = [number for number, line in enumerate(lines) if re.match(pattern, line)]
    return {
        lines[head]: slice(head, end) for head, end in zip(heads, [*heads[1:], len(lines) - 1], strict=False)
    }


def cuts(path, before, after, chance):
    lines, old, new = after.split("\n"), sections(path, before), sections(path, after)
    if names := [name for name in new if name in old]:
        cut = new[chance.choice(names)]
        yield "a definition or section cut out", "\n".join(lines[: cut.start] + lines[cut.stop :])
    kept = len(lines) * 2 // 3
    if (set(lines[kept:]) - set(lines[:kept])) & set(before.split("\n")) - {""}:
        yield "the last third cut off", "\n".join([*lines[:kept], ""])


def changed_function(before, after):
    """The one function in which the texts differ, inside the head of its class."""
    old_lines, lines = before.split("\n"), after.split("\n")
    old = {tuple(node.name for node in nodes): place for nodes, place in definitions(before)}
    for nodes, place in definitions(after):
        was = old.get(tuple(node.name for node in nodes))
        if was and not isinstance(nodes[-1], ast.ClassDef):
            if old_lines[: was.start] + lines[place] + old_lines[was.stop :] == lines:
                heads = [f"{' ' * node.col_offset}class {node.name}:" for node in nodes[:-1]]
                return "\n".join([*heads, *lines[place], ""])
    return None


def send(path, before, text, **options):
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    reply = f'{fence}{PurePosixPath(path).suffix[1:] or "text"} title="{path}"\n{text}{fence}\n'
    return unfence.try_parse(reply, unfence.Files({path: before}, **options), finish_reason="stop")


def outcomes(path, before, after, chance):
    """Each way of sending, what came of it, and the error."""

    def outcome(result):
        return "refused" if not result.ok else "exact" if result.value.get(path) == after else "another"

    whole = send(path, before, after)
    yield "whole", outcome(whole), whole.error
    if not sections(path, before).keys() <= sections(path, after).keys():
        yield "whole, of those that remove or rename a definition or section", outcome(whole), None
    for way, text in cuts(path, before, after, chance):
        yield way, "accepted" if send(path, before, text, gate=False).ok else "refused", None
    if path.endswith(".py") and (function := changed_function(before, after)):
        merged = send(path, before, function, merge=True)
        yield "one function, merged", outcome(merged), merged.error


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", nargs="?", default=".")
    parser.add_argument("revision", nargs="?", default="HEAD")
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--show", action="store_true", help="print each case that did not end well")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    counts = defaultdict(Counter)
    for commit, path, before, after in changed_files(options.repository, options.revision, options.commits):
        for way, outcome, error in outcomes(path, before, after, random.Random(commit + path)):
            counts[way][outcome] += 1
            if options.show and (error or outcome in ("accepted", "another")):
                print(commit, path, way, outcome, error.problems[0].message[len(path) :] if error else "")
    for way, count in sorted(counts.items()):
        shares = ", ".join(f"{name} {n} ({n / count.total():.1%})" for name, n in sorted(count.items()))
        print(f"{way}: {count.total()} files; {shares}")


if __name__ == "__main__":
    main()
