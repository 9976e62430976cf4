import base64

import pytest
from loopback import Response, closed_port, json_response, lines, ollama, ollama_event
from pydantic import BaseModel

import unfence
from unfence import AttemptsExhausted, BackendError, Client, Code, Image, Partial, Retry
from unfence.backends import Usage
from unfence.backends.ollama_host import ollama_url

PNG = b"\x89PNG\r\n\x1a\n..."
OVERFLOW = json_response({"error": "the input length exceeds the context length"}, 400)
ADA = '{"name": "Ada"}'


class Person(BaseModel):
    name: str


@pytest.fixture
def run(converse):
    def run(server, target=Person, prompt="Who?", model="ollama/tiny", **options):
        return converse(model, prompt, target, base_url=server.url, **options)

    return run


def contexts(server):
    return [body["options"].get("num_ctx") for body in server.bodies]


def test_the_whole_request(serve, run):
    server = serve(ollama(ADA, thinking='{"name": "Bob"}'))
    done = run(server, shape="none", options={"seed": 3, "think": False, "keep_alive": "1h"})
    assert (done.value, done.usage) == (Person(name="Ada"), Usage(11, 7))
    assert server.bodies == [
        {
            "model": "tiny",
            "messages": [{"role": "user", "content": "Who?"}],
            "format": {
                "type": "object",
                "properties": {"name": {"type": "string"}},
                "required": ["name"],
                "additionalProperties": False,
            },
            "stream": False,
            "truncate": False,
            "shift": False,
            "think": False,
            "keep_alive": "1h",
            "options": {"num_predict": 4096, "repeat_penalty": 1.0, "temperature": 0, "seed": 3},
        }
    ]


def penalties(server):
    return [body["options"].get("repeat_penalty") for body in server.bodies]


@pytest.mark.parametrize(("refused", "window"), [('{"name": "ada"}', 256), ('{"name": []}', 16)])
def test_repeats_are_penalised_only_once_the_model_is_stuck(serve, run, refused, window):
    server = serve(ollama(refused), ollama(refused), ollama('{"name": "Ada"}'))
    run(server, {"type": "object", "properties": {"name": {"type": "string", "pattern": "^[A-Z]"}}})
    assert penalties(server) == [1.0, 1.0, 1.15]
    assert server.bodies[2]["options"]["repeat_last_n"] == window


def test_the_penalty_after_a_loop_looks_back_only_a_little(serve, run):
    server = serve(ollama('{"name": "' + "ha " * 50), ollama(ADA))
    run(server)
    assert penalties(server) == [1.0, 1.15]
    assert server.bodies[1]["options"]["repeat_last_n"] == 16


@pytest.mark.parametrize("options", [{"repeat_penalty": 1.3}, {"options": {"repeat_penalty": 1.3}}])
def test_the_callers_penalty_is_kept(serve, run, options):
    server = serve(ollama('{"name": []}'), ollama('{"name": []}'), ollama(ADA))
    run(server, options=options)
    assert penalties(server) == [1.3, 1.3, 1.3]
    assert "repeat_last_n" not in server.bodies[2]["options"]


def test_code_is_written_with_the_models_own_penalty(serve, run):
    server = serve(ollama("x = 1"))
    run(server, Code("python"))
    assert penalties(server) == [None]


def test_ollama_host_is_honoured(serve, monkeypatch):
    server = serve(ollama(ADA))
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{closed_port()}")
    assert unfence.ask("ollama/tiny", "Who?", Person).name == "Ada"


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("box", "http://box:11434"),
        (' "box:8" ', "http://box:8"),
        (":8", "http://127.0.0.1:8"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::", "http://[::1]:11434"),
        ("[::1]:8", "http://[::1]:8"),
        ("http://box", "http://box"),
        ("https://me:pw@box/llm/", "https://me:pw@box/llm"),
        ("box/llm", "http://box:11434/llm"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_forms_of_the_host(given, url):
    assert ollama_url(given) == url


@pytest.mark.parametrize("given", ["box:port", "ftp://box", "a b", "[::1"])
def test_a_bad_host_is_named(given):
    with pytest.raises(ValueError, match="not an address for Ollama"):
        Client("ollama/tiny", base_url=given)


def test_a_stopped_server_names_the_command(converse):
    with pytest.raises(BackendError, match="ollama serve") as caught:
        converse("ollama/tiny", "Who?", Person, base_url=f"http://me:hunter2@127.0.0.1:{closed_port()}")
    assert (caught.value.kind, caught.value.retryable) == ("unreachable", True)
    assert "hunter2" not in str(caught.value)


def test_a_missing_model_names_the_command(serve, run):
    server = serve(json_response({"error": "model 'tiny' not found"}, 404))
    with pytest.raises(BackendError, match="ollama pull tiny") as caught:
        run(server)
    assert (caught.value.retryable, len(server.bodies)) == (False, 1)


def test_a_name_that_still_has_the_prefix_is_not_offered_for_pulling(serve):
    server = serve(json_response({"error": "model 'ollama/tiny' not found"}, 404))
    with pytest.raises(BackendError, match="leave out ollama/") as caught:
        unfence.ask("ollama/ollama/tiny", "Who?", Person, base_url=server.url)
    assert "pull" not in str(caught.value)


def test_a_rejected_option_is_no_reason_to_step_down(serve, run):
    server = serve(json_response({"error": '"tiny" does not support thinking'}, 400))
    with pytest.raises(BackendError, match="does not support thinking") as caught:
        run(server, options={"think": True})
    assert (caught.value.kind, len(server.bodies)) == ("rejected", 1)


def test_the_key_is_sent_and_never_shown(serve, run):
    server = serve(json_response({"error": "bad key 0123456789abcdef"}, 401))
    with pytest.raises(BackendError, match=r"bad key \*\*\*; check OLLAMA_API_KEY"):
        run(server, api_key="0123456789abcdef")
    assert server.headers[0]["authorization"] == "Bearer 0123456789abcdef"


@pytest.mark.parametrize("body", [b"<html>Welcome</html>", b"[1]", b'{"message": "hello"}', b'{"ok": true}'])
def test_another_kind_of_server(serve, run, body):
    with pytest.raises(BackendError, match="not a chat reply"):
        run(serve(Response([body])))


@pytest.mark.parametrize(
    "ending",
    [
        ollama(ADA, done=False),
        ollama(ADA, reason="unload"),
        json_response({"error": "prediction aborted, token repeat limit reached"}, 500),
    ],
)
def test_a_reply_that_is_not_done_gives_no_value(serve, run, ending):
    with pytest.raises(AttemptsExhausted) as caught:
        run(serve(ending), attempts=2)
    assert [attempt.error.kind for attempt in caught.value.attempts] == ["truncated"] * 2


def test_a_stream(serve, run):
    pieces = ['{"name', '": "A\x85', 'da"}']
    server = serve(lines(*(ollama_event(piece, done=False) for piece in pieces), ollama_event("")))
    *partials, done = run(server, stream=True)
    assert partials[-1] == Partial(1, {"name": "A\x85da"})
    assert (done.run.value.name, done.run.usage) == ("A\x85da", Usage(11, 7))


@pytest.mark.parametrize(
    "broken",
    [
        lines(ollama_event(ADA, done=False), {"error": "an error was encountered while running the model"}),
        lines(ollama_event(ADA, done=False), then="drop"),
    ],
)
def test_a_failure_in_mid_stream_voids_the_text(serve, run, broken, monkeypatch):
    with pytest.raises(BackendError):
        run(serve(broken), stream=True, busy_retries=0)
    monkeypatch.setattr("random.uniform", lambda low, high: 0)
    events = run(serve(broken, ollama('{"name": "Bob"}')), stream=True)
    assert [type(event) for event in events[:-1]] == [Partial, Retry, Partial]
    assert (events[-1].run.value.name, len(events[-1].run.attempts)) == ("Bob", 1)


@pytest.mark.parametrize(
    "slow",
    [
        Response([], then="hang"),
        Response([b" "] * 500, gap=0.01),
        lines(*[ollama_event(" ", done=False)] * 500, gap=0.01),
    ],
)
def test_the_timeout_covers_the_whole_reply(serve, run, slow):
    server = serve(slow)
    with pytest.raises(BackendError, match=r"did not finish its reply in 1 s") as caught:
        run(server, stream=True, timeout=1)
    assert (caught.value.kind, len(server.bodies)) == ("timeout", 1)


def test_overflow_widens_the_context_and_it_stays(serve):
    server = serve(OVERFLOW, OVERFLOW, ollama(ADA))
    with Client("ollama/tiny", base_url=server.url) as client:
        assert len(client.run("Who?", Person).attempts) == 1
        client.run("Who?", Person)
    assert contexts(server) == [None, 8192, 16384, 16384]


def test_overflow_at_the_models_limit(serve):
    server = serve(OVERFLOW, OVERFLOW, OVERFLOW, ollama(ADA), context_limit=12000)
    with Client("ollama/tiny", base_url=server.url) as client:
        with pytest.raises(BackendError, match="prompt is too long") as caught:
            client.run("Who?", Person)
        client.run("Who?", Person)
    assert (caught.value.kind, caught.value.retryable) == ("too_long", False)
    assert contexts(server) == [None, 8192, 12000, None]


@pytest.mark.parametrize(
    ("prompt", "options"), [("Who?", {"num_ctx": 512}), ("word " * 200_000, None)], ids=["pinned", "vast"]
)
def test_overflow_that_widening_must_not_or_cannot_mend(serve, run, prompt, options):
    server = serve(OVERFLOW)
    with pytest.raises(BackendError, match="prompt is too long"):
        run(server, prompt=prompt, options=options)
    assert len(server.bodies) == 1


def test_a_context_that_memory_cannot_hold(serve, run):
    server = serve(OVERFLOW, json_response({"error": "model requires more system memory"}, 500))
    with pytest.raises(BackendError, match="it needs num_ctx 8192") as caught:
        run(server)
    assert (caught.value.kind, len(server.bodies)) == ("too_long", 2)


def test_a_reply_that_fills_the_context_gets_room(serve, run):
    server = serve(ollama('{"name": "A', reason="length", tokens=(4000, 96)), ollama(ADA))
    assert run(server).value.name == "Ada"
    assert contexts(server) == [None, 8192]


@pytest.mark.parametrize("said", ["invalid JSON schema in format", "model runner has unexpectedly stopped"])
def test_a_schema_that_the_server_cannot_take_steps_down(serve, run, said, caplog):
    server = serve(json_response({"error": said}, 500), ollama(ADA))
    assert [attempt.mode for attempt in run(server).attempts] == ["json"]
    assert server.bodies[1]["format"] == "json"
    assert "stepping down from mode schema to json" in caplog.text


def test_a_full_queue_is_waited_out(serve, run):
    server = serve(json_response({"error": "server busy"}, 503, retry_after="0"), ollama(ADA))
    assert len(run(server).attempts) == 1
    assert server.bodies[0] == server.bodies[1]


def test_a_cloud_model_is_told_the_shape_instead(serve, run):
    server = serve(ollama(ADA))
    assert run(server, model="ollama/big:120b-cloud").attempts[0].mode == "text"
    [body] = server.bodies
    assert "format" not in body
    assert "name" in str(body["messages"])


def test_formats_for_other_targets(serve, run):
    server = serve(ollama("[1]"), ollama("```python\nx = 1\n```"))
    assert run(server, None).value == [1]
    assert run(server, Code("python")).value.strip() == "x = 1"
    assert [body.get("format") for body in server.bodies] == [
        {"anyOf": [{"type": "object"}, {"type": "array"}]},
        None,
    ]


def test_tool_mode(serve, run):
    server = serve(ollama("", tool_calls=[{"function": {"name": "answer", "arguments": {"answer": [1, 2]}}}]))
    assert run(server, list[int], mode="tool").value == [1, 2]
    assert server.bodies[0]["tools"][0]["function"]["parameters"]["required"] == ["answer"]


def test_history_and_images(serve, run):
    server = serve(ollama(ADA))
    encoded = base64.b64encode(PNG).decode()
    linked = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded}"}}
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    run(server, prompt=[*history, {"role": "user", "content": ["Who?", Image(PNG), linked]}], shape="none")
    assert server.bodies[0]["messages"] == [
        *history,
        {"role": "user", "content": "Who?", "images": [encoded] * 2},
    ]


def test_a_part_that_cannot_be_sent_is_not_dropped(serve, run):
    with pytest.raises(BackendError, match="input_audio"):
        run(serve(ollama(ADA)), prompt=[{"role": "user", "content": [{"type": "input_audio"}]}])


def test_json_mode_lets_a_list_be_a_list(serve, run):
    server = serve(ollama(f"[{ADA}]"))
    assert run(server, list[Person], mode="json").value == [Person(name="Ada")]
    assert {"type": "array"} in server.bodies[0]["format"]["anyOf"]


def test_a_redirect_points_at_the_base_url(serve, run):
    with pytest.raises(BackendError, match="HTTP 308; it is a redirect: check the base URL"):
        run(serve(Response([], 308)))


def test_a_stream_that_ends_in_the_midst_of_a_line_is_asked_again(serve, run):
    broken = Response([*lines(ollama_event('{"name": "Bob"}', done=False)).chunks, b'{"message": {"con'])
    assert run(serve(broken, ollama(ADA)), stream=True)[-1].run.value == Person(name="Ada")
