"""Runs one program: no shell, a time limit that ends its children too, and output of a bounded size."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from unfence.errors import TargetError

_MOST_BYTES_READ = 200_000
_LONGEST_LINE = 300
_ESCAPES = re.compile(r"\x1b\[[\d;?]*+[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None if the time ran out."""
    output: str


def installed(program: str) -> str:
    """Its full path, since it runs in another folder."""
    if (path := shutil.which(program)) is None:
        raise TargetError(f"the program {program} was not found; install it, or add its folder to PATH")
    return os.path.abspath(path)


def run(
    command: Sequence[str], folder: Path, text: str, timeout: float, memory: int | None = None
) -> Finished:
    """`text` is its standard input. Files and not pipes, which a child that lives on would hold open."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(text.encode(errors="backslashreplace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                command, cwd=folder, stdin=given, stdout=output, stderr=output, start_new_session=True
            )
        except OSError as error:
            raise TargetError(f"the program {command[0]} cannot be started: {error.strerror}") from None
        try:
            if memory is not None:
                _limit_memory(process.pid, memory)
            status: int | None = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end(process)
        said = _ends_of(output).decode(errors="replace")
    for path in (folder.resolve(), folder):
        said = said.replace(f"{path}{os.sep}", "")
    return Finished(status, _ESCAPES.sub("", said))


def trimmed(output: str, most: int) -> str:
    """Its beginning and, with more room, its end, where a test runner sums up."""
    lines = [line.rstrip() for line in output.splitlines() if line.strip()]
    text = "\n".join(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines)
    if len(text) <= most:
        return text
    head, tail = text[: most // 3].rpartition("\n")[0], text[-most * 2 // 3 :].partition("\n")[2]
    left_out = len(lines) - len(head.splitlines()) - len(tail.splitlines())
    return f"{head}\n[{left_out} lines left out]\n{tail}".strip()


def _limit_memory(pid: int, size: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):  # It has ended, or has a lower limit.
            resource.prlimit(pid, resource.RLIMIT_DATA, (size, size))


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _ends_of(file: IO[bytes]) -> bytes:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(_MOST_BYTES_READ // 2)
    file.seek(max(len(head), size - _MOST_BYTES_READ // 2))
    return head + file.read(_MOST_BYTES_READ // 2)
