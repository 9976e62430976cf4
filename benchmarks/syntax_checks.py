"""How often each syntax check agrees with the real tool, on real files and with one token dropped.

    python benchmarks/syntax_checks.py [--seed N] [--files N] [--compiler N] [--show] [ROW...]

The tools' verdicts are kept in the folder, so only the first run of a seed is slow. To measure an earlier
release on the same files, put its `src` on PYTHONPATH.
"""

import argparse
import hashlib
import json
import random
import re
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing
from functools import cache, partial
from itertools import islice
from pathlib import Path

import psycopg
import syntax_checks_files as files

from unfence import Code, try_parse

# Written apart from unfence's own table. Code is valid if one of its language's commands takes it.
TYPESCRIPT = (
    "const ts = require(process.argv[1]), text = require('fs').readFileSync('a.ts', 'utf8');"
    "process.exit(ts.createSourceFile('a.ts', text, 99).parseDiagnostics.length ? 1 : 0)"
)
TOOLS = {
    "c": ["cc -fsyntax-only a.c"],
    "cpp": ["c++ -fsyntax-only a.cpp", "c++ -fsyntax-only -std=gnu++20 a.cpp"],
    "bash": ["bash -n a.sh"],
    "typescript": ["node -e {script} {folder}/npm/node_modules/typescript a.ts"],
    "javascript": ["node --check a.cjs", "node --check a.mjs"],
    "go": ["gofmt -e a.go"],
    "ruby": ["ruby --disable-gems -c a.rb"],
    "php": ["php -n -l a.php"],
    "java": ["javac -proc:none -XDshould-stop.ifError=PARSE -XDshould-stop.ifNoError=PARSE a.java"],
}
SQL_ROWS = ("postgres-migrations", "postgres-queries", "sqlite-migrations")
SLOW = {"cpp": 2, "java": 8, "javascript": 4, "go": 2, "ruby": 2, "php": 2}  # These get a part of --files.
resources = ExitStack()


class Verdicts(dict):
    def __init__(self, folder):
        self.folder, self.path = folder, folder / "verdicts.json"
        super().__init__(json.loads(self.path.read_text()) if self.path.exists() else {})
        resources.callback(lambda: self.path.write_text(json.dumps(self)))

    def of(self, language, text):
        key = hashlib.sha256(f"{language} {text}".encode()).hexdigest()[:20]
        if key not in self:
            self[key] = postgres_takes(text) if language == "sql" else self.tool_takes(language, text)
        return self[key]

    def tool_takes(self, language, text):
        for command in TOOLS[language]:
            words = [word.format(script=TYPESCRIPT, folder=self.folder) for word in command.split()]
            with tempfile.TemporaryDirectory() as scratch:
                Path(scratch, words[-1]).write_text(text + "\n")
                if subprocess.run(words, cwd=scratch, capture_output=True, check=False).returncode == 0:
                    return True
        return False


@cache
def postgres():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = Path(__file__).parent.parent / "scripts/postgres.sh"
    server = subprocess.Popen([script, str(port)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    address = resources.enter_context(server).stdout.readline().strip()
    if not address:
        raise SystemExit("PostgreSQL did not start")
    return resources.enter_context(psycopg.connect(address, autocommit=True))


def postgres_takes(text):
    """The server parses all of the text before it runs the first statement, which stops it."""
    try:
        postgres().execute(f"SELECT 1 / 0;\n{text}")
    except psycopg.Error as error:
        return isinstance(error, psycopg.errors.DivisionByZero)


def cases(originals, language, takes, count, breaks, seed):
    """Of the files that the tool takes: each, and its copies less a token, with the tool's verdict."""
    for name, text in islice(((name, text) for name, text in originals if takes(text)), count):
        yield name, text, True
        chance = random.Random(f"{seed} {text}")
        for broken in sorted({files.less_one_token(text, language, chance) for _ in range(breaks)}):
            if takes(broken) is False:
                at = next(
                    (at for at, pair in enumerate(zip(text, broken, strict=False)) if len(set(pair)) > 1), 0
                )
                yield f"{name} {text[max(0, at - 30) : at]!r} less {text[at : at + 20]!r}", broken, False


def sqlite_cases(folder, seed):
    """Each migration is run on what the earlier ones made. Only a syntax error counts as broken."""
    database = sqlite3.connect(":memory:")

    def takes(text):
        with closing(sqlite3.connect(":memory:")) as copy:
            database.backup(copy)
            try:
                copy.executescript(text)
            except sqlite3.Error as error:
                return False if re.search("syntax error|incomplete|unrecognized", str(error)) else None
        return True

    for name, text in files.texts(files.migrations(folder, "sqlite"), None):
        yield from cases([(name, text)], "sql", takes, 1, 5, seed)
        # Some migrations are written in Python, so later ones may lack a table.
        for statement in text.split(";"):
            if re.match(r"(?is)(?:\s|--[^\n]*|/\*.*?\*/)*+(?:CREATE|ALTER|DROP)", statement) and takes(
                statement
            ):
                database.executescript(statement)


def row(name, options, verdicts):
    """The target and its cases."""
    folder, seed = options.folder, options.seed
    if name == "sqlite-migrations":
        return Code("sql", dialect="sqlite"), sqlite_cases(folder, seed)
    if name in SQL_ROWS:
        are_queries = name == "postgres-queries"
        originals = files.postgres_queries(folder) if are_queries else files.postgres_migrations(folder, seed)
        found = cases(originals, "sql", partial(verdicts.of, "sql"), None, 30 if are_queries else 3, seed)
        return Code("sql", dialect="postgres"), found
    originals = files.texts(files.source_files(name, folder), seed)
    count, breaks = options.files // SLOW.get(name, 1), 2 if name == "bash" else 1
    return Code(name, allow_elided=True), cases(
        originals, name, partial(verdicts.of, name), count, breaks, seed
    )


def disagreements(target, found, show):
    """A file of comments alone is no answer, and is left out."""
    wrong, total = {True: 0, False: 0}, {True: 0, False: 0}
    for name, text, is_valid in found:
        result = try_parse(f"````````{target.language}\n{text}\n````````", target)
        if result.error and result.error.kind == "no_answer":
            continue
        total[is_valid] += 1
        if is_valid != result.ok:
            wrong[is_valid] += 1
            if show:
                print(" ", name, str(result.error.problems[0])[:200] if result.error else "accepted")
    return wrong, total


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", default=[*SQL_ROWS, *TOOLS], help="which rows (default: all)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--files", type=int, default=200, help="valid files a language; fewer for some")
    parser.add_argument("--compiler", type=int, default=0, help="how many cases a row also get compiler=True")
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/unfence-syntax-checks")
    parser.add_argument("--show", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    files.download(options.folder)
    print(
        "| language | valid, refused | one token dropped, accepted | compiler=True, disagrees |",
        "|---" * 4 + "|",
        sep="\n",
    )
    with resources:
        verdicts = Verdicts(options.folder)
        for name in options.rows:
            target, found = row(name, options, verdicts)
            found = list(found)
            wrong, total = disagreements(target, found, options.show)
            cells = [f"{wrong[is_valid]} of {total[is_valid]}" for is_valid in (True, False)] + [""]
            if options.compiler and name in TOOLS:
                target = Code(name, allow_elided=True, compiler=True)
                wrong, total = disagreements(target, found[: options.compiler], options.show)
                cells[-1] = f"{sum(wrong.values())} of {sum(total.values())}"
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
