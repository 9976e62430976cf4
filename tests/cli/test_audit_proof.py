"""Clean, skipped and suppressed each need proof."""

import json
import subprocess
from pathlib import Path

import pytest
from audit_support import answer, finding, write
from click.testing import CliRunner
from loopback import Response, Server, ollama

from unfence.cli import main

CODE = "def run(name):\n    print(name)\n    eval(name)\n"
CRITICAL = finding("Code injection", "critical", code="eval(name)", description="Any input is run.")
LOW = finding("Leak", "low", code="print(name)", description="The name is shown.")
EMPTY = answer()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "code").mkdir()
    monkeypatch.chdir(tmp_path / "code")


def run(server, *options):
    command = ["audit", "--model", "ollama/m", "--base-url", server.url, "--no-log", "--format", "json"]
    done = CliRunner().invoke(main, [*command, *(options or ["."])], catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout)


def serving(*replies):
    """The last reply is given again and again."""
    return Server(*(ollama(each) if isinstance(each, str) else each for each in replies))


def audit(files, *replies, options=()):
    write(Path(), files)
    with serving(*replies) as server:
        return run(server, ".", "--no-cache", *options)


def places(report, key="findings"):
    return [(each["line"], each["severity"]) for each in report[key]]


@pytest.mark.parametrize(
    "first",
    [
        ollama(answer(CRITICAL, LOW)[:-2], reason="length"),
        ollama(answer(CRITICAL, LOW)[:-40], reason="length"),
        answer(LOW | {"severity": "meh"}, CRITICAL),
        f"{[CRITICAL, LOW]}"[:-9],
        f"First try:\n{answer(CRITICAL)}\nCorrection:\n{answer(LOW)}",
        ollama(answer(CRITICAL | {"severity": "info"}, *[CRITICAL] * 9)[:-90], reason="length"),
    ],
    ids=["cut after", "cut inside", "invalid", "Python's quotes", "a draft", "a loop"],
)
def test_a_finding_that_any_attempt_completed_is_kept_and_cached(first):
    write(Path(), {"a.py": CODE})
    with serving(first, answer(LOW)) as server:
        status, report = run(server)
        calls = len(server.bodies)
        assert (status, places(report)) == (1, [(3, "critical"), (2, "low")])
        assert (run(server), len(server.bodies)) == ((status, report), calls)


def test_a_retry_cannot_soften_a_finding_and_does_not_double_it():
    softer = CRITICAL | {"severity": "low", "description": "Other words."}
    status, report = audit({"a.py": CODE}, answer(CRITICAL)[:-2], answer(softer))
    assert (status, places(report)) == (1, [(3, "critical")])


def test_a_finding_of_any_vote_is_kept():
    status, report = audit({"a.py": CODE}, EMPTY, answer(CRITICAL), EMPTY, options=["--votes", "3"])
    assert (status, places(report)) == (1, [(3, "critical")])


@pytest.mark.parametrize("after", ["No.", Response([b'{"error": "bad request"}'], status=400)])
def test_a_part_that_ends_in_a_failure_still_shows_its_findings(after):
    status, report = audit({"a.py": CODE}, answer(CRITICAL, LOW)[:-40], after)
    assert (status, places(report)) == (3, [(3, "critical")])


@pytest.mark.parametrize("first", [answer(LOW, CRITICAL)[:-40], answer(CRITICAL)[:-40]])
def test_a_finding_that_was_begun_is_asked_for_and_else_leaves_a_gap(first):
    assert audit({"a.py": CODE}, first, answer(LOW))[0] == 3
    assert audit({}, first, answer(LOW), answer(CRITICAL))[0] == 1


def test_a_stray_quotation_mark_hides_no_finding():
    first = answer(LOW, CRITICAL).replace("is shown", 'is " shown')[:-2]
    assert audit({"a.py": CODE}, ollama(first, reason="length"), answer(LOW))[0] in (1, 3)


NAMING_A_FLAW = [
    "The name goes straight into eval, so a caller can do anything.",
    "run 함수는 입력을 그대로 실행합니다.",
    "Die Eingabe wird ungeprüft ausgeführt.",
    "run has a code injection. No other issues found.",
    "1. Input: code injection in run.\n2. Output:\nNo issues found.",
    "No flaws found. Of course, eval runs whatever it is given.",
    "Here is the JSON:\nrun executes its input.",
    "Anyone can run any command through it. No security issues found.",
    "누구나 아무 명령이나 실행할 수 있습니다. 취약점은 발견되지 않았습니다.",
    "run 会直接执行用户输入。未发现安全漏洞。",
]


@pytest.mark.parametrize("prose", NAMING_A_FLAW)
def test_prose_beside_an_empty_list_or_before_it_is_not_clean(prose):
    for first in (f"{prose}\n```json\n{EMPTY}\n```", f"{EMPTY}\n\n{prose}", prose):
        status, report = audit({"a.py": CODE}, first, EMPTY)
        assert (status, len(report["unaudited"])) == (3, 1)


@pytest.mark.parametrize(
    "first",
    [
        f"{NAMING_A_FLAW[1]}\n```json\n{answer(LOW)}\n```",
        f"{answer(LOW)}\n\n{NAMING_A_FLAW[0]}",
        NAMING_A_FLAW[2],
        answer(LOW).replace("[", "[ // eval runs its input\n", 1),
        answer(CRITICAL | {"severity": "심각"}),
        '{"findings": ["eval runs its input"]}',
    ],
)
def test_a_low_finding_does_not_answer_for_words_that_may_name_a_grave_one(first):
    write(Path(), {"a.py": CODE})
    with serving(first, answer(LOW)) as server:
        status, report = run(server)
    assert (status, places(report)) == (3, [(2, "low")])
    with serving(answer(CRITICAL)) as server:
        assert run(server)[0] == 1


@pytest.mark.parametrize(
    "first", [f"Here are the findings:\n{answer(LOW)}", answer(LOW | {"severity": "meh"}), answer(LOW)[:-40]]
)
def test_a_low_finding_with_nothing_else_said_passes(first):
    assert audit({"a.py": CODE}, first, answer(LOW))[0] == 0


def test_a_comment_inside_an_empty_list_is_not_clean():
    assert audit({"a.py": CODE}, '{"findings": [] // eval runs its input\n}')[0] == 3


def test_a_flaw_in_prose_is_asked_for():
    status, report = audit({"a.py": CODE}, f"{NAMING_A_FLAW[0]}\n{EMPTY}", answer(CRITICAL))
    assert (status, places(report)) == (1, [(3, "critical")])


@pytest.mark.parametrize(
    "prose", ["Here is the JSON:", "Sure! **I found no security flaws.**", "취약점이 없습니다."]
)
def test_harmless_prose_costs_one_more_question(prose):
    assert audit({"a.py": CODE}, f"{prose}\n{EMPTY}", EMPTY)[0] == 0
    assert audit({}, f"{prose}\n{EMPTY}")[0] == 3


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        (f"```json\n{EMPTY}\n```", []),
        (f"<think>Is eval a flaw? No.</think>\n{EMPTY}", []),
        (ollama(EMPTY, thinking="Is eval a flaw? No."), []),
        (
            ollama("", tool_calls=[{"function": {"name": "Answer", "arguments": {"findings": []}}}]),
            ["--mode", "tool"],
        ),
    ],
    ids=["fence", "reasoning", "the service's reasoning", "a tool call"],
)
def test_the_empty_answer_alone_is_clean_at_once(reply, options):
    assert audit({"a.py": CODE}, reply, "No.", options=options)[0] == 0


@pytest.mark.parametrize(
    ("analysis", "findings", "status"),
    [
        *((prose, [], 3) for prose in NAMING_A_FLAW[:5]),
        ("eval runs its input.\nFlaws: 1", [], 3),
        ("It shows the name, and runs it.\nFlaws: 2", [LOW], 3),
        ("It shows the name.\nFlaws: 1", [LOW], 0),
        ("No injection is possible, since the name is fixed.\n\n**Flaws: 0**", [], 0),
        ("There are no vulnerabilities in this code.", [], 0),
        ("It runs the name. There are no vulnerabilities in this code.", [], 3),
        ("It shows the name, and runs it.", [LOW], 3),
    ],
)
def test_an_analysis_must_agree_with_the_list(analysis, findings, status):
    assert audit({"a.py": CODE}, analysis, answer(*findings), options=["--analyse-first"])[0] == status


def test_the_cache_knows_a_file_by_its_name_too():
    write(Path(), {"tests/a.py": CODE, "web/a.py": CODE})
    with serving(EMPTY, answer(CRITICAL)) as server:
        assert run(server, "tests")[0] == 0
        assert run(server, "web")[0] == 1


def accept(files, *findings):
    assert audit(files, answer(*findings), options=["--write-baseline", "../known.json"])[0] == 0


def against_baseline(files, *findings):
    return audit(files, answer(*findings), options=["--baseline", "../known.json"])


@pytest.mark.parametrize("location", ["other", "the call of eval", "other, as in run", "subprocess.run"])
def test_a_baseline_does_not_accept_the_same_line_in_another_function(location):
    accept({"a.py": CODE}, CRITICAL)
    more = {"a.py": f"{CODE}\n\ndef other(name):\n    eval(name)\n"}
    status, report = against_baseline(more, CRITICAL | {"location": location})
    assert (status, places(report)) == (1, [(7, "critical")])
    assert against_baseline({}, CRITICAL | {"location": "run"})[0] == 0


def test_a_baseline_accepts_no_more_findings_or_copies_than_it_counts():
    accept({"a.py": CODE}, CRITICAL)
    assert against_baseline({}, CRITICAL, CRITICAL | {"title": "Denial of service"})[0] == 1
    twice = {"a.py": CODE + "    eval(name)\n"}
    assert against_baseline(twice, CRITICAL)[0] == 1
    accept(twice, CRITICAL)
    assert against_baseline({}, CRITICAL)[0] == 0


@pytest.mark.parametrize(("accepted", "status"), [("info", 1), ("medium", 1), ("high", 0), ("critical", 0)])
def test_a_baseline_accepts_no_higher_severity(accepted, status):
    accept({"a.py": CODE}, CRITICAL | {"severity": accepted})
    assert against_baseline({}, CRITICAL | {"severity": "high", "code": "eval("})[0] == status


@pytest.mark.parametrize("line", ['eval "echo $1"', "eval 'ECHO $1'"])
def test_a_baseline_tells_quotation_marks_and_letter_case_apart(line):
    safe = "eval 'echo $1'"
    accept({"a.sh": safe}, finding(code=safe))
    assert against_baseline({"a.sh": line}, finding(code=line))[0] == 1
    assert places(against_baseline({"a.sh": f"{safe}\n{line}"}, finding(code=line))[1]) == [(2, "high")]


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_baseline_accepts_its_findings_also_once_it_is_written_again(version):
    """The files were written by releases 0.2.0 and 0.3.0, and are never written again."""
    Path("../known.json").write_bytes(
        (Path(__file__).parents[1] / f"audit/baseline_{version}.json").read_bytes()
    )
    findings = finding("Code injection", code="eval(x)"), finding("Unquoted")
    write(Path(), {"a.py": "def run(x):\n    eval(x)\n", "b.py": "x = 1"})
    for _ in range(2):
        with serving(answer(*findings)) as server:
            status, report = run(server, "a.py", "--baseline", "../known.json")
        assert (status, len(report["suppressed"])) == (0, 2)
        with serving(EMPTY) as server:
            assert run(server, "b.py", "--write-baseline", "../known.json")[0] == 0


IGNORE = "unfence: ignore it is a constant"
TWO_COPIES = {
    "a.py": "class A:\n    def go(x):\n        eval(x)  # {}\n\nclass B:\n    def go(x):\n        eval(x)\n",
    "a.js": "const A = (x) => {{\n  if (x) {{\n    eval(x) // {}\n  }}\n}}\n"
    "const B = async x => {{\n  eval(x)\n}}",
    "a.cs": "void A(string x)\n{{\n  eval(x); // {}\n}}\npublic void B(string x)\n{{\n  eval(x);\n}}\n",
    "a.go": "func (s *S) A(x T) {{\n\n\teval(x) // {}\n}}\n\nfunc (s *S) B(x T) {{\n\teval(x)\n}}\n",
}


@pytest.mark.parametrize("name", TWO_COPIES)
@pytest.mark.parametrize(("location", "lines"), [("A.go", []), ("B.go", [7]), ("go", [7]), ("A, or B", [7])])
def test_an_ignore_comment_holds_only_in_its_own_function(name, location, lines):
    _, report = audit(
        {name: TWO_COPIES[name].format(IGNORE)}, answer(finding(code="eval(x)", location=location))
    )
    assert [each["line"] for each in report["findings"]] == lines


@pytest.mark.parametrize(
    ("name", "code", "status"),
    [
        ("a.py", f'eval(x); log("# {IGNORE}")', 1),
        ("a.py", f'text = """\n# {IGNORE}"""\neval(x)', 1),
        ("a.js", f"text = `\n// {IGNORE}`\neval(x)", 1),
        ("a.vue", f"eval(x); text = `// {IGNORE}`", 1),
        ("a.lua", f"eval(x); text = '-- {IGNORE}'", 1),
        ("a.lua", f"eval(x) -- {IGNORE}", 0),
        ("a.py", f'log("#"); eval(x)  # it\'s fine  # {IGNORE}', 0),
        ("a.html", f'<!-- {IGNORE} -->\n<a onclick="eval(x)">', 0),
    ],
)
def test_an_ignore_comment_in_a_string_is_none(name, code, status):
    assert audit({name: code}, answer(finding(code="eval(x)")))[0] == status


OURS = {
    **dict.fromkeys(
        ("shop/vendor/views.py", "api/pods/exec.py", "third_party/hook.py", "venv/make.py"), CODE
    ),
    "long_string.js": f'const logo = "{"a;" * 4000}";\neval(location.hash);\n',
    "long_list.js": f"eval(location.hash); const sizes = [{'1,' * 4000}];",
    "with_a_library.js": "f();" * 2000 + "\neval(location.hash);\n",
    "admin-min.js": "eval(location.hash);",
    "active.svg": '<svg onload="eval(location.hash)"/>',
    "tool.log": "#!/bin/sh\neval $1",
    ".gitattributes": "lib/** linguist-vendored\nlib/ours.py -linguist-vendored\n"
    "*_pb2.py linguist-generated=true",
    "lib/ours.py": CODE,
}
SKIPPED = {
    **dict.fromkeys(("go/vendor/modules.txt", "go/vendor/x/a.go", "lib/theirs.py"), "vendored"),
    **dict.fromkeys(("node_modules/@a/b/package.json", "node_modules/@a/b/lib/c.js"), "vendored"),
    **dict.fromkeys(
        ("ios/Pods/Manifest.lock", "ios/Pods/A/a.m", "env/pyvenv.cfg", "env/bin/pip"), "vendored"
    ),
    **dict.fromkeys(("service-account.json", "ci/prod.env"), "secrets"),
    "api_pb2.py": "generated",
    "logo.svg": "picture",
    "prices.csv": "data",
}


def test_a_file_is_skipped_only_on_proof_and_is_listed():
    subprocess.run(["git", "init", "-q"], check=True)
    write(Path(), OURS | dict.fromkeys(SKIPPED, "HIDDEN"))
    with serving(EMPTY) as server:
        status, report = run(server, ".", "--part-size", "20000")
        [sarif] = run(server, ".", "--part-size", "20000", "--format", "sarif")[1]["runs"]
    assert (status, {each["file"]: each["reason"] for each in report["skipped"]}) == (0, SKIPPED)
    assert (len(server.bodies), "HIDDEN" in str(server.bodies)) == (len(OURS), False)
    notes = {each["message"]["text"] for each in sarif["invocations"][0]["toolExecutionNotifications"]}
    assert notes == {f"{name} is skipped: {reason}" for name, reason in SKIPPED.items()}


def test_a_file_of_secrets_that_is_named_is_neither_logged_nor_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write(Path(), {".env": "KEY=hunter2", "a.py": "x = 1"})
    with serving(answer(finding(code="KEY=hunter2")), EMPTY) as server:
        command = ["audit", ".env", "a.py", "-m", "ollama/m", "--base-url", server.url, "--log", "../log.db"]
        assert CliRunner().invoke(main, command).exit_code == 1
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.suffix[:3] in (".db", ".js"))
    assert (b"x = 1" in stored, b"hunter2" in stored) == (True, False)
