"""Comments and bare words that stand where items should. Their place decides, so any language is alike."""

from __future__ import annotations

import re
from typing import NamedTuple

from unfence.data.syntax.faults import Unreadable
from unfence.data.values import show
from unfence.reply import phrases
from unfence.reply.patterns import lazy_regex

_DOTS = lazy_regex(r"\W{1,3}\s*+(?:\.\.\.|…)")
_LINE_ENDS = lazy_regex(r"[^\S\n]*+\n")
_LOOK_BACK = 200


class Comment(NamedTuple):
    offset: int
    items_before: int
    after_comma: bool
    is_remark: bool
    """It belongs to what stands before it on its line."""


def read_comment(match: re.Match[str], items_before: int, *, after_comma: bool) -> Comment:
    text, start = match.string, match.start()
    if _DOTS.match(match[0]) or phrases.says("items_left_out", match[0]):
        raise left_out(start)
    own_line = text[max(0, start - _LOOK_BACK) : start].rstrip(" \t").endswith("\n")
    follows_item = items_before > 0 and not after_comma
    is_remark = not own_line and (follows_item or _LINE_ENDS.match(text, match.end()) is not None)
    return Comment(start, items_before, after_comma, is_remark)


def check_comments(comments: list[Comment], size: int, in_object: bool, comma_promises: bool) -> None:
    """A comment in an item's place is allowed only where every item has one, as a heading or a remark.

    `comma_promises`: a comma shows that an item was to follow, unless trailing ones are a habit.
    """
    headed = {each.items_before for each in comments if not each.is_remark}
    remarked = {each.items_before for each in comments if each.is_remark and each.items_before}
    for comment in comments:
        is_last = comment.items_before == size
        if not comment.is_remark:
            in_place = is_last or not (in_object or len(headed) == size)
        else:
            all_remarked = size > 1 and len(remarked) == size
            in_place = not size or (is_last and comment.after_comma and comma_promises and not all_remarked)
        if in_place:
            raise left_out(comment.offset)


def check_bare_items(bare: dict[int, int], items: list[object], *, is_tuple: bool, is_root: bool) -> None:
    """`bare`: the offsets of the items without quotes, by index. A list must be written so throughout."""
    index = max(bare)
    word = str(items[index])
    has_marked = any(at not in bare and isinstance(item, str | list | dict) for at, item in enumerate(items))
    if is_tuple and index < len(items) - 1:
        return
    is_alone = len(items) == 1 and not is_root
    if has_marked or 0 not in bare or is_alone:
        raise Unreadable(bare[index], f"{show(word)} is no item; write every item, a string in double quotes")
    check_last_item(word, bare[index])


def check_last_item(word: str, offset: int) -> None:
    """Where no item has quotes, only its words can show that the last one is none."""
    if phrases.pattern("items_left_out").fullmatch(word.strip(".… ")):
        raise Unreadable(offset, f"{show(word)} is no item; write every item")


def left_out(offset: int) -> Unreadable:
    return Unreadable(offset, "a comment stands where values should; write them all, and no comments")
