"""A program that follows a release's manual keeps working. Each folder here records one release.

`surface.txt` lists the names, arguments and flags in its manual. Each `.example` is the Python of one page.
A record changes only with a break that CHANGELOG.md gives an upgrade step for.
"""

import sys
import types
from pathlib import Path

import pytest
from public_surface import surface

HERE = Path(__file__).parent


def named(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("record", sorted(HERE.glob("*/surface.txt")), ids=named)
def test_nothing_public_is_gone_and_nothing_more_is_required(record):
    then, now = set(record.read_text(encoding="utf-8").splitlines()), set(surface())
    assert sorted(fact for fact in then - now if " needs " not in fact) == []
    demands = (fact for fact in now - then if " needs " in fact)
    assert sorted(fact for fact in demands if f"{fact.partition(' needs ')[0]} exists" in then) == []


@pytest.mark.parametrize("example", sorted(HERE.glob("*/*.example")), ids=named)
def test_its_manual_still_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)
    exec(compile(example.read_text(encoding="utf-8"), example, "exec"), vars(module))
