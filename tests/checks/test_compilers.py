import pickle
import sys

import pytest
from real_tools import needs

from unfence import Code, Compiler, TargetError, parse, prepare, try_parse


def checked(code, language, compiler=True, **options):
    return try_parse(f"Here:\n\n```{language}\n{code}\n```", Code(language, compiler=compiler, **options))


def python_tool(script, *arguments, **options):
    return Compiler([sys.executable, "-S", "-c", script, *arguments], **options)


# The change breaks the second line.
PROGRAMS = [
    ("bash", "bash", "for i do :; done\n((echo a) | cat)", ("cat)", "cat))")),
    ("c", "cc", "#include <stdio.h>\nint f(FILE *in) { return getc(in); }", ("(in)", "(out)")),
    ("cpp", "c++", "int a;\ntemplate <class T> concept C = true;", ("true", "+")),
    ("go", "gofmt", "package p\nfunc F() { g(1, 2) }", ("1,", "1")),
    ("java", "javac", "import a.B;\npublic class Main { B b = new B(); }", ("();", "()")),
    ("javascript", "node", "import a from './gone.js';\nconst b = await a;", ("const b", "const a")),
    ("php", "php", 'function f($a) {\n  return "$a[class]"; }', ("return", "return return")),
    ("ruby", "ruby", "require 'gone'\nx = [1, 2]", ("1,", "1")),
    ("rust", "rustfmt", "mod gone;\nfn f() -> u8 { g(1, 2) }", ("1,", "1")),
    ("typescript", "tsc", "import a from './gone';\nconst b: Gone = <p>{a}</p>;", ("b:", "b: :")),
]


@pytest.mark.parametrize(("language", "tool", "code", "change"), PROGRAMS, ids=[row[0] for row in PROGRAMS])
def test_the_tool_decides_and_its_words_get_the_line_in_the_reply(language, tool, code, change):
    needs(tool)
    result = checked(code, language)
    assert (result.value, result.unchecked) == (code, ())
    error = checked(code.replace(*change), language).error
    assert (error.kind, error.problems[0].line) == ("syntax", 5)
    assert 5 < len(error.problems[0].message) < 200
    assert "code." not in error.feedback


def test_extended_patterns_pass_in_a_script_that_turns_them_on():
    assert checked("shopt -s nullglob extglob\nls !(*.txt)", "bash").ok
    assert checked("ls !(*.txt)", "bash").error.kind == "syntax"


@pytest.mark.parametrize("body", ["if let Some(n) = a && n > 1 {}", "let gen = 1;"], ids=["2024", "2021"])
def test_rust_of_either_edition_passes(body):
    needs("rustfmt")
    assert checked(f"fn f(a: Option<u8>) {{ {body} }}", "rust").ok


@pytest.mark.parametrize(
    ("language", "tool", "code"),
    [
        ("bash", "bash", "touch {made}; x=$(touch {made})"),
        ("javascript", "node", "#!/usr/bin/node -r {script}.js\nrequire('fs').writeFileSync('{made}', '')"),
        ("php", "php", "<?php touch('{made}');"),
        ("ruby", "ruby", "BEGIN {{ File.write('{made}', '') }}"),
        ("ruby", "ruby", "#!/usr/bin/ruby -r{script}.rb\nx = 1"),
    ],
)
def test_nothing_is_run(language, tool, code, tmp_path):
    needs(tool)
    made = tmp_path / "made"
    (tmp_path / "script.rb").write_text(f"File.write('{made}', '')")
    (tmp_path / "script.js").write_text(f"require('fs').writeFileSync('{made}', '')")
    assert checked(code.format(made=made, script=tmp_path / "script"), language).ok
    assert not made.exists()


@pytest.mark.parametrize(
    "directive",
    [
        '#include "{path}"',
        "#include <{path}>",
        "#include <../../../..{path}>",
        "#include <linux/../../../../..{path}>",
        '#define NAME "{path}"\n#include NAME',
        '%:include "{path}"',
        '#inc\\\nlude "{path}"',
        '/* a\n */ # /* b */ include "{path}"',
        'int b;\r#include_next "{path}"',
        '#line 1 "{path}"\nint c = d;',
    ],
)
def test_a_c_compiler_is_not_led_to_another_file(directive, tmp_path):
    needs("cc")
    path = tmp_path / "private"
    path.write_text("#error hunter2\n")
    result = checked(f"int a;\n{directive.format(path=path)}", "c")
    told = [problem.message for problem in (result.error.problems if result.error else result.unchecked)]
    assert told
    assert not any("hunter2" in message or "in a header" in message for message in told)


def test_a_header_of_the_project_leaves_the_code_to_the_grammar():
    needs("cc")
    result = checked('#include "shapes.h"\nint area(Shape s) { return s.w; }', "c")
    assert [problem.line for problem in result.unchecked] == [4]
    assert checked('#include "shapes.h"\nint area(Shape s) { return s.w }', "c").error.kind == "syntax"
    assert "No such file" in checked("#include <shapes.h>\nint a;", "c").error.feedback


def test_repairs_and_defines_still_hold():
    needs("cc")
    assert checked("char *f(void) { return “한글”; }", "c", defines="f").value.endswith('"한글"; }')
    assert "must define g" in checked("int f(void) { return 1; }", "c", defines="g").error.feedback


def test_a_row_of_your_own_checks_any_language():
    script = "import sys; 'oops' in open(sys.argv[1]).read() and sys.exit(sys.argv[1] + ':2: unfinished')"
    lua = python_tool(script, "{file}", suffix=".lua")
    assert checked("x = [[“a”]]", "lua", lua).value == "x = [[“a”]]"
    (problem,) = checked("x = 1\noops", "lua", lua).error.problems
    assert (problem.line, problem.message) == (5, "unfinished")
    target = Code("lua", compiler=lua)
    assert {pickle.loads(pickle.dumps(target))} == {target}


def test_the_tool_runs_once_however_many_blocks(tmp_path):
    counting = python_tool(f"open({str(tmp_path / 'runs')!r}, 'a').write('x')")
    reply = "```python\ndef f(): pass\n```\n" + "```\nsome output here\n```\n" * 20
    assert parse(reply, Code("python", compiler=counting)) == "def f(): pass"
    assert (tmp_path / "runs").read_text() == "x"


def test_a_slow_tool_is_ended_and_a_wordy_one_is_trimmed():
    slow = python_tool("import time; time.sleep(60)", timeout=0.2)
    assert checked("x = 1", "lua", slow).error.kind == "too_large"
    wordy = python_tool("print('no good\\n' * 9000); raise SystemExit(1)")
    assert len(checked("x = 1", "lua", wordy).error.feedback) < 1200


def test_a_tool_is_used_only_on_request_and_must_be_there(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert parse("func OnlyHere() {}", Code("go", defines="OnlyHere"))
    assert parse("x = 1", Code("python", compiler=True)) == "x = 1"
    with pytest.raises(TargetError, match="gofmt was not found"):
        prepare(Code("go", defines="OnlyHere", compiler=True))


def test_a_broken_tool_is_not_the_models_fault(monkeypatch, tmp_path):
    (tmp_path / "rustfmt").write_text("#!/bin/sh\necho 'no toolchain is chosen'; exit 1")
    (tmp_path / "rustfmt").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TargetError, match="no toolchain"):
        parse("fn only_here() {}", Code("rust", defines="only_here", compiler=True))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Code("kotlin", compiler=True), "no compiler is known"),
        (lambda: Code("c", compiler="gcc"), "True or a Compiler"),
        (lambda: Code("c", compiler=True, gate=False), "needs the syntax check"),
        (
            lambda: Code("sql", queries_only=True, compiler=Compiler(["true"])),
            "needs the built-in check of SQL",
        ),
        (lambda: Compiler("luac -p"), "list of words"),
        (lambda: Compiler(["luac"], timeout=0), "above 0"),
    ],
)
def test_a_bad_option_names_the_remedy(make, words):
    with pytest.raises(TargetError, match=words):
        prepare(make())
