import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from unfence import Code, TargetError, parse, try_parse


def fenced(code, language):
    return f"Here:\n```{language}\n{code}\n```"


# Each with what it defines, a name that it only mentions, and a change that breaks it.
PROGRAMS = [
    (
        "python",
        "class A:\n    def m(self): g()\nif A:\n    def f(): pass\nx = 1",
        ["A", "A.m", "f", "x"],
        ("g()", "g("),
    ),
    (
        "javascript",
        "export const f = () => g();\nclass A { m() {} }\nexports.h = function () {};",
        ["f", "A.m", "h"],
        ("g()", "g("),
    ),
    (
        "typescript",
        "interface A { n: number }\ntype B = A;\nfunction f(a: A) { return <number>g(); }",
        ["A", "B", "f"],
        ("g()", "g("),
    ),
    ("tsx", "const App = (): Node => <p>{g()}</p>;", ["App"], ("g()", "g(")),
    (
        "go",
        "package p\ntype A struct{}\nfunc (a *A) M() { g() }\nfunc F() {}",
        ["A", "A.M", "M", "F"],
        ("g()", "g("),
    ),
    (
        "rust",
        "struct A;\nimpl A { fn m(&self) { g(); } }\nconst X: u8 = 1;",
        ["A", "A::m", "X"],
        ("g()", "g("),
    ),
    ("java", "public class A { static int m() { return g(); } }", ["A", "A.m", "m"], ("g();", "g()")),
    ("c", "int g(void);\nstruct A { int n; };\nchar *f(int n) { return g(); }", ["A", "f"], ("g();", "g()")),
    (
        "c++",
        "namespace n { template <class T> T &f(T &t) { return g(); } }\nvoid A::m() {}",
        ["f", "A::m"],
        ("g();", "g()"),
    ),
    ("bash", "f() {\n  if true; then g; fi\n}\nX=1", ["f", "X"], ("; fi", "")),
    (
        "solidity",
        "pragma solidity ^0.8.0;\ncontract A { function m() public { g(); } }",
        ["A", "m"],
        ("g();", "g("),
    ),
    ("c#", "namespace N { public class A { int M() { return g(); } } }", ["A", "A.M", "M"], ("g();", "g()")),
    ("kotlin", "class A { fun m() { g() } }\nval x = 1\nfun f() = 2", ["A", "A.m", "x", "f"], ("g()", "g(")),
    ("ruby", "class A\n  def m\n    g(1)\n  end\nend\nX = 1", ["A", "A.m", "X"], ("  def m\n", "")),
    ("php", "<?php\nclass A { function m() { g(); } }\nfunction f() {}", ["A::m", "f"], ("g();", "g()")),
]


@pytest.mark.parametrize(
    ("language", "code", "defines", "breakage"), PROGRAMS, ids=[row[0] for row in PROGRAMS]
)
def test_programs(language, code, defines, breakage):
    assert parse(fenced(code, language), Code(language, defines=defines)) == code
    assert parse(f"Here it is:\n\n{code}\n\nThat's all.", Code(language)) == code
    error = try_parse(fenced(code, language), Code(language, defines="g")).error
    assert error.kind == "invalid"
    assert "must define g; it defines" in error.feedback
    error = try_parse(fenced(code.replace(*breakage), language), Code(language)).error
    assert error.kind == "syntax"
    assert error.problems[0].line >= 3
    assert error.problems[0].source in code.replace(*breakage)


@pytest.mark.parametrize(
    ("language", "code", "line", "column", "words"),
    [
        ("python", "x = 1\nreturn x", 4, 1, "'return' outside function"),
        ("python", "s = '한글' +* 2", 3, 11, "invalid syntax"),
        ("python", "x = 1\0", 3, 6, "U+0000"),
        ("go", "var x = '\ud800'", 3, 10, "U+D800"),
        ("java", 'class A { String s = "é" }', 3, 25, "expected ';'"),
        ("json", '{"a": 1,\n "b": }', 4, 7, "Expecting value"),
        ("json", '{"a": 1, "a": 2}', 3, 10, "twice"),
        ("json", "[NaN]", 3, 2, "NaN"),
        ("toml", "a = 1\nb = ", 4, 4, "Invalid value"),
        ("yaml", "a: 1\n b: 2", 4, 3, "not allowed"),
        ("yaml", "a: 1\na: 2", 4, 1, "twice"),
        ("yaml", "a: 1\n...\n%YAML 1.5\n---\nb: c", 5, 1, "version"),
        ("yaml", "Sorry, no", 3, 1, "plain text"),
    ],
)
def test_a_problem_names_its_place_in_the_reply(language, code, line, column, words):
    (problem,) = try_parse(fenced(code, language), Code(language)).error.problems
    assert (problem.line, problem.column) == (line, column)
    assert words in problem.message


def test_places_hold_through_margins_joins_and_repairs():
    reply = "> ```py\n> import os\n> ```\n\n- Then:\n  ```py\n\n  x\u200b = os+* 2\n  ```"
    (problem,) = try_parse(reply, Code("python")).error.problems
    assert (problem.line, problem.column, problem.source) == (8, 11, "  x\u200b = os+* 2")


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("json", '{"a":  [1e999, "é"]}'),
        ("toml", "[a]\nb = 1 # c"),
        ("yaml", "a: &x !Ref no\nb: *x\n---\n- 1"),
    ],
)
def test_documents_come_back_as_text(language, text):
    assert parse(fenced(text, language), Code(language)) == text


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (Code("cobol"), "gate=False"),
        (Code(""), "name of a language"),
        (Code("python", dialect="mysql"), "for SQL"),
        (Code("sql", defines="f"), "programming languages"),
        (Code("ruby", gate=False, defines="f"), "needs the syntax check"),
        (Code("python", defines=[""]), "takes names"),
        (Code("sql", dialect="sequel"), "postgres"),
        (Code("sql", ddl="CREATE TABEL t (a int)"), "line 1"),
        (Code("sql", ddl="schema.sql"), "ddl"),
        (Code("sql", ddl=""), "no table"),
        (Code("sql", dialect="sqlite", ddl="CREATE TABEL t (a int)"), "TABEL"),
    ],
)
def test_a_bad_target_names_the_remedy(target, words):
    with pytest.raises(TargetError, match=words):
        parse("x", target)


def test_a_missing_extra_names_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter_go", None)
    with pytest.raises(TargetError, match=r"unfence\[languages\]"):
        parse("x", Code("go", defines="NotAskedForBefore"))


@pytest.mark.parametrize("action", ["error", "always"])
def test_the_compilers_warnings_neither_leak_nor_refuse(action):
    code = "x = '\\d' is 1"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter(action)
        assert parse(code, Code("python", defines="x")) == code
    assert caught == []


def test_code_is_never_run(tmp_path):
    parse(f"open({str(tmp_path / 'made')!r}, 'w')", Code("python"))
    assert list(tmp_path.iterdir()) == []


def test_threads_can_share_a_target():
    ddl = "CREATE TABLE t (a int)"
    templates = {
        Code("python"): "x = %d",
        Code("javascript"): "let x = %d;",
        Code("yaml"): "x: %d",
        Code("sql", ddl=ddl): "ALTER TABLE t DROP COLUMN a; SELECT %d",
        Code("sql", ddl=ddl, dialect="sqlite"): "ALTER TABLE t ADD b int; SELECT b + %d FROM t",
    }
    jobs = [(template % number, target) for number in range(30) for target, template in templates.items()]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda job: parse(*job), jobs)) == [code for code, _ in jobs]
