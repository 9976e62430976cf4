"""`unfence serve`."""

from __future__ import annotations

import asyncio
import logging
import math
import os
import signal
import socket
import sys
from importlib.util import find_spec
from typing import Any

import click

from unfence.cli.model_options import MODE_NAMES
from unfence.cli.terminal import tell

_KEY_VARIABLE = "UNFENCE_GATEWAY_KEY"
_BACKLOG = 2048
_MOST_OPEN_FILES = 10240  # What macOS allows.


@click.command("serve")
@click.option(
    "--upstream",
    type=click.Choice(["ollama", "openai", "anthropic"]),
    default="ollama",
    show_default=True,
    help="The kind of server that has the models.",
)
@click.option("--base-url", metavar="URL", help="Where that server is.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help=f"Where to listen. For any but a loopback address, set {_KEY_VARIABLE}.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=8787,
    show_default=True,
    help="0 takes a free one.",
)
@click.option(
    "--allow-host",
    "allow_hosts",
    multiple=True,
    metavar="NAME",
    help="Also answer to this name without a key, such as host.docker.internal.",
)
@click.option(
    "--allow-origin",
    "allow_origins",
    multiple=True,
    metavar="ORIGIN",
    help="Let in this web page or desktop program, such as app://obsidian.md.",
)
@click.option(
    "--log",
    type=click.Path(dir_okay=False),
    envvar="UNFENCE_LOG",
    metavar="DB",
    help="Record every attempt in this run log.",
)
@click.option("--attempts", type=click.IntRange(1), metavar="N", help="Ask at most N times.  [default: 3]")
@click.option("--mode", type=click.Choice(["auto", *MODE_NAMES]), help="How the upstream enforces a schema.")
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    metavar="N",
    help="For a request that sets no limit.  [default: none; 4096 for JSON]",
)
@click.option("--timeout", type=float, metavar="SECONDS", help="For each upstream call.  [default: 600]")
@click.option("--max-requests", type=click.IntRange(1), metavar="N", help="At one time.  [default: 512]")
def command(upstream: str, host: str, port: int, **options: Any) -> None:
    """Run a gateway in front of a model.

    It speaks OpenAI's, Anthropic's and Ollama's protocols. Its JSON answers and tool calls are valid, or
    an error. Set your program's base URL to the address that it prints; for Anthropic's and Ollama's
    clients, without /v1.
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise click.UsageError(
            "the gateway needs the extra unfence[serve]: install unfence with it,"
            " for example with pip install '.[serve]' in unfence's folder"
        )
    import uvicorn

    from unfence.backends.ollama_host import is_loopback
    from unfence.gateway.app import TIMEOUT, create_app

    key = os.environ.get(_KEY_VARIABLE, "").strip()
    if not key and not is_loopback(host):
        raise click.UsageError(f"--host {host!r} is not loopback, so callers need a key: set {_KEY_VARIABLE}")
    try:
        given = {name: value for name, value in options.items() if value is not None}
        app = create_app(upstream, key=key, **given)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if options["log"]:
        _check_log(options["log"])
    _allow_open_files()
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    with socket.create_server((host, port), family=family, backlog=_BACKLOG) as listener:
        # asyncio sets this only on sockets that it opens itself. Connections inherit it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            backlog=_BACKLOG,
            timeout_graceful_shutdown=math.ceil(options["timeout"] or TIMEOUT),
            timeout_keep_alive=75,  # Longer than clients and load balancers wait, so that they close first.
        )
        server = uvicorn.Server(config)
        logging.getLogger("uvicorn.error").addFilter(_is_no_cancelled_request)
        # After its last request, uvicorn raises the signal again. A stop that was asked for is no failure.
        signal.signal(signal.SIGTERM, server.handle_exit)
        tell(f"unfence: serving {upstream} at http://{shown}:{listener.getsockname()[1]}/v1")
        server.run([listener])


def _is_no_cancelled_request(record: logging.LogRecord) -> bool:
    """uvicorn says in one line that a stop has ended requests. Their tracebacks add nothing."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


def _check_log(path: str) -> None:
    """Later, a log that cannot be written is only a warning."""
    from unfence.runlog import RunLog, database

    database.create(file := RunLog(path).path)
    with database.opened(file):
        pass


def _allow_open_files() -> None:
    """A request holds two connections, and the usual limit is 1,024 or less."""
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MOST_OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _MOST_OPEN_FILES)
        if 0 <= now < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
