"""Real files from installed packages for the benchmark of the syntax checks, and how one token is dropped."""

import random
import re
import subprocess
import sys
import zipfile
from pathlib import Path

PYPI = ["matrix-synapse==1.163.2", "procrastinate==3.10.0"]
NPM = ["effect@3", "kysely", "rxjs@7", "zod@4", "@tanstack/query-core@5", "@types/node@22", "typescript@5"]
LARGEST = 30_000
SQL_TOKEN = r"--.*|/\*(?s:.*?)\*/|('(?:[^']|'')*'|\"[^\"]*\"|\$(\w*)\$(?s:.*?)\$\2\$|\w+|\S)"
SHELL_TOKEN = r"(?<!\S)#.*|(\w+|\S)"
TOKEN = r"//.*|/\*(?s:.*?)\*/|(\"(?:\\.|[^\"\\\n])*\"|\w+|\S)"


def download(folder):
    if not (folder / "py").exists():
        pip = ["uv", "pip", "install", "--quiet", "--python", sys.executable, "--no-deps", "--target"]
        subprocess.run([*pip, folder / "py", *PYPI], check=True)
    if not (folder / "npm").exists():
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--legacy-peer-deps", "--prefix"]
        subprocess.run([*npm, folder / "npm", *NPM], check=True)


def texts(paths, seed):
    """Each distinct text in UTF-8 of a modest size, with its name, in a seeded order."""
    paths, seen = sorted(paths, key=str), set()
    if seed is not None:
        random.Random(seed).shuffle(paths)
    for path in paths:
        try:
            text = path.read_text(encoding="utf-8").strip()
        except (OSError, ValueError):
            continue
        if 0 < len(text) <= LARGEST and text not in seen:
            seen.add(text)
            yield str(path), text


def source_files(language, folder):
    def under(root, pattern):
        return list(Path(root).glob(pattern))

    def is_script(path):
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return re.match(rb"#! ?/(?:usr/)?bin/(?:env )?(?:ba)?sh\b", file.read(40))

    match language:
        case "c":
            return [path for path in under("/usr/include", "**/*.h") if "c++" not in path.parts]
        case "cpp":
            return [path for path in under("/usr/include/c++", "**/*") if path.is_file()]
        case "bash":
            places = ("/usr/bin/*", "/usr/sbin/*", "/usr/lib/git-core/*", "/var/lib/dpkg/info/*")
            scripts = [path for place in places for path in under("/", place[1:]) if is_script(path)]
            return scripts + under("/usr/share", "**/*.sh") + under("/usr/share/bash-completion", "*/*")
        case "typescript":
            return under(folder / "npm", "**/*.ts")
        case "javascript":
            return under(folder / "npm", "**/*.js")
        case "go":
            return [path for path in under("/usr/share", "go-*/src/**/*.go") if "testdata" not in path.parts]
        case "ruby":
            return under("/usr/lib/ruby", "**/*.rb")
        case "php":
            return under("/usr/share/php", "**/*.php")
        case "java":
            archives = [
                zipfile.ZipFile(path) for path in under("/usr/lib/jvm", "*/lib/src.zip") if path.exists()
            ]
            return [zipfile.Path(each, name) for each in archives[:1] for name in each.namelist()]


def migrations(folder, dialect):
    """Synapse's, oldest first, for one database."""
    found = (folder / "py/synapse/storage/schema").glob("*/*/*/*.sql*")
    found = [path for path in found if path.suffix in (".sql", f".{dialect}")]
    return sorted(found, key=lambda path: (int(path.parent.name), "full" in str(path.parent), path.name))


def postgres_migrations(folder, seed):
    procrastinate = (folder / "py/procrastinate/sql").glob("*migrations/*.sql")
    return texts([*migrations(folder, "postgres"), *procrastinate], seed)


def postgres_queries(folder):
    text = (folder / "py/procrastinate/sql/queries.sql").read_text()
    for number, query in enumerate(re.split(r"(?m)^-- \w+ --$", text)[1:]):
        yield f"query {number}", re.sub(r"%\(\w+\)s", "$1", query).strip()


def less_one_token(text, language, chance):
    pattern = {"sql": SQL_TOKEN, "bash": SHELL_TOKEN, "ruby": SHELL_TOKEN}.get(language, TOKEN)
    spans = [found.span(1) for found in re.finditer(pattern, text) if found[1]]
    start, end = chance.choice(spans) if spans else (0, 0)
    return f"{text[:start]} {text[end:]}"
