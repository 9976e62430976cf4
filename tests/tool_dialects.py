"""Writes calls as each family of models does, and makes hostile replies, for tests and for fuzzing."""

import json
import re
from unittest.mock import patch

import unfence
from unfence.reply.reply import NativeCall
from unfence.tools.reader import TurnReader

NOTE = {
    "name": "save_note",
    "parameters": {
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "body": {"type": "string"},
            "stars": {"type": "integer"},
            "pinned": {"type": "boolean"},
            "tags": {"type": "array", "items": {"type": "string"}},
            "place": {"type": "object"},
        },
        "required": ["title"],
    },
}
TOOLS = unfence.Tools([NOTE, {"name": "ping"}])
M3 = "]<]minimax[>["


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


def untyped(value):
    return value if isinstance(value, str) else dumps(value)


def python(name, arguments):
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


def gemma(value, quote='<|"|>'):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(each, quote)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(gemma(each, quote) for each in value) + "]"
    return quote + value + quote if isinstance(value, str) else dumps(value)


def elements(form, arguments):
    return "".join(
        form.format(
            key=key,
            value=untyped(value),
            is_string=dumps(isinstance(value, str)),
            type={str: "string", int: "number", bool: "boolean", list: "array", dict: "object"}[type(value)],
        )
        for key, value in arguments.items()
    )


def minimax_m3(value):
    if not isinstance(value, dict | list):
        return untyped(value)
    parts = value.items() if isinstance(value, dict) else (("item", each) for each in value)
    return "".join(f"{M3}<{key}>{minimax_m3(each)}{M3}</{key}>" for key, each in parts)


def each(call, before="", between="", after=""):
    return lambda calls: before + between.join(call(*pair) for pair in calls) + after


def as_object(name_key="name", arguments_key="arguments"):
    return lambda name, arguments: dumps({name_key: name, arguments_key: arguments})


def tagged(opening, parameter, closing):
    return lambda name, arguments: opening.format(name) + elements(parameter, arguments) + closing


def named(form):
    return lambda name, arguments: form.replace("NAME", name).replace("JSON", dumps(arguments))


DEEPSEEK = {"before": "<｜tool▁calls▁begin｜>", "after": "<｜tool▁calls▁end｜>"}
WRITERS = {
    "hermes": each(named('<tool_call>\n{"name": "NAME", "arguments": JSON}\n</tool_call>'), between="\n"),
    "bare json": each(as_object(), between="\n"),
    "json list": each(as_object(), "[", ", ", "]"),
    "fenced json": each(as_object(), "```json\n[", ",\n", "]\n```"),
    "xlam": each(as_object(), '{"tool_calls": [', ", ", "]}"),
    "llama json": each(as_object("name", "parameters"), "<|python_tag|>", "; "),
    "llama function": each(named("<function=NAME>JSON</function>")),
    "llama 4": each(python, "<|python_start|>[", ", ", "]<|python_end|>"),
    "python list": each(python, "[", ", ", "]"),
    "python lines": each(python, between="\n"),
    "python fence": each(python, "```python\n", "\n", "\n```"),
    "gemini code": each(lambda *call: f"print(default_api.{python(*call)})", "```tool_code\n", "\n", "\n```"),
    "lfm": each(python, "<|tool_call_start|>[", ",", "]<|tool_call_end|>"),
    "olmo": each(python, "<function_calls>", "\n", "</function_calls>"),
    "granite 20b": each(named('<function_call> {"name": "NAME", "arguments": JSON}'), between=" "),
    "granite 3": each(as_object(), "<|tool_call|>[", ", ", "]"),
    "nemotron": each(as_object(), "<TOOLCALL>[", ", ", "]</TOOLCALL>"),
    "apertus": each(as_object(), "<|tools_prefix|>[", ", ", "]<|tools_suffix|>"),
    "lm studio": each(
        named('[TOOL_REQUEST]{"name": "NAME", "arguments": JSON}[END_TOOL_REQUEST]'), between="\n"
    ),
    "phi": each(as_object(), "functools[", ", ", "]"),
    "internlm": each(
        named('<|action_start|><|plugin|>\n{"name": "NAME", "parameters": JSON}<|action_end|>'), between="\n"
    ),
    "cohere": each(as_object("tool_name", "parameters"), "<|START_ACTION|>[\n", ",\n", "\n]<|END_ACTION|>"),
    "mistral list": each(as_object(), "[TOOL_CALLS] [", ", ", "]"),
    "mistral name": each(named("[TOOL_CALLS]NAMEJSON")),
    "mistral args": each(named("[TOOL_CALLS]NAME[ARGS]JSON")),
    "mistral id": each(named("[TOOL_CALLS]NAME[CALL_ID]a1b2c3d4e[ARGS]JSON")),
    "deepseek v3": each(
        named("<｜tool▁call▁begin｜>function<｜tool▁sep｜>NAME\n```json\nJSON\n```<｜tool▁call▁end｜>"),
        **DEEPSEEK,
    ),
    "deepseek v3.1": each(
        named("<｜tool▁call▁begin｜>NAME<｜tool▁sep｜>JSON<｜tool▁call▁end｜>"), **DEEPSEEK
    ),
    "dsml": each(
        tagged(
            '<｜DSML｜invoke name="{}">\n',
            '<｜DSML｜parameter name="{key}" string="{is_string}">{value}</｜DSML｜parameter>\n',
            "</｜DSML｜invoke>\n",
        ),
        "<｜DSML｜function_calls>\n",
        after="</｜DSML｜function_calls>",
    ),
    "kimi k2": each(
        named("<|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>JSON<|tool_call_end|>"),
        "<|tool_calls_section_begin|>",
        after="<|tool_calls_section_end|>",
    ),
    "kimi k3": each(
        tagged(
            '<|open|>call tool="{}" index="1"<|sep|>',
            '<|open|>argument key="{key}" type="{type}"<|sep|>{value}<|close|>argument<|sep|>',
            "<|close|>call<|sep|>",
        ),
        "<|close|>response<|sep|><|open|>tools<|sep|>",
        after="<|close|>tools<|sep|>",
    ),
    "qwen xml": each(
        tagged(
            "<tool_call>\n<function={}>\n",
            "<parameter={key}>\n{value}\n</parameter>\n",
            "</function>\n</tool_call>",
        ),
        between="\n",
    ),
    "seed": each(
        tagged(
            "<seed:tool_call>\n<function={}>\n",
            "<parameter={key}>\n{value}\n</parameter>\n",
            "</function>\n</seed:tool_call>",
        )
    ),
    "glm 4": each(named("NAME\nJSON"), between="\n"),
    "glm 4.5": each(
        tagged(
            "<tool_call>{}\n", "<arg_key>{key}</arg_key>\n<arg_value>{value}</arg_value>\n", "</tool_call>"
        )
    ),
    "minimax": each(
        tagged('<invoke name="{}">\n', '<parameter name="{key}">{value}</parameter>\n', "</invoke>\n"),
        "<minimax:tool_call>\n",
        after="</minimax:tool_call>",
    ),
    "minimax m3": each(
        lambda name, arguments: f'{M3}<invoke name="{name}">{minimax_m3(arguments)}{M3}</invoke>\n',
        f"{M3}<tool_call>\n",
        after=f"{M3}</tool_call>",
    ),
    "gemma 4": each(lambda name, arguments: f"<|tool_call>call:{name}{gemma(arguments)}<tool_call|>"),
    "functiongemma": each(
        lambda name, arguments: (
            f"<start_function_call>call:{name}{gemma(arguments, '<escape>')}<end_function_call>"
        )
    ),
    "harmony": each(
        named(
            "<|start|>assistant<|channel|>commentary to=functions.NAME "
            "<|constrain|>json<|message|>JSON<|call|>"
        )
    ),
    "harmony role": each(
        named("<|start|>assistant to=functions.NAME<|channel|>commentary json<|message|>JSON<|call|>")
    ),
    "muse": each(
        tagged(
            '<atem:invoke name="{}">\n',
            '<atem:parameter name="{key}">{value}</atem:parameter>\n',
            "</atem:invoke>\n",
        ),
        "<|start|>assistant to=ping<|message|><atem:function_calls>\n",
        after="</atem:function_calls><|eot|>",
    ),
    "step": each(
        tagged(
            '<steptml:invoke name="{}">',
            '<steptml:parameter name="{key}">{value}</steptml:parameter>',
            "</steptml:invoke>",
        ),
        "<steptml:toolcall>\n",
        after="</steptml:toolcall>",
    ),
    "solar": each(
        named("<|tool_call:begin|>x1<|tool_call:name|>NAME<|tool_call:args|>JSON<|tool_call:end|>"),
        "<|tool_calls|>",
        after="<|calls|>",
    ),
    "k2 horizon": each(
        tagged(
            "<ifm|tool_call>{}\n",
            "<ifm|arg_key>{key}</ifm|arg_key>\n<ifm|arg_value>{value}</ifm|arg_value>\n",
            "</ifm|tool_call>",
        ),
        "<ifm|tool_calls>\n",
        after="</ifm|tool_calls>",
    ),
    "hy3": each(
        tagged(
            "<tool_call:v3>{}<tool_sep:v3>\n",
            "<arg_key:v3>{key}</arg_key:v3>\n<arg_value:v3>{value}</arg_value:v3>\n",
            "</tool_call:v3>",
        ),
        "<tool_calls:v3>\n",
        after="</tool_calls:v3>",
    ),
    "inkling": each(
        named(
            '<|message_model|>NAME<|content_invoke_tool_json|>{"name": "NAME", "args": JSON}<|end_message|>'
        )
    ),
    "minicpm5": each(tagged('<function name="{}">', '<param name="{key}">{value}</param>', "</function>")),
    "gigachat": each(named('<|function_call|>{"name": "NAME", "arguments": JSON}')),
    "longcat": each(named('<longcat_tool_call>\n{"name": "NAME", "arguments": JSON}\n</longcat_tool_call>')),
    "cline": each(
        lambda name, arguments: (
            f"<{name}>\n" + elements("<{key}>\n{value}\n</{key}>\n", arguments) + f"</{name}>"
        ),
        between="\n",
    ),
    "react": each(named("Action: NAME\nAction Input: JSON"), between="\n"),
    "bold react": each(named("**Action:** NAME\n**Action Input:** JSON"), between="\n"),
}

WORDS = [
    "a",
    "007",
    "true",
    "null",
    " ",
    "  ",
    "\n",
    "\t",
    "비",
    "é😀",
    "1.50",
    "-",
    ".",
    ": ",
    ", ",
    "#",
    "It's ",
]
SIGNS = [*"{}[]()<>\"'`\\=", '{"a": 1}', "```", "\n```\n", "ping()", '{"name": "ping", "arguments": {}}']
MARKERS = [
    *(
        "<think>",
        "</think>",
        "</s>",
        "<|im_end|>",
        "<|call|>",
        "<channel|>",
        "[THINK]",
        "[TOOL_CALLS]",
        "[ARGS]",
    ),
    *("<tool_call>", "</tool_call>", "<function=ping>", "</function>", "<|tool_call>call:ping{}<tool_call|>"),
    *('<invoke name="ping">', "</invoke>", "<arg_key>", "<|tool_call_end|>", "<｜tool▁call▁end｜>"),
]
FRAGMENTS = [
    *(
        "ping",
        "save_note",
        "save_note(",
        'title="a"',
        "other(x=1)",
        '{"name": "ping"',
        ', "arguments": ',
        "Sure",
    ),
    *("<parameter=title>", "</parameter>", "<arg_value>", "</arg_value>", '<|"|>', "call:ping", "```json\n"),
    *(
        "```python\n",
        "Action: ping\n",
        "Action Input: ",
        "Thought: ",
        "Observation: ",
        "<tool_response>",
        "\n\n",
    ),
    *("<|channel|>", "final", "analysis", "<|message|>", "<|start|>assistant", " to=ping", "<|end|>", "\r\n"),
]


def some_text(random, pieces, most=6):
    return "".join(random.choices(pieces, k=random.randint(0, most)))


def some_calls(random, pieces):
    def arguments():
        every = {
            "body": some_text(random, pieces),
            "stars": random.randint(-5, 500),
            "pinned": random.random() < 0.5,
            "tags": [some_text(random, WORDS) for _ in range(random.randint(0, 2))],
            "place": {"x": 1.5, "near": [None, {"y": "y" + some_text(random, WORDS)}]},
        }
        return {
            "title": some_text(random, pieces),
            **dict(random.sample(list(every.items()), random.randint(0, 3))),
        }

    return [
        ("ping", {}) if random.random() < 0.2 else ("save_note", arguments())
        for _ in range(random.randint(1, 3))
    ]


def calls_of(turn):
    return [(call.name, call.arguments) for call in turn.calls]


def outcome_of(reply, tools, options):
    result = unfence.try_parse(reply, tools, **options)
    if result.ok:
        assert unfence.parse(reply, tools, **options) == result.value, reply
    return result.to_dict(), dict(result.located)


def check_shortcuts(reply, tools=TOOLS, **options):
    """All that a result tells is the same by the long way."""
    with patch.object(TurnReader, "read_quickly", return_value=None):
        expected = outcome_of(reply, tools, options)
    assert outcome_of(reply, tools, options) == expected, (reply, options)


def check_response(random):
    """A service's reply, as `ask` and the gateway read it. Returns whether it took a shortcut."""
    calls = some_calls(random, WORDS * 9 + SIGNS + MARKERS)
    text, apart = some_text(random, WORDS * 9 + SIGNS + MARKERS), ()
    if (form := random.randrange(3)) == 1:
        before, between, after = random.choice(
            [("<tool_call>\n", "</tool_call>\n<tool_call>", "</tool_call>"), ("[TOOL_CALLS][", ",", "]")]
            + [(opener, "\n", "") for opener in ("", "<|python_tag|>", "<|tool_call|>")]
        )
        objects = (dumps({"name": name, "arguments": arguments}) for name, arguments in calls)
        text = random.choice(["", "\n "]) + before + between.join(objects) + after + random.choice(["", "\n"])
    elif form == 2:
        apart = tuple(
            NativeCall(
                name, json.dumps(arguments, indent=random.choice([None, 1])), random.choice([None, "a", "b"])
            )
            for name, arguments in calls
        )
    reply = unfence.Reply(
        text,
        random.choice(["stop", "stop", "stop", "tool_calls", "length", "odd", None]),
        calls=apart,
        reasoning=random.choice([None, "", " Hm. <think> "]),
        tool_results=random.choice([(), ("Saved.",), (json.dumps(text),)]),
    )
    tools = random.choice([TOOLS, TOOLS, unfence.Tools([NOTE], required=True, parallel=False)])
    options = {"source": random.choice([None, dumps(calls)]), "repair": random.random() < 0.8}
    check_shortcuts(reply, tools, **options)
    with patch.object(TurnReader, "_read_fully", side_effect=unfence.ReplyError("invalid", [])):
        return unfence.try_parse(reply, tools, **options).ok


def check_round_trip(random):
    """Whatever a string holds, the calls come back as they were, or the reply is refused. Returns which."""
    calls = some_calls(random, WORDS * 2 + SIGNS + MARKERS)
    reply = random.choice(list(WRITERS.values()))(calls)
    result = unfence.try_parse(reply, TOOLS, finish_reason="stop")
    assert not result.ok or (calls_of(result.value), result.value.text) == (calls, ""), reply
    check_shortcuts(reply)
    return result.ok


def check_cut(random):
    """A reply that stops anywhere gives no call that the whole reply does not have."""
    calls = some_calls(random, WORDS + SIGNS)
    reply = random.choice(list(WRITERS.values()))(calls)
    start = reply[: random.randrange(len(reply))]
    assert not unfence.try_parse(start, TOOLS, finish_reason="length").ok, start
    if result := unfence.try_parse(start, TOOLS):
        assert calls_of(result.value) == calls[: len(result.value.calls)], start


THINKING = [
    *("<think>%s</think>", "%s</think>", "[THINK]%s[/THINK]", "<|channel>thought\n%s<channel|>"),
    *("<think:v3>%s</think:v3>", "<unused94>thought\n%s<unused95>", "<|think|>%s<|end|><|begin|>assistant"),
    *(
        "<|channel|>analysis<|message|>%s<|end|><|start|>assistant",
        "<|content_thinking|>%s<|end_message|><|message_model|>",
    ),
]
MARKER = re.compile(r"</?[^\s<>=\"]*[^\s<>=\"](?=>)>|\[/?[A-Z_]+\]|<(?:function|parameter|[\w:｜]+ name)=")
UNKNOWN = ["<|zq{}|>", "<unused1{}>", "<｜zq{}｜>", "<zq{}|>"]


def check_unknown_family(random):
    """With its markers renamed, a reply gives the same calls or is refused: no draft, and no call lost."""
    calls, draft = some_calls(random, WORDS), [("save_note", {"title": "draft"})]
    write = random.choice(list(WRITERS.values()))
    thought = random.choice([write, WRITERS["bare json"]])(draft).replace("<|call|>", "")
    thinking = random.choice(THINKING) % f"Perhaps\n{thought}\nNo." if random.random() < 0.6 else ""
    reply = thinking + random.choice(["", "\n", "Let me see.\n"]) + write(calls)
    form, names = random.choice(UNKNOWN), {}
    renamed = MARKER.sub(lambda marker: form.format(names.setdefault(marker[0], len(names))), reply)
    result = unfence.try_parse(renamed, TOOLS, finish_reason="stop")
    assert not result.ok or calls_of(result.value) == calls, renamed
    assert not unfence.try_parse(renamed, NOTE["parameters"]).ok or not names, renamed


def some_reply(random):
    parts = [
        random.choice(list(WRITERS.values()))(some_calls(random, WORDS + MARKERS))
        if random.random() < 0.3
        else some_text(random, WORDS * 3 + SIGNS + MARKERS + FRAGMENTS)
        for _ in range(random.randint(1, 4))
    ]
    return random.choice(["", "\n"]).join(parts)


def check_stream(random):
    """Only `ReplyError` is raised, and the text that was shown is the start of the turn's."""
    reply = some_reply(random)
    result = unfence.try_parse(reply, TOOLS)
    json.dumps(result.to_dict(), allow_nan=False)
    check_shortcuts(reply)
    stream, shown, thought, size = unfence.Stream(TOOLS), [], [], random.choice([1, 1, 3, 20])
    for start in range(0, len(reply), size):
        stream.feed(reply[start : start + size])
        shown.append(stream.snapshot()["text"])
        thought.append(stream.snapshot().get("reasoning", ""))
    assert stream.try_finish().to_dict() == result.to_dict(), reply
    # A closing tag with no opening one shows too late that the text was reasoning.
    if result.ok and not any(
        each.kind == "reasoning" and each.span.start == 0 for each in result.passed_over
    ):
        assert all(result.value.text.startswith(text) for text in shown), reply
    if result.ok and not any("closer alone" in each.reason for each in result.passed_over):
        assert all(result.value.reasoning.startswith(text) for text in thought), reply
