import pytest
from loopback import anthropic, error, sse
from pydantic import BaseModel, Field

from unfence import AttemptsExhausted, BackendError, Image
from unfence.backends import Usage

ADA = '{"name": "Ada"}'
KEY = "sk-ant-0123456789"


class Person(BaseModel):
    name: str = Field(max_length=9)


class Tree(BaseModel):
    children: list["Tree"]


@pytest.fixture
def run(converse):
    def run(server, target=Person, prompt="Who?", **options):
        return converse("anthropic/claude", prompt, target, base_url=server.url, api_key=KEY, **options)

    return run


def tool(given):
    return {"type": "tool_use", "id": "1", "name": "answer", "input": given}


def streamed(block, deltas, stop):
    return [
        {
            "type": "message_start",
            "message": {"content": [], "usage": {"input_tokens": 3, "output_tokens": 1}},
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 4}},
    ]


TEXT_EVENTS = streamed(
    {"type": "text", "text": ""}, [{"type": "text_delta", "text": c} for c in ADA], "end_turn"
)


def test_the_whole_request(serve, run):
    server = serve(anthropic({"type": "thinking", "thinking": '{"name": "Bob"}', "signature": "s"}, ADA))
    prompt = [
        {"role": "system", "content": "Be exact."},
        {"role": "user", "content": ["Who?", Image(b"GIF89a")]},
    ]
    done = run(server, prompt=prompt, shape="none", options={"output_config": {"effort": "low"}})
    assert (done.value, done.usage) == (Person(name="Ada"), Usage(11, 7))
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": "R0lGODlh"}}
    schema = {
        "type": "object",
        "properties": {"name": {"type": "string", "description": "maxLength: 9"}},
        "required": ["name"],
        "additionalProperties": False,
    }
    assert server.bodies == [
        {
            "model": "claude",
            "system": "Be exact.",
            "messages": [{"role": "user", "content": [{"type": "text", "text": "Who?"}, picture]}],
            "max_tokens": 4096,
            "stream": False,
            "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": schema}},
        }
    ]
    assert KEY in str(server.headers[0])


def test_a_cap_that_the_sdk_would_only_stream(serve, run):
    assert run(serve(anthropic(ADA)), max_tokens=60_000).value.name == "Ada"


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        (anthropic('{"name": "A', stop="max_tokens"), "truncated"),
        (anthropic('{"name": "Ada"', stop="model_context_window_exceeded"), "truncated"),
        (anthropic('{"name": "Ada"', stop="stop_sequence"), "truncated"),
        (anthropic(ADA, stop="schema_enforcement_failed"), "truncated"),
        (anthropic(ADA, stop="pause_turn"), "truncated"),
        (anthropic(ADA, stop="refusal"), "refused"),
        (anthropic(), "no_answer"),
    ],
)
def test_endings_without_a_value(serve, run, ending, kind):
    server = serve(ending)
    with pytest.raises(AttemptsExhausted) as caught:
        run(server, attempts=2)
    assert (caught.value.kind, len(server.bodies)) == (kind, 1 if kind == "refused" else 2)
    assert all(message["content"] for message in server.bodies[-1]["messages"])


def test_a_tool_call_that_was_cut_off_only_looks_whole(serve, run):
    server = serve(
        anthropic(tool({"answer": [1]}), stop="max_tokens"),
        anthropic(tool({"answer": [1, 2]}), stop="tool_use"),
    )
    assert run(server, list[int], mode="tool").value == [1, 2]
    assert [body["max_tokens"] for body in server.bodies] == [4096, 8192]


@pytest.mark.parametrize(("target", "given"), [(Tree, {"children": []}), (dict[str, int], {"a": 1})])
def test_what_structured_output_cannot_express_goes_as_a_tool(serve, run, target, given):
    server = serve(anthropic(tool(given), stop="tool_use"))
    assert run(server, target).attempts[0].mode == "tool"
    [body] = server.bodies
    assert body["tool_choice"] == {"type": "tool", "name": "answer"}
    assert body["tools"][0]["input_schema"]["type"] == "object"


def test_json_in_a_tools_string(serve, run):
    server = serve(anthropic(tool({"children": '[{"children": []}]'}), stop="tool_use"))
    assert run(server, Tree).value == Tree(children=[Tree(children=[])])


def test_it_steps_down_to_text(serve, run):
    server = serve(
        error(400, "Schemas contain too many optional parameters"),
        error(400, "tool_choice: forced tool use is not supported on this model"),
        anthropic(ADA),
    )
    assert [attempt.mode for attempt in run(server).attempts] == ["text"]
    assert server.bodies[2]["messages"][-1]["role"] == "user"


@pytest.mark.parametrize(
    ("response", "kind", "calls"),
    [
        (error(529, "Overloaded", {"retry-after": "0"}), "busy", 5),
        (error(400, "prompt is too long: 300000 tokens > 200000 maximum"), "too_long", 1),
        (error(401, f"invalid x-api-key {KEY}"), "failed", 1),
        (error(404, "model: claude"), "failed", 1),
    ],
)
def test_errors(serve, run, response, kind, calls):
    server = serve(response)
    with pytest.raises(BackendError) as caught:
        run(server)
    assert (caught.value.kind, len(server.bodies)) == (kind, calls)
    assert KEY not in str(caught.value)


def test_a_stream(serve, run):
    *partials, done = run(serve(sse(*TEXT_EVENTS)), stream=True)
    assert partials[-1].data == {"name": "Ada"}
    assert (done.run.value.name, done.run.usage) == ("Ada", Usage(3, 4))


def test_a_streamed_tool_call(serve, run):
    deltas = [{"type": "input_json_delta", "partial_json": c} for c in '{"answer": [1, 2]}']
    events = run(serve(sse(*streamed(tool({}), deltas, "tool_use"))), list[int], stream=True, mode="tool")
    assert (events[-2].data, events[-1].run.value) == ([1, 2], [1, 2])


@pytest.mark.parametrize(
    ("last", "raised"),
    [
        ({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}, BackendError),
        ({"type": "ping"}, AttemptsExhausted),
    ],
)
def test_a_stream_that_does_not_finish(serve, run, last, raised):
    with pytest.raises(raised):
        run(serve(sse(*TEXT_EVENTS[:-1], last)), stream=True, attempts=1, busy_retries=0)


def test_a_gateways_token_is_used(serve, converse, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "gateway-token")
    server = serve(anthropic(ADA))
    converse("anthropic/claude", "Who?", Person, base_url=server.url)
    assert server.headers[0]["authorization"] == "Bearer gateway-token"


def test_a_gateways_error_under_status_200_is_told(serve, run):
    with pytest.raises(BackendError, match="no upstream"):
        run(serve(error(200, "no upstream")), busy_retries=0)
