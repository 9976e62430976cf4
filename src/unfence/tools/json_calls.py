"""JSON in a call: its arguments, or an object that holds the name too."""

from __future__ import annotations

import re
from contextlib import suppress
from json import JSONDecoder
from typing import Any

from jiter import from_json

from unfence.data.fast import is_within_bounds
from unfence.data.syntax.escapes import may_hold_latex
from unfence.data.syntax.faults import Cut, Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.errors import Path, Problem, ReplyError
from unfence.reply.call_keys import ARGUMENT_KEYS, HOLDER_KEYS, ID_KEYS, IDLE_KEYS, NAME_KEYS
from unfence.reply.markers import any_of
from unfence.result import Repair
from unfence.tools.raw_call import CallSource, RawCall, ToolNames, field_of

NO_CALL = 'this is no call; write {"name": ..., "arguments": {...}}'
_WORDS_BESIDE = ("content", "text", "thought", "reasoning")

LIKE_A_CALL = re.compile(
    r"[\[\s]*+\{\s*+[\"']?(?:tool_?[cC]alls?|function_calls?|arguments"
    rf"|(?:{'|'.join(NAME_KEYS)})[\"']?\s*+:\s*+[\"'](?P<name>[^\"'\n]{{1,200}}+))[\"']"
)
CLOSER = re.compile(any_of("closes"))
_find_end = JSONDecoder().raw_decode
_STRAY_BRACE = re.compile(r"\s*+[}\]](?=[\s}\]]*+(?:[<`\[]|\Z)|[ }\]]*+\r?\n)")
_GOES_ON = re.compile(r"\s*+,?\s*+[\"'][^\"'\n]{0,200}+[\"']\s*+:|[^\n<\[{]{0,500}?\"\s*+}")


class BrokenJson(Exception):
    """JSON that cannot be read, with the part of it that can."""

    def __init__(self, fault: Unreadable, value: Any, reader: Reader) -> None:
        self.fault, self.value = fault, value
        self.place, self.read_to = reader.place, reader.pos


class _Unread(Place):
    """A part of valid JSON. To find where it stands takes much longer than to read it, so that waits."""

    __slots__ = ("path",)

    def __init__(self, start: int, end: int, path: Path = ()) -> None:
        self.start, self.end, self.path = start, end, path
        self.parts = self.body = None

    def nearest(self, path: Path) -> Place:
        return _Unread(self.start, self.end, self.path + path)


class Placer:
    """Finds the places that `read_json` left for later."""

    __slots__ = ("_max_depth", "_roots", "reply")

    def __init__(self, reply: str, max_depth: int) -> None:
        self.reply = reply
        self._max_depth = max_depth
        self._roots: dict[int, Place] = {}

    def placed(self, place: Place) -> Place:
        if not isinstance(place, _Unread):
            return place
        if place.start not in self._roots:
            reader = Reader((), self._max_depth, keep_latex=False)
            # Alone, since the text after it could cast doubt on where its last string ends.
            reader.read(self.reply[place.start : place.end], 0)
            self._roots[place.start] = _moved(reader.place, place.start)
        return self._roots[place.start].nearest(place.path)

    def arguments(self, call: RawCall, repairs: list[Repair], *, keep_latex: bool) -> tuple[Any, Place]:
        """Nothing stands for no arguments, and a string may hold their JSON. Raises `ReplyError`."""
        value, place = call.arguments, self.placed(call.place)
        text = value.strip() if isinstance(value, str) else None
        if value is None or value == [] or text in ("", "null"):
            return {}, place
        if not (text and text.startswith("{")):
            return value, place
        reader = Reader((), self._max_depth, keep_latex=keep_latex)
        try:
            reader.read(text, 0)
            if reader.pos < len(text):
                raise Unreadable(reader.pos, "text follows the arguments")
        except Unreadable as fault:
            message = "the arguments stop before they are complete" if type(fault) is Cut else fault.message
            raise ReplyError(fault.kind, [Problem.at(self.reply, place.start, message)], self.reply) from None
        repairs += (
            Repair(name, place.start) for name in ("json_in_string", *(r.name for r in reader.repairs))
        )
        return reader.value, place


def strict_json(body: str, max_depth: int) -> Any:
    """Raises `ValueError` if there is anything in it to repair or to refuse."""
    value = from_json(data := body.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
    if not is_within_bounds(value, data, max_depth):
        raise ValueError
    return value


def valid_json(source: CallSource, body: str, start: int) -> tuple[Any, Place]:
    if source.keep_latex and may_hold_latex(body):
        raise ValueError
    return strict_json(body, source.max_depth), _Unread(start, start + len(body))


def read_json(source: CallSource, start: int, *, marked: bool) -> tuple[Any, Place]:
    """The object or array at `start`. Raises `BrokenJson`."""
    text = source.text
    if source.all_json_valid:
        try:
            end = _find_end(text, start)[1]
            return valid_json(source, text[start:end], start)
        except (ValueError, RecursionError):
            # Each such error costs a pass over the reply.
            source.all_json_valid = False
    if marked:
        # A closing marker shows that the call is over, even if a bracket is missing.
        if source.next_closer < start:
            closer = CLOSER.search(text, start)
            source.next_closer = closer.start() if closer else len(text)
        if source.tried_closer < source.next_closer < len(text):
            with suppress(Unreadable):
                return read_part(source, start, source.next_closer, finished=True)
            # The marker is not this call's. It is not tried again, which keeps the time linear.
            source.tried_closer = source.next_closer
    reader = Reader((), source.max_depth, keep_latex=source.keep_latex)
    try:
        reader.read(text, start, finished=source.finished)
    except Unreadable as fault:
        raise BrokenJson(fault, _so_far(source, start, reader), reader) from None
    source.repairs += reader.repairs
    return reader.value, reader.place


def read_part(source: CallSource, start: int, end: int, *, finished: bool) -> tuple[Any, Place]:
    """The object or array that fills a part of the text. Raises `Unreadable`."""
    part = source.text[start:end].rstrip()
    reader = Reader((), source.max_depth, keep_latex=source.keep_latex)
    reader.read(part, 0, finished=finished)
    if reader.pos < len(part):
        raise Unreadable(start + reader.pos, "text follows the JSON")
    source.repairs += (Repair(each.name, each.offset + start) for each in reader.repairs)
    return reader.value, _moved(reader.place, start)


def _moved(root: Place, by: int) -> Place:
    places = [root]
    for place in places:
        place.start += by
        place.end += by
        place.body = place.body and (place.body[0] + by, place.body[1] + by)
        places += place.parts.values() if isinstance(place.parts, dict) else place.parts or ()
    return root


def end_of_json(source: CallSource, end: int) -> int:
    """Where reading goes on after the JSON of a call."""
    text = source.text
    while stray := _STRAY_BRACE.match(text, end):
        end = stray.end()
        source.repairs.append(Repair("stray_closer", end - 1))
    if _GOES_ON.match(text, end):
        raise Unreadable(end - 1, "the call closes here, but more of it follows")
    return end


def _so_far(source: CallSource, start: int, reader: Reader) -> Any:
    if source.more_may_come:
        with suppress(ValueError):
            return from_json(source.text[start:].encode(), partial_mode="trailing-strings")
    return reader.value


def calls_of(value: Any, place: Place, source: CallSource, *, marked: bool) -> list[RawCall] | None:
    """The calls that a value is made of. None if it is other data."""
    if type(value) is list:
        return _listed_calls(value, place, source, marked) if value or marked else None
    if type(value) is not dict:
        return None
    for key in NAME_KEYS:
        if type(value.get(key)) is str:
            call = _named_call(key, value, place, source, marked)
            return [call] if call else None
    if holder := next((key for key in HOLDER_KEYS if isinstance(value.get(key), dict | list)), None):
        return _held_calls(holder, value, place, source, marked)
    return _name_then_arguments([*value, *value.values()], place, source, next(iter(value), ""))


def words_beside(value: Any) -> str:
    """What the model says to its reader in the JSON that holds its calls."""
    if type(value) is not dict or value.keys().isdisjoint(HOLDER_KEYS):
        return ""
    return "\n".join(value[key] for key in _WORDS_BESIDE if type(value.get(key)) is str)


def are_forced_arguments(value: Any, names: ToolNames) -> bool:
    """Whether it is the arguments of the one tool that must be called, with no call around them."""
    if names.forced is None or type(value) is not dict:
        return False
    own = {key for key in value if field_of(names.shapes[names.forced], key)}
    others = value.keys() - own
    if any(type(value.get(key)) is str and names.offered(value[key]) for key in NAME_KEYS):
        return not others
    return bool(own or not value) and others.isdisjoint((*ARGUMENT_KEYS, *HOLDER_KEYS))


def _held_calls(
    holder: str, value: dict[str, Any], place: Place, source: CallSource, marked: bool
) -> list[RawCall] | None:
    calls = calls_of(value[holder], place.nearest((holder,)), source, marked=marked or holder != "function")
    if calls is None and holder != "function" and source.names.are_tools:
        raise Unreadable(place.start, NO_CALL)
    if calls is not None:
        _refuse_other_keys(value, place, {holder, "role", *_WORDS_BESIDE})
        if type(value[holder]) is dict and len(calls) == 1:
            calls[0].id = calls[0].id or _id_in(value)
    return calls


def _name_then_arguments(
    pair: list[Any], place: Place, source: CallSource, step: str | int
) -> list[RawCall] | None:
    """`["f", {...}]` or `{"f": {...}}`."""
    if [*map(type, pair)] == [str, dict] and source.names.offered(pair[0]):
        return [RawCall(pair[0], place.start, pair[1], place.nearest((step,)), in_json=True)]
    return None


def _listed_calls(items: list[Any], place: Place, source: CallSource, marked: bool) -> list[RawCall] | None:
    if pair := _name_then_arguments(items, place, source, 1):
        return pair
    calls: list[RawCall] = []
    other = None
    for index, item in enumerate(items):
        item_place = place.nearest((index,))
        if (inside := calls_of(item, item_place, source, marked=marked)) is None:
            other = other or item_place
        else:
            calls += inside
    if other and calls:
        raise Unreadable(other.start, 'an item among the calls is no call; give it "name" and "arguments"')
    return None if other else calls


def _named_call(
    name_key: str, value: dict[str, Any], place: Place, source: CallSource, marked: bool
) -> RawCall | None:
    name = value[name_key]
    for holder in ARGUMENT_KEYS:
        if holder in value and (holder == "arguments" or not _is_own_argument(holder, name, value, source)):
            break
    else:
        return _flat_call(name_key, value, place, source, marked)
    if not (marked or source.names.offered(name) or _has_form_of_call(value, name_key, holder)):
        return None
    call = RawCall(name, place.start, value[holder], place.nearest((holder,)), None, True)
    if len(value) > 2:
        _refuse_other_keys(value, place, {name_key, holder})
        call.id = _id_in(value)
    if _is_definition(call.arguments) and not field_of(source.names.shape_of(name), "properties"):
        message = f"this is the definition of {show(name)}; give values as its arguments"
        raise Unreadable(place.start, message, "invalid")
    return call


def _has_form_of_call(value: dict[str, Any], name_key: str, holder: str) -> bool:
    """With no marker and no known name, only its keys tell a call from data."""
    if value.keys() - IDLE_KEYS != {name_key, holder} or (name_key == "action" and holder != "arguments"):
        return False
    return name_key == "name" or type(value[holder]) is dict


def _is_definition(arguments: Any) -> bool:
    return type(arguments) is dict and "properties" in arguments and arguments.get("type") == "object"


def _is_own_argument(key: str, name: str, value: dict[str, Any], source: CallSource) -> bool:
    """Whether a key such as `input` is one of the tool's parameters, and not what holds them."""
    if type(value[key]) is dict or (type(value[key]) is str and value[key].lstrip().startswith("{")):
        return False
    return field_of(source.names.shape_of(name), key) is not None


def _flat_call(
    name_key: str, value: dict[str, Any], place: Place, source: CallSource, marked: bool
) -> RawCall | None:
    """The arguments, if there are any, stand beside the name."""
    name = value[name_key]
    shape, offered = source.names.shape_of(name), source.names.offered(name)
    own = {key: each for key, each in value.items() if key != name_key and field_of(shape, key)}
    if not (marked or (offered and (own or value.keys() - IDLE_KEYS == {name_key}))):
        return None
    if offered:
        _refuse_other_keys(value, place, {name_key, *own})
    if own:
        source.repairs.append(Repair("flat_arguments", place.start))
    return RawCall(name, place.start, own, place, _id_in(value | dict.fromkeys(own)), True)


def _refuse_other_keys(value: dict[str, Any], place: Place, known: set[str]) -> None:
    """Such a key may be an argument in the wrong place."""
    for key, each in value.items():
        if key not in known and key not in IDLE_KEYS and each is not None:
            message = f'{show(key)} is no key of a call; put every argument under "arguments"'
            raise Unreadable(place.nearest((key,)).start, message)


def _id_in(value: dict[str, Any]) -> str | None:
    return next((str(value[key]) for key in ID_KEYS if type(value.get(key)) in (str, int)), None) or None
