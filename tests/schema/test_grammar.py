import jsonschema_rs
import pytest

import unfence
from unfence.schema.dialects import GRAMMAR, OPENAI
from unfence.schema.translate import translate


def allows(dialect, field, value):
    schema = {"type": "object", "properties": {"year": field}, "required": ["year"]}
    return jsonschema_rs.is_valid(translate(schema, dialect).schema, {"year": value})


@pytest.mark.parametrize(
    "field", [{"type": ["string", "null"]}, {"anyOf": [{"type": "string"}, {"type": "null"}]}]
)
def test_a_grammar_lets_a_quoted_string_or_null_start_with_a_digit(field):
    assert allows(GRAMMAR, field | {"x-quoted": True}, 1970)
    assert not allows(GRAMMAR, field, 1970)
    assert not allows(OPENAI, field | {"x-quoted": True}, 1970)
    assert unfence.parse('{"year": 1970}', {"properties": {"year": field}}) == {"year": "1970"}


@pytest.mark.parametrize("field", [{"type": "string"}, {"type": ["string", "null"], "format": "date"}])
def test_other_strings_keep_their_quotes(field):
    assert not allows(GRAMMAR, field | {"x-quoted": True}, 1970)


@pytest.mark.parametrize("dialect", [GRAMMAR, OPENAI])
@pytest.mark.parametrize(
    ("field", "copied"),
    [
        ({"type": "string", "format": "date"}, "27 September 2023"),
        ({"type": "string", "pattern": "^[0-9]{5}$"}, "94107-1234"),
        ({"type": "string", "minLength": 5}, "Li"),
        ({"type": "integer", "maximum": 100}, 150),
    ],
)
def test_no_grammar_bends_what_the_model_copies(dialect, field, copied):
    assert allows(dialect, field, copied)
