import re
import sysconfig
import tokenize
from pathlib import Path

import pytest

from unfence import Code, parse, try_parse
from unfence.code.select.rules import AMONG_BLOCKS, AROUND_THE_ANSWER

PYTHON = Code("python")
ADD = "def add(a, b):\n    return a + b"
SUB = "def sub(a, b):\n    return a - b"
FIXED = "def add(a, b):\n    return b + a"
BETTER = "A better version:\n"
BROKEN = "def add(a, b:\n    return a + b"


def fence(code, tag="python"):
    return f"```{tag}\n{code}\n```\n"


CHOSEN = {
    "prose around": (f"Sure!\n{fence(ADD)}That adds.", ADD),
    "untagged": (fence(ADD, ""), ADD),
    "usage example": (fence(ADD) + fence("total = add(1, 2)\nprint('the total is', total)"), ADD),
    "usage example first": (fence("print(add(1, 2))") + fence(ADD), ADD),
    "usage example goes on": (fence(ADD) + fence("total = add(1, 2)") + fence("print(total)"), ADD),
    "broken usage example": (fence(ADD) + fence("add(1, 2) -> 3"), ADD),
    "session": (fence(ADD) + fence(">>> add(1, 2)\n3"), ADD),
    "install command": (fence("pip install numpy", "") + fence(ADD), ADD),
    "install command, tagged": (fence("!pip install numpy") + fence(ADD), ADD),
    "output": (fence(ADD) + "It prints:\n" + fence("x = 3", ""), ADD),
    "output, tagged": (fence(ADD) + fence("{\n  'sum': 3\n}"), ADD),
    "traceback": (fence("Traceback (most recent call last):\n    f(1)\nNameError: f", "") + fence(ADD), ADD),
    "other language": (fence("def add(a, b) a + b end", "ruby") + fence(ADD), ADD),
    "parts": (fence("import math") + fence(ADD) + fence(SUB), f"import math\n\n{ADD}\n\n{SUB}"),
    "a script in steps": (fence("x = 1") + "Then:\n" + fence("print(x)"), "x = 1\n\nprint(x)"),
    "set-up that a later part needs": (
        fence(ADD) + fence("TWO = add(1, 1)") + fence("def two():\n    return TWO"),
        f"{ADD}\n\nTWO = add(1, 1)\n\ndef two():\n    return TWO",
    ),
    "redefined": (fence(ADD) + BETTER + fence(FIXED), FIXED),
    "broken, then redefined": (fence(BROKEN) + fence(FIXED), FIXED),
    "redefined, needing an import": (
        fence("import math\ndef f(): return 1") + BETTER + fence("def f(): return math.pi"),
        "import math\ndef f(): return 1\n\ndef f(): return math.pi",
    ),
    "only the indent corrected": (
        fence("def f():\n    for x in y:\n        g()\n        h()")
        + "Corrected:\n"
        + fence("def f():\n    for x in y:\n        g()\n    h()"),
        "def f():\n    for x in y:\n        g()\n    h()",
    ),
    "a script corrected": (fence("print(1)") + "Oops, I meant:\n" + fence("print(2)"), "print(2)"),
    "steps that update a variable": (
        fence("rows = load()") + "You can also trim it:\n" + fence("rows = rows[1:]") + fence("print(rows)"),
        "rows = load()\n\nrows = rows[1:]\n\nprint(rows)",
    ),
    "a step that is no correction": (
        fence("log = start()") + "A fixed-size log should be kept:\n" + fence("log.keep(9)"),
        "log = start()\n\nlog.keep(9)",
    ),
    "only the last step corrected": (
        fence("import log") + fence("log(1)") + "Oops:\n" + fence("log(2)") + "Sorry:\n" + fence("log(3)"),
        "import log\n\nlog(3)",
    ),
    "functions with no name of their own": (
        fence("@f.register\ndef _(x: int): return 1") + fence("@f.register\ndef _(x: str): return 2"),
        "@f.register\ndef _(x: int): return 1\n\n@f.register\ndef _(x: str): return 2",
    ),
    "one function of a program edited": (
        fence(f"import os\n@cache\n{ADD}  # old\n# Run.\nserve(add)") + "Change it to:\n" + fence(FIXED),
        f"import os\n\n{FIXED}\n\n# Run.\nserve(add)",
    ),
    "redefined after the first has run": (
        fence(f"{ADD}\n{SUB}\nprint(add(1, 2))") + BETTER + fence(FIXED),
        f"{FIXED}\n\n{SUB}\nprint(add(1, 2))",
    ),
    "a remark on the wrong one": (fence(ADD) + "That does not work. Try this:\n" + fence(FIXED), FIXED),
    "the wrong one mended": (fence(ADD) + "This fixes the original code:\n" + fence(FIXED), FIXED),
    "unwritten body": (fence(ADD) + fence("def add(a, b):\n    raise NotImplementedError"), ADD),
    "quoted line by line": (fence(ADD) + fence("def add(a, b):") + fence("return a + b"), ADD),
    "signature shown": (fence(ADD) + fence("def add(a, b):\n    ...\nadd(1, 2)"), ADD),
    "fragment": (fence(ADD) + "You could add:\n" + fence("if a is None:\n    raise ValueError"), ADD),
    "mis-tagged": (fence(ADD, "scss"), ADD),
    "mis-tagged beside its example": (fence(ADD, "java") + fence("print(add(1, 2))"), ADD),
    "unfenced beside its example": (f"{ADD}\n\nUse it so:\n" + fence("print(add(1, 2))"), ADD),
    "wrapped in Markdown": (fence(f"# Title\n{fence(ADD)}Done.", "markdown"), ADD),
    "tag on the next line": (fence(f"python\n{ADD}", ""), ADD),
    "opener twice": (f"```python\n```python\n{ADD}\n```", ADD),
    "empty block first": (f"```\n```\n{ADD}\n```", ADD),
    "stray fence last": (fence(ADD) + "```\nThat is all.", ADD),
    "crlf and bom": ("\ufeff" + fence(ADD).replace("\n", "\r\n"), ADD),
    "indented": (fence("    x = 1\n    y = 2"), "x = 1\ny = 2"),
    "an expression": (fence("a + 1"), "a + 1"),
    "reasoning": (f"<think>{fence(SUB)}</think>{fence(ADD)}", ADD),
}


@pytest.mark.parametrize(("reply", "expected"), CHOSEN.values(), ids=CHOSEN)
def test_the_solution_is_chosen(reply, expected):
    assert parse(reply, PYTHON) == expected


REFUSED = {
    "broken solution": (fence(BROKEN) + fence("print(add(1, 2))"), "syntax"),
    "broken untagged solution": (fence(BROKEN, "") + fence("print(add(1, 2))"), "syntax"),
    "broken unfenced solution": (f"{BROKEN}\n" + fence("print(add(1, 2))"), "syntax"),
    "broken correction": (fence(ADD) + BETTER + fence(BROKEN), "syntax"),
    "broken part": (fence("import (math") + fence(ADD), "syntax"),
    "prose inside the block": (fence(f"{ADD}\nThis adds them."), "syntax"),
    "another language inside": (f"```python\n{ADD}\n```bash\nls\n```", "syntax"),
    "a method apart": (fence("class A: pass") + fence("def m(self): pass"), "ambiguous"),
    "a body continued": (fence("def f():\n    x = 1") + fence("    return x"), "ambiguous"),
    "the old version last": (fence(ADD) + "Instead of:\n" + fence(FIXED), "ambiguous"),
    "a script begun again": (fence("x = 1\nprint(x)") + fence("x = 2\nprint(x)"), "ambiguous"),
    "alternatives": (fence("print(1)") + "Alternatively:\n" + fence("print(2)"), "ambiguous"),
    "alternatives with one set-up": (fence("x = 1\nf(x)") + "Or:\n" + fence("g(x)"), "ambiguous"),
    "a variable set afresh": (fence("s = 1\nr = 2\nf(s, r)") + fence("s = 1\ng(s)"), "ambiguous"),
    "parallel cases": (f"On Linux:\n{fence('f()')}On macOS:\n{fence('g()')}", "ambiguous"),
    "the wrong script first": (f"Don't do this:\n{fence('eval(x)')}Do this:\n{fence('int(x)')}", "ambiguous"),
    "a script rewritten": (fence("f(1)") + "Change it to:\n" + fence("f(0)"), "ambiguous"),
    "one line corrected": (fence("a()\nb()\nc()\nd()\ne()") + "Oops:\n" + fence("c(1)"), "ambiguous"),
    "a correction that needs the first": (fence("x = 1\nf(x)") + "Oops:\n" + fence("g(x)"), "ambiguous"),
    "two files": (fence(ADD, "python a.py") + fence(FIXED, "python b.py"), "ambiguous"),
    "other language": (fence("ls", "bash"), "no_answer"),
    "mis-tagged, defining nothing": (fence("print(1)", "lua"), "no_answer"),
    "a word": (fence("Sorry"), "no_answer"),
    "comments alone": (fence("# I cannot do that"), "no_answer"),
    "empty": (fence(""), "no_answer"),
    "a command": (fence("pip install add"), "no_answer"),
    "only fences": ("````python\n```\n```\n````", "no_answer"),
    "unclosed": (f"```python\n{ADD}", "truncated"),
    "unclosed and empty": ("Here:\n```python\n", "truncated"),
    "later block unclosed": (f"{fence(ADD)}```python\n{SUB}", "truncated"),
}


@pytest.mark.parametrize(("reply", "kind"), REFUSED.values(), ids=REFUSED)
def test_refusals(reply, kind):
    error = try_parse(reply, PYTHON).error
    assert (error.kind, error.reply) == (kind, reply)


@pytest.mark.parametrize(
    ("pick", "expected"),
    [
        ("first", "x = 1"),
        ("last", SUB),
        ("largest", f"{ADD}  # sum"),
        ("all", f"x = 1\n\n{ADD}  # sum\n\n{SUB}\n\nsub(2, 1)"),
    ],
)
def test_picks(pick, expected):
    reply = fence("x = 1") + fence(f"{ADD}  # sum") + fence(SUB) + fence("sub(2, 1)") + fence("1", "")
    assert parse(reply, PYTHON, pick=pick) == expected


def test_what_lost_is_listed_with_its_reason():
    reply = (
        fence("pip install x", "sh")
        + fence(ADD)
        + BETTER
        + fence(FIXED)
        + fence("add(1, 2)")
        + fence("3", "")
    )
    result = try_parse(reply, PYTHON)
    assert reply[slice(*result.span)] == FIXED
    assert [(reply[slice(*loser.span)], loser.reason) for loser in result.passed_over] == [
        ("pip install x", "tagged as bash"),
        (ADD, "replaced by a later block"),
        ("add(1, 2)", "a usage example"),
        ("3", "output"),
    ]


@pytest.mark.parametrize(
    ("reply", "options", "accepted"),
    [
        (f"```python\n{ADD}", {"finish_reason": "stop"}, True),
        (f"```python\n{ADD}</s>", {}, True),
        (f"```python\n{ADD}", {"finish_reason": "length"}, False),
        (ADD, {"finish_reason": "length"}, False),
        (fence(ADD), {"finish_reason": "length"}, True),
        (fence(ADD) + "But wait", {"finish_reason": "length"}, False),
        (fence(ADD) + "```python\nx =", {"pick": "first"}, True),
        (f"```python\n{ADD}", {"pick": "first"}, False),
    ],
)
def test_a_missing_end_needs_evidence_that_the_model_had_finished(reply, options, accepted):
    result = try_parse(reply, PYTHON, **options)
    assert result.value == ADD if accepted else result.error.kind == "truncated"


def test_a_later_definition_takes_the_place_of_the_first():
    old = "int one() { return 0; }\nint main() { return one(); }"
    reply = fence(f"#include <stdio.h>\n{old}", "c") + BETTER + fence("int one() { return 1; }", "c")
    expected = "#include <stdio.h>\n\nint one() { return 1; }\n\nint main() { return one(); }"
    assert parse(reply, Code("c")) == expected


@pytest.mark.parametrize(
    "words",
    [
        "A common mistake is:",
        "Avoid this:",
        "❌ Slow",
        "Your original code was:",
        "**Incorrect:**",
        "This won't work:",
    ],
)
def test_code_that_is_said_to_be_wrong_replaces_nothing(words):
    assert try_parse(f"{fence(ADD)}{words}\n{fence(FIXED)}", PYTHON).error.kind == "ambiguous"


@pytest.mark.parametrize(
    ("language", "parts"),
    [
        (
            "rust",
            ["struct P;", "impl Copy for P {}", "impl A for P { fn f() {} }", "impl B for P { fn f() {} }"],
        ),
        ("go", ["type C int", "const (\n\tRed C = iota\n)", "func init() { a() }", "func init() { b() }"]),
    ],
)
def test_parts_that_share_a_name_are_all_kept(language, parts):
    assert parse("".join(fence(part, language) for part in parts), Code(language)) == "\n\n".join(parts)


def test_an_overload_replaces_nothing():
    one, two = "int f(int a) { return 1; }", "int f(double a) { return 2; }"
    assert parse(fence(one, "cpp") + "An overload:\n" + fence(two, "cpp"), Code("cpp")) == f"{one}\n\n{two}"


def test_blocks_that_repeat_an_import_are_separate_files():
    reply = "".join(fence(f"const fs = require('fs');\nfunction {name}() {{}}", "js") for name in "ab")
    assert try_parse(reply, Code("js")).error.kind == "ambiguous"


def test_without_a_syntax_check_no_definition_is_cut_out():
    reply = fence("function a() { return 1; }\nfunction b() {}", "js") + fence("function a() { b(); }", "js")
    assert try_parse(reply, Code("js", gate=False)).error.kind == "ambiguous"


def test_an_export_is_a_part_and_no_example():
    parts = ["function f() {}", "module.exports = { f };"]
    assert parse("".join(fence(part, "js") for part in parts), Code("js")) == "\n\n".join(parts)


def test_defines_selects_among_files():
    first, second = "package a\nfunc A() {}", "package b\nfunc B() {}"
    reply = fence(first, "go") + fence(second, "go")
    assert try_parse(reply, Code("go")).error.kind == "ambiguous"
    assert parse(reply, Code("go", defines="B")) == second


def test_a_script_is_taken_without_the_commands_that_run_it():
    script = "#!/bin/sh\necho hi"
    assert parse(fence(script, "sh") + fence("chmod +x hi.sh\n./hi.sh", "sh"), Code("bash")) == script
    assert parse(fence(script, "sh") + "Usage:\n" + fence("greet Ann", "sh"), Code("bash")) == script


def test_several_queries_are_ambiguous_but_a_repeated_one_is_not():
    one, two = fence("SELECT 1", "sql"), fence("SELECT 2", "")
    assert try_parse(one + two, Code("sql")).error.kind == "ambiguous"
    assert parse(one + two, Code("sql"), pick="all") == "SELECT 1;\n\nSELECT 2"
    assert parse(one + one + fence("| 1 |", ""), Code("sql")) == "SELECT 1"


def test_without_a_syntax_check_any_language_is_extracted():
    ruby = "def add(a, b)\n  a + b\nend"
    assert parse(fence(ruby, "rb") + fence("puts add(1, 2)", "ruby"), Code("ruby", gate=False)) == ruby
    assert parse(ruby, Code("ruby", gate=False)) == ruby
    assert parse(fence(BROKEN), Code("python", gate=False)) == BROKEN


@pytest.mark.parametrize(
    "path", sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))[::5], ids=lambda p: p.name
)
def test_real_source_files_come_back_unchanged(path):
    with tokenize.open(path) as file:
        source = file.read().strip("\n")
    assert parse(f"Here's the module:\n\n{fence(source)}\nIt's \"done\".", PYTHON) == source


def test_the_manual_lists_the_rules_in_their_order():
    page = (Path(__file__).parents[2] / "docs/code.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\| `(\w+)` \|", page.partition("### The rules")[2].partition("\n## ")[0])
    assert listed == [rule[0].__name__ for rule in (*AMONG_BLOCKS, *AROUND_THE_ANSWER)]
