"""JSON in a call: its arguments, or an object that holds the name too."""

from __future__ import annotations

import re
from contextlib import suppress
from json import JSONDecoder
from typing import Any

from jiter import from_json

from unfence.data.fast import is_within_bounds
from unfence.data.syntax.escapes import may_hold_latex
from unfence.data.syntax.faults import Unreadable
from unfence.data.syntax.json_reader import Reader
from unfence.data.syntax.place import Place
from unfence.data.values import show
from unfence.errors import Path
from unfence.result import Repair
from unfence.tools.dialects import CLOSER
from unfence.tools.written import Page, WrittenCall, field_of

_NAME_KEYS = (
    "name",
    "tool_name",
    "toolName",
    "tool",
    "function",
    "function_name",
    "action",
    "recipient_name",
)
_ARGUMENT_KEYS = (
    *("arguments", "parameters", "args", "input", "action_input", "tool_input", "params"),
    *("tool_args", "tool_arguments", "kwargs"),
)
_ID_KEYS = ("call_id", "id", "tool_call_id")
_IDLE_KEYS = frozenset({*_ID_KEYS, "type", "index", "status"})
_HOLDERS = (
    "tool_calls",
    "function_calls",
    "tool_call",
    "function_call",
    "functionCall",
    "function",
    "tool_uses",
)
_WORDS_BESIDE = ("content", "text", "thought", "reasoning")

LIKE_A_CALL = re.compile(
    r"[\[\s]*+\{\s*+[\"']?(?:tool_calls?|function_calls?|arguments"
    rf"|(?:{'|'.join(_NAME_KEYS)})[\"']?\s*+:\s*+[\"'](?P<name>[^\"'\n]{{1,200}}+))[\"']"
)
_CLOSER = re.compile(CLOSER)
_find_end = JSONDecoder().raw_decode
_STRAY_BRACE = re.compile(r"\s*+[}\]](?=[\s}\]]*+(?:[<`\[]|\Z)|[ }\]]*+\r?\n)")
_GOES_ON = re.compile(r"\s*+,?\s*+[\"'][^\"'\n]{0,200}+[\"']\s*+:|[^\n<\[{]{0,500}?\"\s*+}")


class Broken(Exception):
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
            reader.read(self.reply, place.start)
            self._roots[place.start] = reader.place
        return self._roots[place.start].nearest(place.path)


def read_json(page: Page, start: int, *, marked: bool) -> tuple[Any, Place]:
    """The object or array at `start`. Raises `Broken`."""
    text = page.text
    if page.all_json_valid:
        try:
            end = _find_end(text, start)[1]
            body = text[start:end]
            value = from_json(data := body.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
            if not may_hold_latex(body) and is_within_bounds(value, data, page.max_depth):
                return value, _Unread(start, end)
        except (ValueError, RecursionError):
            # Each such error costs a pass over the reply.
            page.all_json_valid = False
    if marked:
        # A closing marker shows that the call is over, even if a bracket is missing.
        if page.next_closer < start:
            closer = _CLOSER.search(text, start)
            page.next_closer = closer.start() if closer else len(text)
        if page.tried_closer < page.next_closer < len(text):
            with suppress(Unreadable):
                return read_part(page, start, page.next_closer, finished=True)
            # The marker is not this call's. It is not tried again, which keeps the time linear.
            page.tried_closer = page.next_closer
    reader = Reader((), page.max_depth, keep_latex=page.repair)
    try:
        reader.read(text, start, finished=page.finished)
    except Unreadable as fault:
        raise Broken(fault, _so_far(page, start, reader), reader) from None
    page.repairs += reader.repairs
    return reader.value, reader.place


def read_part(page: Page, start: int, end: int, *, finished: bool) -> tuple[Any, Place]:
    """The object or array that fills a part of the text. Raises `Unreadable`."""
    part = page.text[start:end].rstrip()
    reader = Reader((), page.max_depth, keep_latex=page.repair)
    reader.read(part, 0, finished=finished)
    if reader.pos < len(part):
        raise Unreadable(start + reader.pos, "text follows the JSON")
    places = [reader.place]
    for place in places:
        place.start += start
        place.end += start
        place.body = place.body and (place.body[0] + start, place.body[1] + start)
        places += place.parts.values() if isinstance(place.parts, dict) else place.parts or ()
    page.repairs += (Repair(each.name, each.offset + start) for each in reader.repairs)
    return reader.value, reader.place


def end_of_json(page: Page, end: int) -> int:
    """Where reading goes on after the JSON of a call."""
    text = page.text
    if end == len(text) or text[end] == "<":
        return end
    while stray := _STRAY_BRACE.match(text, end):
        end = stray.end()
        page.repairs.append(Repair("stray_closer", end - 1))
    if _GOES_ON.match(text, end):
        raise Unreadable(end - 1, "the call closes here, but more of it follows")
    return end


def _so_far(page: Page, start: int, reader: Reader) -> Any:
    if page.more_may_come:
        with suppress(ValueError):
            return from_json(page.text[start:].encode(), partial_mode="trailing-strings")
    return reader.value


def calls_in(value: Any, place: Place, page: Page, *, marked: bool) -> tuple[list[WrittenCall], str] | None:
    """The calls that a value is made of, and the text beside them. None if it is other data."""
    if type(value) is dict and not ("name" in value and len(value) == 2 and "arguments" in value):
        holder = next((key for key in _HOLDERS if isinstance(value.get(key), dict | list)), None)
        if holder and not any(isinstance(value.get(key), str) for key in _NAME_KEYS):
            words = [value[key] for key in _WORDS_BESIDE if isinstance(value.get(key), str)]
            inner = calls_in(
                value[holder], place.nearest((holder,)), page, marked=holder != "function" or marked
            )
            if inner is None:
                return None
            _refuse_other_keys(value, place, {holder, "role", *_WORDS_BESIDE})
            if isinstance(value[holder], dict) and len(inner[0]) == 1:
                inner[0][0].id = inner[0][0].id or _id_in(value)
            return inner[0], "\n".join(words)
    if type(value) is dict:
        call = _call(value, place, page, marked)
        return ([call], "") if call else None
    if type(value) is not list or not (value or marked):
        return None
    if len(value) == 2 and type(value[0]) is str and type(value[1]) is dict and page.names.offered(value[0]):
        return [WrittenCall(value[0], place.start, value[1], place.nearest((1,)), in_json=True)], ""
    calls: list[WrittenCall] = []
    other = None
    for index, item in enumerate(value):
        item_place = place.nearest((index,))
        if (found := calls_in(item, item_place, page, marked=marked)) is None:
            other = other or item_place
        else:
            calls += found[0]
    if other and calls:
        raise Unreadable(other.start, 'an item among the calls is no call; give it "name" and "arguments"')
    return None if other else (calls, "")


def _call(value: dict[str, Any], place: Place, page: Page, marked: bool) -> WrittenCall | None:
    for name_key in _NAME_KEYS:
        if type(name := value.get(name_key)) is str:
            break
    else:
        if len(value) == 1:
            [(name, arguments)] = value.items()
            if type(arguments) is dict and page.names.offered(name):
                return WrittenCall(name, place.start, arguments, place.nearest((name,)), in_json=True)
        return None
    for holder in _ARGUMENT_KEYS:
        if holder in value and (holder == "arguments" or not _is_own_argument(holder, name, value, page)):
            if len(value) > 2:
                if not (
                    marked or page.names.offered(name) or value.keys() - _IDLE_KEYS == {name_key, holder}
                ):
                    return None
                _refuse_other_keys(value, place, {name_key, holder})
            elif name_key == "action" and not (marked or holder == "arguments" or page.names.offered(name)):
                return None
            elif name_key != "name" and not (
                marked or type(value[holder]) is dict or page.names.offered(name)
            ):
                return None
            if _is_definition(value[holder]) and not field_of(page.names.shape_of(name), "properties"):
                message = f"this is the definition of {show(name)}; give values as its arguments"
                raise Unreadable(place.start, message, "invalid")
            call_id = _id_in(value) if len(value) > 2 else None
            return WrittenCall(name, place.start, value[holder], place.nearest((holder,)), call_id, True)
    return _flat_call(name_key, value, place, page, marked)


def _is_definition(arguments: Any) -> bool:
    return type(arguments) is dict and "properties" in arguments and arguments.get("type") == "object"


def _is_own_argument(key: str, name: str, value: dict[str, Any], page: Page) -> bool:
    """Whether a key such as `input` is one of the tool's parameters, and not what holds them."""
    if type(value[key]) is dict or (type(value[key]) is str and value[key].lstrip().startswith("{")):
        return False
    return field_of(page.names.shape_of(name), key) is not None


def _flat_call(
    name_key: str, value: dict[str, Any], place: Place, page: Page, marked: bool
) -> WrittenCall | None:
    """The arguments, if there are any, stand beside the name."""
    name = value[name_key]
    shape = page.names.shape_of(name)
    own = {key for key in value if key != name_key and field_of(shape, key)}
    if not marked and not (page.names.offered(name) and (own or value.keys() - _IDLE_KEYS == {name_key})):
        return None
    if page.names.offered(name):
        _refuse_other_keys(value, place, {name_key, *own})
    if own:
        page.repairs.append(Repair("flat_arguments", place.start))
    arguments = {key: each for key, each in value.items() if key in own}
    call_id = _id_in({key: each for key, each in value.items() if key not in own})
    return WrittenCall(name, place.start, arguments, place, call_id, True)


def _refuse_other_keys(value: dict[str, Any], place: Place, known: set[str]) -> None:
    """Such a key may be an argument in the wrong place."""
    for key, each in value.items():
        if key not in known and key not in _IDLE_KEYS and each is not None:
            message = (
                f'{show(key)} is no key of a call; write "name", and put every argument under "arguments"'
            )
            raise Unreadable(place.nearest((key,)).start, message)


def _id_in(value: dict[str, Any]) -> str | None:
    return next((str(value[key]) for key in _ID_KEYS if type(value.get(key)) in (str, int)), None) or None
