import pytest

import unfence
from unfence.schema.dialects import GRAMMAR
from unfence.schema.translate import translate


def nested(depth):
    schema = {"type": "string"}
    for _ in range(depth):
        schema = {"type": "object", "properties": {"a": schema}, "required": ["a"]}
    return schema


def chained(depth):
    links = {f"d{n}": {"properties": {"a": {"$ref": f"#/$defs/d{n + 1}"}}} for n in range(depth)}
    return {"$ref": "#/$defs/d0", "$defs": links | {f"d{depth}": {"type": "string"}}}


@pytest.mark.parametrize("use", [unfence.prepare, unfence.lint, unfence.flatten])
def test_a_deeply_nested_schema_is_a_target_error(use):
    with pytest.raises(unfence.TargetError, match="nested too deeply"):
        use(nested(300))


@pytest.mark.parametrize("use", [unfence.lint, unfence.flatten, lambda schema: translate(schema, GRAMMAR)])
def test_a_long_chain_of_definitions_is_a_target_error(use):
    with pytest.raises(unfence.TargetError, match="nested too deeply"):
        use(chained(600))


def test_lint_and_flatten_take_a_prepared_target():
    schema = nested(4)
    assert unfence.lint(unfence.prepare(schema)) == unfence.lint(schema) != []
    assert unfence.flatten(unfence.prepare(schema)).schema == unfence.flatten(schema).schema
