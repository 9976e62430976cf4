"""The markers of each family of models: of its reasoning, its turns and its tool calls. A family is one row.

A call is a head, which names the tool, and its arguments. A family without a head wraps JSON that holds the
name, or Python. Any wrapper may hold any call, since models mix them.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

NAME = r"[^\W\d](?>(?:[\w.-]|\\_)*)"
LIST_MARK = r"(?:[-*+•]|[0-9]{1,3}[.)])"
_NAME = rf"(?P<name>{NAME})"
_QUOTED_NAME = r"[\"']?(?P<name>[^\"'<>\s{(=]{1,200}+)[\"']?"
_KEY = r"[\"']?(?P<key>[^\"'<>\n]{1,200}+)[\"']?"
_TYPED = r"(?: (?:(?P<string>string=\"true\"|type=\"string\")|(?P<json>string=\"false\"|type=\"\w++\")))?"
_DSML = r"[｜|]{1,2}DSML[｜|]{1,2} ?"
_MINIMAX = r"\]<\]minimax\[>\["
_TURN = r"<(?:\|im_start\|>|\|start\|>|start_of_turn>|\|start_header_id\|>|\|turn>|\|begin\|>)"
_ADDRESSED = r"(?:<\|start\|>assistant |\A ?)to="
_CHANNEL = r"<\|channel\|>\w++(?: ?(?:<\|constrain\|>)?(?:json|code))?"
_TO_MESSAGE = r"[^\n{]{0,200}?<\|message\|>"


def _tag(name: str) -> str:
    """With any family's prefix or suffix: `think`, `seed:think`, `ifm|think`, `think:opensource`."""
    return rf"(?:(?!end_|no_)[a-zA-Z]{{1,12}}+[:|_])?(?:{name})(?::\w{{1,16}}+)?"


def label(words: str) -> str:
    """One of ReAct's, plain or bold."""
    return rf"(?:{words} ?:|\*\*{words}(?::\*\*|\*\*:))"


_THINK = rf"(?i:thinking|thought|reasoning|scratch_?pad|{_tag('think(?:_fast(?:er)?)?')})"
_CALLS = _tag("(?i:(?:tool|function)_?calls?)")


@dataclass(frozen=True, slots=True)
class ArgumentTags:
    """Arguments as elements, whose text is not escaped."""

    opens: str
    """Has the group `key`. The group `string` or `json` takes part if the element tells its type."""
    closes: str
    on_own_lines: bool = False
    """A line break at either end of a value belongs to the tag."""
    cdata: bool = False
    """A value may be a CDATA section."""
    entities: bool = False
    """Names and keys have `&amp;` and `&quot;`."""


@dataclass(frozen=True, slots=True)
class Family:
    """Markers are patterns. A call's counts anywhere if it starts with a bracket, else at a line's start."""

    models: str
    thinks: str | None = None
    """Begins reasoning."""
    thought: str | None = None
    """Ends it, even if the prompt began it. Without one, the end of the message does."""
    answers: str | None = None
    """Begins the channel for the user, which holds no calls."""
    tokens: tuple[str, ...] = ()
    """They say nothing, and are left out."""
    stops: tuple[str, ...] = ()
    """End the model's turn."""
    other_turn: str | None = None
    hidden: str | None = None
    """What begins a call, and is left out for any other target."""

    opens: tuple[str, ...] = ()
    closes: tuple[str, ...] = ()
    head: str | None = None
    """Has the group `name`, and perhaps `id`. JSON follows, unless the next three say otherwise."""
    tags: ArgumentTags | None = None
    quote: str | None = None
    """The arguments are an object with bare keys, whose strings stand between two of these."""
    nested: str | None = None
    """The arguments are nested elements, with this before every tag."""
    inner: tuple[str, ...] = ()
    """Markers that have a meaning only inside a call."""


MESSAGE_END = r"<\|(?:end|eom|end_message)\|>"
NEXT_MESSAGE = r"\s*+<\|(?:(?:start|begin)\|>assistant|channel\|>|message_model\|>)"

FAMILIES = (
    Family(
        "Many: the ends and beginnings of turns",
        tokens=(
            rf"{_TURN}(?:assistant|model)(?! to=)(?:<\|(?:end_header_id|im_sep)\|>)?",
            rf"(?:{MESSAGE_END}|<\|call\|>)(?={NEXT_MESSAGE})",
            *(r"\[/INST\]", r"\A<s>", r"<\|im_start\|>(?!\w)", "<｜(?:Assistant|begin▁of▁sentence)｜>"),
            r"<\|(?:assistant|begin_of_text|end_header_id|(?:begin|end)_of_solution)\|>",
        ),
        stops=(
            *("</s>", "<eos>", "<end_of_turn>", MESSAGE_END),
            r"<\|(?:ifm\|)?(?:im_end|eot_id|eom_id|eot|eos|end_?of_?(?:text|turn)|EOT|observation)\|>",
        ),
        other_turn=rf"{_TURN}(?:user|system|tool|ipython|functions\.)|<[|｜](?:[uU]ser|system)[|｜]>",
    ),
    Family(
        "Hermes, Qwen, Granite, OLMo, xLAM, Jamba, Nemotron, MiniMax, Seed, LongCat, K2 Horizon, Hy3, Step",
        thinks=rf"<think>|<(?<!\w<){_THINK}(?: \w++=\"[^\"<>\n]{{0,40}}+\")?>",
        thought=f"</{_THINK}>",
        opens=(f"<{_CALLS}>", "<tools>", r"<\|tool_call\|>"),
        closes=(f"</{_CALLS}>", "</tools>", r"<\|/tool_call\|>"),
    ),
    Family(
        "Hermes on Llama 3, whose servers print another token for <tool_call>",
        hidden=r"<\|im_start\|>(?=\s*+\{)",
        opens=(r"<\|im_start\|>(?=\s*+\{)",),
    ),
    Family("OpenThinker", r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    Family("Kimi VL", "◁think▷", "◁/think▷"),
    Family("MedGemma", "<unused94>(?:thought)?", "<unused95>"),
    Family(
        "Llama",
        hidden=r"<\|python_tag\|>",
        opens=(r"<\|python_(?:tag|start)\|>",),
        closes=(r"<\|python_end\|>",),
    ),
    Family("LFM", opens=(r"<\|tool_call_start\|>",)),
    Family(
        "Cohere",
        thinks=r"<\|START_THINKING\|>",
        thought=r"<\|END_THINKING\|>",
        tokens=(r"<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|START_OF_TURN_TOKEN\|><\|CHATBOT_TOKEN)\|>",),
        stops=(r"<\|END_OF_TURN_TOKEN\|>", "<EOS_TOKEN>"),
        opens=(r"<\|START_ACTION\|>",),
        closes=(r"<\|END_ACTION\|>",),
    ),
    Family(
        "Apertus",
        thinks=r"<\|inner_prefix\|>",
        thought=r"<\|inner_suffix\|>",
        opens=(r"<\|tools_prefix\|>",),
        closes=(r"<\|tools_suffix\|>",),
    ),
    Family("LM Studio", opens=(r"\[TOOL_REQUEST\]",), closes=(r"\[END_TOOL_REQUEST\]",)),
    Family("Phi", opens=(r"functools(?=\[)",)),
    Family("InternLM", opens=(r"<\|action_start\|> ?<\|plugin\|>",), closes=(r"<\|action_end\|>",)),
    Family(
        "GigaChat",
        tokens=(r"<\|message_sep\|>",),
        opens=(r"<\|function_call\|>", r"function call<\|role_sep\|>"),
    ),
    Family(
        "Inkling",
        thinks=r"<\|content_thinking\|>",
        answers=r"<\|content_text\|>",
        tokens=(r"<\|message_model\|>",),
        stops=(r"<\|content_model_end_sampling\|>",),
        other_turn=r"<\|message_(?:user|system|tool)\|>",
        opens=tuple(
            rf"{name}<\|content_invoke_tool_json\|>" for name in (rf"<\|message_model\|>{NAME}", "", NAME)
        ),
    ),
    Family(
        "Solar",
        thinks=r"<\|think\|>",
        answers=r"<\|content\|>",
        stops=(r"<\|(?:calls|flush)\|>",),
        hidden=r"<\|tool_calls\|>",
        opens=(r"<\|tool_calls\|>",),
        closes=(r"<\|tool_call:end\|>",),
        head=rf"<\|tool_call:begin\|>(?P<id>[\w-]*+)<\|tool_call:name\|>{_NAME}<\|tool_call:args\|>",
        inner=(r"<\|tool_call:\w++\|>",),
    ),
    Family(
        "Mistral",
        thinks=r"\[THINK\]",
        thought=r"\[/THINK\]",
        stops=(r"\[TOOL_RESULTS\]",),
        opens=(r"\[TOOL_CALLS\]",),
        head=rf"{_NAME}\s*+(?:\[CALL_ID\](?P<id>[\w-]++))?\[ARGS\]",
        inner=(r"\[ARGS\]", r"\[CALL_ID\]"),
    ),
    Family(
        "DeepSeek V3, R1, V3.1, Step",
        stops=("<｜end▁of▁sentence｜>", "<｜tool▁outputs▁begin｜>"),
        opens=(r"<[｜|]tool[▁_]calls?[▁_]begin[｜|]>(?:function<.tool.sep.>(?=<))?",),
        closes=(r"<[｜|]tool[▁_]calls?[▁_]end[｜|]>",),
        head=rf"(?>(?:function<.tool.sep.>(?=\w))?){_NAME}(?:<.tool.sep.>|(?<=\w)(?=\s++```json\s++\{{))",
        inner=(r"<[｜|]tool[▁_]sep[｜|]>",),
    ),
    Family("DeepSeek V3, without the fence", head=rf"function<.tool.sep.>{_NAME}"),
    Family(
        "Kimi K2, whose other markers are DeepSeek's",
        opens=(r"<\|tool_calls?_section_begin\|>",),
        closes=(r"<\|tool_calls?_section_end\|>",),
        head=rf"(?:(?=(?P<id>{NAME}:\d++)))?{_NAME}(?::\d++)?\s*+<\|tool_call_argument_begin\|>",
        inner=(r"<\|tool_call_argument_begin\|>",),
    ),
    Family(
        "Muse, whose calls are Claude's XML",
        thinks=rf"{_ADDRESSED}self<\|message\|>",
        answers=rf"{_ADDRESSED}user<\|message\|>",
        tokens=(rf"{_ADDRESSED}{NAME}<\|message\|>(?=\s*+<\w)",),
    ),
    Family(
        "Harmony (gpt-oss)",
        thinks=r"<\|channel\|>analysis(?:<\|message\|>)?",
        answers=r"<\|channel\|>final(?: ?<\|constrain\|>)?[^\n<{]{0,80}+<\|message\|>",
        tokens=(
            r"(?:<\|channel\|>commentary|<\|start\|>assistant) to=assistant(?=<\|channel)",
            rf"<\|channel\|>commentary{_TO_MESSAGE}",
        ),
        stops=(r"<\|(?:return|call)\|>",),
        hidden=rf"(?:(?:{_ADDRESSED}|{_CHANNEL} to=)(?!assistant|(?:self|user)<|{NAME}<\|message\|>\s*+<\w)"
        rf"|<\|channel\|>\w++ ?<\|constrain\|>functions\.){_TO_MESSAGE}",
        head=rf"(?:<\|start\|>assistant|{_CHANNEL})(?: to=| ?<\|constrain\|>(?=functions\.))"
        rf"(?!assistant<){_NAME}{_TO_MESSAGE}(?!\s*+<\w)",
    ),
    Family(
        "Harmony, less the tokens that the prompt ends with or that a server strips",
        head=rf"(?:commentary |analysis )?to={_NAME}(?:(?=<){_TO_MESSAGE}|(?: \w++)?(?=\{{))",
    ),
    Family("ReAct", head=rf"{label('Action')}[ `*]*+{_NAME}[`*]*+\s++{label('Action Input')}"),
    Family(
        "MiniCPM5",
        head=rf"<function name={_QUOTED_NAME}>(?=\s*+<param )",
        tags=ArgumentTags(f"<param name={_KEY}>", "</param>", cdata=True),
    ),
    Family(
        "Qwen XML, Llama <function=>",
        closes=("</function>", r"(?<=\})(?:[)>;]{1,2}</function>|<function>)"),
        head=rf"<function(?:=| name=){_QUOTED_NAME}(?:>|[ =(]{{0,2}}(?=\{{))",
        tags=ArgumentTags(f"<parameter(?:=| name=){_KEY}>", "</parameter>", on_own_lines=True),
    ),
    Family(
        "GLM, Hy3, K2 Horizon",
        head=rf"{_NAME}(?:<{_tag('tool_sep')}>|(?=\s*+<{_tag('arg_key')}>))",
        tags=ArgumentTags(
            rf"<{_tag('arg_key')}>(?P<key>[^<>]{{1,200}}+)</{_tag('arg_key')}>\s*+<{_tag('arg_value')}>",
            f"</{_tag('arg_value')}>",
        ),
        inner=(f"</?{_tag('arg_key|arg_value|tool_sep')}>",),
    ),
    Family(
        "Claude's XML, MiniMax, Muse, Step",
        closes=(f"</{_tag('invoke')}>",),
        head=f"<{_tag('invoke')} name={_QUOTED_NAME} ?/?>",
        tags=ArgumentTags(f"<{_tag('parameter')} name={_KEY}{_TYPED}>", f"</{_tag('parameter')}>"),
    ),
    Family(
        "MiniMax M3",
        opens=(f"{_MINIMAX}<tool_call>",),
        closes=(f"{_MINIMAX}</(?:tool_call|invoke)>",),
        head=f"{_MINIMAX}<invoke name={_QUOTED_NAME}>",
        nested=_MINIMAX,
        inner=(_MINIMAX,),
    ),
    Family(
        "DeepSeek DSML",
        opens=(rf"<{_DSML}(?:function_|tool_)?calls>",),
        closes=(rf"</{_DSML}(?:(?:function_|tool_)?calls|invoke)>",),
        head=rf"<{_DSML}invoke name={_QUOTED_NAME} ?/?>",
        tags=ArgumentTags(rf"<{_DSML}parameter name={_KEY}{_TYPED}>", rf"</{_DSML}parameter>"),
    ),
    Family(
        "Kimi K3",
        thinks=r"<\|open\|>think<\|sep\|>",
        thought=r"<\|close\|>think<\|sep\|>",
        tokens=(r"<\|(?:open|close)\|>(?:response|message)<\|sep\|>",),
        stops=(r"<\|end_of_msg\|>",),
        opens=(r"<\|open\|>tools<\|sep\|>",),
        closes=(r"<\|close\|>(?:tools|call|json)<\|sep\|>",),
        head=rf"<\|open\|>call tool={_QUOTED_NAME}[^<>\n]{{0,80}}+<\|sep\|>"
        r"(?:<\|open\|>json[^<>\n]{0,80}+<\|sep\|>)?",
        tags=ArgumentTags(
            rf"<\|open\|>argument key={_KEY}{_TYPED}<\|sep\|>", r"<\|close\|>argument<\|sep\|>", entities=True
        ),
    ),
    Family(
        "Gemma 4, FunctionGemma, Gemini",
        thinks=r"<\|channel>thought",
        thought=r"<channel\|>",
        stops=(r"<turn\|>", r"<\|tool_response>", "<start_function_response>"),
        opens=(r"<\|tool_call>", "<start_function_call>"),
        closes=(r"<tool_call\|>", "<end_function_call>"),
        head=rf"(?:call|declaration):(?:\w++:)?{_NAME} ?(?=[{{(])",
        quote=r"<\|\"\|>|<escape>",
        inner=(r"<\|\"\|>",),
    ),
)

WORDED_REASONING = {
    "Thinking...": r"\n\.\.\.done thinking\.",
    "Here is my thought process:": r"Here is my response:",
    "analysis": r"assistantfinal|assistant(?=(?:commentary|analysis)? to=)",
}
"""Words that open a reply with reasoning, and its end: Ollama's command line, Granite 3.2, bare Harmony."""

UNESCAPED_ARGUMENT = rf"""
      (?<=[:,\[])\s*+<\|"\|>.*?(?:<\|"\|>|\Z) | (?<=[:,\[])<escape>.*?(?:<escape>|\Z)
    | (?<=>)\s*+<(?:[｜|]++DSML[｜|]++[ ]?)?
      (?:{_tag("param(?:eter)?")}[ =]|{_tag("arg_value")}>|\|open\|>argument[ ])
      .*?(?:</(?:[｜|]++DSML[｜|]++[ ]?)?{_tag("param(?:eter)?|arg_value")}>
           |</function>(?!(?:(?!<param|<function).){{0,2000}}?</param)
           |<\|close\|>argument<\|sep\|>|\Z)
    | {_MINIMAX}<(?!/|tool_call>).*?(?={_MINIMAX}|\Z)
"""
"""Verbose. `<parameter=a>...</parameter>` and its like; one that never closes runs to the end."""

BOX = r"<\|(?:begin|end)_of_box\|>"
"""GLM puts its answer between these. They stay in the text, where they are proof of an answer."""
CALL_FENCES = frozenset({"tool_code", "tool_call", "tool_calls", "tool", "function_call"})
"""The languages of a fenced block that says of itself that it holds calls."""
NAMESPACES = ("functions.", "default_api.", "tools.", "tool.")
"""What models write before the name of a tool."""


@cache
def any_of(*roles: str, bracketed: bool | None = None) -> str:
    """The pattern for some fields of every row, without the names of groups, which may not repeat.

    `bracketed`: only the markers that start with a bracket, or only the others.
    """
    patterns: list[str] = []
    for held in (getattr(family, role) or () for family in FAMILIES for role in roles):
        if isinstance(held, ArgumentTags):
            held = held.opens, held.closes
        patterns += [held] if isinstance(held, str) else held
    wanted = (each for each in patterns if bracketed in (None, each.startswith(("<", "(?:<", r"\[", r"\]"))))
    return re.sub(r"\(\?P<\w+>", "(?:", "|".join(dict.fromkeys(wanted)))


def call_marker() -> str:
    """What shows, anywhere, that a call is near."""
    return any_of("opens", "closes", "head", "inner", bracketed=True)
