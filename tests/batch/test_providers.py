import json

import pytest
from batch_support import COUNT, outcomes, rows_of

from unfence import Code, Tools
from unfence.batch import Fields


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


def test_commentary_is_not_the_answer():
    def message(text, phase):
        return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}

    said = [message('{"n": 0}', "commentary"), message('{"n": 1}', "final_answer")]
    assert outcomes([openai_row(output=said, status="completed")], COUNT) == [{"n": 1}]


def anthropic_row(*content, stop="end_turn"):
    usage = {"input_tokens": 11, "output_tokens": 7}
    message = {
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop,
        "usage": usage,
    }
    return {"custom_id": "1", "result": {"type": "succeeded", "message": message}}


def text(words):
    return {"type": "text", "text": words}


THINKING = {"type": "thinking", "thinking": '{"n": 0}', "signature": "s"}
TOOL_USE = {"type": "tool_use", "id": "t", "name": "count", "input": {"n": 1}}


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (anthropic_row(THINKING, text('{"n": 1}')), {"n": 1}),
        (anthropic_row(THINKING, TOOL_USE, stop="tool_use"), {"n": 1}),
        (anthropic_row(THINKING), "no_answer"),
        (anthropic_row(text('{"n": 1'), stop="max_tokens"), "truncated"),
        (anthropic_row(TOOL_USE, stop="max_tokens"), "truncated"),
        (anthropic_row(text('{"n": 1}'), stop="refusal"), "refused"),
    ],
)
def test_anthropics_batch_output_needs_no_field(row, expected):
    assert outcomes([row], COUNT) == [expected]


def test_anthropics_result_is_kept_beside_ours():
    row = anthropic_row(text("[1]"))
    theirs = json.loads(json.dumps(row["result"]))
    (moved,) = rows_of([row])
    assert (moved["provider_result"], moved["result"]["value"]) == (theirs, [1])
    assert moved["result"]["usage"] == {"input_tokens": 11, "output_tokens": 7}
    (kept,) = rows_of([row], fields=Fields(text="result.message.content.0.text", result="parsed"))
    assert (kept["result"], kept["parsed"]["value"]) == (theirs, [1])


TOO_LONG = {"type": "error", "error": {"type": "invalid_request_error", "message": "Too long."}}


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ({"type": "errored", "error": TOO_LONG}, "invalid_request_error: Too long."),
        ({"type": "expired"}, "expired"),
        ({"type": "canceled"}, "canceled"),
    ],
)
def test_a_request_that_anthropic_did_not_answer(result, told):
    (row,) = rows_of([{"custom_id": "1", "result": result}])
    assert row["result"]["error"]["message"] == f"rejected: the request failed: {told}"


@pytest.mark.parametrize("path", ["response.body", "response.body.choices.0.message"])
def test_a_field_may_hold_a_response_or_a_message(path):
    rows = [chat(reason, role="assistant", content=CUT_CODE) for reason in ("stop", "length")]
    whole, cut = outcomes(rows, Code("python"), fields=Fields(text=path))
    assert (whole.strip(), cut) == (CUT_CODE, "truncated")


TOOLS = Tools([{"name": "count", "parameters": COUNT}])
CALL = {"type": "function_call", "name": "count", "arguments": '{"n": 1}', "call_id": "t"}
SPOKEN = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Wait."}]}


@pytest.mark.parametrize(
    ("path", "row"),
    [
        ("reply", {"reply": 'Wait.<tool_call>{"name": "count", "arguments": {"n": "1"}}</tool_call>'}),
        *(
            (path, chat("tool_calls", role="assistant", content="Wait.", tool_calls=[call('{"n": 1}')]))
            for path in (
                "reply",
                "response.body.choices.0.message",
                "response.body.choices.0.message.content",
            )
        ),
        *(
            (path, anthropic_row(text("Wait."), TOOL_USE, stop="tool_use"))
            for path in ("reply", "result.message.content.0.text")
        ),
        *(
            (path, openai_row(output=[SPOKEN, CALL], status="completed"))
            for path in ("reply", "response.body.output.0.content.0.text")
        ),
    ],
)
def test_tool_calls_are_found_wherever_the_path_points(path, row):
    (turn,) = outcomes([row], TOOLS, fields=Fields(text=path))
    assert turn["text"] == "Wait."
    assert [(each["name"], each["arguments"]) for each in turn["calls"]] == [("count", {"n": 1})]


@pytest.mark.parametrize(
    "path", ["reply", *(f"response.body.choices.0.message{end}" for end in ("", ".content"))]
)
@pytest.mark.parametrize(
    ("reason", "arguments"), [("length", '{"n": 1}'), ("tool_calls", '{"n": 1, "m": "a"')]
)
def test_a_call_that_may_be_cut_off_is_not_taken(path, reason, arguments):
    row = chat(reason, role="assistant", tool_calls=[call(arguments)])
    assert outcomes([row], TOOLS, fields=Fields(text=path)) == ["truncated"]


@pytest.mark.parametrize("field", ["reply", "response", "response.body", "response.body.choices.0.text"])
@pytest.mark.parametrize(
    "row",
    [
        {"response": None, "error": {"code": "batch_expired", "message": "Too late."}},
        {"custom_id": "1", "error": {"message": "Too late."}},
        {"response": {"status_code": 400, "body": None}, "error": "Too late."},
        {"response": {"status_code": 400, "body": {"error": {"message": "Too late."}}}, "error": None},
        {"response": {"status_code": 504, "body": {"message": "Too late."}}, "error": None},
        {"reply": None, "error": {"message": "Too late."}},
        {"custom_id": "1", "result": {"type": "errored", "error": {"error": {"message": "Too late."}}}},
    ],
)
def test_a_failed_request_gives_the_providers_words_whatever_the_field(row, field):
    error = rows_of([row], fields=Fields(text=field))[0]["result"]["error"]
    assert (error["kind"], error["message"].endswith("Too late.")) == ("rejected", True)
