"""The texts of the latest answers, by their ids, which cannot be guessed.

With its defaults, Vercel's AI SDK sends an earlier answer back as an `item_reference`, without its words.
"""

from __future__ import annotations

from collections import OrderedDict

_MOST_TEXTS = 1024
_KEPT: OrderedDict[str, str] = OrderedDict()


def keep(id: str, text: str) -> None:
    _KEPT[id] = text
    if len(_KEPT) > _MOST_TEXTS:
        _KEPT.popitem(last=False)


def kept(id: str) -> str | None:
    if id in _KEPT:
        _KEPT.move_to_end(id)
    return _KEPT.get(id)
