"""The targets and annotations that unfence adds to Pydantic's types and JSON Schema."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from unfence.errors import TargetError
from unfence.schema.target_of import TargetOf

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler
    from pydantic_core import CoreSchema

MARK = "unfence"
"""The key under which a field's `Code`, `Quoted` or `Synonyms` stands in its core schema's metadata."""


class _FieldMark:
    """In `Annotated`, leaves itself where the target's shape is read from."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        from pydantic_core import core_schema

        schema: Any = handler(source)
        nullable = schema["type"] == "nullable"
        # A wrapper of its own, since an enum's schema is shared by every field of that type. It goes inside
        # "or null", or a constraint that follows it would be applied to null.
        inner = schema["schema"] if nullable else schema
        marked = core_schema.no_info_after_validator_function(_same, inner, metadata={MARK: self})
        return core_schema.nullable_schema(marked) if nullable else marked


def _same(value: object) -> object:
    return value


@dataclass(frozen=True)
class Compiler:
    """A program that checks syntax and fails on an error: `Compiler(["luac", "-p", "{file}"])`.

    `{file}` stands for a file that holds the code; without it, the code is the program's standard input.
    """

    command: Sequence[str]
    _: KW_ONLY
    suffix: str = ""
    """Of that file's name, such as ".lua"."""
    timeout: float = 10.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "command", command_words(self.command, self.timeout))


def command_words(command: Sequence[str], timeout: float) -> tuple[str, ...]:
    if isinstance(command, str) or not command:
        raise TargetError(f'a command is a list of words, such as ["luac", "-p"]; got {command!r}')
    if not timeout > 0:
        raise TargetError(f"timeout takes a number of seconds above 0; got {timeout!r}")
    return tuple(map(str, command))


@dataclass(frozen=True)
class Code(_FieldMark, TargetOf[str]):
    """Source code that passes its language's gate: a target, or `Annotated[str, Code(...)]` on a field."""

    _kind = "code"

    language: str
    _: KW_ONLY
    defines: Sequence[str] = ()
    dialect: str | None = None
    ddl: str | None = None
    queries_only: bool = False
    allow_elided: bool = False
    gate: bool = True
    compiler: bool | Compiler = False
    """The language's own tool is the gate, or the one given."""
    connection: Any = None
    """A DB-API connection to SQLite or PostgreSQL, which gives the tables and judges each query."""

    def __post_init__(self) -> None:
        names = (self.defines,) if isinstance(self.defines, str) else tuple(self.defines)
        object.__setattr__(self, "defines", names)


@dataclass(frozen=True, kw_only=True)
class Quoted(_FieldMark):
    """A string or number that must stand in the source: `Annotated[str, Quoted()]`."""

    or_null: bool = False
    """Null takes the place of a value that does not, as the repair `not_in_source`."""


class Synonyms(_FieldMark):
    """Other spellings of an enum's values: `Annotated[Severity, Synonyms({"severe": "high"})]`."""

    def __init__(self, spellings: Mapping[str, object]) -> None:
        self.spellings = dict(spellings)

    def __repr__(self) -> str:
        return f"Synonyms({self.spellings!r})"
