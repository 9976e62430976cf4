import json
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Annotated, Literal

import pytest

import unfence
from unfence import Limits, Synonyms


def test_a_result_as_plain_data():
    assert unfence.try_parse('["1",]', set[int]).to_dict() == {
        "ok": True,
        "value": [1],
        "error": None,
        "repairs": [
            {"name": "string_as_number", "offset": 1, "path": "[0]"},
            {"name": "trailing_comma", "offset": 4, "path": None},
        ],
        "passed_over": [],
        "unchecked": [],
        "span": [0, 6],
    }


def test_the_value_of_a_refusal_raises():
    result = unfence.try_parse("[1, 2")
    assert not result
    with pytest.raises(unfence.ReplyError) as raised:
        _ = result.value
    assert (raised.value.kind, raised.value.reply) == ("truncated", "[1, 2")


@pytest.mark.parametrize(
    "error",
    [
        unfence.try_parse("[1").error,
        unfence.AttemptsExhausted(unfence.try_parse("").error, [1, 2]),
        unfence.BackendError("down", retryable=True),
        unfence.TargetError("bad"),
    ],
)
def test_errors_pickle(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize("reply", ["[1, 2]", "[1, '2',]"])
def test_check_runs_once_on_the_validated_value(reply):
    seen = []
    assert unfence.parse(reply, tuple[int, int], check=seen.append) == (1, 2)
    assert seen == [(1, 2)]


def test_check_refuses_by_value_error_or_false_and_passes_other_errors_on():
    def even(numbers):
        raise ValueError("use even numbers")

    error = unfence.try_parse("[1, 2]", check=even).error
    assert (error.kind, "- use even numbers" in error.feedback) == ("check", True)
    assert unfence.try_parse("[1, 2]", check=lambda numbers: len(numbers) > 2).error.kind == "check"
    with pytest.raises(ZeroDivisionError):
        unfence.try_parse("[1, 2]", check=lambda _: 1 / 0)


def test_the_callers_mistakes_are_not_reply_errors():
    async def check(value):
        pass

    with pytest.raises(TypeError, match="AsyncClient"):
        unfence.try_parse("no JSON", check=check)
    with pytest.raises(TypeError, match="AsyncClient"):
        unfence.try_parse("[]", check=lambda value: check(value))
    with pytest.raises(TypeError, match="bytes"):
        unfence.try_parse(b"[]")
    with pytest.raises(ValueError, match="pick"):
        unfence.try_parse("[]", pick="all")


@pytest.mark.parametrize(
    "target",
    [
        "python",
        5,
        [int],
        Iterable[int],
        threading.Thread,
        {"type": "text"},
        {"name": str},
        {"$ref": "#/$defs/gone"},
        list["Undefined"],  # noqa: F821
        Annotated[str, Synonyms({"a": "b"})],
        Annotated[Literal["low"], Synonyms({"severe": "high"})],
        Annotated[int, unfence.Code("python")],
        Annotated[str, unfence.Code("klingon")],
    ],
)
def test_a_bad_target_fails_whatever_the_reply(target):
    with pytest.raises(unfence.TargetError):
        unfence.try_parse(None, target)


def test_a_bad_schema_is_told_where():
    with pytest.raises(
        unfence.TargetError, match=r'properties\.a\.type: "STRING" is no type; use object, array'
    ):
        unfence.parse("{}", {"properties": {"a": {"type": "STRING"}}})


def test_a_reference_reaches_neither_the_network_nor_the_disk(tmp_path):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    (tmp_path / "any.json").write_text("{}")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for address in (f"http://127.0.0.1:{server.server_port}/any.json", (tmp_path / "any.json").as_uri()):
            with pytest.raises(unfence.TargetError):
                unfence.parse("{}", {"$ref": address})
        server.shutdown()
    assert requests == []


def test_targets_that_compare_equal_are_kept_apart():
    assert [unfence.try_parse("1", {"const": c}, repair=False).ok for c in (1, True)] == [True, False]
    assert [unfence.try_parse("true", list[Literal[c]]).ok for c in (True, 1)] == [True, False]
    assert [type(unfence.parse('"3.0"', target)) for target in (int | float, float | int)] == [int, float]


def test_a_schema_may_be_changed_between_calls():
    schema = {"type": "array", "items": {"type": "integer"}}
    assert unfence.parse("[1, 2]", schema) == [1, 2]
    schema["items"]["type"] = "string"
    assert unfence.parse("[1, 2]", schema) == ["1", "2"]
    assert unfence.parse('["1", 2]', {"type": "array", "items": {"type": "integer"}}) == [1, 2]


def test_limits_can_be_set():
    assert unfence.try_parse("[1, 2]", limits=Limits(size=5)).error.kind == "too_large"
    assert (
        unfence.try_parse("[[[1]]]", list[list[list[int]]], limits=Limits(depth=2)).error.kind == "too_large"
    )
    assert unfence.parse("[[[1]]]", limits=Limits(depth=3)) == [[[1]]]
    deep = "[" * 400 + "]" * 400
    assert json.dumps(unfence.parse(deep, limits=Limits(depth=400))) == deep


def test_many_threads_and_more_targets_than_the_cache_holds():
    def parse(n):
        return unfence.parse(f"{{'n': '{n}'}}", {"properties": {"n": {"const": n}}, "required": ["n"]})["n"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(parse, range(600))) == list(range(600))


def test_parsing_loads_no_heavy_package():
    program = "import sys, unfence; unfence.parse('[1,]'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert set(loaded.split()).isdisjoint(
        {"asyncio", "click", "httpx2", "sqlglot", "sqlite3", "rich", "pydantic"}
    )
