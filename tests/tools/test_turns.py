import datetime
import json
import pickle

import pytest
from pydantic import BaseModel
from tool_dialects import TOOLS, WRITERS, calls_of

import unfence
from unfence.reply.reply import NativeCall


def book(day: datetime.date, seats: int = 1):
    """Books a table.

    Args:
        day: The day of the visit.
    """


class Lock(BaseModel):
    door: str


class Unlock(BaseModel):
    door: str


def test_functions_types_and_definitions_are_tools():
    tools = unfence.Tools([book, Lock, {"name": "ring", "inputSchema": {"type": "object"}}])
    turn = unfence.parse(
        '[book(day="2027-03-01"), Lock(door="back"), ring()]', pickle.loads(pickle.dumps(tools))
    )
    assert [call.value for call in turn.calls] == [{"day": datetime.date(2027, 3, 1)}, Lock(door="back"), {}]
    assert turn.calls[0].arguments == {"day": "2027-03-01"}
    definition = unfence.prepare(tools).offer.tools[0]
    assert definition.description == "Books a table."
    assert definition.parameters["properties"]["day"]["description"] == "The day of the visit."


@pytest.mark.parametrize("tools", [book, [book, book], [lambda: 1], [int], [{"parameters": {}}]])
def test_tools_that_cannot_be_used(tools):
    with pytest.raises(unfence.TargetError):
        unfence.prepare(unfence.Tools(tools))


def test_required_and_parallel():
    tools = unfence.Tools([{"name": "ping"}], required=True, parallel=False)
    assert unfence.try_parse("Hello.", tools).error.kind == "no_answer"
    assert unfence.try_parse("[ping(), ping()]", tools).error.kind == "invalid"


def test_messages():
    turn = unfence.parse("[TOOL_CALLS]ping[CALL_ID]abc123xyz[ARGS]{}", TOOLS)
    call = {"id": "abc123xyz", "type": "function", "function": {"name": "ping", "arguments": "{}"}}
    assert turn.message == {"role": "assistant", "content": None, "tool_calls": [call]}
    result = {"role": "tool", "tool_call_id": "abc123xyz", "name": "ping", "content": '{"up":true}'}
    assert turn.calls[0].result({"up": True}) == result


def test_a_native_call_that_also_leaked_is_one_call_and_the_kept_text_gives_it_again():
    leaked = 'One moment.<tool_call>{"name": "ping", "arguments": {}}</tool_call><|im_end|>'
    reply = unfence.Reply(
        leaked, "tool_calls", calls=(NativeCall("ping", "", "x1"),), reasoning="a </think> b"
    )
    result = unfence.try_parse(reply, TOOLS)
    calls = [{"id": "x1", "name": "ping", "arguments": {}}]
    assert result.value.to_dict() == {"calls": calls, "text": "One moment.", "reasoning": "a </think> b"}
    assert unfence.parse(result.reply, TOOLS) == result.value


def test_broken_native_arguments_make_no_second_call():
    call = NativeCall("save_note", '{"title": "a"}}, {"name": "ping", "arguments": {}')
    assert not unfence.try_parse(unfence.Reply(None, calls=(call,)), TOOLS).ok


@pytest.mark.parametrize("dialect", ["hermes", "qwen xml", "python list"])
def test_evidence_has_the_path_of_the_call(dialect):
    reply = WRITERS[dialect]([("ping", {}), ("save_note", {"title": "Oslo"})])
    evidence = unfence.try_parse(reply, TOOLS, source="To Oslo.").evidence["calls", 1, "arguments", "title"]
    assert (reply[slice(*evidence.span)].strip("\"'"), evidence.source) == ("Oslo", (3, 7))


@pytest.mark.parametrize("dialect", ["hermes", "qwen xml", "gemma 4", "python list", "harmony"])
def test_a_stream_gives_text_at_once_and_calls_as_they_grow(dialect):
    stream, seen = unfence.Stream(TOOLS), []
    for char in "<think>hm</think>One moment.\n" + WRITERS[dialect]([("save_note", {"title": "Oslo"})]):
        stream.feed(char)
        seen.append(stream.snapshot())
    assert all("One moment.".startswith(each["text"]) for each in seen)
    assert {"text": "", "calls": [], "reasoning": "h"} in seen
    assert {"text": "One mom", "calls": [], "reasoning": "hm"} in seen
    growing = [{"name": "save_note", "arguments": {"title": "Os"}}]
    assert {"text": "One moment.", "calls": growing, "reasoning": "hm"} in seen
    assert calls_of(stream.finish()) == [("save_note", {"title": "Oslo"})]


@pytest.mark.parametrize(
    "dialect", ["hermes", "mistral args", "qwen xml", "python list", "gemma 4", "harmony"]
)
def test_for_a_union_the_name_selects_the_member(dialect):
    write, lock, unlock = WRITERS[dialect], ("Lock", {"door": "7"}), ("Unlock", {"door": "7"})
    assert unfence.parse(write([unlock]), Lock | Unlock) == Unlock(door="7")
    values = unfence.parse(write([unlock, lock, lock]), list[Lock | Unlock])
    assert values == [Unlock(door="7"), Lock(door="7"), Lock(door="7")]
    assert unfence.try_parse(write([("paint", {"door": "7"})]), Lock | Unlock).error.kind == "invalid"
    assert unfence.try_parse(write([lock, lock]), Lock).error.kind == "ambiguous"


def test_a_native_call_selects_the_member():
    result = unfence.try_parse(
        unfence.Reply(None, calls=(NativeCall("Unlock", '{"door": "7"}'),)), Lock | Unlock
    )
    assert (result.value, result.repairs) == (Unlock(door="7"), ())


@pytest.mark.parametrize("target", [None, list[str], {"type": "array"}])
@pytest.mark.parametrize("code", ["print(end=1)", "os.system('ls ' + name)", "f(a=1); g(b=2);"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_of_strings_that_look_like_calls_is_data(target, code, indent):
    assert unfence.parse(json.dumps([code, code], indent=indent), target, source=code) == [code, code]


@pytest.mark.parametrize("dialect", WRITERS)
def test_the_name_of_a_call_never_fills_a_field(dialect):
    class Person(BaseModel):
        name: str

    assert not unfence.try_parse(WRITERS[dialect]([("greet", {"door": "a"})]), Person).ok


@pytest.mark.parametrize("dialect", ["hermes", "mistral args", "qwen xml", "python list"])
def test_a_json_string_that_holds_a_call_is_a_string(dialect):
    call = WRITERS[dialect]([("greet", {"door": "a"})])
    assert unfence.parse(json.dumps(call), str) == call


class Knock(BaseModel):
    times: int


@pytest.mark.parametrize(
    "form",
    [
        "**Action:** %s\n**Action Input:** %s",
        "Tool: %s\nArguments:\n```json\n%s\n```",
        '<tool name="%s">%s</tool>',
        "<name>%s</name>\n<arguments>%s</arguments>",
        "I will call %s(%s)",
        '{"name": "%s", "door": "7"}%.0s',
    ],
)
def test_the_arguments_of_another_tool_are_no_member_in_an_unknown_form(form):
    assert unfence.try_parse(form % ("paint_door", '{"door": "7"}'), Lock | Knock).error.kind == "invalid"
    for name in ("lock", "final_answer"):
        assert unfence.parse(form % (name, '{"door": "7"}'), Lock | Knock) == Lock(door="7")


class Person(BaseModel):
    name: str
    age: int


@pytest.mark.parametrize(
    "form",
    [
        "%s",
        "```json\n%s\n```",
        "Sure! Here it is:\n```json\n%s\n```",
        "<think>Who?</think>%s",
        "<tool_call>%s</tool_call>",
        "<|channel|>final<|message|>%s",
        '{"name": "Person", "arguments": %s}',
    ],
)
def test_the_arguments_alone_are_the_call_of_a_forced_tool(form):
    turn = unfence.parse(form % '{"name": "Ada", "age": 36}', unfence.Tools([Person], required=True))
    assert [call.value for call in turn.calls] == [Person(name="Ada", age=36)]


def test_the_arguments_alone_are_no_call_of_another_tool():
    reply = '{"name": "Ada", "age": 36}'
    assert unfence.parse(reply, unfence.Tools([Person])).calls == ()
    assert not unfence.try_parse(reply, unfence.Tools([Person, Lock], required=True)).ok
    assert not unfence.try_parse(f"It is not:\n{reply}", unfence.Tools([Person], required=True)).ok
    assert not unfence.try_parse('{"error": "no"}', unfence.Tools([NOTHING_REQUIRED], required=True)).ok


NOTHING_REQUIRED = {"name": "edit", "parameters": {"properties": {"dryRun": {"type": "boolean"}}}}


@pytest.mark.parametrize("dialect", ["hermes", "qwen xml", "python list"])
def test_a_respelt_optional_argument_is_repaired(dialect):
    turn = unfence.parse(WRITERS[dialect]([("edit", {"dry_run": True})]), unfence.Tools([NOTHING_REQUIRED]))
    assert calls_of(turn) == [("edit", {"dryRun": True})]


def test_no_tools():
    assert unfence.parse("Hello.", unfence.Tools([])) == unfence.Turn((), "Hello.")
    assert unfence.try_parse(WRITERS["hermes"]([("ping", {})]), unfence.Tools([])).error.kind == "invalid"
    with pytest.raises(unfence.TargetError):
        unfence.Tools([], required=True)


@pytest.mark.parametrize("key", ["arguments", "parameters", "params", "tool_input", "kwargs"])
def test_a_call_has_the_same_keys_for_tools_and_for_a_type(key):
    reply = json.dumps({"name": "Lock", key: {"door": "7"}})
    assert unfence.parse(reply, Lock) == unfence.parse(reply, unfence.Tools([Lock])).calls[0].value


@pytest.mark.parametrize(
    "parameters",
    [
        "Args:\n    at (tuple(int, int)): The place\n        to go.",
        "Parameters\n----------\nat : tuple\n    The place to go.\n\nReturns\n-------\nint",
        ":param at: The place to go.\n:returns: Nothing.",
    ],
)
def test_a_docstring_gives_the_descriptions(parameters):
    def move(at: tuple[int, int]): ...

    move.__doc__ = f"Moves.\n\n{parameters}"
    definition = unfence.prepare(unfence.Tools([move])).offer.tools[0]
    assert definition.description == "Moves."
    assert definition.parameters["properties"]["at"]["description"] == "The place to go."


def test_a_warning_in_a_docstring_reaches_the_model():
    def erase(path: str):
        """Erases.

        Args:
            path: Which.

        Warning:
            Ask first.
        """

    assert unfence.prepare(unfence.Tools([erase])).offer.tools[0].description.endswith("Ask first.")


def test_latex_is_not_looked_for_in_arguments():
    arguments = json.dumps({"title": "x^2 = 4\neq = solve(x)"})
    replies = (
        f"[TOOL_CALLS]save_note[ARGS]{arguments}",
        json.dumps({"name": "save_note", "arguments": arguments}),
    )
    for reply in (*replies, unfence.Reply(None, calls=(NativeCall("save_note", arguments),))):
        assert calls_of(unfence.parse(reply, TOOLS)) == [("save_note", json.loads(arguments))]
