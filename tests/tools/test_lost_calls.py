"""A call in an odd form is read or refused. It never passes as text."""

import pytest
from tool_dialects import TOOLS, calls_of

import unfence

PING = '{"name": "ping", "arguments": {}}'
TITLE = '{"title": "a"}'
SAVED = [("save_note", {"title": "a"})]


@pytest.mark.parametrize(
    "reply",
    [
        '- save_note(title="a")',
        f'- {{"name": "save_note", "arguments": {TITLE}}}',
        f'{{"toolName": "save_note", "tool_args": {TITLE}}}',
        f'{{"functionCall": {{"name": "save_note", "args": {TITLE}}}}}',
        f"<function=save_note({TITLE})</function>",
        f"<function=save_note>{TITLE}<function>",
        '<function name="save_note"><parameter name="title">a</parameter></function>',
        f"<｜tool▁call▁begin｜>function<｜tool▁sep｜>save_note\n{TITLE}<｜tool▁call▁end｜>",
        f"<|tool_call_begin|>functions.save_note<|tool_call_argument_begin|>{TITLE}<|tool_call_end|>",
        f"<|channel|>commentary json to=functions.save_note<|message|>{TITLE}<|call|>",
        '<|tool_call>call:save_note(title="a")<tool_call|>',
        '```tool_code\nsave_note(title="a")\n```\n```tool_output\nping()\n```',
    ],
)
def test_a_slip_in_the_markup_is_read(reply):
    assert calls_of(unfence.parse(reply, TOOLS, finish_reason="stop")) == SAVED


@pytest.mark.parametrize(
    "reply",
    [
        'Function call: save_note(title="a")',
        'You can:\n- save_note(title="a")\n- ping()',
        f"You can:\n- {PING}",
        "<save_note>a</save_note>",
        f"[CALL]save_note{TITLE}[/CALL]",
        f"<use_tool>save_note {TITLE}</use_tool>",
        f"✿FUNCTION✿: save_note\n✿ARGS✿: {TITLE}",
        f">>>save_note\n{TITLE}",
        f"<function name=\"save_note\" arguments='{TITLE}'/>",
        f"<tool_response>\n<tool_call>{PING}</tool_call>\n</tool_response>\nThat is the page.",
        f"[unused16]\n<tool_call>{PING}</tool_call>\n[unused17]No.",
        f'{{"command": "save_note", "with": {TITLE}}}',
        f"Tool: save_note\nArguments: {TITLE}",
        f"For example:\n{PING}",
        f'{PING}\nerase_disk("a")',
        "<function=save_note>\n<parameter=title>\na\n</parameter>\n</parameter>\n</function>",
        "<function=save_note>\n<parameter=title>\na\n</title>\n</function>",
        '{"name": "save_note", "parameters": {"type": "object", "properties": {"title": "a"}}}',
    ],
)
def test_what_may_be_a_call_is_refused(reply):
    assert unfence.try_parse(reply, TOOLS, finish_reason="stop").error


def test_a_model_that_marks_its_calls_has_made_no_other():
    turn = unfence.parse(f'Later: save_note(title="a")\n<tool_call>{PING}</tool_call>', TOOLS)
    assert (calls_of(turn), turn.text) == ([("ping", {})], 'Later: save_note(title="a")')


@pytest.mark.parametrize("finish_reason", ["tool_calls", "tool_use"])
def test_a_call_that_the_service_lost_is_no_answer(finish_reason):
    assert unfence.try_parse("One moment.", TOOLS, finish_reason=finish_reason).error.kind == "no_answer"
