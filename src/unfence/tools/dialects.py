"""The dialects of tool calls. They differ in their markers, so each is one row.

A call is a head, which names the tool, and its arguments. A dialect without a head wraps JSON that holds the
name, or Python. Any wrapper may hold any call, since models mix them.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

NAME = r"[^\W\d](?>(?:[\w.-]|\\_)*)"
_NAME = rf"(?P<name>{NAME})"
LIST_MARK = r"(?:[-*+•]|[0-9]{1,3}[.)])"
_QUOTED_NAME = r"[\"']?(?P<name>[^\"'<>\s{(=]{1,200}+)[\"']?"
_KEY = r"[\"']?(?P<key>[^\"'<>\n]{1,200}+)[\"']?"
_DSML = r"[｜|]{1,2}DSML[｜|]{1,2} ?"
_MINIMAX = r"\]<\]minimax\[>\["
_TYPED = r"(?: (?:(?P<string>string=\"true\"|type=\"string\")|(?P<json>string=\"false\"|type=\"\w++\")))?"


def label(words: str) -> str:
    """One of ReAct's, plain or bold."""
    return rf"(?:{words} ?:|\*\*{words}(?::\*\*|\*\*:))"


@dataclass(frozen=True, slots=True)
class Tags:
    """Arguments as elements, whose text is not escaped."""

    opens: str
    """Has the group `key`. The group `string` or `json` takes part if the element tells its type."""
    closes: str
    on_own_lines: bool = False
    """A line break at either end of a value belongs to the tag."""


@dataclass(frozen=True, slots=True)
class Dialect:
    """Markers are patterns. One that starts with a bracket counts anywhere, any other at a line's start."""

    models: str
    opens: tuple[str, ...] = ()
    closes: tuple[str, ...] = ()
    head: str | None = None
    """Has the group `name`, and perhaps `id`. JSON follows, unless the next three say otherwise."""
    tags: Tags | None = None
    quote: str | None = None
    """The arguments are an object with bare keys, whose strings stand between two of these."""
    nested: str | None = None
    """The arguments are nested elements, with this before every tag."""
    inner: tuple[str, ...] = ()
    """Markers that have a meaning only inside a call."""


DIALECTS = (
    Dialect(
        "Hermes, Qwen, Granite, OLMo, xLAM, Jamba, Nemotron, MiniMax, Seed, LongCat",
        opens=(r"<(?!end_)(?:\w{1,12}[:_])?(?i:(?:tool|function)_?calls?)>", "<tools>", r"<\|tool_call\|>"),
        closes=(r"</(?:\w{1,12}[:_])?(?i:(?:tool|function)_?calls?)>", "</tools>", r"<\|/tool_call\|>"),
    ),
    Dialect("Llama", (r"<\|python_(?:tag|start)\|>",), (r"<\|python_end\|>",)),
    Dialect("LFM", (r"<\|tool_call_start\|>",)),
    Dialect("Cohere", (r"<\|START_ACTION\|>",), (r"<\|END_ACTION\|>",)),
    Dialect("Apertus", (r"<\|tools_prefix\|>",), (r"<\|tools_suffix\|>",)),
    Dialect("LM Studio", (r"\[TOOL_REQUEST\]",), (r"\[END_TOOL_REQUEST\]",)),
    Dialect("Phi", (r"functools(?=\[)",)),
    Dialect("InternLM", (r"<\|action_start\|> ?<\|plugin\|>",), (r"<\|action_end\|>",)),
    Dialect(
        "Mistral",
        opens=(r"\[TOOL_CALLS\]",),
        head=rf"{_NAME}\s*+(?:\[CALL_ID\](?P<id>[\w-]++))?\[ARGS\]",
        inner=(r"\[ARGS\]", r"\[CALL_ID\]"),
    ),
    Dialect(
        "DeepSeek V3, R1, V3.1",
        opens=(r"<[｜|]tool[▁_]calls?[▁_]begin[｜|]>",),
        closes=(r"<[｜|]tool[▁_]calls?[▁_]end[｜|]>",),
        head=rf"(?:function<.tool.sep.>(?=\w))?+{_NAME}(?:<.tool.sep.>|(?<=\w)(?=\s++```json\s++\{{))",
        inner=(r"<[｜|]tool[▁_]sep[｜|]>",),
    ),
    Dialect("DeepSeek V3, without the fence", head=rf"function<.tool.sep.>{_NAME}"),
    Dialect(
        "Kimi K2, whose other markers are DeepSeek's",
        opens=(r"<\|tool_calls?_section_begin\|>",),
        closes=(r"<\|tool_calls?_section_end\|>",),
        head=rf"(?:(?=(?P<id>{NAME}:\d++)))?{_NAME}(?::\d++)?\s*+<\|tool_call_argument_begin\|>",
        inner=(r"<\|tool_call_argument_begin\|>",),
    ),
    Dialect(
        "Harmony (gpt-oss)",
        head=rf"<\|(?:start\|>assistant|channel\|>\w++(?: ?(?:<\|constrain\|>)?(?:json|code))?)"
        rf"(?: to=| ?<\|constrain\|>(?=functions\.)){_NAME}[^\n{{]{{0,200}}?<\|message\|>",
    ),
    Dialect(
        "Harmony, less the tokens that the prompt ends with or that a server strips",
        head=rf"(?:commentary |analysis )?to={_NAME}(?:<[^\n{{]{{0,200}}?<\|message\|>|(?: \w++)?(?=\{{))",
    ),
    Dialect("ReAct", head=rf"{label('Action')}[ `*]*+{_NAME}[`*]*+\s++{label('Action Input')}"),
    Dialect(
        "Qwen XML, Llama <function=>",
        closes=("</function>", r"(?<=\})(?:[)>;]{1,2}</function>|<function>)"),
        head=rf"<function(?:=| name=){_QUOTED_NAME}(?:>|[ =(]{{0,2}}(?=\{{))",
        tags=Tags(rf"<parameter(?:=| name=){_KEY}>", "</parameter>", on_own_lines=True),
    ),
    Dialect(
        "GLM",
        head=rf"{_NAME}(?=\s*+<arg_key>)",
        tags=Tags(r"<arg_key>(?P<key>[^<>]{1,200}+)</arg_key>\s*+<arg_value>", "</arg_value>"),
        inner=("<arg_key>",),
    ),
    Dialect(
        "MiniMax, Claude's XML",
        closes=("</invoke>",),
        head=rf"<invoke name={_QUOTED_NAME} ?/?>",
        tags=Tags(rf"<parameter name={_KEY}{_TYPED}>", "</parameter>"),
    ),
    Dialect(
        "MiniMax M3",
        opens=(f"{_MINIMAX}<tool_call>",),
        closes=(f"{_MINIMAX}</(?:tool_call|invoke)>",),
        head=f"{_MINIMAX}<invoke name={_QUOTED_NAME}>",
        nested=_MINIMAX,
        inner=(_MINIMAX,),
    ),
    Dialect(
        "DeepSeek DSML",
        opens=(rf"<{_DSML}(?:function_|tool_)?calls>",),
        closes=(rf"</{_DSML}(?:(?:function_|tool_)?calls|invoke)>",),
        head=rf"<{_DSML}invoke name={_QUOTED_NAME} ?/?>",
        tags=Tags(rf"<{_DSML}parameter name={_KEY}{_TYPED}>", rf"</{_DSML}parameter>"),
    ),
    Dialect(
        "Kimi K3",
        opens=(r"<\|open\|>tools<\|sep\|>",),
        closes=(r"<\|close\|>(?:tools|call|json)<\|sep\|>",),
        head=rf"<\|open\|>call tool={_QUOTED_NAME}[^<>\n]{{0,80}}+<\|sep\|>"
        r"(?:<\|open\|>json[^<>\n]{0,80}+<\|sep\|>)?",
        tags=Tags(rf"<\|open\|>argument key={_KEY}{_TYPED}<\|sep\|>", r"<\|close\|>argument<\|sep\|>"),
    ),
    Dialect(
        "Gemma 4, FunctionGemma, Gemini",
        opens=(r"<\|tool_call>", "<start_function_call>"),
        closes=(r"<tool_call\|>", "<end_function_call>"),
        head=rf"(?:call|declaration):(?:\w++:)?{_NAME} ?(?=[{{(])",
        quote=r"<\|\"\|>|<escape>",
        inner=(r"<\|\"\|>",),
    ),
)

CALL_FENCES = frozenset({"tool_code", "tool_call", "tool_calls", "tool", "function_call"})
"""The languages of a fenced block that says of itself that it holds calls."""
NAMESPACES = ("functions.", "default_api.", "tools.", "tool.")
"""What models write before the name of a tool."""


def _any_of(patterns: list[str]) -> str:
    """Without the names of groups, which may not repeat."""
    return re.sub(r"\(\?P<\w+>", "(?:", "|".join(dict.fromkeys(patterns)))


def _numbered(index: int, head: str) -> str:
    return f"(?P<_{index}>" + re.sub(r"(?<=\(\?P<)name|(?<=\(\?P<)id", rf"\g<0>_{index}", head) + ")"


_OPENS = [each for dialect in DIALECTS for each in dialect.opens]
_CLOSES = [each for dialect in DIALECTS for each in dialect.closes]
_HEADS = [dialect.head for dialect in DIALECTS if dialect.head]
_TAGS = [each for dialect in DIALECTS if (tags := dialect.tags) for each in (tags.opens, tags.closes)]
_INNER = [each for dialect in DIALECTS for each in dialect.inner]
_EVERY = [*_OPENS, *_CLOSES, *_HEADS, *_TAGS, *_INNER]

OPENER = _any_of(_OPENS)
CLOSER = _any_of(_CLOSES)
_BRACKETS = ("<", r"\[", r"\]")
MARKER = _any_of([each for each in _EVERY if each.startswith(_BRACKETS)])
"""What shows, anywhere, that a call is near."""
LINE_MARKER = _any_of([each for each in (*_OPENS, *_HEADS) if not each.startswith(_BRACKETS)])
BY_GROUP = {f"_{index}": dialect for index, dialect in enumerate(DIALECTS)}
TOKEN = "|".join(
    [
        f"(?P<opens>{OPENER})|(?P<closes>{CLOSER})",
        *(_numbered(index, dialect.head) for index, dialect in enumerate(DIALECTS) if dialect.head),
    ]
)
"""The group `opens` or `closes`; or for a head a key of `BY_GROUP`, with `name` and `id` before that key."""
