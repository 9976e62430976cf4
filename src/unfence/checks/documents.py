"""JSON, TOML and YAML, wanted as text."""

from __future__ import annotations

import json
import math
import re
import tomllib
from collections.abc import Sequence
from typing import NoReturn

from unfence.checks.base import Flaw, SyntaxCheck, offset_of
from unfence.languages import without_literals

_TOML_PLACE = re.compile(r"(.*?)(?: \(at (?:line (\d+), column (\d+)|end of document)\))?", re.DOTALL)
_DEEPEST = 100
# tomllib keeps every beginning of a dotted key. Strings are not left out, since it may read them otherwise.
_QUOTED_PART = re.compile(r"""(?<=\.)[ \t]*+(?:"(?>(?:[^"\\\n]|\\.)*)"?|'[^'\n]*+'?)""")
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{_DEEPEST}}}")


class DocumentCheck(SyntaxCheck):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        if language == "json":  # Its parser needs little time or memory.
            self.longest = math.inf

    def _find_flaws(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        try:
            return {"json": _json, "toml": _toml, "yaml": _yaml}[self.language](code)
        except RecursionError:
            return [Flaw(0, "the document is nested too deeply", "too_large")]


class _NotJsonError(Exception):
    """Holds the text that `json` would take, and what is wrong with it."""


def _json(code: str) -> list[Flaw]:
    try:
        json.loads(code, object_pairs_hook=_distinct_keys, parse_constant=_no_constant, parse_int=str)
    except json.JSONDecodeError as error:
        return [Flaw(error.pos, error.msg.removesuffix(" at"))]
    except _NotJsonError as error:
        word, message = error.args
        place = code.rfind(word) if word[0] == '"' else without_literals(code, "json").find(word)
        return [Flaw(max(place, 0), message)]
    return []


def _distinct_keys(pairs: list[tuple[str, object]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            quoted = json.dumps(key, ensure_ascii=False)
            raise _NotJsonError(quoted, f"the key {quoted} is given twice")
        seen.add(key)


def _no_constant(word: str) -> NoReturn:
    raise _NotJsonError(word, f"{word} is not JSON")


def _toml(code: str) -> list[Flaw]:
    if long := _LONG_KEY.search(_QUOTED_PART.sub(lambda part: "x" * len(part[0]), code)):
        return [Flaw(long.start(), f"a key has more than {_DEEPEST} parts", "too_large")]
    try:
        tomllib.loads(code)
    except ValueError as error:
        told = _TOML_PLACE.fullmatch(str(error))
        assert told is not None
        return [Flaw(offset_of(code, int(told[2]), int(told[3])) if told[2] else len(code), told[1])]
    return []


def _yaml(code: str) -> list[Flaw]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError
    from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

    # Composed and not loaded: tags such as `!Ref` are the user's business, and aliases are not expanded.
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = _DEEPEST
    yaml.composer.warn_double_anchors = False
    if deep := re.search(rf"(?:[\[{{]\s*+){{{_DEEPEST}}}", code):
        return [Flaw(deep.start(), "the document is nested too deeply", "too_large")]
    try:
        nodes: list[Node] = list(yaml.compose_all(code))
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        return [Flaw(mark.index if mark else 0, ", ".join(filter(None, (error.context, error.problem))))]
    except (KeyError, AssertionError):
        return [Flaw(max(code.find("%YAML"), 0), "this version of YAML is not known")]
    except (YAMLError, ValueError, OverflowError) as error:
        return [Flaw(getattr(error, "position", 0), str(error).partition("\n")[0])]
    flaws = [
        Flaw(node.start_mark.index, "expected a mapping or a list, and found plain text")
        for node in nodes
        if isinstance(node, ScalarNode) and node.value
    ]
    visited = set()
    while nodes:
        node = nodes.pop()
        if isinstance(node, ScalarNode) or id(node) in visited:
            continue
        visited.add(id(node))
        if not isinstance(node, MappingNode):
            nodes += node.value
            continue
        keys = set()
        for key, value in node.value:
            nodes.append(value)
            if isinstance(key, ScalarNode) and key.value != "<<":
                if (key.tag, key.value) in keys:
                    flaws.append(Flaw(key.start_mark.index, f'the key "{key.value}" is given twice'))
                keys.add((key.tag, key.value))
    return flaws
