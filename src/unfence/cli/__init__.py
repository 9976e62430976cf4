"""The command line. The result alone goes to stdout; an expected failure is a message and a status."""

from __future__ import annotations

import warnings
from importlib import import_module
from typing import Any

import click

from unfence.cli.terminal import BACKEND_FAILED, INTERRUPTED, REFUSED, WRONG_USE, tell, use_utf8
from unfence.errors import BackendError, ReplyError, UnfenceError

_COMMANDS = ("parse", "apply", "ask", "lint", "tune", "batch", "serve", "log", "audit")


class _Commands(click.Group):
    """Loads `unfence.cli.NAME.command` only when it is run, to keep start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"unfence.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            raise
        except (UnfenceError, OSError) as error:
            tell(f"unfence: {_in_words(error)}")
            if isinstance(error, ReplyError):
                ctx.exit(REFUSED)
            ctx.exit(BACKEND_FAILED if isinstance(error, BackendError) else WRONG_USE)


def _in_words(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:  # Without "[Errno 2]".
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="unfence")
def main() -> None:
    """Turn a language model's reply into validated data, tool calls, code or changes to files.

    Exit status: 0 done; 1 a reply was refused, or something was found; 2 wrong use; 3 the model's
    server failed.
    """
    use_utf8()
    warnings.showwarning = lambda message, *_, **__: tell(f"unfence: warning: {message}")
