"""From each way of giving a tool to its definition, and to the target of its arguments."""

from __future__ import annotations

import functools
import inspect
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, get_type_hints

from unfence.errors import TargetError
from unfence.schema.export import json_schema_of
from unfence.schema.offer import ToolDefinition

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
# The parser of docstrings drops the sections that it does not know, such as a warning. The model needs those.
_NOT_DESCRIPTION = re.compile(
    r"""(?mx) ^:\w[^:\n]*:.*(?:\n[ \t].*)*                           # Sphinx
    | ^(?:(?:Keyword[ ])?Arg(?:ument)?s|Param(?:eter)?s|Attributes|Returns?|Yields?|Raises)
      (?: :[ ]*$(?:\n(?:[ \t].*)?$)* | \n-{3,}$(?:\n(?!.+\n-{3,}$).*)* )  # Google, NumPy"""
)


@dataclass(frozen=True, slots=True)
class Tool:
    definition: ToolDefinition
    target: Any
    """The type or JSON Schema that validates the arguments."""
    value_of: Callable[[Any], Any] = lambda validated: validated


def tool_of(given: Any) -> Tool:
    if isinstance(given, Mapping):
        return _of_definition(given.get("function", given))
    if isinstance(given, type):
        return _of_type(given)
    if any(hasattr(given, key) for key in _SCHEMA_KEYS[1:]):  # An MCP client's own object.
        keys = ("name", "description", *_SCHEMA_KEYS[1:])
        return _of_definition({key: getattr(given, key, None) for key in keys})
    if callable(given):
        return _of_function(given)
    raise TargetError(f"a tool is a function, a type or a definition as a dict; got {given!r:.80}")


def _of_definition(given: Any) -> Tool:
    name = given.get("name") if isinstance(given, Mapping) else None
    if not isinstance(name, str) or not name.strip():
        raise TargetError(f'a tool\'s definition needs a "name"; got {given!r:.80}')
    schema = next((given[key] for key in _SCHEMA_KEYS if given.get(key)), None)
    if schema is None and "properties" in given:
        raise TargetError(f'the JSON Schema of {name} belongs under "parameters"')
    schema = schema or {"type": "object", "properties": {}}
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise TargetError(f'the parameters of {name} must be a JSON Schema of the type "object"')
    try:
        # A copy, since the caller may change the dict.
        schema = json.loads(json.dumps({"type": "object", **schema}))
    except (TypeError, ValueError) as error:
        raise TargetError(f"the parameters of {name} are not JSON: {error}") from None
    return Tool(ToolDefinition(name, str(given.get("description") or ""), schema), schema)


def _of_type(given: type) -> Tool:
    schema = dict(json_schema_of(given) or {})
    if "$ref" in schema:  # A recursive type. Services want an object at the root.
        schema |= schema["$defs"][schema.pop("$ref").rpartition("/")[2]]
    if schema.get("type") != "object":
        raise TargetError(f"a type that is a tool has fields, as a Pydantic model has; got {given!r:.80}")
    name, description = schema.pop("title", given.__name__), schema.pop("description", "")
    return Tool(ToolDefinition(name, description, schema), given)


def _of_function(given: Callable[..., Any]) -> Tool:
    from docstring_parser import parse
    from pydantic import ConfigDict, Field, PydanticUserError, create_model
    from pydantic.fields import FieldInfo

    function, bound = (given.func, given.keywords) if isinstance(given, functools.partial) else (given, {})
    name = getattr(function, "__name__", "")
    if not name.isidentifier():
        raise TargetError(f"a function that is a tool needs a name; got {given!r:.80}")
    try:
        signature = inspect.signature(given)
        hints = get_type_hints(function, include_extras=True)
    except (NameError, TypeError, ValueError) as error:
        raise TargetError(f"the signature of {name} cannot be read: {error}") from error
    docstring = inspect.getdoc(function) or ""
    said = {
        each.arg_name: " ".join(each.description.split())
        for each in parse(docstring).params
        if each.description
    }
    # Fields go by alias, since a parameter may have a name that Pydantic keeps for itself.
    fields: dict[str, Any] = {}
    keywords: dict[str, inspect.Parameter] = {}
    takes_any = False
    for index, each in enumerate(signature.parameters.values()):
        if each.kind is each.POSITIONAL_ONLY:
            raise TargetError(f"{name} must take {each.name} as a keyword")
        takes_any |= each.kind is each.VAR_KEYWORD
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL) and each.name not in bound:
            words: dict[str, Any] = {"description": said[each.name]} if each.name in said else {}
            hint = Annotated[hints.get(each.name, Any), Field(alias=each.name, **words)]  # type: ignore[valid-type]
            fields[f"p{index}"] = hint, ... if each.default is each.empty else each.default
            keywords[f"p{index}"] = each
    try:
        model = create_model(name, __config__=ConfigDict(extra="allow" if takes_any else "forbid"), **fields)
    except PydanticUserError as error:
        reason = error.message.partition("\n")[0]
        raise TargetError(f"Pydantic cannot validate the parameters of {name}: {reason}") from error

    def keywords_of(validated: Any) -> dict[str, Any]:
        given = {
            each.name: getattr(validated, field)
            for field, each in keywords.items()
            if field in validated.model_fields_set or isinstance(each.default, FieldInfo)
        }
        return {
            key: value for key, value in (validated.model_extra or {}).items() if key not in bound
        } | given

    schema = _of_type(model).definition.parameters
    for each in schema["properties"].values():
        each.pop("title", None)
    return Tool(ToolDefinition(name, _NOT_DESCRIPTION.sub("", docstring).strip(), schema), model, keywords_of)
