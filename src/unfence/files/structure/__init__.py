"""What a file is made of: its definitions, keys, imports and statements, each with its place.

A reader takes a text with `\\n` line ends and gives its entries. It raises `ValueError` if it cannot.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from unfence.files.structure import brackets, grammars, python, settings
from unfence.files.structure.entry import FileEntry, Structure
from unfence.languages import language_of_path

Reader = Callable[[str], list[FileEntry]]

_BY_LANGUAGE: dict[str, Reader] = {
    "python": python.entries,
    "json": brackets.json_entries,
    "yaml": settings.yaml_entries,
    "toml": settings.toml_entries,
}
_BY_NAME: tuple[tuple[str, Reader], ...] = (
    (r"\.env(?:[._-].+)?|.+\.env|.+\.properties", settings.env_entries),
    (r".+\.(?:ini|cfg)|\.(?:editorconfig|flake8|pylintrc|coveragerc)", settings.ini_entries),
    (r".+\.jsonc", brackets.json_entries),
    (r"(?:.+[._-])?requirements.*\.(?:txt|in)", settings.requirement_entries),
    (r"\.\w+ignore", settings.pattern_entries),
)


def structure_of(path: str, text: str, *, parsed_as: str | None = None) -> Structure | None:
    """None if there is no parser for the file, or if it fails. `parsed_as` is a text of the same length."""
    language = language_of_path(path)
    name = path.rpartition("/")[2]
    read = next((read for pattern, read in _BY_NAME if re.fullmatch(pattern, name)), None)
    if language and not read:
        by_grammar = partial(grammars.entries, language.name) if language.is_program else None
        read = _BY_LANGUAGE.get(language.name, by_grammar)
    if read is None:
        return None
    try:
        entries = read(parsed_as or text)
    except (ValueError, RecursionError):
        return None
    program = language if language and language.is_program else None
    return Structure(
        text, FileEntry("group", "", 0, len(text), entries, read is brackets.json_entries), program
    )
