import subprocess

import pytest

import unfence
from unfence.testing import Scripted

WAYS = [
    lambda check: unfence.parse("[1]", check=check),
    lambda check: unfence.try_parse("[1]", check=check).value,
    lambda check: unfence.ask(Scripted("[1]"), "?", check=check),
]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("outcome", ["too short", 1, 0, subprocess.CompletedProcess([], 1)])
def test_a_message_or_an_exit_code_is_the_programs_mistake(way, outcome):
    with pytest.raises(TypeError, match="raise ValueError or return False"):
        way(lambda value: outcome)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("check", [lambda value: None, lambda value: True, lambda value: value, list])
def test_none_a_bool_or_the_value_accepts(way, check):
    assert way(check) == [1]
