import json
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from unfence import Code, Compiler, TargetError
from unfence.targets.prepare import prepared


def test_the_built_in_compiler_is_stored_and_a_plain_target_as_before():
    assert prepared(Code("python", compiler=True)).stored().rebuilt == Code("python", compiler=True)
    stored = json.loads(prepared(Code("python")).stored().definition)
    assert set(stored) == {"language", "defines", "dialect", "ddl", "queries_only", "allow_elided", "gate"}


def test_a_connection_is_not_stored():
    with (
        closing(sqlite3.connect(":memory:")) as connection,
        pytest.raises(TargetError, match="no connection"),
    ):
        _ = prepared(Code("sql", connection=connection)).stored().rebuilt


def test_a_log_cannot_name_a_program():
    stored = prepared(Code("lua", compiler=Compiler([sys.executable, "--token=private"]))).stored()
    assert "private" not in stored.definition
    forged = replace(stored, definition='{"language": "lua", "compiler": {"command": ["true"]}}')
    for each in (stored, forged):
        with pytest.raises(TargetError, match="no command"):
            _ = each.rebuilt
