import io
import json
import threading
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, field_validator

from unfence import BackendError, Client, Code, TargetError, UnfenceError
from unfence.batch import Fields, process_file

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def jsonl(rows):
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def output_of(data, target=None, **options):
    output = io.BytesIO()
    process_file(io.BytesIO(data if isinstance(data, bytes) else jsonl(data)), output, target, **options)
    return output.getvalue()


def rows_of(data, target=None, **options):
    return [json.loads(line) for line in output_of(data, target, **options).splitlines()]


def outcomes(data, target=None, **options):
    results = [row["result"] for row in rows_of(data, target, **options)]
    return [result["value"] if result["ok"] else result["error"]["kind"] for result in results]


def test_input_fields_pass_through_as_written():
    line = '{"id":12345678901234567890.10,"é": NaN, "reply":"{\\"n\\": 1}"}\n'.encode()
    result = b', "result": {"ok": true, "value": {"n": 1}, "error": null, "repairs": []}}\n'
    assert output_of(line, COUNT) == line[:-2] + result


def test_errors_and_repairs_are_objects():
    mended, wrong = rows_of([{"reply": '{"n": 1,}'}, {"reply": '{"n": "many"}'}], COUNT)
    assert [set(repair) for repair in mended["result"]["repairs"]] == [{"name", "offset", "path"}]
    assert (wrong["result"]["ok"], wrong["result"]["value"]) == (False, None)
    assert wrong["result"]["error"]["kind"] == "invalid"
    assert wrong["result"]["error"]["problems"][0]["path"] == "n"


def test_bom_crlf_and_blank_lines_change_nothing():
    clean = jsonl([{"reply": "[1]"}, {"reply": "[2]"}])
    saved = b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n  \r\n").rstrip()
    assert output_of(saved + b"\n" + saved) == output_of(clean + clean)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"reply": "[1]"', "not JSON"),
        (b'{"reply": "[1]"} {"reply": "[2]"}', "not JSON"),
        (b'["reply"]', "not a JSON object"),
        (b'{"reply": "caf\xe9"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "cannot be read", id="deep"),
        (b'{"reply": "[1]", "result": "mine"}', "--result-field"),
    ],
)
def test_a_bad_line_is_kept_in_an_error_row(line, cause):
    bad, good = rows_of(b"\n" + line + b'\n{"reply": "[3]"}')
    assert (bad["line"], bad["input"]) == (2, line.decode(errors="backslashreplace"))
    assert cause in bad["result"]["error"]["message"]
    assert good["result"]["value"] == [3]


def test_the_result_can_have_another_name():
    (row,) = rows_of([{"result": {"text": "[1]"}}], fields=Fields(text="result.text", result="parsed"))
    assert (row["result"], row["parsed"]["value"]) == ({"text": "[1]"}, [1])


def test_a_reply_must_be_text():
    assert outcomes([{}, {"reply": {"n": 1}}, {"reply": None}]) == ["bad_row", "bad_row", "no_answer"]


@pytest.mark.parametrize("choice", ["choices.0", "choices[0]"])
def test_openai_batch_output_with_its_finish_reasons(choice):
    def response(reason):
        choices = [{"message": {"content": '{"n": "one"'}, "finish_reason": reason}]
        return {"response": {"body": {"choices": choices}}, "error": None}

    rows = [response("stop"), response("length"), {"response": None, "error": {"code": "expired"}}]
    fields = Fields(text=f"response.body.{choice}.message.content")
    assert outcomes(rows, fields=fields) == [{"n": "one"}, "truncated", "rejected"]


def openai_row(**body):
    return {"custom_id": "1", "response": {"status_code": 200, "body": body}, "error": None}


def chat(reason="stop", **message):
    return openai_row(choices=[{"message": {"content": None, **message}, "finish_reason": reason}])


def call(arguments):
    return {"function": {"name": "count", "arguments": arguments}}


def output(**part):
    return [{"type": "reasoning", "content": [{"text": "[0]"}]}, {"type": "message", "content": [part]}]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (chat(content='{"n": 1}'), {"n": 1}),
        (chat("length", content='{"n": 1'), "truncated"),
        (chat("content_filter", content='{"n": 1}'), "refused"),
        (chat(refusal='No. {"n": 1}'), "refused"),
        (chat(), "no_answer"),
        (chat("tool_calls", tool_calls=[call('{"n": 1}')]), {"n": 1}),
        (chat("tool_calls", tool_calls=[call('{"n": 1}'), call('{"n": 2}')]), "ambiguous"),
        (openai_row(choices=[{"text": '{"n": 1}'}]), {"n": 1}),
        (openai_row(output=output(text='{"n": 1}'), status="completed"), {"n": 1}),
        (openai_row(output=output(refusal="No.")), "refused"),
        (openai_row(output=output(text="Well"), status="incomplete", incomplete_details=None), "truncated"),
        (openai_row(error={"message": "no such model"}), "rejected"),
        (openai_row(data=[{"embedding": [0.5]}]), "bad_row"),
        (chat(content='{"n": 1}') | {"reply": '{"n": 2}'}, {"n": 2}),
    ],
)
def test_openai_batch_output_needs_no_field(row, expected):
    assert outcomes([row], COUNT) == [expected]


def test_a_failed_request_gives_the_providers_reason():
    (row,) = rows_of([{"response": None, "error": {"code": "batch_expired", "message": "Too late."}}])
    assert row["result"]["error"]["message"] == "rejected: the request failed: batch_expired: Too late."


def test_a_refusal_stands_whatever_the_named_finish_reason():
    choice = "response.body.choices.0"
    fields = Fields(text=f"{choice}.message.content", finish_reason=f"{choice}.finish_reason")
    assert outcomes([chat(refusal='No. {"n": 1}')], fields=fields) == ["refused"]


CUT_CODE = "def add(a, b):\n    total = a"


@pytest.mark.parametrize(
    ("path", "row"),
    [
        ("reply", {"reply": CUT_CODE, "finish_reason": "length"}),
        ("message.content", {"message": {"content": CUT_CODE}, "done_reason": "length"}),
        ("m.content.0.text", {"m": {"content": [{"text": CUT_CODE}], "stop_reason": "max_tokens"}}),
    ],
)
def test_a_reply_that_its_row_calls_cut_off_is_not_taken(path, row):
    assert outcomes([row], Code("python"), fields=Fields(text=path)) == ["truncated"]


def test_the_rows_own_stop_closes_nothing_unless_it_is_named():
    rows = [{"reply": '{"n": "one"', "finish_reason": "stop"}]
    assert outcomes(rows) == ["truncated"]
    assert outcomes(rows, fields=Fields(finish_reason="finish_reason")) == [{"n": "one"}]


def test_a_row_that_holds_no_prompt_is_a_bad_row():
    prompts = ["", None, 3, {"role": "user"}, [{"role": "user"}], [{"role": "user", "content": 3}], "Count."]
    client = Client(lambda messages: "[1]")
    assert outcomes([{"reply": prompt} for prompt in prompts], client=client) == [*["bad_row"] * 6, [1]]


def test_a_row_brings_its_schema():
    schemas = [COUNT, json.dumps(COUNT), None, {"type": "whole"}, "{", 3]
    rows = [{"reply": '{"n": "1"}', "s": schema} for schema in schemas] + [{"reply": '{"n": "1"}'}]
    assert outcomes(rows, fields=Fields(schema="s")) == [{"n": 1}, {"n": 1}, {"n": "1"}, *["bad_row"] * 4]
    assert outcomes(rows[-1:], COUNT, fields=Fields(schema="s")) == [{"n": 1}]


def test_a_row_brings_its_required_names():
    code = "def add(a, b):\n    return a + b"
    rows = [{"reply": f"```python\n{code}\n```", "name": name} for name in ("add", ["add", "sub"], 7)]
    added, *failed = outcomes(rows, Code("python"), fields=Fields(defines="name"))
    assert (added.strip(), failed) == (code, ["invalid", "bad_row"])


def test_a_row_brings_its_tables():
    rows = [{"reply": "```sql\nSELECT a FROM t\n```", "ddl": f"CREATE TABLE t ({name} INT)"} for name in "ab"]
    known, unknown = outcomes(rows, Code("sql", dialect="sqlite"), fields=Fields(ddl="ddl"))
    assert (known.strip(), unknown) == ("SELECT a FROM t", "invalid")


class Share(BaseModel):
    n: int

    @field_validator("n")
    @classmethod
    def of_twelve(cls, n):
        return 12 // n


def test_a_validator_that_crashes_fails_only_its_row():
    assert outcomes([{"reply": '{"n": 0}'}, {"reply": '{"n": 4}'}], Share) == ["exception", {"n": 3}]


def test_processes_write_what_one_does():
    data = jsonl({"reply": f'Here: {{"n": {n},}}' if n % 7 else "no"} for n in range(3500))
    assert output_of(data, COUNT, jobs=3) == output_of(data, COUNT, jobs=1)


def test_a_bad_target_leaves_no_output(tmp_path):
    with pytest.raises(TargetError):
        process_file(io.BytesIO(b"{}"), tmp_path / "out", {"type": "whole"})
    assert not (tmp_path / "out").exists()


MIXED = b'{"reply": "[1,]"}\n\nbroken\n{}\n{"reply": "[1,]"}\n{"reply": "[4]"}\n'


@settings(max_examples=60)
@given(st.floats(0, 1))
def test_resume_from_any_byte_gives_the_same_file(tmp_path_factory, share):
    whole = output_of(MIXED)
    kept = whole[: round(len(whole) * share)]
    output = tmp_path_factory.getbasetemp() / "resumed.jsonl"
    output.write_bytes(kept)
    summary = process_file(io.BytesIO(MIXED), output, resume=True)
    assert output.read_bytes() == whole
    assert (summary.ok, summary.repaired, summary.errors) == (3, 2, {"bad_row": 2})
    assert summary.resumed == kept.count(b"\n")


def test_the_first_output_format_can_be_resumed(tmp_path):
    output = tmp_path / "out.jsonl"
    output.write_bytes(
        b'{"reply": "[1,]", "result": {"ok": true, "value": [1], "error": null, "repairs": []}}\n'
        b'{"line": 3, "input": "broken", "result": {"ok": false, "value": null, '
        b'"error": {"kind": "bad_row", "message": "", "problems": []}, "repairs": []}}\n'
    )
    summary = process_file(io.BytesIO(MIXED), output, resume=True)
    assert (summary.resumed, summary.rows) == (2, 5)


@pytest.mark.parametrize(
    "existing", [b"notes", b'{"reply": "[9]", "result": {"ok": true}}\n', MIXED, "longer"], ids=range(4)
)
def test_another_file_is_never_touched(tmp_path, existing):
    existing = output_of(MIXED * 2) if existing == "longer" else existing
    output = tmp_path / "out.jsonl"
    output.write_bytes(existing)
    for resume, message in ((False, "exists"), (True, "did not come from this input")):
        with pytest.raises(UnfenceError, match=message):
            process_file(io.BytesIO(MIXED), output, resume=resume)
        assert output.read_bytes() == existing


def test_two_runs_cannot_share_an_output(tmp_path):
    def second_run(rows):
        process_file(io.BytesIO(MIXED), tmp_path / "out", resume=True)

    with pytest.raises(UnfenceError, match="another run"):
        process_file(io.BytesIO(MIXED), tmp_path / "out", on_progress=second_run)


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
