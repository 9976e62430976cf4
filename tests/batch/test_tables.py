import io
import json
from typing import Literal

import pytest
from batch_support import COUNT, outcomes, output_of, rows_of, table_in
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from unfence import Client, Code, UnfenceError, prepare
from unfence.batch import Fields, process_file

CLEAN = 'id,city,reply\n1,Malmö,"{""n"": 1}"\n2,"Oslo, Norway","Sure:\n{n: 2}"\n3,,no\n'


def table(data, target=None, **options):
    data = data.encode() if isinstance(data, str) else data
    formats = {"input_format": "csv" if isinstance(data, bytes) else "jsonl", "output_format": "csv"}
    return table_in(output_of(data, target, **formats, **options))


def test_the_values_fields_become_columns():
    first, second, third = table(CLEAN, COUNT)
    assert first == {
        "id": "1",
        "city": "Malmö",
        "reply": '{"n": 1}',
        "n": "1",
        "result_other": "",
        "result_ok": "true",
        "result_error": "",
        "result_repairs": "",
    }
    assert (second["reply"], second["n"], second["result_repairs"]) == ("Sure:\n{n: 2}", "2", "bare_key")
    assert (third["n"], third["result_ok"]) == ("", "false")
    assert third["result_error"].startswith("no_answer: ")


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(alias="livesLeft")
    toys: list[str] = []


class Dog(BaseModel):
    kind: Literal["dog"]
    id: bool | None


@pytest.mark.parametrize(
    ("target", "reply", "cells"),
    [
        (Cat, '{"kind": "cat", "livesLeft": 9, "toys": ["é"]}', {"livesLeft": "9", "toys": '["é"]'}),
        (prepare(Cat), '{"kind": "cat", "livesLeft": 9}', {"livesLeft": "9", "result_other": ""}),
        (Cat | Dog, '{"kind": "dog", "id": true}', {"id": "7", "result_id": "true", "livesLeft": ""}),
        (Dog, '{"kind": "dog", "id": null}', {"kind": "dog", "result_id": ""}),
        (COUNT, '{"n": 1, "why": "so"}', {"n": "1", "result_other": '{"why": "so"}'}),
        (Literal["good", "bad"], '"good"', {"result_value": "good"}),
        (None, '{"n": 1}', {"result_value": '{"n": 1}'}),
        (Code("python"), "```python\nx = 1\ny = 2\n```", {"result_value": "x = 1\ny = 2"}),
    ],
)
def test_no_part_of_a_value_is_lost(target, reply, cells):
    (row,) = table([{"id": 7, "reply": reply}], target)
    assert {name: row[name] for name in cells} == cells


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace(":\r", ":"),
        CLEAN.replace("\n", "\r").replace(":\r", ":\n"),
        CLEAN.rstrip(),
        "\n,,\n" + CLEAN.replace("\n3", "\n\n,,\n3") + ",,\n \n",
        CLEAN.replace("id,city,reply", " id , city,reply,,").replace("no\n", "no,,\n"),
        'id;city;reply\n1;Malmö;"{""n"": 1}"\n2;Oslo, Norway;"Sure:\n{n: 2}"\n3;;no\n;;\n',
        'id\tcity\treply\n1\tMalmö\t{"n": 1}\n2\tOslo, Norway\t"Sure:\n{n: 2}"\n3\t\tno\n',
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_rows(saved):
    assert table(saved, COUNT) == table(CLEAN, COUNT)


@pytest.mark.parametrize("reply", ["Sure:\n[1]", "[\n\t1,\n\t2\n]"])
def test_a_cell_of_several_lines_among_tabs_is_one_cell(reply):
    assert [row["reply"] for row in table(f'a\tb\treply\tc\n1\t2\t"{reply}"\t3\n')] == [reply]
    assert [row["reply"] for row in table('a\treply\tc\n1\t"Sure:\n[1]"\t3\n')] == ["Sure:\n[1]"]


def test_a_cell_that_holds_only_a_separator_is_no_empty_row():
    assert [row["reply"] for row in table('id,reply\n,;\n,"|"\n;;\n')] == [";", "|"]


def test_a_single_column_has_no_separator():
    assert outcomes(b'reply\n[1, 2]\n"[3, 4]"\n', input_format="csv", output_format="jsonl") == [
        [1, 2],
        [3, 4],
    ]


def test_cells_are_text_in_json_lines():
    (row,) = rows_of(b",id,reply\n0,007,[1]\n", input_format="csv", output_format="jsonl")
    assert (row["column 1"], row["id"], row["result"]["value"]) == ("0", "007", [1])


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (b"", "must name the columns"),
        (b"Replies of May\n" + CLEAN.encode(), 'no column "reply".* holds "Replies of May"'),
        (b"id,Reply\n1,[1]\n", 'no column "reply".*--field.* holds "id", "Reply"'),
        (b"reply,a,a\n[1],2,3\n", 'two columns named "a"'),
        (b"id,reply\n1,[1]\n2,[1, 2]\n", "line 3 .* has 3 cells"),
        (b'id,reply\n1,[1]\n2,"[2]\n3,[3]\n', "line 3 .* quotes do not match"),
        (b'id\treply\n1\t"Great\n2\t[2]\n\n3\tit is 5"\n', "lines 2 to 5 .* a quote joins them"),
        (b"reply,result_ok\n[1],true\n", "--result-field"),
    ],
)
def test_a_file_that_cannot_be_read_costs_no_call_and_leaves_no_output(tmp_path, saved, cause):
    (tmp_path / "in.csv").write_bytes(saved)
    asked = []
    with pytest.raises(UnfenceError, match=cause):
        process_file(tmp_path / "in.csv", tmp_path / "out.csv", client=Client(asked.append))
    assert not asked
    assert not (tmp_path / "out.csv").exists() or not (tmp_path / "out.csv").read_bytes()


def test_the_output_opens_in_the_spreadsheet_that_saved_the_input(tmp_path):
    (tmp_path / "in.csv").write_text("\ufeffid;reply\n1;[1]\n", "utf-8")
    for name, start in (
        ("out.csv", "\ufeffid;reply;"),
        ("out.tsv", "\ufeffid\treply\t"),
        ("out", "\ufeffid;"),
    ):
        process_file(tmp_path / "in.csv", tmp_path / name)
        assert (tmp_path / name).read_text("utf-8").startswith(start)


@pytest.mark.parametrize("said", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\n=1", "＝1", "-1+1"])
def test_a_models_text_is_never_a_formula(said):
    rows = [{"reply": json.dumps({"n": said}), said: said}, {"reply": said}]
    answered, refused = table(rows, {"properties": {"n": {"type": "string"}}, "type": "object"})
    assert answered["n"] == answered[f"'{said}"] == refused["reply"] == f"'{said}"


def test_numbers_and_the_users_own_formulas_stay():
    rows = 'sum,reply\n=A1+1,"{""n"": -1}"\n-2,=A1\n'
    assert [(row["sum"], row["reply"], row["n"]) for row in table(rows, COUNT)] == [
        ("=A1+1", '{"n": -1}', "-1"),
        ("-2", "'=A1", ""),
    ]


def test_no_other_separator_can_split_a_formula_off():
    assert b',"a;=1",' in output_of([{"reply": '"a;=1"'}], str, output_format="csv")


def test_an_empty_cell_leaves_the_commands_own_target():
    assert table('reply,s\n"{""n"": ""1""}",\n', COUNT, fields=Fields(schema="s"))[0]["n"] == "1"
    assert table("reply,s\n[1],\n", fields=Fields(schema="s"))[0]["result_error"].startswith("bad_row")
    sql = Code("sql", dialect="sqlite", ddl="CREATE TABLE t (a INT)")
    rows = table("reply,ddl\nSELECT a FROM t,\nSELECT b FROM t,\n", sql, fields=Fields(ddl="ddl"))
    assert [row["result_ok"] for row in rows] == ["true", "false"]


def test_values_that_the_source_lacks_are_named():
    rows = [{"reply": '{"to": "Oslo", "by": "air"}', "mail": "To Oslo."}]
    assert table(rows, fields=Fields(source="mail"))[0]["result_unsupported"] == "by"


@settings(max_examples=40)
@given(st.lists(st.text(",;\"'\n\r\t=aé\0 ", max_size=5), min_size=1, max_size=4), st.floats(0, 1))
def test_any_text_comes_back_and_resumes_from_any_byte(tmp_path_factory, texts, share):
    rows = [{"note": f"n{text}", "reply": json.dumps([text])} for text in texts]
    whole = output_of(rows, output_format="csv")
    assert [(row["note"][1:], *json.loads(row["result_value"])) for row in table_in(whole)] == [
        (text, text) for text in texts
    ]
    output = tmp_path_factory.getbasetemp() / "resumed.csv"
    output.write_bytes(whole[: round(len(whole) * share)])
    source = io.BytesIO("\n".join(map(json.dumps, rows)).encode())
    assert process_file(source, output, resume=True).ok == len(texts)
    assert output.read_bytes() == whole


def test_an_output_for_another_target_is_not_resumed(tmp_path):
    (source := tmp_path / "in.csv").write_text(CLEAN, "utf-8")
    process_file(source, output := tmp_path / "out.csv", COUNT)
    before = output.read_bytes()
    with pytest.raises(UnfenceError, match="another target"):
        process_file(source, output, Cat, resume=True)
    (tmp_path / "out.csv.unfence-recipe").unlink()
    with pytest.raises(UnfenceError, match="other columns"):
        process_file(source, output, Cat, resume=True)
    assert process_file(source, output, COUNT, resume=True).resumed == 3
    assert output.read_bytes() == before


def test_a_table_of_no_rows_has_its_header():
    assert output_of(b"reply\n", input_format="csv").startswith(b"reply,result_value,")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_line_end_inside_a_cell_stays_as_it_is(end):
    (row,) = table(f'"a{end}b",reply\r\n"one{end}two \\r",[1]\r\n')
    assert row["a\nb"] == f"one{end}two \\r"


def test_an_output_that_has_other_line_ends_in_its_cells_is_resumed(tmp_path):
    """As release 0.2.0 wrote them."""
    rows, output = 'note,reply\n"one\ntwo \\r",[1]\n', tmp_path / "out.csv"
    output.write_bytes(output_of(rows.encode(), input_format="csv"))
    source = io.BytesIO(f"{rows}three,[2]\n".replace("\n", "\r\n").encode())
    summary = process_file(source, output, input_format="csv", resume=True)
    assert (summary.resumed, summary.ok) == (1, 2)
