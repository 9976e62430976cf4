"""`unfence lint`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

from unfence.cli.inputs import data_target_options
from unfence.cli.terminal import REFUSED, harmless, print_json, tell
from unfence.errors import Path
from unfence.schema.dialects import ANTHROPIC, GRAMMAR, OPENAI
from unfence.schema.export import json_schema_of
from unfence.schema.lint import RULES, Advice, lint, paths_by_place
from unfence.schema.model import Schema
from unfence.schema.nodes import ANNOTATIONS, DEFINITIONS
from unfence.schema.translate import translate

_UNENFORCED = "unenforced"


@click.command("lint")
@data_target_options
@click.option(
    "--ignore", multiple=True, type=click.Choice([*RULES, _UNENFORCED]), help="Switch a rule off. Repeatable."
)
@click.option("--model", "-m", metavar="MODEL", help="Also list what this back end will not enforce.")
@click.option("--flat", is_flag=True, help="Print the flat schema; advice on that goes to stderr.")
@click.option("--json", "as_json", is_flag=True, help="Print the advice as JSON.")
def command(target: Any, ignore: tuple[str, ...], model: str | None, flat: bool, as_json: bool) -> None:
    """Say what a small model will find hard in a schema.

    Each piece of advice says how to make it easier. Exit status 1 if there is advice, except with --flat.
    No model is called.
    """
    from unfence.schema.flatten import flatten

    schema = json_schema_of(target)
    if schema is None:
        raise click.UsageError("give the target with --schema or --type")
    if flat:
        schema = flatten(schema).schema
    found = lint(schema, ignore=set(ignore) - {_UNENFORCED})
    if model is not None and _UNENFORCED not in ignore:
        found += _advice_for(model, schema)

    if flat:
        print_json(schema)
        for advice in found:
            tell(str(advice))
        return
    if as_json:
        print_json([asdict(advice) for advice in found])
    elif found:
        click.echo(harmless("\n".join(map(str, found))).encode())
    else:
        tell("no advice")
    if found:
        raise click.exceptions.Exit(REFUSED)


def unenforced(model: str, schema: dict[str, Any]) -> list[tuple[Path, str]]:
    """The keywords that only validation will hold `model` to, each after the path of its subschema.

    Where the service can enforce nothing of the schema, the keyword that prevents it is among them.
    """
    from unfence.backends.choose import split_model
    from unfence.wire.ollama.request_writer import is_cloud_model

    provider, name = split_model(model)
    if provider == "ollama" and is_cloud_model(name):
        return [((), keyword) for keyword in schema if keyword not in ANNOTATIONS | DEFINITIONS | {"$schema"}]
    return translate(schema, {"ollama": GRAMMAR, "openai": OPENAI, "anthropic": ANTHROPIC}[provider]).left_out


def _advice_for(model: str, schema: dict[str, Any]) -> list[Advice]:
    try:
        left_out = unenforced(model, schema)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--model") from None
    paths = paths_by_place(Schema(schema))
    return [
        Advice(
            _UNENFORCED,
            paths.get(place, "$"),
            f'{model} will not enforce "{keyword}", so a reply that breaks it costs a retry; '
            "unfence still validates it, so keep it if it matters, and say in the prompt how to meet it",
        )
        for place, keyword in left_out
    ]
