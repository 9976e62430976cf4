import subprocess
import warnings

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
def test_a_verdict_that_is_ignored_warns(way, outcome):
    with pytest.warns(UserWarning, match="raise ValueError or return False"):
        assert way(lambda value: outcome) == [1]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("check", [lambda value: None, lambda value: True, lambda value: value, list])
def test_none_a_bool_or_the_value_does_not(way, check):
    with warnings.catch_warnings(action="error"):
        assert way(check) == [1]
