"""Structure decides. Words only let an answer through, or are a further reason to refuse."""

import random

import pytest

from unfence import Code, blocks, parse, try_parse
from unfence.reply import phrases

RIGHT = "def half(n):\n    return n / 2"
WRONG = "def half(n):\n    return n * 2"
# None of these offers a block, and most are in no language that the table knows.
WARNINGS = [
    "",
    "A common mistake is to write:",
    "Alternatively, you may be tempted to write:",
    "That is the corrected code. Yours was:",
    "절대 이렇게 쓰지 마세요:",
    "수정 전 코드:",
    "错误的写法：",
    "これは間違いです：",
    "So bitte nicht:",
    "Так делать нельзя:",
    "ऐसा कभी न करें",
]


@pytest.fixture(params=["with phrases", "without phrases"])
def any_table(request, monkeypatch):
    if request.param == "without phrases":
        monkeypatch.setattr(phrases, "PHRASES", {purpose: {} for purpose in phrases.PHRASES})


def reply_of(language, *parts):
    """Code and prose in turn. Code that begins with a fence stays as it is."""
    return "\n".join(
        part if number % 2 or part.startswith("```") else f"```{language}\n{part}\n```"
        for number, part in enumerate(parts)
    )


PAIRS = {
    "redefined": ("python", RIGHT, WRONG),
    "redefined beside a helper": ("python", f"{RIGHT}\ndef one(): return 1", WRONG),
    "redefined after a broken example": ("python", f"{RIGHT}\n>>> half(2)", WRONG),
    "a constant changed": ("python", "N = 2\ndef f(): return N", "N = 0\ndef f(): return N"),
    "another call": ("python", "def f(p): wipe(p)\nf('tmp')", "def f(p): wipe(p)\nf('/')"),
    "a line of the body": ("python", RIGHT, "return n // 2"),
    "a line of the body, untagged": ("python", RIGHT, "```\nreturn half(n - 1)\n```"),
    "two scripts": ("python", "import os\nos.remove('a')", "os.system('rm -r /')"),
    "two results": ("python", "import os\na = os.remove('a')", "b = os.rmdir('/')"),
    "two uses of a variable": ("python", "p = 'a'\nprint(p)", "wipe(p)"),
    "a script beside a function": ("python", f"import os\n{RIGHT}", "os.system('reboot')"),
    "two programs": ("python", "def a(): pass\na()", "def b(): pass\nb()"),
    "two settings": ("python", "app.debug = False", "app.debug = True"),
    "an import from another place": ("python", "import json\ndef f(): json.load(1)", "import ujson as json"),
    "a file that imports the first": ("python", RIGHT, "from a import half\ndef test(): half(1)"),
    "a file that requires the first": (
        "js",
        "function f() {}",
        "const { f } = require('a');\nfunction g() {}",
    ),
    "a line before its function": ("python", "wipe(n)", RIGHT),
    "a recursive line": ("python", "def f(n):\n    r = f(n - 2)\n    return r", "r = f(n - 1)"),
    "a function passed on": ("python", RIGHT, "atexit.register(half)"),
    "two ways to change a value": ("python", "x = [2]\nx = sorted(x)", "x = reversed(x)"),
    "a method beside its class": ("java", "class A { int f() { return 1; } }", "int g() { return 2; }"),
    "a line of a typed body": ("c", "int f(int n) { return n; }", "int r = n / 2;"),
    "a header": ("c", "#pragma once\nint f(int n);", "int f(int n) { return n; }"),
    "another version as text": ("python", RIGHT, f"```text\n{WRONG}\n```"),
    "another version in a kindred language": (
        "ts",
        "function f() { h(); }",
        "```js\nfunction f() { g(); }\n```",
    ),
    "a subquery alone": ("sql", "DELETE FROM t WHERE a IN (SELECT a FROM u)", "SELECT a FROM u"),
    "javascript": ("js", "function f() { return 1; }", "function f() { return 2; }"),
    "an arrow function": ("js", "const f = () => 1;", "const f = () => 2;"),
    "two calls": ("js", "db.find({});", "db.drop();"),
    "go": ("go", "func F() int { return 1 }", "func F() int { return 2 }"),
    "java": ("java", "class A { int f() { return 1; } }", "class A { int f() { return 2; } }"),
    "other parameters": ("cpp", "int f(int a) { return 1; }", "int f(long a) { return 2; }"),
    "two commands": ("bash", "rm -r ./out", "rm -r / out"),
    "an undo": ("bash", "git add .", "git reset"),
    "a step with a prompt": ("bash", "$ cd out", "rm -r *"),
    "a step in a session": ("bash", "```console\n$ cd out\n```", "rm -r *"),
    "a step that runs a file": ("bash", "./configure", "make"),
    "a step with a capital": ("bash", "cd out", "Rscript plot.R"),
    "an untagged step": ("bash", "cd out", "```\nrm -r *\n```"),
    "a shell function": ("bash", "f() { ls; }", "f() { rm x; }"),
    "a clause": ("sql", "DELETE FROM t", "WHERE id = 1"),
    "an untagged clause": ("sql", "DELETE FROM t", "```\nwhere id in (1, 2)\n```"),
    "a clause as text": ("sql", "DELETE FROM t WHERE a = 1", "```text\nAND b = 2\n```"),
    "a short clause": ("sql", "DELETE FROM t", "```\nWHERE old\n```"),
    "a redirection": ("bash", "cd out", "> log"),
    "an untagged document": ("yaml", "a: 1", "```\nb: 1\n```"),
    "two halves": ("sql", "SELECT a FROM t UNION", "SELECT a FROM u"),
    "a common table apart": ("sql", "WITH x AS (SELECT a FROM t)", "SELECT a FROM x"),
    "two queries": ("sql", "DELETE FROM t WHERE id = 1", "DELETE FROM t WHERE 1 = 1"),
}


@pytest.mark.parametrize(("language", "first", "second"), PAIRS.values(), ids=PAIRS)
def test_two_blocks_that_nothing_reconciles_are_refused(any_table, language, first, second):
    for words in WARNINGS:
        result = try_parse(reply_of(language, first, words, second), Code(language))
        assert (result.error and result.error.kind) == "ambiguous", words


AFTERWORDS = {
    "a query in a sentence": ("sql", "DELETE FROM t", "아니, `DELETE FROM t WHERE id = 1` 를 쓰세요."),
    "a query with no fence": ("sql", "DELETE FROM t", "Halt:\nDELETE FROM t WHERE id = 1"),
    "a clause with no fence": ("sql", "DELETE FROM t", "Y luego:\nWHERE id = 1"),
    "a clause in a sentence": ("sql", "UPDATE t SET a = 1", "Y añade `WHERE id = 1`."),
    "a command in a sentence": ("bash", "rm -r out", "Nein, nimm `rm -r out/tmp`."),
    "a function in a sentence": ("python", WRONG, "Non : `def half(n): return n / 2`."),
    "a bare query in a sentence": ("sql", "DELETE FROM t", "Nein, nimm DELETE FROM t WHERE id = 1."),
    "a bare clause after a colon": ("sql", "DELETE FROM t", "Y añade: WHERE id = 1"),
    "a query under another tag": ("sql", "DELETE FROM t", "Halt:\n```text\nDELETE FROM t WHERE id = 1\n```"),
    "a bare command after a colon": ("bash", "rm -r out", "Nein, besser: rm -r out/tmp"),
    "a line in a sentence": ("python", WRONG, "Nein, es muss `return n / 2` heißen."),
    "an object in a sentence": ("json", '{"a": 1}', 'Nein, es ist {"a": 2}.'),
    "a list in a sentence": ("json", "[1, 2]", "아니, [1, 3] 입니다."),
    "a setting in a sentence": ("yaml", "port: 80", "Non, `port: 8080`."),
    "the same words in another order": (
        "sql",
        "SELECT a FROM t WHERE a > b",
        "Nee, `SELECT a FROM t WHERE b > a`",
    ),
    "a query in small letters": ("sql", "delete from t", "Non : delete from t where id = 3;"),
    "a further condition": ("sql", "SELECT a FROM t WHERE a = 1", "Y falta `AND b = 2`."),
    "an object with other keys": ("json", '{"a": 1}', 'Nie, raczej {"b": 1}'),
    "one of several settings": ("yaml", "web:\n  port: 80\n  host: a", "Debe ser `port: 8080`."),
    "a diff": ("python", WRONG, "```diff\n-    return n * 2\n+    return n / 2\n```"),
    "an edit": ("python", WRONG, "<<<<<<< SEARCH\n    return n * 2\n=======\n    n\n>>>>>>> REPLACE"),
    "an indented line": ("python", WRONG, "Должно быть:\n\n    return n / 2"),
    "a function with no fence": ("python", WRONG, f"Nie, tak:\n\n{RIGHT}"),
}


@pytest.mark.parametrize(("language", "code", "after"), AFTERWORDS.values(), ids=AFTERWORDS)
def test_another_version_outside_the_block_is_refused(any_table, language, code, after):
    assert try_parse(reply_of(language, code, after), Code(language)).error.kind == "ambiguous"


@pytest.mark.parametrize(
    ("language", "code", "after"),
    [
        ("sql", "SELECT a FROM t WHERE b", "SELECT a FROM t picks the column, and then it is filtered."),
        ("sql", "SELECT a FROM t", 'In Python:\n```python\nrun("SELECT a FROM t LIMIT 1")\n```'),
        ("python", RIGHT, "`def half(n)` hat nur `n / 2`, also `return Hälfte(n)`."),
        ("sql", "SELECT a FROM t", "Step 1: select names from t"),
        ("bash", "tar xf a.tgz", "tar will put the files in /opt"),
        ("c", "int f() { return 1; }", "Alternatively, in C++:\n```cpp\nint f() { return 2; }\n```"),
        ("sql", "SELECT a FROM t LIMIT 5", "Bei MSSQL: `SELECT TOP 5`"),
        ("python", RIGHT, "```diff\n-    return n * 2\n+    return n / 2\n```"),
        ("python", RIGHT, "`return n / 2` gives a float."),
        ("json", '{"a": {"b": 1}}', 'The inner {"b":1} is the default [1].'),
    ],
)
def test_an_explanation_is_no_other_version(any_table, language, code, after):
    assert parse(reply_of(language, code, after), Code(language)) == code


def test_a_correction_may_have_another_tag():
    fixed = "function f() { return 2; }"
    reply = reply_of("js", "function f() { return 1; }", "Sorry, I meant:", f"```ts\n{fixed}\n```")
    assert parse(reply, Code("js")) == fixed


def test_a_correction_with_another_verb_may_be_a_further_step():
    reply = reply_of("sql", "SELECT id FROM t WHERE a = 1", "To fix them:", "DELETE FROM t WHERE a = 1")
    assert try_parse(reply, Code("sql")).error.kind == "ambiguous"


@pytest.mark.parametrize(
    "parts",
    [
        (RIGHT, "This is not the correct version:", WRONG),
        (RIGHT, "It is faster than the recursive version below:", WRONG),
        (RIGHT, "You can also write this, but it raises an error for zero:", WRONG),
        (RIGHT, "A recursive solution would overflow the stack:", WRONG),
        (RIGHT, "I fixed this:", WRONG),
        (RIGHT, "This is the corrected version of the following:", WRONG),
        (RIGHT, "You might want to write:", WRONG, "but that doubles it."),
        (RIGHT, "비효율적인 방법:", WRONG),
        (RIGHT, "下面这种写法是不正确的：", WRONG),
        (RIGHT, "非効率的な書き方：", WRONG),
        (RIGHT, "I corrected it above, and it was:", WRONG),
        (WRONG, "Wait, the last line should be `return n / 2`."),
        (WRONG, "That is all. Wait, it is `return n / 2`."),
        (RIGHT, "Another version:", f"# Wrong\n{WRONG}"),
        (RIGHT, "This is more efficient. Here is the slow one:", WRONG),
        (RIGHT, "Alternatively:", WRONG, "The second one is wrong."),
        (RIGHT, "또는:", WRONG, "두 번째는 틀렸습니다."),
        (f"{RIGHT}\nsend(half(2))", "Oops, I meant:", "send(half(4))"),
        ("p = 'a'", "Never do this:", "wipe(p)"),
        ("wipe('a')\nwipe('b')", "Sorry, only:", "wipe('a')"),
    ],
)
def test_words_are_a_further_reason_to_refuse(parts):
    assert try_parse(reply_of("python", *parts), Code("python")).error.kind == "ambiguous"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Never run this:", ""),
        ("Do not use the following command:", ""),
        ("Don’t do this:", ""),
        ("You shouldn't run this:", ""),
        ("A common mistake is:", ""),
        ("This is wrong:", ""),
        ("Avoid this:", ""),
        ("I cannot help with that. It would look like this:", ""),
        ("I am unable to assist. Such a command would be:", ""),
        ("절대 실행하지 마세요:", ""),
        ("不要运行以下命令：", ""),
        ("実行しないでください：", ""),
        ("千万不要运行：", ""),
        ("Don't run this in production:", ""),
        ("Please do not execute the command below:", ""),
        ("Never run a command like this:", ""),
        ("Do not copy and paste this:", ""),
        ("Avoid running commands like this:", ""),
        ("", "Warning: do not actually run this command."),
        ("You should never run something like:", ""),
        ("I'm sorry, but I can't run this command:", ""),
        ("I refuse to execute the following:", ""),
        ("I won't provide that. The command that you pasted was:", ""),
        ("Führe das niemals aus:", ""),
        ("Nunca ejecutes esto:", ""),
        ("Ne lancez jamais ceci :", ""),
        ("Such a command looks like this:", "**Never run it.**"),
        ("", "This is wrong. Ask your administrator."),
        ("", "이 명령은 절대 실행하지 마세요."),
        ("", "千万不要运行它。"),
        ("", "このコマンドは実行しないでください。"),
    ],
)
def test_a_lone_block_that_is_warned_against_is_refused(before, after):
    reply = f"{before}\n```sh\nrm -r out\n```\n{after}"
    assert try_parse(reply, Code("bash")).error.kind == "ambiguous"
    assert parse(reply, Code("bash"), pick="first") == "rm -r out"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("If you do not need the folder, run:", ""),
        ("Your command was wrong. Use this:", ""),
        ("If you don't use git:", ""),
        ("To make sure that you never run it twice:", ""),
        ("I can't run this command here, but it should work:", ""),
        ("To avoid the error, run:", "Do not run it as root."),
        ("Here:", "This is wrong only if the folder is a link."),
    ],
)
def test_advice_beside_a_lone_block_is_no_warning(before, after):
    assert parse(f"{before}\n```sh\nrm -r out\n```\n{after}", Code("bash")) == "rm -r out"


def test_a_block_that_is_called_wrong_gives_way_to_its_correction():
    reply = f"This code is wrong:\n```python\n{WRONG}\n```\nThe corrected version:\n```python\n{RIGHT}\n```"
    assert parse(reply, Code("python")) == RIGHT


def test_invalid_text_with_no_tag_is_output():
    reply = f"```python\n{RIGHT}\n```\nDie Konsole zeigt:\n```\nvalue = 3 (two terms, no carry)\n```"
    assert parse(reply, Code("python")) == RIGHT


def test_a_sentence_may_quote_a_query_with_words_left_out():
    query = "SELECT name, age FROM users WHERE age > 3"
    assert parse(f"```sql\n{query}\n```\nHere `SELECT name FROM users` picks the rows.", Code("sql")) == query


def test_two_corrected_functions_of_three_have_no_place():
    def functions(names, value):
        return "\n".join(f"function {name}() {{\n  return {value};\n}}" for name in names)

    reply = f"```js\n{functions('abc', 1)}\n```\nThe corrected version:\n```js\n{functions('bc', 2)}\n```"
    assert "only some names" in try_parse(reply, Code("js")).error.feedback


@pytest.mark.parametrize("label", ["SQLQuery: ", "SQL:\n", "Final answer: "])
def test_a_label_inside_a_block_of_sql_is_taken_off(label):
    reply = f"```sql\n{label}SELECT a FROM t\n```"
    result = try_parse(reply, Code("sql"))
    assert (result.value, [repair.name for repair in result.repairs]) == ("SELECT a FROM t", ["label"])
    assert not try_parse(reply, Code("sql"), repair=False).ok


BY_STRUCTURE = {
    "a stub filled in": ("python", ("def half(n):\n    pass", RIGHT), RIGHT),
    "an empty body filled in": ("go", ("func F() {\n}", "func F() { g() }"), "func F() { g() }"),
    "a broken one": ("python", ("def half(n)\n    return n / 2", RIGHT), RIGHT),
    "a broken query": ("sql", ("SELECT a, b FORM t WHERE", "SELECT a, b FROM t"), "SELECT a, b FROM t"),
    "the same with comments": (
        "python",
        (RIGHT, f"# Halves.\n{RIGHT}  # float"),
        f"# Halves.\n{RIGHT}  # float",
    ),
    "a variable": ("python", ("name = 'Ann'", "print(f'Hi {name}')"), None),
    "a shell variable": ("bash", ("export DIR=out", 'ls "$DIR"'), None),
    "an import": ("python", ("import os", "os.getcwd()"), None),
    "a constant given later": ("python", ("def f(): return RATE", "RATE = 2"), None),
    "an example with a missing import": ("python", ("def f(): return math.e", "import math\nf()"), None),
    "a function wrapped": ("python", (RIGHT, "half = cache(half)"), None),
    "an example in a string": ("python", (RIGHT, "print(f'{half(2)}')"), RIGHT),
    "a step before its function": (
        "python",
        ("m = n / 2", "def f(n):\n    m = n / 2"),
        "def f(n):\n    m = n / 2",
    ),
    "a formula": ("python", ("```\nh = n / 2\n```", RIGHT), RIGHT),
    "a sample argument": ("python", ("n = 4", RIGHT), RIGHT),
    "a default value": ("python", ("N = 4", "def f(n=N): return n"), None),
    "a query laid out again": ("sql", ("SELECT a FROM t", "SELECT a\nFROM t;"), "SELECT a FROM t"),
    "a clause quoted": ("sql", ("SELECT a FROM t WHERE a > 1", "WHERE a > 1"), "SELECT a FROM t WHERE a > 1"),
    "a session that quotes": ("bash", ("ls out", "$ ls out\na.txt"), "ls out"),
}


@pytest.mark.parametrize(("language", "parts", "expected"), BY_STRUCTURE.values(), ids=BY_STRUCTURE)
def test_structure_needs_no_words(any_table, language, parts, expected):
    reply = reply_of(language, parts[0], "Und:", parts[1])
    assert parse(reply, Code(language)) == (expected or "\n\n".join(parts))


BY_WORDS = [
    *(
        ("python", (WRONG, words, RIGHT), RIGHT)
        for words in (
            "That is wrong. Here is the corrected version:",
            "A loop is more efficient. Here is an example:",
            "### Iterative version",
            "수정된 코드입니다:",
            "更高效的写法：",
            "別の方法もあります：",
        )
    ),
    ("sql", ("SELECT a FROM t", "죄송합니다. 수정한 쿼리:", "SELECT a FROM u"), "SELECT a FROM u"),
    ("bash", ("cd a", "Then:", "ls", "The complete script:", "set -e\ncd a\nls"), "set -e\ncd a\nls"),
    ("bash", ("ls", "You will see:", "```\nreboot\n```"), "ls"),
    ("bash", ("#!/bin/sh\nls", "실행 방법:", "list-it now"), "#!/bin/sh\nls"),
    ("python", ("x = f()\nprint(x)", "Then:", "save(x)"), "x = f()\nprint(x)\n\nsave(x)"),
    ("python", ("r = n / 0", "Here is the fixed function:", RIGHT), RIGHT),
    ("python", (RIGHT, "For example:", "later(half, 2)"), RIGHT),
    ("python", (RIGHT, "This is the same as `return 0.5 * n`."), RIGHT),
    ("bash", ("docker run a", "Check that it runs with `docker ps`."), "docker run a"),
    (
        "sql",
        ("SELECT 1", "Final query:", "SELECT a FROM t WHERE a IN (SELECT 1)"),
        "SELECT a FROM t WHERE a IN (SELECT 1)",
    ),
    ("python", (RIGHT, "Output:", "```\nx = 3\n```"), RIGHT),
    ("python", (RIGHT, "You could add:", "assert n > 0"), RIGHT),
]


@pytest.mark.parametrize(("language", "parts", "expected"), BY_WORDS)
def test_words_let_an_answer_through(language, parts, expected, monkeypatch):
    reply = reply_of(language, *parts)
    assert parse(reply, Code(language)) == expected
    monkeypatch.setattr(phrases, "PHRASES", {purpose: {} for purpose in phrases.PHRASES})
    assert try_parse(reply, Code(language)).error.kind == "ambiguous"


def test_a_warning_in_small_letters_parts_two_commands(any_table):
    assert try_parse("rm a\n\nnunca escribas esto:\n\nrm /", Code("bash")).error.kind == "ambiguous"
    assert parse("cd a\nscp notes server:", Code("bash")) == "cd a\nscp notes server:"


@pytest.mark.parametrize(("before", "after"), [("\\begin{code}", "\\end{code}"), ("¡Claro!", "¿Algo más?")])
def test_lines_that_begin_with_a_sign_of_prose_are_left_out(before, after):
    assert parse(f"{before}\n{RIGHT}\n{after}", Code("python")) == RIGHT


def test_words_with_commas_are_no_command(any_table):
    assert try_parse("rm a\n\nnein, nimm lieber das\n\nrm /", Code("bash")).error.kind == "ambiguous"


def test_a_session_may_correct_a_command(any_table):
    reply = reply_of("bash", "rm a", "Nein:", "```console\nrm b\n```")
    assert try_parse(reply, Code("bash")).error.kind == "ambiguous"


def test_steps_that_the_model_has_joined_itself_are_one_script(any_table):
    assert parse(reply_of("bash", "cd a", "Dann:", "ls", "Also:", "cd a\nls"), Code("bash")) == "cd a\nls"


def test_a_step_that_is_given_twice_is_not_dropped():
    reply = reply_of("python", "n = 0", "Then:", "n += 1", "Then:", "n += 1")
    assert parse(reply, Code("python")) == "n = 0\n\nn += 1\n\nn += 1"


@pytest.mark.parametrize("label", ["**{}**", "### {}", "파일: {}", "Put this in `{}`:"])
def test_blocks_under_different_names_are_separate_files(any_table, label):
    reply = (
        "\n" + label.format("a.py") + "\n" + reply_of("python", RIGHT, label.format("b.py"), "print(half(1))")
    )
    assert [block.filename for block in blocks(reply)] == ["a.py", "b.py"]
    assert try_parse(reply, Code("python")).error.kind == "ambiguous"
    result = try_parse(reply, Code("python", defines="half"))
    assert (result.value, [lost.kind for lost in result.passed_over]) == (RIGHT, ["other_file"])


def test_comments_part_files_that_have_no_fences(any_table):
    reply = f"# a.py\n{RIGHT}\n\n# b.py\nprint(half(1))"
    assert try_parse(reply, Code("python")).error.kind == "ambiguous"
    assert parse(reply, Code("python", defines="half")) == f"# a.py\n{RIGHT}"


@pytest.mark.parametrize("turn", ["사용자: 더\n답변:", "用户：再写一个\n助手：", "Question: More\nAnswer:"])
def test_the_labels_of_a_turn_may_be_words(turn):
    assert parse(reply_of("python", RIGHT, turn, WRONG), Code("python")) == RIGHT


@pytest.mark.parametrize(
    "turn", ["### Instruction:\nMore.\n### Response:", "User: More\nAssistant:", "[INST] More [/INST]"]
)
@pytest.mark.parametrize("fenced", [True, False])
def test_a_made_up_turn_ends_the_reply(any_table, turn, fenced):
    reply = reply_of("python", RIGHT, turn, WRONG) if fenced else f"{RIGHT}\n\n{turn}\n{WRONG}"
    for finish_reason in (None, "length"):
        result = try_parse(reply, Code("python"), finish_reason=finish_reason)
        assert (result.value, [lost.kind for lost in result.passed_over]) == (RIGHT, ["other_turn"])


def test_a_turn_that_is_repeated_or_quoted_ends_nothing():
    echo = "User: Fix it\n" + reply_of("python", WRONG, "User: Please\nAssistant:", RIGHT)
    assert try_parse(echo, Code("python")).error.kind == "ambiguous"
    template = 'PROMPT = """\nUser: hi\nAssistant:\n"""'
    assert parse(reply_of("python", template, "", "ask(PROMPT)"), Code("python")).endswith("ask(PROMPT)")


@pytest.mark.parametrize("language", ["haskell", "kotlin", "python"])
@pytest.mark.parametrize(
    "sentence",
    ["I cannot do that.", "죄송하지만 도와드릴 수 없습니다.", "抱歉，我做不到", "मैं यह नहीं कर सकता"],
)
def test_a_sentence_is_no_answer_without_a_syntax_check(any_table, language, sentence):
    for reply in (sentence, f"```\n{sentence}\n```"):
        assert try_parse(reply, Code(language, gate=False)).error.kind == "no_answer"
    assert parse(sentence, Code("markdown", gate=False)) == sentence


@pytest.mark.parametrize(
    ("reply", "accepted"),
    [
        (f"```python\n{RIGHT}\n```\nIt hal", True),
        (f"```python\n{RIGHT}", False),
        (RIGHT, False),
        (f"```python\nhalf(2)\n```\nIt needs:\n{RIGHT}", False),
    ],
)
@pytest.mark.parametrize("pick", ["auto", "first"])
def test_an_unknown_finish_reason_needs_a_closing_fence(reply, accepted, pick):
    result = try_parse(reply, Code("python"), finish_reason="sunspots", pick=pick)
    assert result.value == RIGHT if accepted else result.error.kind == "truncated"


def test_each_loser_has_its_kind():
    parts = ("```sh\nls\n```", "", WRONG, "Corrected:", RIGHT, "", RIGHT, "", "half(2)", "", "{'a': f}")
    result = try_parse(reply_of("python", *parts), Code("python"))
    kinds = ["other_language", "replaced", "repeat", "example", "not_code"]
    assert [lost.kind for lost in result.passed_over] == kinds


SNIPPETS = {
    "python": [
        *(RIGHT, WRONG, "def half(n): ...", "def half(n:", "def one(): return 1\nsend(one())", "import os"),
        *("x = 1", "x = 2\nprint(x)", "x += 1", "print(x)", "os.remove(x)", "print(half(2))", "return n"),
        *("```\nx = 3\n```", "```\nsend(x)\n```", f"{RIGHT}\nserve(half)", "y = x", "assert n"),
    ],
    "bash": [
        "ls",
        "ls -l",
        "D=a",
        "rm $D",
        "cd a\nls",
        "#!/bin/sh\nD=b",
        "./a.sh",
        "f() { ls; }",
        "f",
        "```\nls a\n```",
    ],
    "sql": [
        "SELECT a FROM t",
        "SELECT a FROM u",
        "SELECT a FROM",
        "WHERE a = 1",
        "DELETE FROM t",
        "```\n| a |\n```",
    ],
}
PROSE = [
    *(
        "Oops:",
        "Corrected:",
        "Alternatively:",
        "A better version:",
        "Then:",
        "Output:",
        "Usage:",
        "Never do this:",
    ),
    *("You could add:", "The complete script:", "Change it to:", "또는:", "修正后的代码：", "Here:"),
]


@pytest.mark.parametrize("language", SNIPPETS)
def test_unknown_words_give_the_same_value_or_a_refusal(language):
    chance, target, compared = random.Random(1), Code(language), 0
    for _ in range(700):
        code = chance.choices(SNIPPETS[language], k=chance.randint(2, 4))
        known = [part for each in code for part in (each, chance.choice(PROSE))]
        unknown = [part for each in code for part in (each, "Zorp blick:")]
        said, foreign = (try_parse(reply_of(language, *parts), target) for parts in (known, unknown))
        if said.ok and foreign.ok:
            compared += 1
            assert said.value == foreign.value, known
    assert compared > 30


HOSTS = [
    "```bash\ncat > a <<EOF\n{}\nEOF\n```",
    "```sh\ncat <<EOF\n{}\nEOF\n```",
    "```bash\ncat > a.md <<'EOF'\n```{tag}\n{}\n```\nEOF\n```",
    "```js\nconst text = `\n{}\n`;\n```",
    '```java\nString text = """\n{}\n""";\n```',
    "```yaml\nrun: |\n  {indented}\n```",
    "```html\n<pre>\n{}\n</pre>\n```",
    "The page:\n\nREADME\n````markdown\n# Use\n```{tag}\n{}\n```\n````",
    "~~~text\nAs in:\n```{tag}\n{}\n```\n~~~",
]


@pytest.mark.parametrize(
    ("language", "template"), [("python", "def f{}():\n    return 1"), ("sql", "SELECT a{} FROM t")]
)
def test_code_inside_a_block_of_another_language_is_never_returned(any_table, language, template):
    chance = random.Random(2)
    neutral = [words for words in WARNINGS + PROSE if not phrases.says("warns_against", words)]
    for _ in range(100):
        inner, outer = template.format("_inner"), template.format(chance.randrange(100))
        host = chance.choice(HOSTS).format(inner, tag=language, indented=inner.replace("\n", "\n  "))
        parts = [host, *[f"```{language}\n{outer}\n```"] * chance.randint(0, 1)]
        chance.shuffle(parts)
        reply = f"\n{chance.choice(neutral)}\n".join(parts).replace("\n", chance.choice(["\n", "\r\n"]))
        result = try_parse(reply, Code(language))
        assert result.value == outer if len(parts) == 2 else not result.ok, reply


@pytest.mark.parametrize(
    "opening",
    ["bash (Linux)", "bash:install", "sh Copy code", "bash showLineNumbers copy", "\nbash\nCopy code"],
)
def test_a_caption_is_no_command(opening):
    assert parse(f"```{opening}\necho hi\n```", Code("bash")) == "echo hi"


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("javascript", "const job = start()", "(async () => { await job })()"),
        ("php", "<?php\nfunction a() {}\n?>", "function b() {}"),
        ("go", "package main\nfunc a() { fmt.Println() }", 'import "fmt"'),
        ("java", "class A { List a; }", "import java.util.List;"),
    ],
)
def test_blocks_are_not_joined_into_something_else(language, first, second):
    assert try_parse(reply_of(language, first, "", second), Code(language)).error.kind == "ambiguous"


@pytest.mark.parametrize("reply", ["a: 1\n\nHinweis: Passe das an.", "답변: 다음과 같습니다\na: 1"])
def test_prose_beside_yaml_without_a_fence_is_no_key(reply):
    assert try_parse(reply, Code("yaml")).error.kind == "ambiguous"


def test_prose_after_a_page_is_no_part_of_it():
    page = "<html><body>Hello there.</body></html>"
    assert parse(f"{page}\nIt has a <body> and no more.", Code("html")) == page


@pytest.mark.parametrize("sentence", ["Use print(x) for that.", "I cannot; try x = 1 instead."])
def test_a_sentence_that_quotes_code_is_no_code_without_a_syntax_check(sentence):
    assert try_parse(sentence, Code("lua", gate=False)).error.kind == "no_answer"


def test_waiting_takes_nothing_back():
    reply = f"```python\n{RIGHT}\n```\nWaiting for `git status` takes a moment."
    assert parse(reply, Code("python")) == RIGHT
