from pathlib import Path

import pytest
from audit_support import answer, finding, write

from unfence import BackendError
from unfence.audit import audit_paths, write_baseline
from unfence.testing import Scripted

CODE = """\
def safe(db):
    db.execute(query)

def find(db, name):
    query = ("SELECT * FROM t WHERE n = '"
             + name + "'")
    db.execute(query)
"""


def audit(*replies, code=CODE):
    write(Path(), {"a.py": code})
    model = Scripted(*replies)
    report = audit_paths("a.py", model)
    assert len(model.requests) == len(replies)
    return report


def lines(report):
    return [(each.title, each.line, each.last_line) for each in report.findings]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("quote", "location", "first", "last"),
    [
        ("""query = ("SELECT * FROM t WHERE n = '" + name + "'")""", "", 5, 6),
        ("```python\n+ name +\n```", "", 6, 6),
        ("db.execute(query)", "safe", 2, 2),
        ("db.execute(query)", "In the function find()", 7, 7),
    ],
)
def test_a_quote_gives_its_lines(quote, location, first, last, line_end):
    report = audit(answer(finding("A", code=quote, location=location)), code=CODE.replace("\n", line_end))
    assert lines(report) == [("A", first, last)]


def test_lines_count_from_the_start_of_the_file():
    def model(messages):
        return answer(*[finding(code="eval(x)")] * ("eval" in messages[1]["content"]))

    write(Path(), {"a.py": "y = 1\n" * 400 + "eval(x)\n" + "z = 1\n" * 400})
    assert lines(audit_paths("a.py", model, part_size=500)) == [("SQL injection", 401, 401)]


def test_a_wrong_quote_is_asked_about_again_and_the_finding_is_not_softened():
    report = audit(answer(finding("A", code="line 9000")), answer(finding("A", "info", code="+ name")))
    assert (lines(report), report.findings[0].severity) == ([("A", 6, 6)], "high")


@pytest.mark.parametrize(
    "second", [answer(), answer(finding("A", code="line 9001")), "Sorry.", BackendError("gone")], ids=range(4)
)
@pytest.mark.parametrize("quote", ["line 9000", ")"])
def test_a_finding_is_kept_whatever_the_second_answer(second, quote):
    report = audit(answer(finding("A", code=quote), finding("B", code="+ name")), second)
    assert lines(report) == [("A", None, None), ("B", 6, 6)]
    assert report.complete


def test_a_finding_does_not_take_the_line_of_another():
    report = audit(
        answer(finding("A", code="eval(x)")), answer(finding("B", code="+ name", description="Other."))
    )
    assert lines(report) == [("A", None, None), ("B", 6, 6)]


@pytest.mark.parametrize(
    ("code", "suppressed"),
    [
        ("eval(x)  # unfence: ignore x is a constant", True),
        ("  // unfence: ignore -- 상수입니다\neval(x)", True),
        ("eval(x)  # unfence: ignore", False),
        ("eval(x)  /* unfence: ignore */", False),
        ("run(y)  # unfence: ignore y is safe\neval(x)", False),
        ("# unfence: ignore far away\n\neval(x)", False),
        ('eval(x), "unfence: ignore this"', False),
    ],
)
def test_a_comment_with_a_reason_suppresses_its_own_line(code, suppressed):
    report = audit(answer(finding(code="eval(x)")), code=code)
    assert (len(report.suppressed), len(report.findings)) == (suppressed, not suppressed)


@pytest.mark.filterwarnings("ignore:.*entries of version 1")
def test_a_released_baseline_still_suppresses_its_findings():
    """`baseline_1.json` was written by release 0.2.0, and is never written again."""
    write(Path(), {"a.py": "def run(x):\n    eval(x)\n"})
    model = Scripted(*[answer(finding("Code injection", code="eval(x)"), finding("Unquoted"))] * 3)
    report = audit_paths("a.py", model, baseline=Path(__file__).with_name("baseline_1.json"))
    assert (len(report.findings), len(report.suppressed)) == (0, 2)


def test_writing_a_baseline_keeps_the_files_that_were_not_audited():
    write(Path(), {"a.py": "eval(x)", "b.py": "eval(x)"})
    flawed = answer(finding(code="eval(x)"))
    assert write_baseline(audit_paths(".", Scripted(flawed, flawed)), "known") == 2
    assert write_baseline(audit_paths("a.py", Scripted(answer())), "known") == 1
    report = audit_paths(["a.py", "b.py"], Scripted(flawed, flawed), baseline="known")
    assert [[each.file for each in found] for found in (report.findings, report.suppressed)] == [
        ["a.py"],
        ["b.py"],
    ]


@pytest.mark.parametrize(
    ("location", "line"), [("line 9", 9), ("the eval call", 9), ("go", 9), ("later()", 9), ("fixed", None)]
)
def test_a_comment_on_one_copy_of_a_line_does_not_accept_another(location, line):
    code = "go(later())\n\ndef fixed():\n    eval(x)  # unfence: ignore a constant\n\n"
    code += "def later(): pass\n\ndef go(x):\n    eval(x)\n"
    report = audit(answer(finding(code="eval(x)", location=location)), code=code)
    assert [each.line for each in report.findings] == ([line] if line else [])


@pytest.mark.parametrize("quote", ["```js\neval('x')\n```", "`eval('x')`", 'EVAL("x");'])
def test_a_fingerprint_does_not_depend_on_how_the_code_is_quoted(quote):
    reports = [audit(answer(finding(code=each)), code="eval('x');") for each in ("eval('x')", quote)]
    assert len({report.findings[0].fingerprint for report in reports}) == 1
