"""`unfence tune` against a loopback server that speaks Ollama's protocol."""

import json
import math
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from unfence.cli import main

PERSON = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
NESTED = {"type": "object", "properties": {"person": PERSON}, "required": ["person"]}
TASKS = "".join(
    json.dumps({"prompt": name, "expected": {"person": {"name": name}}}) + "\n" for name in ("Ada", "Bo")
)


def right_only_when_flat_in_json_mode(request):
    name = next(each for each in request["messages"] if each["role"] == "user")["content"].split()[0]
    if "format" not in request:
        return "I would rather not."
    if "person_name" not in json.dumps(request):
        return '{"person": {"name": "Nobody"}}'
    return json.dumps({"person_name": name if request["format"] == "json" else "Nobody"})


@pytest.fixture
def tune(tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            said = server.model(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            counts = {"prompt_eval_count": 10, "eval_count": 3}
            reply = {"message": {"content": said}, "done": True, "done_reason": "stop", **counts}
            if isinstance(said, list):  # Tokens with their probabilities.
                tokens = [{"token": text, "logprob": math.log(chance)} for text, chance in said]
                said = "".join(text for text, _ in said)
                reply |= {"message": {"content": said}, "logprobs": tokens}
            status, body = (200, reply) if isinstance(said, str) else (said[0], {"error": said[1]})
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() + b"\n")

        def log_message(self, *_):
            pass

    def run(*arguments, tasks=TASKS, schema=NESTED, model=right_only_when_flat_in_json_mode):
        server.model = model
        (tmp_path / "tasks.jsonl").write_bytes(tasks.encode())
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        files = [str(tmp_path / "tasks.jsonl"), "--schema", str(tmp_path / "schema.json")]
        where = ["--model", "ollama/m", "--base-url", f"http://127.0.0.1:{server.server_port}"]
        return CliRunner().invoke(main, ["tune", *files, *where, *arguments])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield run
        server.shutdown()


def test_the_best_way_is_printed_to_paste(tune):
    result = tune("--shape", "system")
    assert result.exit_code == 0
    lines = result.stdout.splitlines()
    assert " ".join(lines[1].split()).startswith(f"* json system flat{' 2/2 (34-100%)' * 3} 2 20+6")
    assert lines[-2:] == [
        "best:      --mode json --shape system --flat",
        'in Python: mode="json", shape="system", flat=True',
    ]
    assert "3 other ways (~) may be as good" in result.stderr


def test_valid_and_right_are_counted_apart(tune):
    ways = json.loads(tune("--json", "--shape", "after", "--nested").stdout)["ways"]
    assert [(way["mode"], way["valid"]["hits"], way["right"]["hits"], way["calls"]) for way in ways] == [
        ("schema", 2, 0, 2),
        ("json", 2, 0, 2),
        ("text", 0, 0, 6),
    ]
    assert ways[0]["right"]["interval"] == [0, 0.658]
    assert ways[0]["misses"][0] == 'task 1: person.name: got "Nobody", expected "Ada"'


def test_valid_at_once_and_in_the_end(tune):
    def second_time(request):
        return '{"name": "A"}' if any(each["role"] == "assistant" for each in request["messages"]) else "{}"

    result = tune("--json", "--mode", "json", tasks='{"prompt": "a"}', schema=PERSON, model=second_time)
    ways = json.loads(result.stdout)["ways"]
    assert {(way["valid_first"]["hits"], way["valid"]["hits"], way["flat"]) for way in ways} == {
        (0, 1, False)
    }
    assert "may still be wrong" in result.stderr


def test_no_way_is_recommended_when_none_is_valid(tune):
    result = tune("--mode", "text", "--json")
    assert (result.exit_code, json.loads(result.stdout)["best"]) == (1, None)


def test_a_mode_that_the_server_refuses_is_left_out(tune):
    def no_schemas(request):
        refused = isinstance(request.get("format"), dict)
        return (400, "invalid format") if refused else right_only_when_flat_in_json_mode(request)

    result = tune("--shape", "after", "--flat", model=no_schemas)
    assert result.exit_code == 0
    assert "left out --mode schema --shape after --flat" in result.stderr
    assert tune("--mode", "schema", model=no_schemas).exit_code == 3


def test_finished_ways_are_shown_when_the_server_fails(tune):
    def fails_later(request):
        return '{"person": {"name": "Ada"}}' if isinstance(request["format"], dict) else (404, "no model")

    result = tune("--shape", "after", "--nested", model=fails_later)
    assert result.exit_code == 3
    assert "1/2" in result.stdout
    assert "stopped early: these are 1 of the 3 ways" in result.stderr


def test_a_bom_crlf_and_blank_lines_change_nothing(tune):
    result = tune("--json", "--mode", "json", tasks="\ufeff" + TASKS.replace("\n", "\r\n\r\n"))
    assert json.loads(result.stdout)["ways"][0]["right"] == {"hits": 2, "total": 2, "interval": [0.342, 1]}


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ("\n", "holds no task"),
        (TASKS + "{oops", "line 3: not JSON"),
        ('{"text": "a"}', 'line 1: there is no "prompt"'),
        ('{"prompt": 5}', "line 1: a prompt is a string"),
    ],
)
def test_a_bad_task_file_is_refused_before_any_call(tune, tasks, said):
    calls = []
    result = tune(tasks=tasks, model=calls.append)
    assert (result.exit_code, calls) == (2, [])
    assert said in result.stderr


ONE_WAY = ("--mode", "schema", "--shape", "none")


def sure_only_of_ada(request):
    key = '{"person_name": "' if "person_name" in json.dumps(request) else '{"person": {"name": "'
    name = ("Ada", 0.97) if request["messages"][0]["content"] == "Ada" else ("Nobody", 0.3)
    tokens = [(key, 1), name, ('"' + "}" * key.count("{"), 1)]
    return tokens if request.get("logprobs") else "".join(text for text, _ in tokens)


@pytest.mark.parametrize("form", ["--nested", "--flat"])
def test_each_threshold_shows_what_it_keeps(tune, form):
    lines = [
        " ".join(line.split()) for line in tune(*ONE_WAY, form, model=sure_only_of_ada).stdout.splitlines()
    ]
    assert ">= 0.20 2/2 1/2 (9-91%)" in lines
    assert ">= 0.40 1/2 1/1 (21-100%)" in lines
    assert ">= 0.99 0/2 -" in lines


def test_only_labelled_values_are_rated_and_a_surplus_item_is_wrong(tune):
    expected = {"tags": ["a"], "owner": None}
    tasks = json.dumps({"prompt": "?", "expected": expected}) + '\n{"prompt": "no label"}'
    reply = [('{"tags": ["a", "b"], "owner": {"name": "Bo"}, "note": "free text"}', 0.5)]
    printed = tune(*ONE_WAY, "--json", tasks=tasks, schema={"type": "object"}, model=lambda _: reply).stdout
    assert json.loads(printed)["ways"][0]["thresholds"][0] == {"confidence": 0, "kept": 3, "right": 1}


def test_votes_stand_in_for_log_probabilities(tune):
    assert "use --votes" in tune(*ONE_WAY, "--nested").stderr
    [way] = json.loads(tune(*ONE_WAY, "--nested", "--votes", "3", "--json").stdout)["ways"]
    assert (way["valid"]["hits"], way["valid_first"]["hits"], way["calls"]) == (2, 2, 6)
    assert way["thresholds"][-1] == {"confidence": 0.99, "kept": 2, "right": 0}


def test_a_task_may_give_the_source_of_quoted_values(tune):
    schema = PERSON | {"properties": {"name": {"type": "string", "x-quoted": True}}}
    tasks = '{"prompt": "Ada", "source": "Bo"}\n{"prompt": "Ada"}'
    result = tune(*ONE_WAY, "--json", tasks=tasks, schema=schema, model=lambda _: '{"name": "Ada"}')
    assert json.loads(result.stdout)["ways"][0]["valid"]["hits"] == 1
    assert '"source" is not a string' in tune(tasks='{"prompt": "Ada", "source": 1}').stderr
