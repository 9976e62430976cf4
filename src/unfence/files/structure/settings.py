"""The entries of files of settings: YAML, TOML, INI, .env, requirements and lists of patterns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from unfence.checks.base import LONGEST_CODE
from unfence.files.structure.brackets import keyed
from unfence.files.structure.entry import FileEntry
from unfence.languages import without_literals

if TYPE_CHECKING:
    from ruamel.yaml.events import Event

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_TABLE = re.compile(r"\[(\[?)[^\n]+\]")
_TOML_KEY = re.compile(r"([^=\n]+?) *+= *+")
_TOML_MARK = re.compile(r"[][{}\n]|\Z")
# A value goes on in the lines that are indented further than its key.
_INI_LINE = re.compile(
    r"^(?P<indent>[ \t]*+)(?:[#;].*|(?P<entry>\[(?P<section>.+)\]"
    r"|(?P<key>[^\s=:][^=:\n]*+)(?:[=:].*(?P<more>(?>(?:\n++(?P=indent)[ \t]++\S.*)*)))?))",
    re.MULTILINE,
)
_ENV_LINE = re.compile(
    r"""[#!].*|(?P<entry>(?:export )?(?P<key>[\w.-]++)[ ]*+[=:][ ]*+"""
    r"""(?>(?:"(?:[^"\\]|\\[\s\S])*"|'[^']*'|\\\n|[ ]*+(?<![ ](?=\#))\S)*))|(?P<other>\S)"""
)
_REQUIREMENT = re.compile(r"[A-Za-z\d][\w.-]*+(?=\s*+(?:[\[<>=!~;@]|\Z))")
_PINNED = re.compile(r"#.*|(?P<entry>(?>(?:\\\n|[ \t]*+(?<![ \t](?=#))\S)+))")


def yaml_entries(text: str) -> list[FileEntry]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(text) > LONGEST_CODE:
        raise ValueError("it is too long")
    try:
        events = YAML(typ="safe", pure=True).parse(text)
        documents = [_node(next(events), events, text) for each in events if _is(each, "DocumentStart")]
    except (YAMLError, KeyError, AssertionError, OverflowError) as error:
        raise ValueError(str(error)) from None
    documents = [document for document in documents if document.end > document.start]
    if len(documents) == 1 and documents[0].children and not documents[0].commas:
        return list(documents[0].children)
    return [replace(document, role="value") for document in documents]


def _is(event: Event, *kinds: str) -> bool:
    return type(event).__name__.removesuffix("Event") in kinds


def _node(event: Event, events: Iterator[Event], text: str) -> FileEntry:
    start, end = event.start_mark.index, event.end_mark.index
    if not _is(event, "MappingStart", "SequenceStart"):
        end = start + len(text[start:end].rstrip())
        is_a_block = getattr(event, "style", None) == "|"
        return FileEntry("value", None, start, end, _lines(text, start, end)[1:] if is_a_block else ())
    is_a_mapping, in_brackets = _is(event, "MappingStart"), bool(getattr(event, "flow_style", False))
    children = []
    while not _is(event := next(events), "MappingEnd", "SequenceEnd"):
        child = replace(_node(event, events, text), role="value")
        if is_a_mapping:
            value = _node(next(events), events, text)
            last = value.end if value.end > value.start else text.find(":", child.end) + 1
            child = replace(
                value, name=text[child.start : child.end].strip("\"'"), start=child.start, end=last
            )
        children.append(child)
    end = event.end_mark.index if in_brackets else children[-1].end
    return FileEntry("group" if is_a_mapping else "value", None, start, end, children, in_brackets)


def toml_entries(text: str) -> list[FileEntry]:
    bare = without_literals(text, "toml")
    found, position = [], 0
    while line := _LINE.search(bare, position):
        start, position = line.span()
        if table := _TABLE.fullmatch(line[0]):
            name = None if table[1] else "".join(text[start:position].split())
            found.append(FileEntry("group", name, start, position))
            continue
        if not (key := _TOML_KEY.match(bare, start)):
            raise ValueError("a line is neither a table nor a key")
        depth = 0
        for mark in _TOML_MARK.finditer(bare, key.end()):
            depth += (mark[0] in ("[", "{")) - (mark[0] in ("]", "}"))
            if not depth and not mark[0].strip():
                break
        position = start + len(bare[start : mark.start()].rstrip())
        found.append(keyed(text[start : key.end(1)].strip("\"'"), start, position, key.end(), text, bare))
    return _in_tables(found)


def ini_entries(text: str) -> list[FileEntry]:
    return _in_tables(
        [
            FileEntry("group", f"[{line['section']}]", *line.span("entry"))
            if line["section"]
            else FileEntry(
                "value", line["key"].strip(), *line.span("entry"), _lines(text, *line.span("more"))
            )
            for line in _INI_LINE.finditer(text)
            if line["entry"]
        ]
    )


def env_entries(text: str) -> list[FileEntry]:
    lines = list(_ENV_LINE.finditer(text))
    if any(line["other"] for line in lines):
        raise ValueError("a line sets no key")
    return [FileEntry("value", line["key"], *line.span()) for line in lines if line["entry"]]


def requirement_entries(text: str) -> list[FileEntry]:
    """Each is named for its package. An option or an address is its own name."""
    found = []
    for line in _PINNED.finditer(text):
        if line["entry"]:
            package = _REQUIREMENT.match(line[0])
            name = re.sub(r"[_.]", "-", package[0].lower()) if package else line[0]
            found.append(FileEntry("value", name, *line.span()))
    return found


def pattern_entries(text: str) -> list[FileEntry]:
    return [FileEntry("value", line[0], *line.span()) for line in _LINE.finditer(text) if line[0][0] != "#"]


def _lines(text: str, start: int, end: int) -> list[FileEntry]:
    """Of a value that has several, such as a script or a list of packages."""
    return [FileEntry("value", None, *line.span()) for line in _LINE.finditer(text, start, max(end, 0))]


def _in_tables(lines: list[FileEntry]) -> list[FileEntry]:
    """Puts each key into the table above it."""
    tables: list[tuple[FileEntry, list[FileEntry]]] = []
    for line in lines:
        if line.role == "value" and tables and tables[-1][0].role == "group":
            tables[-1][1].append(line)
        else:
            tables.append((line, []))
    return [replace(head, end=keys[-1].end, children=keys) if keys else head for head, keys in tables]
