"""A type, a JSON Schema or None as a target."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property, partial
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Union, get_args, get_origin

from unfence.data.coerce.coercer import Coercer
from unfence.data.coerce.items import ItemCoercer
from unfence.data.coerce.locate import as_dumped, locate_clean
from unfence.data.coerce.validate import AnyJson, TypeValidator, Validator
from unfence.data.fast import changes_in
from unfence.data.reader import DataReader
from unfence.errors import Path, TargetError
from unfence.reply.call_hint import may_follow_a_name, scan_may_hold_calls
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.reply.reply import Reply
from unfence.result import Limits, Locate, Span, Trail
from unfence.schema.annotations import Code
from unfence.schema.export import json_schema_of
from unfence.targets.prepare import prepared
from unfence.targets.protocol import NOT_QUICK, Target
from unfence.targets.stored import StoredTarget

if TYPE_CHECKING:
    from unfence.reply.growing import Preview
    from unfence.schema.flatten import Flat
    from unfence.tools.as_wrapper import CallsAsWrappers

_WRITTEN = ("integer", "number", "decimal", "time")


class DataTarget(Target[Any]):
    def __init__(self, given: Any, reader: DataReader) -> None:
        super().__init__(given)
        self.reader = reader
        self.is_json = reader.cue is None
        self.needs_source = reader.coercer.needs_source
        self.converts = not any(each.strict for each in reader.shape.everything() if each.kind in _WRITTEN)
        self._items = ItemCoercer(reader.coercer)
        fields = [each for shape in reader.shape.everything() for each in shape.fields]
        self._names_matter = sum(each.kind == "object" for each in reader.shape.alternatives) > 1
        self._may_rename = (
            any(each.keys != (each.dumped_as,) for each in fields) and not reader.validator.plain
        )

    def read(self, outline: Outline, reading: Reading, trail: Trail) -> Any:
        may_call = self._names_matter or scan_may_hold_calls(outline)
        value = (self._calls if may_call else self.reader).read(outline, reading, trail)
        trail.locate = self.in_final_paths(trail.locate)
        return value

    def item(self, path: Path, value: Any, reading: Reading) -> Any:
        return self._items.coerce(path, value, reading)

    def read_quickly(self, reply: str, context: Any, limits: Limits, trail: Trail | None) -> Any:
        clean = self.reader.read_clean(reply, context, limits)
        if clean is None:
            return NOT_QUICK
        value, start, end, has_changes = clean
        if start and may_follow_a_name(reply, start):
            return NOT_QUICK
        if self._names_matter and reply[:start] not in ("", "```json\n"):
            return NOT_QUICK
        if trail is not None:
            trail.span = Span(start, end)
            trail.locate = self.in_final_paths(partial(locate_clean, reply, start, limits.depth))
            trail.locate_can_wait = True
            trail.later = partial(changes_in, reply, start, limits.depth) if has_changes else None
        return value

    def text_of(self, reply: Reply) -> str | None:
        return self._calls.text_of(reply) if reply.calls else reply.text

    def preview(self, limits: Limits) -> Preview:
        from unfence.data.preview import JsonPreview

        return JsonPreview(self.reader.expected, limits.depth)

    @cached_property
    def schema(self) -> dict[str, Any] | None:
        from unfence.schema.named_members import with_named_members

        # With a cue, a grammar would forbid the reasons.
        schema = None if self.reader.cue else json_schema_of(self.given)
        if schema and not self.reader.validator.plain:
            schema = with_named_members(schema, self.reader.shape)
        return schema

    def instructions(self) -> str:
        cue = self.reader.cue
        return cue.instructions(json_schema_of(self.given)) if cue else "Answer with JSON only."

    def flattened(self) -> Target[Any]:
        return self._flat

    def stored(self) -> StoredTarget:
        return self._stored

    def in_final_paths(self, locate: Locate | None) -> Locate | None:
        """From the paths of the fitted value to those of the validated one."""
        return partial(as_dumped, locate, self.reader.shape) if locate and self._may_rename else locate

    @cached_property
    def _calls(self) -> CallsAsWrappers:
        from unfence.tools.as_wrapper import CallsAsWrappers

        return CallsAsWrappers(self.reader)

    @cached_property
    def _flat(self) -> Target[Any]:
        from unfence.targets.flat import flat_reader

        flat = None if self.schema is None else flat_reader(self.given, self.reader)
        return _FlatTarget(self, *flat) if flat else self

    @cached_property
    def _stored(self) -> StoredTarget:
        if self.given is None:
            return StoredTarget("any", "any JSON", None)
        if isinstance(schema := self.given, dict):
            fields = schema.get("properties")
            name = f"{{{', '.join(fields)}}}" if isinstance(fields, dict) else schema.get("type", "schema")
            return StoredTarget.of("schema", str(schema.get("title") or name), schema)
        definition = None
        with suppress(TargetError):
            definition = json_schema_of(self.given)
        return StoredTarget.of("type", _name_of(self.given), definition)


class _FlatTarget(DataTarget):
    def __init__(self, nested: DataTarget, reader: DataReader, flat: Flat) -> None:
        super().__init__(nested.given, reader)
        self.schema = flat.schema
        self._layout = flat.layout
        self._nested = nested

    def in_final_paths(self, locate: Locate | None) -> Locate | None:
        from unfence.targets.flat import locate_nested

        return self._nested.in_final_paths(locate and partial(locate_nested, self._layout, locate))


def target_for(given: object) -> DataTarget:
    validator = _validator_for(given)
    reader = DataReader(Coercer(validator, _read_code_field))
    for code in reader.code_fields:
        prepared(code)
    # The validator's copy of a schema, since the caller may change the dict.
    return DataTarget(given if validator.schema is None else validator.schema, reader)


def restored(definition: dict[str, Any]) -> dict[str, Any]:
    return definition


def _read_code_field(code: Code, text: str, repair: bool, trail: Trail) -> str:
    from unfence.targets.code import CodeTarget

    target = prepared(code)
    assert isinstance(target, CodeTarget)
    return target.reader.read_field(text, repair=repair, trail=trail)


def _name_of(hint: object) -> str:
    """Without modules and annotations, whose text may hold an address that differs in each process."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _name_of(arguments[0])
    if origin in (Union, UnionType):
        return " | ".join(map(_name_of, arguments))
    if origin is not None and arguments:
        return f"{_name_of(origin)}[{', '.join(map(_name_of, arguments))}]"
    return "None" if hint is type(None) else str(getattr(hint, "__name__", repr(hint)))


def _validator_for(target: object) -> Validator:
    if target is None:
        return AnyJson()
    if not isinstance(target, dict):
        return TypeValidator(target)
    from unfence.data.coerce.schema_validator import SchemaValidator

    return SchemaValidator(target)
