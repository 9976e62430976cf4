import pytest

from unfence import BackendError
from unfence.backends import NativeCall
from unfence.batch.providers import batch_reply, model_of, raise_if_request_failed


def test_a_row_of_anthropics_batch():
    content = [
        {"type": "thinking", "thinking": "[0]", "signature": "s"},
        {"type": "text", "text": "[1]"},
        {"type": "tool_use", "id": "t", "name": "count", "input": {"n": 2}},
    ]
    message = {"model": "claude", "content": content, "stop_reason": "tool_use"}
    row = {"custom_id": "1", "result": {"type": "succeeded", "message": message}}
    reply = batch_reply(row)
    assert (reply.text, reply.reasoning, model_of(row)) == ("[1]", "[0]", "claude")
    assert reply.calls == (NativeCall("count", '{"n": 2}', "t"),)


ERROR = {"type": "error", "error": {"type": "invalid_request_error", "message": "Too long."}}


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ({"type": "errored", "error": ERROR}, "invalid_request_error: Too long."),
        ({"type": "expired"}, "expired"),
        ({"type": "canceled"}, "canceled"),
    ],
)
def test_a_request_that_anthropic_did_not_answer(result, told):
    with pytest.raises(BackendError) as caught:
        raise_if_request_failed({"custom_id": "1", "result": result})
    assert (str(caught.value), caught.value.kind) == (f"the request failed: {told}", "rejected")
