"""The targets and annotations that unfence adds to Pydantic's types and JSON Schema."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

from unfence.errors import TargetError
from unfence.schema.nodes import AFTER, DATE_ORDER, DECIMAL_MARK, QUOTED, Node
from unfence.schema.target_of import TargetOf

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler
    from pydantic_core import CoreSchema

MARK = "unfence"
"""The key under which a field's annotation, such as `Quoted`, stands in its core schema's metadata."""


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

    def keywords(self) -> Node:
        """The same in a JSON Schema, which is what a log keeps of a type."""
        return {}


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
    """Source code that passes its syntax check: a target, or `Annotated[str, Code(...)]` on a field."""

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
    """The language's own tool checks the syntax, or the one given."""
    connection: Any = None
    """A DB-API connection to SQLite or PostgreSQL, which gives the tables and checks each query."""

    def __post_init__(self) -> None:
        names = (self.defines,) if isinstance(self.defines, str) else tuple(self.defines)
        object.__setattr__(self, "defines", names)


@dataclass(frozen=True, kw_only=True)
class Quoted(_FieldMark):
    """A string, number or date that must stand in the source: `Annotated[str, Quoted()]`."""

    or_null: bool = False
    """Null takes the place of a value that does not, as the repair `not_in_source`."""

    def keywords(self) -> Node:
        return {QUOTED: "or_null" if self.or_null else True}


@dataclass(frozen=True)
class After(_FieldMark):
    """The words after which a reply gives its answer: `Annotated[int, After("[RESULT]")]`."""

    cue: str

    def __post_init__(self) -> None:
        if not (isinstance(self.cue, str) and self.cue.strip()):
            raise TargetError(f'a cue is the words before the answer, such as "Score:"; got {self.cue!r:.80}')

    def keywords(self) -> Node:
        return {AFTER: self.cue}


@dataclass(frozen=True)
class DateOrder(_FieldMark):
    """How to read a date such as 03/04/2020: `Annotated[date, DateOrder("DMY")]` takes the day first."""

    order: Literal["DMY", "MDY"]

    def __post_init__(self) -> None:
        if self.order not in ("DMY", "MDY"):
            raise TargetError(f'the order of a date is "DMY" or "MDY"; got {self.order!r:.80}')

    def keywords(self) -> Node:
        return {DATE_ORDER: self.order}


@dataclass(frozen=True)
class DecimalMark(_FieldMark):
    """How to read a number such as 1,250: with `Annotated[float, DecimalMark(",")]` it is 1.25."""

    mark: Literal[".", ","]

    def __post_init__(self) -> None:
        if self.mark not in (".", ","):
            raise TargetError(f'a decimal mark is "." or ","; got {self.mark!r:.80}')

    def keywords(self) -> Node:
        return {DECIMAL_MARK: self.mark}


class Synonyms(_FieldMark):
    """Other words for an enum's values, or for None: `Annotated[Severity, Synonyms({"severe": "high"})]`."""

    def __init__(self, spellings: Mapping[str, object]) -> None:
        self.spellings = dict(spellings)

    def __repr__(self) -> str:
        return f"Synonyms({self.spellings!r})"
