"""Each language's own tool, called so that it runs nothing and follows no name that the code gives."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from unfence.checks.base import Flaw
from unfence.checks.grammars.table import PHP_TEMPLATE
from unfence.checks.includes import includes_checked
from unfence.schema.annotations import Compiler


@dataclass(frozen=True)
class KnownCompiler:
    ways: tuple[Compiler, ...]
    """The code passes if one of these takes it."""
    prepare: Callable[[str], str | Flaw] = str
    """What the tool is given, with the same lines; or why it is given nothing."""
    lacks_a_file: str | None = None
    """Matches its complaint that a file is missing, and names that file."""
    further_ways_for: str = ""
    """Matches the code for which the ways after the first count."""


def _tool(*commands: str, suffixes: tuple[str, ...] = ("",), **facts: Any) -> KnownCompiler:
    ways = tuple(Compiler(command.split(), suffix=suffix) for command in commands for suffix in suffixes)
    return KnownCompiler(ways, **facts)


def _without_options(code: str) -> str:
    """Ruby obeys the options on a `#!` line, and loads the file that `-r` names even under `-c`."""
    return re.sub(r"\A(\ufeff?)#!", r"\1# ", code)


def _as_php(code: str) -> str:
    """Without its tag, all would pass as text."""
    return code if re.search(PHP_TEMPLATE, code) else f"<?php {code}"


# `bash -n` does not run the line that turns these patterns on.
_EXTGLOB = r"(?:shopt -q?sq?|\A#!.* -O)[ \w]{0,200} extglob\b"
_TSC = "tsc --listFilesOnly --noResolve --noLib --target esnext --jsx preserve --pretty false {file}"
_JAVAC = (
    "javac -J-Xmx512m -J-XX:TieredStopAtLevel=1 -J-Duser.language=en -encoding UTF-8 -proc:none"
    " -XDshould-stop.ifError=PARSE -XDshould-stop.ifNoError=PARSE {file}"
)
_CPP = "c++ -fsyntax-only -w {file}"
_HEADERS = {"prepare": includes_checked, "lacks_a_file": r"fatal error: '?([^\s':]+)(?:: |' file not found)"}
COMPILERS = {
    "bash": _tool("bash -n {file}", "bash -O extglob -n {file}", further_ways_for=_EXTGLOB),
    "c": _tool("cc -fsyntax-only -w {file}", suffixes=(".c",), **_HEADERS),
    "cpp": _tool(_CPP, f"{_CPP} -std=gnu++20", suffixes=(".cpp",), **_HEADERS),
    "go": _tool("gofmt -e -l"),
    "java": _tool(_JAVAC, suffixes=(".java",)),
    "javascript": _tool("node --check {file}", suffixes=(".cjs", ".mjs")),
    "php": _tool("php -n -l {file}", suffixes=(".php",), prepare=_as_php),
    "ruby": _tool("ruby --disable-gems -W0 -c {file}", suffixes=(".rb",), prepare=_without_options),
    "rust": _tool("rustfmt --edition 2021 --color never", "rustfmt --edition 2024 --color never"),
    "typescript": _tool(_TSC, suffixes=(".ts", ".tsx")),
}
