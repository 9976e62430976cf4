import pytest

import unfence


@pytest.mark.parametrize(
    "reply",
    [
        '<think>\n{"n": 0}\n</think>\n{"n": 1}',
        '<thinking>{"n": </thinking>{"n": 1}',
        'Perhaps\n{"n": 0}\n</think>\n{"n": 1}',
        'Perhaps {"n": "hmm\n</think>\n{"n": 1}',
        'It\'s "odd </think> {"n": 1}',
        '<think>I must end with `</think>` and\n{"n": 0}\n</think>{"n": 1}',
        '<think>hm</think>```json\n{"n": 1}\n```',
        '<Thinking>\n{"n": 0}\n</Thinking>So {"n": 1}',
        'Sure<think>\n{"n": 0}\n</think>So {"n": 1}',
        '<Think budget="9">\n{"n": 0}\n</Think>So {"n": 1}',
        '<|START_THINKING|>\n{"n": 0}\n<|END_THINKING|><|START_RESPONSE|>{"n": 1}<|END_RESPONSE|>',
        'Thinking...\n{"n": 0}\n...done thinking.\n\nSo {"n": 1}',
        'analysisPerhaps\n{"n": 0}\nNo.assistantfinal{"n": 1}',
        '[THINK]\n{"n": 0}\n[/THINK]{"n": 1}',
        '<|channel|>analysis<|message|>\n{"n": 0}\n<|end|>'
        '<|start|>assistant<|channel|>final<|message|>{"n": 1}<|return|>',
        '{"n": 1}\n<think>or\n{"n": 0}\n</think>',
        '<|im_start|>assistant\n{"n": 1}<|im_end|>',
        '{"n": 1}<|im_end|>\n<|im_start|>user\n{"n": 0}',
        '<|im_start|>user\n{"n": 0}\n<|im_end|>\n<|im_start|>assistant\n{"n": 1}',
    ],
)
def test_reasoning_and_other_turns_are_never_the_answer(reply):
    assert unfence.parse(reply) == {"n": 1}


@pytest.mark.parametrize(
    "text", ["<think>", "a </think> b", "<think>x</think>", "</s>", "<|im_end|> [1, 2]", "``` </s>"]
)
@pytest.mark.parametrize("form", ['{"t": "%s"}', "{'t': '%s',}", '```json\n{"t": "%s"}\n```'])
def test_a_marker_in_a_string_is_text(form, text):
    assert unfence.parse(form % text) == {"t": text}


def test_a_marker_on_its_own_line_in_a_string_is_text():
    assert unfence.parse('{"t": "a\n</think>\nb"}') == {"t": "a\n</think>\nb"}


@pytest.mark.parametrize(
    "reply",
    [
        "analysisWe have\nn: 1",
        '<think>{"n": 1}',
        '{"n": 1}\n<think>but',
        '<|channel|>analysis<|message|>{"n": 1}',
    ],
)
def test_reasoning_that_never_closes_is_truncated(reply):
    assert unfence.try_parse(reply, finish_reason="stop").error.kind == "truncated"


@pytest.mark.parametrize("reply", ['{"a\n</think>": {"n": 1}}', '{"t": "end with </think>[1, 2] and'])
def test_a_closer_inside_a_value_never_frees_a_piece_of_it(reply):
    assert unfence.try_parse(reply).error.kind in ("ambiguous", "truncated")


def test_reasoning_is_listed_as_passed_over():
    result = unfence.try_parse("<think>hm</think>[1, 2]")
    assert [(loser.span, loser.reason) for loser in result.passed_over] == [((0, 17), "reasoning")]


@pytest.mark.parametrize(
    "form",
    [
        " to=self<|message|>%s<|eom|><|start|>assistant to=user<|message|>",
        "<|content_thinking|>%s<|end_message|><|message_model|><|content_text|>",
        "<|think|>%s<|end|><|begin|>assistant<|content|>",
        "<think:v3>%s</think:v3>",
        "%s</ifm|think>",
        "<unused94>thought\n%s<unused95>",
        "<longcat_think>%s</longcat_think>",
    ],
)
def test_the_draft_of_each_family_is_never_the_answer(form):
    thinking = form % 'Perhaps\n{"n": 0}\nNo.'
    assert unfence.parse(thinking + '{"n": 1}') == {"n": 1}
    assert unfence.try_parse(thinking + "I cannot tell.").error.kind == "no_answer"


@pytest.mark.parametrize("token", ["<|muse|>", "<unused7>", "</zq:muse>", "<｜muse｜>"])
@pytest.mark.parametrize(
    ("target", "draft"),
    [
        (None, '{"n": 0}'),
        (unfence.Code("python"), "```python\nn = 0\n```"),
        (unfence.Files({}), "a.py\n```python\nn = 0\n```"),
        (unfence.Tools([{"name": "ping"}]), "<tool_call>ping()</tool_call>"),
    ],
)
def test_nothing_beside_an_unknown_token_is_accepted(token, target, draft):
    assert unfence.try_parse(draft, target).ok
    error = unfence.try_parse(f"{draft}\n{token}\nI cannot tell.", target).error
    assert (error.kind, token in str(error)) == ("ambiguous", True)


@pytest.mark.parametrize("token", ["<|muse|>", "<|im_end|>", "</think>", "<think>"])
def test_a_token_that_a_sentence_mentions_is_text(token):
    assert unfence.parse(f'It ends with {token} as a rule.\n{{"n": 1}}') == {"n": 1}


def test_tags_in_code_are_no_tokens():
    code = "<xs:schema>\n<xs:element/>\n</xs:schema>"
    assert unfence.parse(f"```xml\n{code}\n```", unfence.Code("xml", gate=False)) == code
