import json
import sys
import types
import uuid
from typing import Annotated, Literal

import pytest
from log_support import ADA, PERSON, as_json, sql, unfence_log
from pydantic import AfterValidator, BaseModel, Field

from unfence import BackendError, Client, Code, Limits, ReplyError, Result, Synonyms, try_parse
from unfence.testing import Scripted


def refuse_nobody(name):
    if name == "Nobody":
        raise ValueError("not a name")
    return name.upper()


class Person(BaseModel):
    name: Annotated[str, AfterValidator(refuse_nobody)]
    age: int
    mood: Annotated[Literal["good", "bad"], Synonyms({"fine": "good"})] = "good"
    badge: uuid.UUID = Field(default_factory=uuid.uuid4)


class Elder(Person):
    age: int = Field(ge=65)


class Wordy(Person):
    age: str


class Contextual(BaseModel):
    name: Annotated[str, AfterValidator(lambda name, info: info.context[name])]


@pytest.fixture(autouse=True)
def models(monkeypatch):
    module = types.SimpleNamespace(Person=Person, Elder=Elder, Wordy=Wordy, Contextual=Contextual)
    monkeypatch.setitem(sys.modules, "log_models", module)


@pytest.fixture
def person_with(tmp_path):
    def write(**fields):
        path = tmp_path / "changed.json"
        path.write_text(json.dumps(PERSON | {"properties": PERSON["properties"] | fields}))
        return f"--schema={path}"

    return write


def changes(log, *options, status=0):
    found = as_json(log, "replay", *options, status=status)["differences"]
    return [(difference["change"], difference["regression"]) for difference in found]


def test_an_unchanged_parser_finds_no_difference(log):
    results = [
        try_parse(ADA, PERSON),
        try_parse("{name: 'Ada', age: '36', pet: 'cat'}", Person),
        try_parse('{"name": "Ada"}', Person),
        try_parse(None, Person),
        try_parse('{"a": 1}\n\n{"a": 2}', pick="last"),
        try_parse("{a: 1}", repair=False),
        try_parse('{"a": 1', finish_reason="stop"),
        try_parse('\0\ud83d\ude00\n{"a\\ud800": "\ud800\0"}'),
        try_parse('["b", "a", "c"]', set[str]),
        try_parse("```python\ndef f(): pass\n```", Code("python", defines="g")),
        try_parse("SELECT a FROM t", Code("sql", dialect="sqlite", ddl="CREATE TABLE t (a)")),
    ]
    for result in results:
        log.record(result)
    replayed = as_json(log, "replay")
    assert (replayed["same"], replayed["not_compared"], replayed["differences"]) == (len(results), {}, [])


def test_what_a_client_logged_is_replayed(log):
    run = Client(Scripted("No.", ADA), log=log.path).run("Who?", Person)
    nested = {"type": "object", "properties": {"who": PERSON}, "required": ["who"]}
    flat_reply = ADA.replace('"name"', '"who_name"').replace('"age"', '"who_age"')
    Client(Scripted(flat_reply), log=log.path, flat=True).run("Who?", nested)
    assert [each["outcome"] for each in as_json(log, "show", run.id)["attempts"]] == ["no_answer", "ok"]
    replayed = as_json(log, "replay")
    assert (replayed["same"], replayed["not_compared"]) == (2, {"it is in the flat form": 1})


def reject(value):
    raise ValueError("no")


@pytest.mark.parametrize(
    ("outcome", "details", "reason"),
    [
        (lambda: try_parse('{"name": "Nobody", "age": 1}', Person), {}, "give --type"),
        (lambda: try_parse('{"name": "A", "age": 1, "mood": "fine"}', Person), {}, "give --type"),
        (lambda: try_parse(ADA, PERSON, check=reject), {}, "failed a check"),
        (lambda: try_parse(ADA, limits=Limits(size=5)), {}, "past a limit"),
        (lambda: try_parse("[" * 210 + "]" * 210, limits=Limits(depth=300)), {}, "past a limit"),
        (lambda: try_parse(ADA, PERSON), {"flat": True}, "flat form"),
        (lambda: Result(ADA, error=ReplyError("truncated", [])), {}, "not come from parsing"),
        (lambda: BackendError("down"), {}, "no reply"),
    ],
)
def test_what_cannot_be_reproduced_is_said_and_is_no_difference(log, outcome, details, reason):
    log.record(outcome(), **details)
    done = unfence_log(log, "replay")
    assert done.stdout == ""
    assert "0 the same, 0 different (0 regressions), 1 not compared" in done.stderr and reason in done.stderr


@pytest.mark.parametrize(
    ("target", "reply", "earlier_release", "expected"),
    [
        (PERSON, ADA, """value = '{"name":"Ada","age":63}'""", ("value_changed", True)),
        (PERSON, ADA, """value = '{"name":"Ada","age":36.0}'""", ("value_changed", True)),
        (Person, ADA, """schema_value = '{"name":"Ada","age":63}'""", ("value_changed", True)),
        (PERSON, "No.", "outcome = 'ok', value = '{}', error = NULL", ("now_refused", True)),
        (PERSON, ADA, "outcome = 'syntax', value = NULL", ("now_accepted", False)),
        (PERSON, "No.", "outcome = 'syntax'", ("error_changed", False)),
    ],
)
def test_a_changed_parser(log, target, reply, earlier_release, expected):
    log.record(try_parse(reply, target))
    sql(log, f"UPDATE attempts SET {earlier_release}")
    assert changes(log, status=int(expected[1])) == [expected]


@pytest.mark.parametrize("logged_with", [PERSON, Person])
def test_a_changed_target(log, person_with, logged_with):
    log.record(try_parse(ADA, logged_with))
    assert changes(log, person_with()) == changes(log, "--type=log_models:Person") == []
    for stricter in (person_with(age={"minimum": 65}), "--type=log_models:Elder"):
        assert changes(log, stricter, status=1) == [("now_refused", True)]
    for retyped in (person_with(age={"type": "string"}), "--type=log_models:Wordy"):
        assert changes(log, retyped, status=1) == [("value_changed", True)]


def test_a_difference_as_text(log, person_with):
    log.record(try_parse(ADA, PERSON), run_id="r")
    assert unfence_log(log, "replay", person_with(age={"type": "string"}), status=1).stdout.splitlines() == [
        "REGRESSION, value changed · run r, attempt 1",
        '  was: {"name":"Ada","age":36}',
        '  now: {"name":"Ada","age":"36"}',
    ]


def test_the_type_itself_reproduces_its_validators(log):
    log.record(try_parse('{"name": "Nobody", "age": 1}', Person))
    assert as_json(log, "replay", "--type=log_models:Person")["same"] == 1


def test_a_validator_that_needs_its_context_is_no_regression(log):
    log.record(try_parse(ADA, Contextual, context={"Ada": "Lovelace"}))
    replayed = as_json(log, "replay", "--type=log_models:Contextual")
    assert replayed["not_compared"] == {"a validator of the type raised TypeError": 1}


def test_losing_a_value_that_was_marked_wrong_is_no_regression(log, person_with):
    log.record(try_parse("{name: 'Ada', age: 36}", PERSON))
    unfence_log(log, "review", typed="w\n")
    assert changes(log, person_with(age={"minimum": 65})) == [("now_refused", False)]


def test_a_changed_target_meets_only_its_own_replies(log, person_with):
    log.record(try_parse(ADA, PERSON))
    log.record(try_parse("[1]", list[int]))
    assert as_json(log, "replay", person_with())["attempts"] == 1
    assert "--target NAME" in unfence_log(log, "replay", "--type=log_models:Elder", status=2).stderr
    assert changes(log, "--type=log_models:Elder", "--target=Person", status=1) == [("now_refused", True)]


def test_replaying_nothing_is_not_a_pass(log):
    log.record(try_parse(ADA), model="m")
    assert "no run to replay (model n)" in unfence_log(log, "replay", "--model=n", status=2).stderr


@pytest.mark.parametrize(
    ("kind", "definition"),
    [
        ("type", None),
        ("type", {"$ref": "file://FOLDER/schema.json"}),
        ("code", {"language": "planted"}),
        ("code", {"language": "python", "option_of_a_later_release": 1}),
        ("code", {"language": "sql", "dialect": "planted"}),
        (
            "code",
            {"language": "sql", "dialect": "sqlite", "ddl": "ATTACH 'FOLDER/ran' AS a; CREATE TABLE a.t (a)"},
        ),
        (
            "code",
            {"language": "sql", "dialect": "sqlite", "ddl": "CREATE TABLE t (a); VACUUM INTO 'FOLDER/ran'"},
        ),
    ],
)
def test_nothing_that_a_log_names_is_loaded_or_run(log, tmp_path, monkeypatch, kind, definition):
    (tmp_path / "schema.json").write_text("{}")
    for module in ("planted", "tree_sitter_planted"):
        (tmp_path / f"{module}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    log.record(try_parse("SELECT a FROM t"))
    text = definition and json.dumps(definition).replace("FOLDER", tmp_path.as_posix())
    sql(log, "UPDATE targets SET kind = ?, name = 'planted:Type', definition = ?", kind, text)
    replayed = as_json(log, "replay")
    assert not (tmp_path / "ran").exists()
    assert "ddl" in (definition or {}) or "target cannot be used" in str(replayed["not_compared"])
