"""Right, refused and silently wrong answers on labelled replies, for unfence and its peers. Prints JSON.

    uv run --all-extras --group peers python benchmarks/accuracy.py CORPUS SCORER > docs/figures/accuracy.json

The labelled sets and their scorer are not in this repository. The scorer is a Python file with `sets(path)`,
which gives named lists of rows, `tally(rows, run)`, which counts a parser's outcomes, and `Refused`.
"""

import argparse
import ast
import json
import re
import runpy
from pathlib import Path

import json_repair
import jsonmend
import jsonschema_rs
import repairjson
from langchain_core.utils.json import parse_json_markdown

JSON_PEERS = {
    "json_repair": json_repair.loads,
    "jsonmend": jsonmend.loads,
    "repairjson": repairjson.loads,
    "LangChain": parse_json_markdown,
}
NOT_JSON = ("word-answers", "table-replies")
FENCED = re.compile(r"```[^\n]*\n(.*?)```", re.DOTALL)


def validated(loads):
    def run(row):
        value = loads(row["reply"])
        if value in ("", None) or not jsonschema_rs.is_valid(row.get("schema") or True, value):
            raise ValueError("empty or invalid")
        return value

    return run


def longest_block(row):
    code = max(FENCED.findall(row["reply"]), key=len, default=row["reply"])
    if row["language"] == "python":
        ast.parse(code)
    return code


def peers_for(name, rows):
    if all("language" in row for row in rows):
        return {"longest block": longest_block}
    if name in NOT_JSON or any(row.keys() & {"language", "tools", "files"} for row in rows):
        return {}
    return {name: validated(loads) for name, loads in JSON_PEERS.items()}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("scorer")
    arguments = parser.parse_args()
    scorer = runpy.run_path(arguments.scorer)

    def refusing(run):
        """Any exception of a peer counts as a refusal."""

        def guarded(row):
            try:
                return run(row)
            except Exception as error:
                raise scorer["Refused"] from error

        return guarded

    figures = {}
    for path in sorted(arguments.corpus.glob("*.jsonl")):
        for name, rows in scorer["sets"](path):
            figures[name] = {"unfence": scorer["tally"](rows)}
            figures[name] |= {
                peer: scorer["tally"](rows, refusing(run)) for peer, run in peers_for(name, rows).items()
            }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
