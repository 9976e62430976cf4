"""Print the results as Markdown tables. A table counts only the tasks that all its contenders have done."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from families import FAMILIES
from measure import REPORTED_SEED, read_results
from task import same

Columns = dict[str, object]
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
DIGITS = {word: str(number) for number, word in enumerate(NUMBERS)}


def is_right(row: dict) -> bool:
    return row["value"] is not None and same(row["value"], row["expected"])


def cost_columns(rows: list[dict]) -> Columns:
    """All that was spent, on wrong answers too, divided by the right ones."""
    right = sum(map(is_right, rows))
    return {
        f"{name} a right answer": f"{sum(row[name] for row in rows) / right:.{places}f}" if right else ""
        for name, places in (("calls", 2), ("tokens", 0))
    }


def record_columns(rows: list[dict]) -> Columns:
    valid, right = sum(row["value"] is not None for row in rows), sum(map(is_right, rows))
    return {f"valid of {len(rows)}": valid, "right": right, "valid but wrong": valid - right}


def payment_columns(rows: list[dict]) -> Columns:
    columns = record_columns(rows)
    for name, kind in (("dates", re.compile(r"\d{4}-\d\d-\d\d")), ("amounts", re.compile(r"[\d.]+"))):
        marks = [
            row["value"][key] == expected
            for row in rows
            for key, expected in row["expected"].items()
            if row["value"] and kind.fullmatch(str(expected))
        ]
        columns |= {f"right {name}": marks.count(True), f"wrong {name}": marks.count(False)}
    return columns


def family_columns(rows: list[dict]) -> Columns:
    columns = record_columns(rows)
    for family in FAMILIES:
        if own := [row for row in rows if row["family"] == family]:
            columns[f"{family} ({len(own)})"] = sum(map(is_right, own))
    return columns


def tool_columns(rows: list[dict]) -> Columns:
    wrong = [row["value"] for row in rows if not is_right(row)]
    return {
        f"valid calls, of {sum(bool(row['expected']) for row in rows)}": sum(
            bool(row["value"] and row["expected"]) for row in rows
        ),
        f"right, of {len(rows)}": sum(map(is_right, rows)),
        "wrong call": sum(map(bool, wrong)),
        "no call": wrong.count([]),
        "invalid or error": wrong.count(None),
    }


def request_columns(rows: list[dict]) -> Columns:
    fields = [
        (row, (row["value"] or {}).get(name), expected, row["confidence"].get(name))
        for row in rows
        for name, expected in row["expected"].items()
    ]
    filled = [(row, got, same(got, expected), sure) for row, got, expected, sure in fields if got is not None]
    return {
        f"answered, of {len(rows)}": sum(row["value"] is not None for row in rows),
        "right records": sum(map(is_right, rows)),
        "right values": sum(right for _, _, right, _ in filled),
        "wrong values": sum(not right for _, _, right, _ in filled),
        "not in the text": sum(words(got) not in words(row["source"]) for row, got, _, _ in filled),
        "digits for a word": sum(
            DIGITS.get(str(expected).lower(), 0) == got for _, got, expected, _ in fields
        ),
        "missed": sum(got is None and expected is not None for _, got, expected, _ in fields),
        "AUROC": auroc([(sure, right) for _, _, right, sure in filled if sure is not None]),
    }


def words(text: str) -> str:
    """A check of support that shares no code with the one that is measured."""
    return " ".join(["", *(DIGITS.get(word, word) for word in re.findall(r"\w+", text.casefold())), ""])


def auroc(scored: list[tuple[float, bool]]) -> str:
    """The chance that a right value has a higher score than a wrong one."""
    right = [score for score, is_so in scored if is_so]
    wrong = [score for score, is_so in scored if not is_so]
    wins = [(high > low) + (high == low) / 2 for high in right for low in wrong]
    return f"{sum(wins) / len(wins):.2f}" if wins else ""


TABLES: dict[str, tuple[Iterable[str], Callable[[list[dict]], Columns], list[str]]] = {
    "payments": (["payment"], payment_columns, ["unfence", "quoted", "before", "pydantic-ai"]),
    "orders": (["order"], record_columns, ["unfence", "before", "pydantic-ai"]),
    "requests": (["requests"], request_columns, ["unfence", "or-null", "quoted", "before", "pydantic-ai"]),
    "families": (FAMILIES, family_columns, ["unfence", "before", "pydantic-ai"]),
    "instructor": (FAMILIES, family_columns, ["unfence", "instructor"]),
    "where the shape is told": (
        FAMILIES,
        family_columns,
        ["unfence", "shape-none", "shape-system", "shape-after"],
    ),
    "flat and nested": (
        ["nested"],
        record_columns,
        ["unfence", "schema-flat", "json-nested", "json-flat", "text-nested", "text-flat"],
    ),
    "schemas through the gateway": (FAMILIES, family_columns, ["gateway", "v1"]),
    "tools": (["home", "shop"], tool_columns, ["unfence", "gateway", "v1", "pydantic-ai"]),
}


def table(rows: list[dict], columns_of: Callable[[list[dict]], Columns], contenders: list[str]) -> list[str]:
    done = {
        name: tasks
        for name in contenders
        if (tasks := {(row["family"], row["number"]): row for row in rows if row["contender"] == name})
    }
    shared = set.intersection(*map(set, done.values())) if len(done) > 1 else set()
    if not shared:
        return []
    counted = {name: [tasks[key] for key in shared] for name, tasks in done.items()}
    columns = {name: columns_of(own) | cost_columns(own) for name, own in counted.items()}
    head = list(next(iter(columns.values())))
    lines = [["", *head], ["---"] + ["--:"] * len(head)]
    lines += [[name, *own.values()] for name, own in columns.items()]
    return ["| " + " | ".join(map(str, line)) + " |" for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    given = parser.parse_args()
    rows = [row for row in read_results(given.results) if row["seed"] == given.seed]
    for title, (families, columns_of, contenders) in TABLES.items():
        for model in dict.fromkeys(row["model"] for row in rows):
            own = [row for row in rows if row["model"] == model and row["family"] in families]
            if lines := table(own, columns_of, contenders):
                print(f"{model}, {title}\n", *lines, "", sep="\n")


if __name__ == "__main__":
    main()
