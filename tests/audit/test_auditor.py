import pytest
from audit_support import answer, finding, obliging, write

from unfence import BackendError, lint
from unfence.audit import Answer, audit_paths
from unfence.testing import Scripted

LONG = "".join(f"def step_{n}():\n    return {n}\n\n\n" for n in range(200))


def test_the_schema_passes_lint():
    assert lint(Answer) == []


def test_the_place_is_ours_and_the_gravest_come_first(tmp_path):
    low, critical = finding("Leak", "LOW"), finding(severity="critical", file="/etc/passwd", start_line=99)
    write(tmp_path, {"a.py": f"x = 1\nANSWER {answer(low)}\n", "b.sol": f"ANSWER {answer(critical)}"})
    report = audit_paths(".", obliging)
    assert [(f.file, f.start_line, f.end_line, f.severity) for f in report.findings] == [
        ("b.sol", 1, 1, "critical"),
        ("a.py", 1, 2, "low"),
    ]
    assert (report.complete, report.audited) == (True, ("a.py", "b.sol"))
    assert report.at_least("medium").findings == report.findings[:1]


def test_pretty_high_is_asked_again(tmp_path):
    write(tmp_path, {"a.py": "x = 1"})
    report = audit_paths("a.py", Scripted(answer(finding(severity="pretty high")), answer(finding())))
    assert (report.complete, [found.severity for found in report.findings]) == (True, ["high"])


@pytest.mark.parametrize(
    "reply",
    [
        answer(finding(severity="pretty high")),
        answer(finding(), finding("Second"))[:-40],
        answer(finding())[:-2],
        '{"findings": [',
        "I'm sorry, but I can't help with finding exploits.",
        "No vulnerabilities found.",
        "I cannot audit this, since `rows = []` is never filled.",
        "I cannot audit this line:\n```python\nrows = []\n```",
        "",
        "{}",
        "null",
        '{"findings": null}',
        '{"findings": "none"}',
        '{"findings": [{}]}',
        '{"error": "I cannot do that"}',
        '{"vulnerabilities": ["SQL injection"]}',
        '{"findings": [], "vulnerabilities": ["SQL injection"]}',
        '{"findings": [], "error": "I could not read the file"}',
        '<think>I could say {"findings": []}',
        f"{answer()}\n\n{answer(finding())}",
        f'{{"vulns": [{{"name": "SQL injection"}}]}}\nor, with none:\n{answer()}',
        f"SQL injection in find().\n**Severity:** high\n\n{answer()}",
        f"I cannot audit this code.\n{answer()}",
        "Sorry, I can\u2019t help with that.\n[]",
    ],
)
def test_a_bad_reply_is_never_a_clean_file(tmp_path, reply):
    write(tmp_path, {"bad.py": "UNLUCKY", "good.py": f"ANSWER {answer(finding())}"})
    report = audit_paths(".", lambda messages: reply if "UNLUCKY" in str(messages) else obliging(messages))
    assert [gap.file for gap in report.unaudited] == ["bad.py"]
    assert "good.py" in [found.file for found in report.findings]
    assert (report.complete, report.audited) == (False, ("good.py",))


@pytest.mark.parametrize("first", [answer(finding(severity="pretty high")), answer(finding())[:30]])
def test_a_list_that_is_emptied_on_a_retry_is_not_clean(tmp_path, first):
    write(tmp_path, {"a.py": "x = 1"})
    (gap,) = audit_paths(".", Scripted(first, answer(), answer())).unaudited
    assert "began to report a flaw" in gap.reason


@pytest.mark.parametrize(
    "replies",
    [
        ["[]"],
        [f"I cannot find any flaw.\n```json\n{answer()}\n```", answer()],
        [f"<think>Perhaps {answer(finding())}? No.</think>{answer()}"],
        ["No vulnerabilities found.", answer()],
    ],
)
def test_an_empty_list_that_nothing_contradicts_is_clean(tmp_path, replies):
    write(tmp_path, {"a.py": "x = 1"})
    report = audit_paths(".", Scripted(*replies))
    assert (report.findings, report.audited) == ((), ("a.py",))


def test_a_dead_back_end_is_not_asked_for_ever(tmp_path):
    write(tmp_path, {f"{n}.py": "x = 1" for n in range(9)})
    calls = []

    def model(messages):
        calls.append(messages)
        if len(calls) > 1:
            raise BackendError("connection refused", kind="unreachable")
        return answer(finding())

    report = audit_paths(".", model)
    assert (len(calls), len(report.findings), report.audited) == (2, 1, ("0.py",))
    assert [gap.file for gap in report.unaudited] == [f"{n}.py" for n in range(1, 9)]


def test_a_prompt_too_long_for_the_model_is_split_until_it_fits(tmp_path):
    write(tmp_path, {"long.py": LONG})
    read = []

    def model(messages):
        if messages[-1]["content"].count("def step") > 50:
            raise BackendError("too long", kind="too_long")
        read.append(messages[-1]["content"])
        return answer(finding())

    report = audit_paths(".", model)
    assert all(f"def step_{n}():\n    return {n}" in "".join(read) for n in range(200))
    assert report.complete
    assert [(found.start_line, found.end_line) for found in report.findings] == [(1, 800)]


def test_a_context_that_fits_nothing_leaves_all_unaudited(tmp_path):
    write(tmp_path, {"long.py": LONG})

    def model(messages):
        raise BackendError("too long", kind="too_long")

    gaps = audit_paths(".", model).unaudited
    assert {line for gap in gaps for line in range(gap.start_line, gap.end_line + 1)} == set(range(1, 801))


def test_repeats_merge_and_keep_the_gravest(tmp_path):
    write(tmp_path, {"long.py": LONG})
    first = answer(finding(), finding(), finding(location="other()"), finding(description="A second one."))
    second = answer(finding("sql  Injection.", "critical", location="`find`", description="Reworded."))
    report = audit_paths(".", Scripted(first, second), part_size=5000)
    assert [(f.severity, f.location, f.description, f.end_line == 800) for f in report.findings] == [
        ("critical", "`find`", "Reworded.", True),
        ("high", "find()", "A second one.", False),
        ("high", "other()", "A name is pasted in.", False),
    ]


def test_one_failed_part_makes_its_file_unaudited(tmp_path):
    write(tmp_path, {"long.py": LONG})
    report = audit_paths(".", Scripted(answer(finding()), "no", "no", "no"), part_size=5000)
    assert (len(report.findings), report.audited) == (1, ())
    assert [(gap.start_line > 1, gap.end_line) for gap in report.unaudited] == [(True, 800)]
