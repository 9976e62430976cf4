from random import Random

import pytest
from tool_dialects import (
    TOOLS,
    WRITERS,
    calls_of,
    check_cut,
    check_response,
    check_round_trip,
    check_stream,
    check_unknown_family,
)

import unfence

NOTE = {
    "title": "007",
    "body": '  비 "오는" 날\n\tC:\\x </think>\n',
    "stars": 3,
    "pinned": False,
    "tags": ["a,b"],
}
CALLS = [("save_note", NOTE), ("ping", {}), ("ping", {})]


# In Cline's elements, nothing shows that `</think>` stands in an argument, so that is refused.
@pytest.mark.parametrize("dialect", [each for each in WRITERS if each != "cline"])
def test_every_dialect_gives_the_same_turn(dialect):
    turn = unfence.parse("<think>Or ping()?</think>잠시만요.\n" + WRITERS[dialect](CALLS), TOOLS)
    assert (calls_of(turn), turn.text, turn.reasoning) == (CALLS, "잠시만요.", "Or ping()?")
    assert len({call.id for call in turn.calls}) == 3


@pytest.mark.parametrize("dialect", [each for each in WRITERS if each not in ("python fence", "cline")])
def test_a_tool_that_was_not_offered_is_invalid(dialect):
    error = unfence.try_parse(WRITERS[dialect]([("erase_disk", {"title": "a"})]), TOOLS).error
    assert error.kind == "invalid"
    assert "erase_disk" in str(error)


@pytest.mark.parametrize(
    "reply",
    [
        "You could use ping() for that.",
        "ping() 함수를 쓰면 됩니다.",
        'Send `<tool_call>{"name": "ping", "arguments": {}}</tool_call>` to it.',
        "```python\nplot(title='a')\n```",
        "```python\nimport notes\nping()\n```",
        '```markdown\n<tool_call>{"name": "ping", "arguments": {}}</tool_call>\n```',
        '{"example": [\n{"name": "ping", "arguments": {}}\n]}',
        '{"name": "Ada", "age": 36}',
    ],
)
def test_a_mention_is_text(reply):
    assert unfence.parse(reply, TOOLS) == unfence.Turn((), reply)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ('[save_note(title="a", stars=2*3)]', "syntax"),
        ("save_note(title=heading)", "syntax"),
        ('[ping(), save_note(title="a', "truncated"),
        ('<tool_call>{"name": "ping", "arguments": {}}</tool_call>\n<tool_c', "truncated"),
        ('ping()\n{"name": "sav', "truncated"),
        ("<tool_call>ping it, please</tool_call>", "syntax"),
        ("<function=save_note>\n<parameter=title>\nab", "truncated"),
        ('<tool_call>{"name": "save_note", "arguments": {"title": "a"}, "stars": 2}</tool_call>', "syntax"),
        ('[TOOL_CALLS]save_note[ARGS]{"title": "a", "stars": "many"}', "invalid"),
        ('<example>\n{"name": "ping", "arguments": {}}\n</example>', "ambiguous"),
        ('Write <tool_call>{"name": "ping", "arguments": {}}</tool_call> to test it.', "ambiguous"),
    ],
)
def test_a_broken_call_is_an_error(reply, kind):
    assert unfence.try_parse(reply, TOOLS).error.kind == kind


@pytest.mark.parametrize(
    ("reply", "repair"),
    [
        ('<tool_call>{"name": "save_note", "arguments": {"title": "a"}\r\n</tool_call>', "missing_closer"),
        ("<function=save_note>\r\n<parameter=title>\r\na\r\n</function>", "missing_closer"),
        ('{"name": "save_note", "title": "a"}', "flat_arguments"),
        ('[save_note({"title": "a"})]', "unnamed_argument"),
        ('\ufeff[SaveNote(title="a")]', "name_spelling"),
    ],
)
def test_repairs_are_listed(reply, repair):
    result = unfence.try_parse(reply, TOOLS)
    assert calls_of(result.value) == [("save_note", {"title": "a"})]
    assert [each.name for each in result.repairs] == [repair]
    assert not unfence.try_parse(reply, TOOLS, repair=False).ok


def test_a_stop_token_after_a_closing_tag_in_an_argument_ends_nothing():
    calls = [("save_note", {"title": "</function></s>{"})]
    assert calls_of(unfence.parse(WRITERS["qwen xml"](calls), TOOLS)) == calls


@pytest.mark.parametrize("dialect", WRITERS)
def test_no_piece_of_a_call_is_shown_as_text(dialect):
    stream = unfence.Stream(TOOLS)
    for char in WRITERS[dialect]([("save_note", {"title": "a"})]):
        stream.feed(char)
        assert stream.snapshot()["text"] == ""


def test_a_mention_before_a_call_is_no_second_call():
    call = '{"name": "ping", "arguments": {}}'
    turn = unfence.parse(f"I will send {call}\n<tool_call>{call}</tool_call>", TOOLS)
    assert (calls_of(turn), turn.text) == ([("ping", {})], f"I will send {call}")


def test_a_result_that_the_model_made_up_is_left_out():
    reply = "Thought: Test it.\nAction: ping\nAction Input: {}\nObservation: up\nFinal Answer: It is up."
    turn = unfence.parse(reply, TOOLS)
    assert (calls_of(turn), turn.text, turn.reasoning) == ([("ping", {})], "", "Test it.")


def test_a_megabyte_of_opening_markers_is_refused():
    assert unfence.try_parse("<tool_call>" * 100_000, TOOLS).error.kind == "truncated"


@pytest.mark.parametrize(
    ("check", "count"),
    [(check_round_trip, 400), (check_cut, 400), (check_stream, 40), (check_unknown_family, 400)],
)
def test_generated_replies(check, count):
    random = Random(1)
    for _ in range(count):
        check(random)


@pytest.mark.parametrize("dialect", WRITERS)
def test_half_of_a_character_is_refused(dialect):
    reply = WRITERS[dialect]([("save_note", {"title": "aXb"})]).replace("aXb", "a\ud800b")
    assert unfence.try_parse(reply, TOOLS).error.kind == "syntax"


BARE = '{"name": "ping", "arguments": {}}'
MARKED = f"<tool_call>{BARE}</tool_call>"


@pytest.mark.parametrize("opener", ["<function_results>", "<tool_result>", "<observation>", "[TOOL_RESULTS]"])
def test_no_call_is_taken_from_after_a_made_up_result(opener):
    turn = unfence.parse(f"{MARKED}\n{opener}up\nIt is up.\n{MARKED}", TOOLS)
    assert (calls_of(turn), turn.text) == ([("ping", {})], "")


@pytest.mark.parametrize(
    "reply",
    [
        f"{MARKED}\n\nUser: Again.\nAssistant:\n{MARKED}",
        f"Hello!\n\n### User:\nPing it.\n### Assistant:\n{MARKED}",
        f"{MARKED}\nWait, that was the wrong one.\n{MARKED}",
        f"Dois-je lancer ceci ?\n```json\n{BARE}\n```",
        f"For example:\n```xml\n{MARKED}\n```",
        "<tool_use>\n<name>save_note</name>\n<arguments><title>a</title></arguments>\n</tool_use>",
        "tool: save_note\narguments:\n  title: a",
        "**Function:** `save_note`\n**Input:** a",
        "<function=save_note><parameter=title><![CDATA[a]]></parameter></function>",
    ],
)
def test_a_call_that_may_not_be_meant_so_is_refused(reply):
    assert unfence.try_parse(reply, TOOLS).error.kind == "ambiguous"


def test_a_reply_may_repeat_the_turn_of_the_user():
    assert calls_of(unfence.parse(f"User: Ping it.\nAssistant:\n{MARKED}", TOOLS)) == [("ping", {})]


@pytest.mark.parametrize("form", ["**%s:**", "**%s**:"])
def test_bold_react_has_its_thought_and_its_made_up_result(form):
    call = [("Action", "`ping`"), ("Action Input", "{}")]
    lines = [("Thought", "Test it."), *call, ("Observation", "up"), *call]
    turn = unfence.parse("\n".join(f"{form % label} {text}" for label, text in lines), TOOLS)
    assert (calls_of(turn), turn.text, turn.reasoning) == ([("ping", {})], "", "Test it.")


@pytest.mark.parametrize(
    "sentence",
    [
        "I will try example.com:",
        "I will look up your example:",
        "I need to call `get-example`:",
        "Let me try any host (e.g., yours):",
    ],
)
def test_a_word_for_examples_may_speak_of_something_else(sentence):
    assert calls_of(unfence.parse(f"{sentence}\n{BARE}", TOOLS)) == [("ping", {})]


@pytest.mark.parametrize(
    "reply", ["[ping() + ping()]", "[ping()] + [ping()]", "[ping()],\n[ping()],]", "[ping(), ping()], []]"]
)
def test_calls_in_lists_are_read_however_they_are_joined(reply):
    turn = unfence.parse(reply, TOOLS)
    assert (calls_of(turn), turn.text) == ([("ping", {})] * 2, "")


@pytest.mark.parametrize("reply", ["[ping() + 1]", "[ping()] + [ping(", "[ping()] + [pi", "[ping()] +"])
def test_only_a_whole_call_may_be_added_to_a_call(reply):
    assert not unfence.try_parse(reply, TOOLS).ok


@pytest.mark.parametrize(("written", "text", "number"), [("None", "None", None), ("null", None, None)])
def test_none_in_a_tag_is_text_where_text_is_allowed(written, text, number):
    def order(topping: str | None, slices: int | None):
        """Orders a pizza."""

    arguments = "".join(f"<parameter={key}>{written}</parameter>" for key in ("topping", "slices"))
    turn = unfence.parse(f"<function=order>{arguments}</function>", unfence.Tools([order]))
    assert calls_of(turn) == [("order", {"topping": text, "slices": number})]


def test_a_shortcut_gives_the_result_of_the_long_way():
    assert sum(check_response(Random(seed)) for seed in range(400)) > 60


def test_the_next_call_does_not_disturb_the_places_of_valid_json():
    reply = '<function=save_note>{"title": "a, "}</function><function=save_note>{"title": "b"}</function>'
    result = unfence.try_parse(reply, TOOLS, source="a, b")
    assert [reply[slice(*each.span)] for each in result.evidence.values()] == ['"a, "', '"b"']
