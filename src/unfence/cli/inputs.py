"""What the commands read: text files and the TARGET options."""

from __future__ import annotations

import functools
import io
import json
import os
import pkgutil
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any, BinaryIO

import click

import unfence
from unfence.errors import TargetError
from unfence.schema.annotations import After, Code

_DATA_OPTIONS = (
    click.option("--schema", type=click.File("rb"), metavar="FILE", help="A JSON Schema."),
    click.option("--type", metavar="MODULE:NAME", help="A Python type."),
)
_TARGET_OPTIONS = (
    click.option("--code", metavar="LANGUAGE", help="Code in this language."),
    click.option("--tools", metavar="FILE|MODULE:NAME", help="Calls of these tools."),
    click.option(
        "--files",
        type=click.Path(exists=True, file_okay=False),
        metavar="FOLDER",
        help="Changes to the files in this folder. Nothing is written.",
    ),
    click.option("--after", metavar="CUE", help="With --schema or --type: the answer follows these words."),
    click.option("--defines", multiple=True, metavar="NAME", help="With --code: a name it must define."),
    click.option("--dialect", metavar="NAME", help="With --code sql: the dialect."),
    click.option("--ddl", type=click.File("rb"), metavar="FILE", help="With --code sql: CREATE TABLEs."),
    click.option("--queries-only", is_flag=True, help="With --code sql: refuse what changes data."),
)
_FILES_OPTIONS = (
    click.option("--compiler", is_flag=True, help="Let the language's own tool check the syntax."),
    click.option("--no-gate", is_flag=True, help="Do not check the syntax of code or files."),
    click.option("--allow-elided", is_flag=True, help="Accept dots or a comment in the place of code."),
    click.option("--merge", is_flag=True, help="Put a part of a file into that file, by its names."),
    click.option("--allow-removal", is_flag=True, help="Accept a whole file that lacks some of the old one."),
)
# Each option that says more about a target, and the targets that it goes with.
_GOES_WITH = {
    "after": ("--schema", "--type"),
    **dict.fromkeys(("defines", "dialect", "ddl", "queries_only"), ("--code",)),
    **dict.fromkeys(("compiler", "no_gate", "allow_elided"), ("--code", "--files")),
    **dict.fromkeys(("merge", "allow_removal"), ("--files",)),
}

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
    return _with_options(_with_target(command), (*_DATA_OPTIONS, *_TARGET_OPTIONS, *_FILES_OPTIONS))


def data_target_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The same, for a command that takes only a schema or a type."""
    return _with_options(_with_target(command), _DATA_OPTIONS)


def _with_target(command: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(command)
    def with_target(*args: Any, **options: Any) -> Any:
        kinds = {
            f"--{name}": options.pop(name, None) for name in ("schema", "type", "code", "tools", "files")
        }
        given = [(flag, value) for flag, value in kinds.items() if value is not None]
        if len(given) > 1:
            raise click.UsageError("give only one of --schema, --type, --code, --tools and --files")
        flag, value = given[0] if given else ("", None)
        more = {name: each for name in _GOES_WITH if (each := options.pop(name, None))}
        for name in more:
            if flag not in _GOES_WITH[name]:
                raise click.UsageError(
                    f"--{name.replace('_', '-')} goes with {' or '.join(_GOES_WITH[name])}"
                )
        return command(*args, target=_target(flag, value, more), **options)

    return with_target


def files_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """For a command whose target is always `Files`. It receives `files`: the keywords for that."""

    @functools.wraps(command)
    def with_files(*args: Any, **options: Any) -> Any:
        more = {name: options.pop(name) for name, flags in _GOES_WITH.items() if "--files" in flags}
        return command(*args, files=_keywords(more), **options)

    return _with_options(with_files, _FILES_OPTIONS)


def _with_options(command: Callable[..., Any], options: Sequence[Any]) -> Callable[..., Any]:
    for option in reversed(options):
        command = option(command)
    return command


def _keywords(more: dict[str, Any]) -> dict[str, Any]:
    keywords = {name: read_text(each) if name == "ddl" else each for name, each in more.items()}
    return {"gate": not keywords.pop("no_gate", False), **keywords}


def _target(flag: str, value: Any, more: dict[str, Any]) -> object:
    match flag:
        case "--schema":
            return _load_schema(value) | ({"x-after": more["after"]} if more else {})
        case "--type":
            return Annotated[_load_type(value), After(more["after"])] if more else _load_type(value)
        case "--code":
            return Code(value, **_keywords(more))
        case "--tools":
            return _load_tools(value)
        case "--files":
            return unfence.Files.at(value, **_keywords(more))
    return None


def _load_json(file: BinaryIO, wanted: str) -> Any:
    try:
        return json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise TargetError(f"{file.name} is not JSON; it must hold {wanted} ({error})") from None


def _load_schema(file: BinaryIO) -> dict[str, Any]:
    schema = _load_json(file, "the schema alone")
    if not isinstance(schema, dict):
        raise TargetError(f"{file.name} is not a JSON Schema: it must hold an object")
    return schema


def _load_tools(where: str) -> unfence.Tools:
    tools: Any
    if ":" in where and not os.path.exists(where):
        tools = _load_type(where)
    else:
        with open(where, "rb") as file:
            tools = _load_json(file, "a list of tools")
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
