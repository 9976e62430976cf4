"""From what a user gives as a target to its `Target`, through a bounded cache."""

from __future__ import annotations

import copyreg
import marshal
from collections.abc import Hashable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, get_args, overload

from unfence.schema.target_of import TargetOf
from unfence.targets.protocol import Target

if TYPE_CHECKING:
    from typing_extensions import TypeForm

T = TypeVar("T")

_MOST_TARGETS = 256
_targets: dict[Hashable, tuple[Target[Any], object]] = {}


@overload
def prepare(target: TargetOf[T]) -> TargetOf[T]: ...
@overload
def prepare(target: dict[str, Any] | None = None) -> TargetOf[Any]: ...
@overload
def prepare(target: TypeForm[T]) -> TargetOf[T]: ...
def prepare(target: Any = None) -> TargetOf[Any]:
    """The target with its validator or syntax check built, for use wherever a target is taken.

    Raises `TargetError` for one that cannot be used.
    """
    return prepared(target)


def prepared(target: object) -> Target[Any]:
    if isinstance(target, Target):
        return target
    key = target if isinstance(target, type) else _key(target)
    entry = _targets.get(key)
    if entry is None:
        if len(_targets) >= _MOST_TARGETS:
            for oldest in list(_targets)[: _MOST_TARGETS // 4]:
                _targets.pop(oldest, None)
        kind = target._kind if isinstance(target, TargetOf) else "data"
        # The target is kept so that no other object can take over an id in its key.
        entry = _targets[key] = import_module(f"unfence.targets.{kind}").target_for(target), target
        copyreg.pickle(type(entry[0]), lambda made: (prepared, (made.given,)))
    return entry[0]


def _key(target: object) -> Hashable:
    """By ordered content: `==` takes `{"const": 1}` for `{"const": True}`, and `A | B` for `B | A`."""
    if isinstance(target, dict):
        try:
            return marshal.dumps(target, 2)
        except ValueError:
            from unfence.schema.model import within_stack

            with within_stack():
                return repr(target)
    if target is None or isinstance(target, TargetOf):
        return target
    if type(target) in (str, int, float, bool):
        return repr(target)
    if arguments := get_args(target):
        return id(type(target)), _key(getattr(target, "__origin__", None)), *map(_key, arguments)
    return (id(target),)
