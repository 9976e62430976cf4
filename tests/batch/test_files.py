import io
import json
from types import SimpleNamespace
from typing import Annotated

import pytest
from batch_support import COUNT, jsonl, outcomes, output_of, rows_of
from pydantic import BaseModel, field_validator

from unfence import Code, Files, Quoted, TargetError, prepare
from unfence.batch import Fields, process_file


def test_input_fields_pass_through_as_written():
    line = '{"id":12345678901234567890.10,"é": NaN, "reply":"{\\"n\\": 1}"}\n'.encode()
    result = b', "result": {"ok": true, "value": {"n": 1}, "error": null, "repairs": []}}\n'
    assert output_of(line, COUNT) == line[:-2] + result


def test_errors_and_repairs_are_objects():
    mended, wrong = rows_of([{"reply": '{"n": 1,}'}, {"reply": '{"n": "many"}'}], COUNT)
    assert [set(repair) for repair in mended["result"]["repairs"]] == [{"name", "offset", "path"}]
    assert (wrong["result"]["ok"], wrong["result"]["value"]) == (False, None)
    assert wrong["result"]["error"]["kind"] == "invalid"
    assert wrong["result"]["error"]["problems"][0]["path"] == "n"


def test_bom_crlf_and_blank_lines_change_nothing():
    clean = jsonl([{"reply": "[1]"}, {"reply": "[2]"}])
    saved = b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n  \r\n").rstrip()
    assert output_of(saved + b"\n" + saved) == output_of(clean + clean)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"reply": "[1]"', "not JSON"),
        (b'{"reply": "[1]"} {"reply": "[2]"}', "not JSON"),
        (b'["reply"]', "not a JSON object"),
        (b'{"reply": "caf\xe9"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "cannot be read", id="deep"),
        (b'{"reply": "[1]", "result": "mine"}', "--result-field"),
    ],
)
def test_a_bad_line_is_kept_in_an_error_row(line, cause):
    bad, good = rows_of(b"\n" + line + b'\n{"reply": "[3]"}')
    assert (bad["line"], bad["input"]) == (2, line.decode(errors="backslashreplace"))
    assert cause in bad["result"]["error"]["message"]
    assert good["result"]["value"] == [3]


def test_the_result_can_have_another_name():
    (row,) = rows_of([{"result": {"text": "[1]"}}], fields=Fields(text="result.text", result="parsed"))
    assert (row["result"], row["parsed"]["value"]) == ({"text": "[1]"}, [1])


def test_a_reply_must_be_text():
    assert outcomes([{}, {"reply": {"n": 1}}, {"reply": None}]) == ["bad_row", "bad_row", "no_answer"]


def test_a_row_brings_its_schema():
    schemas = [COUNT, json.dumps(COUNT), None, {"type": "whole"}, "{", 3]
    rows = [{"reply": '{"n": "1"}', "s": schema} for schema in schemas] + [{"reply": '{"n": "1"}'}]
    assert outcomes(rows, fields=Fields(schema="s")) == [{"n": 1}, {"n": 1}, {"n": "1"}, *["bad_row"] * 4]
    assert outcomes(rows[-1:], COUNT, fields=Fields(schema="s")) == [{"n": 1}]


def test_a_row_brings_its_required_names():
    code = "def add(a, b):\n    return a + b"
    rows = [{"reply": f"```python\n{code}\n```", "name": name} for name in ("add", ["add", "sub"], 7)]
    added, *failed = outcomes(rows, Code("python"), fields=Fields(defines="name"))
    assert (added.strip(), failed) == (code, ["invalid", "bad_row"])


def test_a_row_brings_its_tables():
    rows = [{"reply": "```sql\nSELECT a FROM t\n```", "ddl": f"CREATE TABLE t ({name} INT)"} for name in "ab"]
    known, unknown = outcomes(rows, Code("sql", dialect="sqlite"), fields=Fields(ddl="ddl"))
    assert (known.strip(), unknown) == ("SELECT a FROM t", "invalid")


class Share(BaseModel):
    n: int

    @field_validator("n")
    @classmethod
    def of_twelve(cls, n):
        return 12 // n


def test_a_validator_that_crashes_fails_only_its_row():
    assert outcomes([{"reply": '{"n": 0}'}, {"reply": '{"n": 4}'}], Share) == ["exception", {"n": 3}]


def test_processes_write_what_one_does():
    data = jsonl({"reply": f'Here: {{"n": {n},}}' if n % 7 else "no"} for n in range(3500))
    assert output_of(data, COUNT, jobs=3) == output_of(data, COUNT, jobs=1)


def test_a_bad_target_leaves_no_output(tmp_path):
    with pytest.raises(TargetError):
        process_file(io.BytesIO(b"{}"), tmp_path / "out", {"type": "whole"})
    assert not (tmp_path / "out").exists()


def test_a_row_brings_its_source():
    rows = [{"reply": f'["{city}"]', "mail": "A room in Oslo."} for city in ("Oslo", "Bergen")]
    found, invented = (row["result"]["evidence"] for row in rows_of(rows, fields=Fields(source="mail")))
    assert (found[0]["path"], found[0]["source"], invented[0]["source"]) == ("[0]", [10, 14], None)

    quoted = list[Annotated[str, Quoted()]]
    rows += [{"reply": '["Oslo"]'}, {"reply": '["Oslo"]', "mail": None}]
    assert outcomes(rows, quoted, fields=Fields(source="mail")) == [["Oslo"], "invalid", "bad_row", "bad_row"]
    with pytest.raises(TargetError, match="--source-field"):
        outcomes(rows, quoted)


def test_each_rows_changes_are_made_to_the_same_files():
    files = Files({"a.py": "x = 1\n"})
    rows = [{"reply": f"a.py\n<<<<<<< SEARCH\nx = 1\n=======\nx = {new}\n>>>>>>> REPLACE"} for new in "23("]
    two, three, broken = outcomes(rows, files)
    assert "x = 2" in json.dumps(two) and "x = 3" in json.dumps(three)
    assert broken == "syntax"


def test_a_prepared_target_is_the_same_target():
    rows, fields = [{"reply": "```python\ndef add(): return 1\n```", "name": "sub"}], Fields(defines="name")
    assert outcomes(rows, prepare(Code("python")), fields=fields) == ["invalid"]


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    class Counted(Exception):
        pass

    def pool(workers, **options):
        raise Counted(workers)

    monkeypatch.setattr("unfence.batch.pools.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("unfence.batch.pools.ProcessPoolExecutor", pool)
    with pytest.raises(Counted, match=r"^61$"):
        output_of(b"{}\n" * 70_000, jobs=64)
