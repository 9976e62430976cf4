import json

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import unfence
from unfence import BackendError, Client, Reply
from unfence.backends import NativeCall, Usage
from unfence.testing import Scripted


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # The global provider can be set only once in a process.
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    return exporter.get_finished_spans


def two_attempts():
    return Scripted(Reply('["SECRET"]', "stop", Usage(5, 2)), Reply("[1,]", "stop", Usage(9, 3)))


def test_a_run_holds_its_attempts_and_lies_in_the_callers_span(spans):
    with trace.get_tracer("app").start_as_current_span("request"):
        unfence.ask(two_attempts(), "SECRET", list[int])
    first, second, run, request = spans()
    assert [span.name for span in spans()] == ["chat scripted", "chat scripted", "ask scripted", "request"]
    assert [span.parent.span_id for span in (first, second, run)] == [
        span.context.span_id for span in (run, run, request)
    ]
    assert (first.attributes["error.type"], first.status.is_ok) == ("invalid", False)
    assert second.attributes["gen_ai.usage.input_tokens"] == 9
    assert second.attributes["gen_ai.response.finish_reasons"] == ("stop",)
    assert second.attributes["unfence.repairs"] == ("trailing_comma",)
    assert (run.attributes["unfence.attempts"], run.attributes["unfence.output_tokens"]) == (2, 5)
    assert run.status.is_ok
    assert not any("SECRET" in span.to_json() for span in spans())


@pytest.mark.parametrize(("reply", "kind"), [('["SECRET"]', "invalid"), (BackendError("SECRET"), "failed")])
def test_a_failure_is_told_by_its_kind_alone(spans, reply, kind):
    with pytest.raises(unfence.UnfenceError):
        unfence.ask(Scripted(reply), "?", list[int], attempts=1)
    assert [span.attributes["error.type"] for span in spans()] == [kind, kind]
    assert not any("SECRET" in span.to_json() for span in spans())


def test_content_is_recorded_on_request(spans, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    unfence.ask(two_attempts(), "Count.", list[int])
    assert "Count." in spans()[0].attributes["gen_ai.input.messages"]
    assert "SECRET" in spans()[0].attributes["gen_ai.output.messages"]


def test_a_stream_that_is_left_early_ends_its_spans(spans):
    stream = Client(Scripted("[1, 2, 3, 4]")).stream("Count.", list[int])
    next(stream)
    assert not trace.get_current_span().is_recording()
    stream.close()
    assert [(span.name, span.status.is_ok) for span in spans()] == [
        ("chat scripted", True),
        ("ask scripted", True),
    ]


def test_calls_and_results_are_in_the_spans(spans, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    model = Scripted(Reply("", calls=(NativeCall("ping", '{"to": "Oslo"}', "c1"),)), "Up.")
    tools = unfence.Tools([{"name": "ping", "parameters": {"properties": {"to": {"type": "string"}}}}])
    turn = unfence.ask(model, "Up?", tools)
    unfence.ask(model, [turn.message, turn.calls[0].result("Pong")], tools)
    first, _, second, _ = (span.attributes for span in spans())
    [call] = json.loads(first["gen_ai.output.messages"])[0]["parts"]
    assert call == {"type": "tool_call", "id": "c1", "name": "ping", "arguments": '{"to": "Oslo"}'}
    assert (first["unfence.tool_calls"], second["unfence.tool_calls"]) == (("ping",), ())
    assert ("Oslo" in second["gen_ai.input.messages"], "Pong" in second["gen_ai.input.messages"]) == (
        True,
        True,
    )
