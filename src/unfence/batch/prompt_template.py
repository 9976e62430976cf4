"""A prompt with places for a row's fields, such as `Label: {text}`."""

from __future__ import annotations

import json
import re
from typing import Any

from unfence import UnfenceError
from unfence.batch.input_lines import BadRow, listed
from unfence.batch.row_fields import required

# Not `str.format`, which reaches into attributes, and takes the colon in a column's name for its own.
_BRACES = re.compile(r"""\{\{|\}\}|\{([^{}"'\s][^{}\n]*)\}|[{}]""")


class PromptTemplate:
    def __init__(self, text: str) -> None:
        found = list(_BRACES.finditer(text))
        if lone := next((each for each in found if len(each[0]) == 1), None):
            raise UnfenceError(
                f"the {lone[0]} at character {lone.end()} of the prompt belongs to no field's name; "
                f"for the brace itself, write {lone[0] * 2}"
            )
        self.text = text
        self.paths = tuple(dict.fromkeys(each[1] for each in found if each[1]))
        if not self.paths:
            raise UnfenceError("the prompt is the same for every row; name a field in it, such as {text}")

    def question(self, row: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The prompt, and the options for it. An example in the template must support no value."""
        texts = {path: _as_text(required(row, path)) for path in self.paths}
        if not any(text.strip() for text in texts.values()):  # A model would make an answer up.
            raise BadRow(f"the row has nothing in {listed(texts)}")
        prompt = _BRACES.sub(lambda each: texts[each[1]] if each[1] else each[0][0], self.text)
        return prompt, {"source": "\n\n".join(texts.values())}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
