"""Finds the macros of C and C++ that stand where no name can: `API int f(void) NOTHROW;`.

Their definitions are in headers, so they are known by their spelling and their place. Inside a function such
a name is more likely a mistake, so there only a library's own, which begins with `_`, is taken as one.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from unfence.languages.sanitize import Replacement

_TOKEN = re.compile(r'\w++|"++|::|->|\S')
_NAME = re.compile(r"[^\W\d]\w*")
_MACRO = re.compile(r"[A-Z][A-Z\d_]{2,}|_[A-Z\d_]{3,}|__(?:try|catch|restrict|\w+__)")
_RESERVED = re.compile(r"_[_A-Z]\w+")
_LIBRARY_MACRO = re.compile(r"_+[A-Z]{2,}_[A-Z\d_]+|__(?:try|catch|extension__|restrict|attribute__)")
_TAKES_A_TYPE = re.compile(r"(?:__builtin_)?(?:va_arg|offsetof)|container_of|\w+_entry|[A-Z_][A-Z\d_]{2,}")
_TYPES = {"void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "bool", "auto"}
_SCOPES = {"struct", "class", "union", "namespace"}
_QUALIFIERS = {"const", "volatile", "noexcept", "override", "final"}
_SPECIFIERS = {"typedef", "extern", "static", "inline", "template", "using", "enum", "typename", "explicit"}
_SPECIFIERS |= {"virtual", "friend", "constexpr", "public", "private", "protected", "operator"}
_STATEMENTS = {"static_assert", "return", "if", "for", "while", "else"}
_KEYWORDS = _TYPES | _SCOPES | _QUALIFIERS | _SPECIFIERS | _STATEMENTS
_KEYWORDS |= {"new", "delete", "sizeof", "case", "throw", "goto"}
# What no type's name can stand before.
_BEGINNINGS = _TYPES | _SCOPES | _SPECIFIERS | _STATEMENTS | {"~"}
_BOUNDS = ("", ";", "{", "}")
_LONGEST_TYPE = 60


@dataclass
class _Scope:
    """What has been read of the present statement."""

    is_body: bool = False
    """It holds statements or values, and not declarations."""
    opens_declarations: bool = False
    has_value: bool = False
    brackets: int = 0


def macro_uses(bare: str) -> list[Replacement]:
    """Blanks for each use, named for the macro."""
    found = list(_TOKEN.finditer(bare))
    words = [token[0] for token in found] + [""] * 3
    closers = _closers(words)
    scopes, kept, blanks = [_Scope()], ["", ""], []
    at = 0
    while at < len(found):
        word, end = words[at], closers.get(at + 1, at) + 1
        stays = _what_stays(words, at, end, kept, scopes[-1])
        if stays is None and end > at + 1 and _TAKES_A_TYPE.fullmatch(word) and _holds_a_type(words, at, end):
            stays = "_()"
        if stays is None:
            _enter(word, kept[-1], scopes)
            kept.append(word)
            at += 1
        else:
            start, stop = found[at].start(), found[end - 1].end()
            blanks.append(Replacement(word, start, stop, stays.ljust(stop - start)))
            kept += _TOKEN.findall(stays)
            at = end
    return blanks


def _what_stays(words: list[str], at: int, end: int, kept: list[str], scope: _Scope) -> str | None:
    """Of a name and its arguments, which end before `end`. None if it may be an ordinary name."""
    (earlier, before), word, after = kept[-2:], words[at], words[end]
    is_macro = (_LIBRARY_MACRO if scope.is_body else _MACRO).fullmatch(word)
    # In small letters it is mostly a library's name for a variable or a type.
    if not is_macro and (scope.is_body or not _RESERVED.fullmatch(word)):
        return None
    begins = before in _BOUNDS or (before == ":" and earlier in _SPECIFIERS)
    has_arguments = end > at + 1
    if word in ("__try", "__catch", "__attribute__"):
        return ""
    if after in _BEGINNINGS or (begins and after in ("", "}") and not scope.is_body):
        return ""
    # After a function's parameters.
    if before in (")", "]", *_QUALIFIERS) and not (scope.brackets or scope.has_value):
        if before not in _QUALIFIERS or earlier in (")", *_QUALIFIERS):
            return ""
    if not is_macro:
        return None
    if _is_name(after) or after in _QUALIFIERS:
        follows_a_type = before in (*_TYPES, "*", "&") or _is_name(before)
        follows_a_type |= before == "}" and bool(_LIBRARY_MACRO.fullmatch(word))
        is_scope_named = before in _SCOPES and words[end + 1] in ("{", ":", "final")
        is_last = _MACRO.fullmatch(after) and words[end + 1] in (";", ",", ")", "=") and not follows_a_type
        if (follows_a_type and _is_name(after)) or is_scope_named or (_declares(words, end) and not is_last):
            return ""
    # It is a whole declaration, or gives the type of one.
    if has_arguments and (begins or before in _SPECIFIERS) and not scope.is_body:
        if after == ";" or after == "*" or _is_name(after):
            is_whole = _MACRO.fullmatch(after) and words[end + 1] != ";"
            return "int _" if after == ";" else "" if is_whole else word
    # After a variable, a namespace or a struct that has its name already.
    is_named = _is_name(before) and (earlier in (*_TYPES, "*", "}", "namespace") or _is_name(earlier))
    return "" if "_" in word and is_named and after in (";", ",", "=", ")", "{") else None


def _is_name(word: str) -> bool:
    return word not in _KEYWORDS and bool(_NAME.fullmatch(word))


def _declares(words: list[str], at: int) -> bool:
    """Whether a type and a name follow."""
    angles, has_type, before = 0, False, ""
    for word in words[at : at + _LONGEST_TYPE]:
        if word in _BOUNDS:
            break
        if word in ("<", ">") or angles:
            angles += (word == "<") - (word == ">")
        elif word in _BEGINNINGS or (_is_name(word) and has_type and before != "::"):
            return before != "::"
        elif _is_name(word):
            has_type = True
        elif word == "(" and _MACRO.fullmatch(before) and before.isupper():
            return True
        elif word not in ("::", "*", "&", *_QUALIFIERS):
            break
        before = word
    return False


def _holds_a_type(words: list[str], at: int, end: int) -> bool:
    """As an argument: `va_arg(list, char *)`."""
    inside = words[at + 1 : min(end, at + _LONGEST_TYPE)]
    return "{" not in inside and any(
        (word in _TYPES or word in _SCOPES or (after in (")", ",") and word == "*"))
        and (words[at].islower() or after in (")", ",", "*"))
        for word, after in pairwise(inside)
    )


def _enter(word: str, before: str, scopes: list[_Scope]) -> None:
    scope = scopes[-1]
    if word == "{":
        is_body = scope.is_body or scope.has_value or not scope.opens_declarations
        scopes[-1:] = _Scope(scope.is_body), _Scope(is_body)
    elif word == "}" and len(scopes) > 1:
        scopes.pop()
    elif word == ";":
        scopes[-1] = _Scope(scope.is_body)
    elif word in ("(", ")"):
        scope.brackets = max(0, scope.brackets + (1 if word == "(" else -1))
        scope.opens_declarations &= word == "(" or bool(scope.brackets)
    elif word in _SCOPES or (word[0] == '"' and before == "extern"):
        scope.opens_declarations, scope.has_value = before != "enum" and not scope.brackets, False
    elif word == "=" and not scope.brackets:
        scope.has_value = _is_name(before) or before == "]"
    elif word == ">":
        scope.has_value = False  # That was the default of a template's parameter.


def _closers(words: list[str]) -> dict[int, int]:
    """For each round bracket that is closed, where."""
    opened, closers = [], {}
    for at, word in enumerate(words):
        if word == "(":
            opened.append(at)
        elif word == ")" and opened:
            closers[opened.pop()] = at
    return closers
