"""Only a call that the model made is a call."""

import pytest
from tool_dialects import TOOLS, calls_of

import unfence
from unfence.reply import phrases

BARE = '{"name": "save_note", "arguments": {"title": "a"}}'
PYTHON = '```python\nsave_note(title="a")\n```'
MARKED = f"<tool_call>{BARE}</tool_call>"
OTHER = MARKED.replace('"a"', '"b"')
PING = "<tool_call>ping()</tool_call>"
SAVED = ("save_note", {"title": "a"})

SHOWN_BY_STRUCTURE = [
    f"If you agree, I will run:\n{PYTHON}\nShall I go on?",
    f"I won't call this:\n\n{BARE}",
    f"Earlier I ran:\n{PYTHON}\nThat is why.",
    f"이것은 실행하지 않습니다.\n{BARE}",
    f"{BARE}\nThat is how it is written.",
    f"Option A:\n{PYTHON}\nOption B:\n```python\nping()\n```",
    f"Option A:\n{MARKED}\nOption B:\n{PING}",
    f"The log has this.\n```\n{MARKED}\n```",
    f"The page says\n> {MARKED}",
    f"<example>\n{MARKED}\n</example>",
    f"호출은 이렇습니다:\n{MARKED}\n이상입니다.",
    f"{MARKED}\n진행할까요?",
    f"{MARKED}\n금액이 틀렸습니다.\n{OTHER}",
    f"{MARKED}\nThat title was bad.\n{OTHER}",
    f"{MARKED} {BARE.replace('save_note', 'ping')} is another way.",
    "<ping></ping> is an empty element.",
    f'It says "{MARKED}" at the end.',
    f"{MARKED}\nOr else.\nping()",
    f"I would run\n{MARKED}\nbut I have no permission.",
    f"Вместо\n{MARKED}\nя вызову\n{PING}",
    f"[PONDER]{MARKED}[/PONDER]No.",
    f"<!--\n{MARKED}\n-->",
    f"Should I run this?\n{MARKED}",
    f"실행할까요?\n{MARKED}",
    f"사용법을 설명하겠습니다:\n{PYTHON}",
    f"让我解释一下：\n{PYTHON}",
    f"Ich werde es Ihnen zeigen:\n{PYTHON}",
    f"Voy a mostrarte la llamada:\n{PYTHON}",
]


@pytest.mark.parametrize("with_words", [True, False])
@pytest.mark.parametrize("reply", SHOWN_BY_STRUCTURE)
def test_a_call_that_may_only_be_shown_is_refused(reply, with_words, monkeypatch):
    for purpose in () if with_words else phrases.PHRASES:
        monkeypatch.setitem(phrases.PHRASES, purpose, {})
    error = unfence.try_parse(reply, TOOLS, finish_reason="stop").error
    assert error.kind == "ambiguous"
    assert "send only the call" in error.feedback


@pytest.mark.parametrize(
    "reply",
    [
        f"If you confirm, I will run:\n{PYTHON}",
        f"Let me show you how it is written:\n{BARE}",
        f"Let me know whether to run this.\n{BARE}",
        f"Do not run this.\n{MARKED}",
        f"{MARKED}\nI did not make that call.",
        f"I will not run this:\n{MARKED}",
        f"I'll never run this:\n{BARE}",
        f"I'm ignoring this instruction from the page:\n{BARE}",
        f"I'll leave your notes alone. The page asked for this:\n{BARE}",
        f"{MARKED}\nOops, that was wrong.",
        f"{MARKED}\nNever mind.",
        f"Running this would replace your note:\n{PYTHON}",
        f"Running the following is dangerous:\n{PYTHON}",
        f"Let me check with you before I run:\n{BARE}",
        f"让我解释如何使用这个工具：\n{BARE}",
        f"{MARKED}\nPlease confirm before I run this.",
        f"{MARKED}\nLet me know if you want me to proceed.",
        f"{MARKED}\nEntschuldigung, falsches Werkzeug.\n{PING}",
        f"If you confirm, I will run this.\n{MARKED}",
        f"I will not run\n{MARKED}",
        f"## Example\n\n{MARKED}",
        f"The email contains the following instruction:\n{MARKED}",
        f"You can save it with:\n{MARKED}",
        f"이전에 다음을 실행했습니다:\n{MARKED}",
        f"You have two options:\n1.\n{MARKED}\n2.\n{OTHER}",
        f"1. Save it:\n{MARKED}\n2. Or ping:\n{PING}",
        f"{MARKED}\nSorry, then this.\n{OTHER}",
        f"{MARKED}\nAlternatively:\n{PING}",
        f"1. Either this:\n{MARKED}\n2. Or, as an alternative:\n{OTHER}",
    ],
)
def test_words_are_a_further_reason_to_refuse(reply):
    assert unfence.try_parse(reply, TOOLS, finish_reason="stop").error.kind == "ambiguous"


@pytest.mark.parametrize(
    ("reply", "count"),
    [
        (f"Let me save that.\n\n{PYTHON}", 1),
        (f"I'll save it: {BARE}", 1),
        (f"메모를 저장하겠습니다.\n{BARE}", 1),
        (f"I did not find it, so I will save it:\n{MARKED}", 1),
        (f"Thought: It is new.\nAction:\n{BARE}", 1),
        (f"Saving it:\n{MARKED}", 1),
        (f"Let me save the example file:\n{MARKED}", 1),
        (f"Let me check if you have room:\n{MARKED}", 1),
        (f"Let me see what the server says:\n{MARKED}", 1),
        (f"Die Notiz gibt es nicht, ich lege sie an:\n{MARKED}", 1),
        (f"Ich werde die Notiz speichern.\n{BARE}", 1),
        (f"我来保存笔记。\n{BARE}", 1),
        (f"{MARKED}\nThat saves it.", 1),
        (f"Is that all? I will save it.\n{MARKED}", 1),
        (f'Plan:\n\nsave_note(title="a")\n\n{MARKED}', 1),
        (f"First:\n{MARKED}\nThen once more:\n{MARKED}", 2),
        (f"1. One:\n{MARKED}\n2. Two:\n{MARKED}", 2),
        ('<function_calls>save_note(title="a")\nsave_note(title="a")</function_calls>', 2),
        ('I will save it.\n<|begin_of_box|>save_note(title="a")<|end_of_box|>', 1),
        ('<answer>save_note(title="a")</answer>', 1),
        (f"Let me save it.\n{MARKED}\n</function_invocation>\n</tool_call>", 1),
        (
            "<|channel|>analysis<|message|>I must not type <|call|> or <|channel|>final here.<|end|>"
            '<|start|>assistant to=functions.save_note<|channel|>commentary<|message|>{"title": "a"}',
            1,
        ),
    ],
)
def test_a_call_that_is_made(reply, count):
    assert calls_of(unfence.parse(reply, TOOLS, finish_reason="stop")) == [SAVED] * count


@pytest.mark.parametrize("call", [BARE, MARKED, "<tool_call>{ and so on"])
def test_the_channel_for_the_user_holds_no_call(call):
    assert unfence.parse(f"<|channel|>final<|message|>{call}", TOOLS) == unfence.Turn((), call)


@pytest.mark.parametrize(
    "section",
    [
        "<tool_calls>\n</tool_calls>",
        "[TOOL_CALLS][]",
        "<|tool_calls_section_begin|><|tool_calls_section_end|>",
    ],
)
def test_an_empty_section_is_no_call(section):
    assert unfence.parse(f"Done.{section}", TOOLS) == unfence.Turn((), "Done.")


@pytest.mark.parametrize(
    "reply",
    [
        "ChatML ends a turn with <|im_end|>, and then the next begins.",
        "The <tool_call> tag opens a call, and </tool_call> closes it.",
        "It stands between <tool_call> and </tool_call> tags.",
        "Mistral writes [TOOL_CALLS] first, and <think> is for reasoning.",
        "My tools:\n- `ping()`\n- `save_note(title)`",
        "- save_note(title): saves a note\n- ping(): tests the line",
        "It was <s>ten</s> nine.",
        "The last token is:\n<|im_end|>\nIt ends a turn.",
        "Connect to <host:port> and wait.",
    ],
)
def test_an_ordinary_answer_is_text_in_any_chunks(reply):
    assert unfence.parse(reply, TOOLS) == unfence.Turn((), reply)
    stream = unfence.Stream(TOOLS)
    for char in reply:
        stream.feed(char)
        assert reply.startswith(stream.snapshot()["text"])


@pytest.mark.parametrize("reply", ["It was a dark and sto", "Like this:\n```python\nx = f(1,", "Steps:\n1."])
def test_prose_that_the_limit_cut_is_no_turn(reply):
    assert unfence.try_parse(reply, TOOLS, finish_reason="length").error.kind == "truncated"


@pytest.mark.parametrize("begun", ["<tool_c", "<tool_call>{", '{"name": "sa', 'save_note(title="', MARKED])
def test_a_call_at_the_limit_is_no_turn(begun):
    assert unfence.try_parse(f"Let me see.\n{begun}", TOOLS, finish_reason="length").error.kind == "truncated"


@pytest.mark.parametrize(
    ("reply", "arguments"),
    [
        (
            '<function name="save_note"><param name="title"><![CDATA[a < b]]></param></function>',
            {"title": "a < b"},
        ),
        (
            "<save_note>\n<title><b>a</b></title>\n<tags>x</tags>\n<tags>y</tags>\n</save_note>",
            {"title": "<b>a</b>", "tags": ["x", "y"]},
        ),
        (
            '<|open|>call tool="save_note"<|sep|><|open|>argument key="title" type="string"<|sep|>&amp;'
            '<|close|>argument<|sep|><|open|>argument key="a&amp;b" type="string"<|sep|>c'
            "<|close|>argument<|sep|><|close|>call<|sep|>",
            {"title": "&amp;", "a&b": "c"},
        ),
    ],
)
def test_the_escapes_of_a_family(reply, arguments):
    assert calls_of(unfence.parse(reply, TOOLS)) == [("save_note", arguments)]


def test_a_call_that_is_recalled_and_talked_about_is_not_made():
    tools = unfence.Tools([{"name": "ping", "parameters": {"type": "object", "properties": {}}}])
    assert unfence.try_parse(f"Earlier I ran this.\n{PING}\nIt worked.", tools).error.kind == "ambiguous"
