import io
import json
import threading
import time
from typing import Annotated

import pytest
from batch_support import jsonl, outcomes, outcomes_in, output_of
from loopback import Response, Server, error, json_response, openai

from unfence import BackendError, Client, Quoted, UnfenceError
from unfence.batch import Fields, process_file


def test_a_row_that_holds_no_prompt_is_a_bad_row():
    prompts = ["", None, 3, {"role": "user"}, [{"role": "user"}], [{"role": "user", "content": 3}], "Count."]
    client = Client(lambda messages: "[1]")
    assert outcomes([{"reply": prompt} for prompt in prompts], client=client) == [*["bad_row"] * 6, [1]]


def test_prompts_are_asked_a_few_at_once_and_written_in_order():
    together, running, most = threading.Barrier(3, timeout=10), [], []

    def model(messages):
        n = int(messages[-1]["content"])
        running.append(n)
        most.append(len(running))
        together.wait()
        time.sleep(0.002 * (n % 3 == 0))
        running.remove(n)
        return f"[{n}]"

    rows = [{"reply": str(n)} for n in range(12)]
    assert outcomes(rows, client=Client(model, shape="none"), jobs=3) == [[n] for n in range(12)]
    assert max(most) == 3


def test_a_dead_back_end_stops_the_run_and_a_bad_prompt_does_not(tmp_path):
    faults = {
        "long": BackendError("too long", kind="too_long"),
        "[3]": BackendError("gone", kind="unreachable"),
    }

    def model(messages):
        if (prompt := messages[0]["content"]) in faults:
            raise faults[prompt]
        return prompt

    prompts = [[{"role": "user", "content": "[1]"}], "long", "no", [7], "[3]", "[4]"]
    data, output = jsonl({"reply": prompt} for prompt in prompts), tmp_path / "out.jsonl"
    client = Client(model, shape="none")
    with pytest.raises(BackendError, match="gone"):
        process_file(io.BytesIO(data), output, client=client)
    del faults["[3]"]
    summary = process_file(io.BytesIO(data), output, client=client, resume=True)
    assert (summary.resumed, summary.ok) == (4, 3)
    assert summary.errors == {"rejected": 1, "no_answer": 1, "bad_row": 1}


def echoed(rows, prompt):
    client = Client(lambda messages: json.dumps([messages[0]["content"]]), shape="none")
    return outcomes(rows, client=client, prompt=prompt)


def test_a_prompt_is_filled_from_the_row():
    row = {"text": "{n} }{", "n": 2, "by": {"names": ["Åsa"]}, "Q1: why?": None}
    prompt = '{text}, {n}, {by.names[0]}, {by}, ({Q1: why?}) {{"a": {n}}}'
    assert echoed([row], prompt) == [['{n} }{, 2, Åsa, {"names": ["Åsa"]}, () {"a": 2}']]


def test_a_row_with_nothing_to_fill_in_is_not_asked():
    rows = [{"text": " "}, {"text": None}, {"other": "a"}, {"text": 0}]
    assert echoed(rows, "Label: {text}") == [*["bad_row"] * 3, ["Label: 0"]]


@pytest.mark.parametrize(
    ("prompt", "message"),
    [("Label it.", "name a field"), ('{text} as {"a": 1}', "write {{"), ("{text", "character 1")],
)
def test_a_prompt_that_cannot_be_filled_is_refused(prompt, message):
    with pytest.raises(UnfenceError, match=message):
        echoed([{"text": "a"}], prompt)


def test_a_target_that_cannot_be_asked_for_fails_once():
    with pytest.raises(ValueError, match="pick"):
        output_of([{"reply": "a"}], list[int], client=Client(lambda messages: "", pick="all"))


def test_the_source_is_the_named_field_and_not_the_whole_prompt():
    client = Client(lambda messages: '["Oslo"]', attempts=1)
    rows, options = [{"mail": "To Oslo."}, {"mail": "Home."}], {"prompt": "A city, like Oslo: {mail}"}
    quoted = list[Annotated[str, Quoted()]]
    results = outcomes(rows, quoted, client=client, fields=Fields(source="mail"), **options)
    assert results == [["Oslo"], "invalid"]


def ask_server(respond, words, output, **options):
    with Server(lambda body: respond(body["messages"][0]["content"][0])) as server:
        client = Client("openai/m", base_url=server.url, api_key="k", shape="none", busy_retries=1)
        with client:
            rows = io.BytesIO(jsonl({"reply": word} for word in words))
            return process_file(rows, output, client=client, **options)


AT_ONCE = {"retry_after_ms": "0"}


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("words", ["xab", "axb", "abx", "x", "axxxxxxxxb"])
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (error(500, "It broke.", AT_ONCE), "backend"),
        (error(429, "Rate limit reached.", AT_ONCE), "backend"),
        (error(429, "Request too large for m on tokens per min."), "rejected"),
        (error(451, "Not this text."), "backend"),
        (Response([b"<html>Blocked</html>"], 403), "backend"),
        (json_response({"choices": []}), "backend"),
    ],
)
def test_one_rows_fault_fails_only_that_row(fault, kind, words, jobs):
    output = io.BytesIO()
    summary = ask_server(lambda word: fault if word == "x" else openai("[1]"), words, output, jobs=jobs)
    assert outcomes_in(output.getvalue()) == [kind if word == "x" else [1] for word in words]
    assert summary.first_error.startswith(f"row {words.index('x') + 1}: {kind}: openai/m")


@pytest.mark.parametrize("done", [0, 2])
@pytest.mark.parametrize(
    "fault",
    [
        error(400, "Your credit balance is too low to access the API."),
        error(401, "Bad key."),
        error(404, "No such model."),
        error(429, "Rate limit reached.", AT_ONCE),
        error(500, "It broke.", AT_ONCE),
        error(503, "Down.", AT_ONCE),
        Response([b"<html>Blocked</html>"], 403),
        Response([b"<html>Welcome</html>"]),
    ],
)
def test_a_fault_that_every_row_would_meet_stops_the_run_and_marks_none(fault, done):
    answers, output = [openai("[1]")] * done, io.BytesIO()
    with pytest.raises(BackendError, match=f"stopped at row {done + 1}: "):
        ask_server(lambda word: answers.pop() if answers else fault, "abcdefgh", output, jobs=1)
    assert outcomes_in(output.getvalue()) == [[1]] * done


def test_a_row_that_met_a_short_outage_is_asked_again():
    faults, output = [error(500, "It broke.", AT_ONCE)] * 2, io.BytesIO()
    ask_server(lambda word: faults.pop() if faults else openai("[1]"), "ab", output, jobs=1)
    assert outcomes_in(output.getvalue()) == [[1], [1]]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_tokens_are_those_of_every_attempt_in_the_whole_output(tmp_path, name):
    def respond(word):
        return openai("no" if word == "x" else "[1]", tokens=(10, 1))

    ask_server(respond, "ax", tmp_path / name)
    summary = ask_server(respond, "axb", tmp_path / name, resume=True)
    assert (summary.input_tokens, summary.output_tokens) == (50, 5)


def test_an_example_in_the_template_supports_no_value():
    client = Client(lambda messages: '["Oslo"]', attempts=1)
    rows = [{"to": "Ada", "mail": "To Oslo."}, {"to": "Ada", "mail": "Home."}]
    prompt = "A city, like Oslo, in the mail to {to}: {mail}"
    assert outcomes(rows, list[Annotated[str, Quoted()]], client=client, prompt=prompt) == [
        ["Oslo"],
        "invalid",
    ]


def test_equal_rows_cost_one_call_and_a_second_run_none(tmp_path):
    asked, rows = [], [{"text": f"text {number % 7}"} for number in range(40)]
    client = Client(lambda messages: asked.append(messages) or "[1]", cache=tmp_path)
    for _ in range(2):
        assert outcomes(rows, client=client, prompt="Count: {text}") == [[1]] * 40
        assert len(asked) == 7
