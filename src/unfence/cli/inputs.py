"""What the commands read: text files and the TARGET options."""

from __future__ import annotations

import functools
import io
import json
import os
import pkgutil
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import click

import unfence
from unfence.cli.terminal import tell
from unfence.errors import TargetError
from unfence.schema.annotations import Code

_TARGET_OPTIONS = (
    click.option("--schema", type=click.File("rb"), metavar="FILE", help="Target: a JSON Schema."),
    click.option("--type", "type_name", metavar="MODULE:NAME", help="Target: a Python type."),
    click.option("--code", "language", metavar="LANGUAGE", help="Target: code in this language."),
    click.option("--tools", metavar="FILE|MODULE:NAME", help="Target: calls of these tools."),
    click.option(
        "--files",
        "folder",
        type=click.Path(exists=True, file_okay=False),
        metavar="FOLDER",
        help="Target: changes to the files in this folder. Nothing is written.",
    ),
    click.option("--defines", multiple=True, metavar="NAME", help="With --code: a name it must define."),
    click.option("--dialect", metavar="NAME", help="With --code sql: the dialect."),
    click.option("--ddl", type=click.File("rb"), metavar="FILE", help="With --code sql: CREATE TABLEs."),
    click.option("--queries-only", is_flag=True, help="With --code sql: refuse what changes data."),
    click.option("--compiler", is_flag=True, help="Let the language's own tool check the syntax."),
)
_KEYWORDS = {"type", "properties", "required", "items", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"}

source_option = click.option(
    "--source",
    type=click.File("rb"),
    metavar="FILE",
    callback=lambda _, __, file: file and read_text(file),
    help="The text that the values should come from.",
)


def read_text(file: BinaryIO) -> str:
    """UTF-8 text, the same with or without a BOM, whatever ends its lines."""
    name = getattr(file, "name", "the input")
    try:
        return io.TextIOWrapper(io.BytesIO(file.read()), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise click.UsageError(f"{name} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def target_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the TARGET options to a command, which receives them as one `target` argument."""

    @functools.wraps(command)
    def with_target(
        *args: Any,
        schema: BinaryIO | None,
        type_name: str | None,
        language: str | None,
        tools: str | None,
        folder: str | None,
        defines: tuple[str, ...],
        dialect: str | None,
        ddl: BinaryIO | None,
        queries_only: bool,
        compiler: bool,
        **others: Any,
    ) -> Any:
        if sum(option is not None for option in (schema, type_name, language, tools, folder)) > 1:
            raise click.UsageError("give only one of --schema, --type, --code, --tools and --files")
        if compiler and language is None and folder is None:
            raise click.UsageError("--compiler goes with --code or --files")
        target: object = None
        if language is not None:
            tables = read_text(ddl) if ddl else None
            target = Code(
                language,
                defines=defines,
                dialect=dialect,
                ddl=tables,
                queries_only=queries_only,
                compiler=compiler,
            )
        elif defines or dialect or ddl or queries_only:
            raise click.UsageError("--defines, --dialect, --ddl and --queries-only go with --code")
        elif schema is not None:
            target = _load_schema(schema)
        elif type_name is not None:
            target = _load_type(type_name)
        elif tools is not None:
            target = _load_tools(tools)
        elif folder is not None:
            target = unfence.Files.at(folder, compiler=compiler)
        return command(*args, target=target, **others)

    for option in reversed(_TARGET_OPTIONS):
        with_target = option(with_target)
    return with_target


def _load_schema(file: BinaryIO) -> dict[str, Any]:
    try:
        schema = json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise TargetError(f"{file.name} is not JSON; it must hold the schema alone ({error})") from None
    if not isinstance(schema, dict):
        raise TargetError(f"{file.name} is not a JSON Schema: it must hold an object")
    # JSON Schema ignores keys that it does not know, so an example of the answer would accept any reply.
    if schema and not schema.keys() & _KEYWORDS:
        tell(
            f'unfence: warning: {file.name} has no "type" or "properties" at its top, so it may accept any '
            'JSON; a JSON Schema looks like {"type": "object", "properties": {"age": {"type": "integer"}}}'
        )
    return schema


def _load_tools(where: str) -> unfence.Tools:
    tools: Any
    if ":" in where and not os.path.exists(where):
        tools = _load_type(where)
    else:
        with open(where, "rb") as file:
            try:
                tools = json.loads(read_text(file))
            except (ValueError, RecursionError) as error:
                raise TargetError(f"{where} is not JSON; it must hold a list of tools ({error})") from None
        # A saved request, or an MCP server's listing.
        tools = tools.get("tools", tools) if isinstance(tools, dict) else tools
    if isinstance(tools, unfence.Tools):
        return tools
    return unfence.Tools(tools if isinstance(tools, list | tuple) else [tools])


def _load_type(name: str) -> object:
    if ":" not in name:
        raise click.UsageError(f"--type takes MODULE:NAME, such as models:Review; got {name}")
    # As `python -m` does, so that a module in the working folder is found.
    sys.path.insert(0, "")
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:  # The user's module may raise anything while it loads.
        hint = "; name the module, not its file, as in models:Review" if ".py:" in name else ""
        raise TargetError(f"cannot load {name}: {type(error).__name__}: {error}{hint}") from None
