"""The public names, arguments and flags as lines of text. Run it to record those that the manual shows:

python tests/public_surface.py > tests/releases/VERSION/surface.txt
"""

import dataclasses
import importlib
import inspect
import re
import typing
from pathlib import Path

import click

from unfence.cli import main

PACKAGES = [
    "unfence",
    *(f"unfence.{name}" for name in ("audit", "backends", "batch", "gateway", "runlog", "testing")),
]
PLAIN = (type(None), bool, int, float, str)


def surface():
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            yield from of_object(f"{package.__name__}.{name}", getattr(package, name))
    yield from of_command("unfence", main)


def of_object(name, thing):
    yield f"{name} exists"
    if inspect.isfunction(thing):
        yield from of_function(name, thing)
    if not inspect.isclass(thing):
        return
    if typing.is_typeddict(thing):
        yield from (f"{name} has the key {key}" for key in thing.__annotations__)
        return
    ours = [base for base in thing.__mro__ if base.__module__.startswith("unfence")]
    yield from (f"{name} is a {base.__name__}" for base in ours[1:] if issubclass(base, Exception))
    if dataclasses.is_dataclass(thing):
        yield from (f"{name}.{each.name} exists" for each in dataclasses.fields(thing) if each.name[0] != "_")
    if inspect.isfunction(thing.__init__):
        yield from of_function(name, thing.__init__)
    for member in {member for base in ours for member in vars(base) if member[0] != "_"}:
        yield from of_object(f"{name}.{member}", getattr(thing, member))


def of_function(name, function):
    if inspect.iscoroutinefunction(function):
        yield f"{name} is async"
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            # `Unpack[Options]`, as text since annotations are postponed.
            options = function.__globals__.get(str(each.annotation).removeprefix("Unpack[").rstrip("]"))
            yield from (f"{name} takes {key}=" for key in getattr(options, "__annotations__", ()))
        elif each.name != "self":
            if each.kind is not each.KEYWORD_ONLY:
                yield f"{name} takes {each.name} at {position}"
            if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
                yield f"{name} takes {each.name}="
            if isinstance(each.default, PLAIN):
                yield f"{name} defaults {each.name} to {each.default!r}"
            if each.default is each.empty and each.kind is not each.VAR_POSITIONAL:
                yield f"{name} needs {each.name}"


def of_command(name, command):
    yield f"{name} exists"
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in (each for each in command.params if not getattr(each, "hidden", False)):
        spellings = [f"argument {arguments.index(each)}"] if each in arguments else each.opts
        for spelling in spellings:
            yield f"{name} takes {spelling}" + " alone" * getattr(each, "is_flag", False)
            yield from (f"{name} takes {spelling} {word}" for word in getattr(each.type, "choices", ()))
        if each.required:
            yield f"{name} needs {spellings[0]}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for part in command.list_commands(context):
            yield from of_command(f"{name} {part}", command.get_command(context, part))


def shown_in(manual, facts):
    """The facts whose every name and flag the manual has."""
    words = set(re.findall(r"-*\w[\w-]*", manual)) | set(re.findall(r"\w+", manual))
    about = r" (?:exists|is a|is async|has the key|takes|defaults|needs|alone|argument \d+)\b| (?:at|to) .*"
    names = {fact: re.findall(r"[\w-]+", re.sub(about, " ", fact)) for fact in facts}
    # What is required stays on record, so that it is not later taken for a new demand.
    return [fact for fact in facts if " needs " in fact or words.issuperset(names[fact])]


if __name__ == "__main__":
    root = Path(__file__).parent.parent
    manual = "".join(
        page.read_text(encoding="utf-8") for page in (root / "README.md", *root.glob("docs/*.md"))
    )
    print("\n".join(shown_in(manual, sorted(set(surface())))))
