import pytest

from unfence import Code, parse, try_parse

ADD = "def add(a, b):\n    return a + b"
QUERY = "SELECT\nName,\nAge\nFROM people\nWHERE Age > 3"
FOUND = [
    ("python", f"Sure, here's how:\n\n{ADD}\n\nIt's simple, isn't it?", ADD),
    ("python", f"Here it is:\n{ADD}\nthis adds the two numbers together", ADD),
    (
        "python",
        f"# Adds.\n@cache\n{ADD}\n\nExplanation:\n1. It adds.\n- add(a, b) is quick",
        f"# Adds.\n@cache\n{ADD}",
    ),
    ("python", f"{ADD}\n\nExample usage:\nprint(add(1, 2))", ADD),
    ("python", f"First import:\nimport os\nThen define:\n{ADD}", f"import os\n\n{ADD}"),
    ("python", f" {ADD}", ADD),
    ("python", f"<think>Hm.</think>{ADD}", ADD),
    ("python", f"[PYTHON]\n{ADD}\n[/PYTHON]", ADD),
    ("python", f"python\n{ADD}", ADD),
    ("python", f"这是代码：\n{ADD}\n它返回两数之和。", ADD),
    ("python", f"Here:\r\n{ADD}\r\n".replace(":\n", ":\r\n"), ADD),
    ("python", "代码如下：\nprint（1）", "print(1)"),
    ("python", "Answer: print(1)", "print(1)"),
    ("python", "Query: TypeAlias = str", "Query: TypeAlias = str"),
    ("python", 'TEXT = """\nThis is prose.\n\nSo is this.\n"""\nprint(TEXT)', None),
    ("python", 'def f():\n    """Use:\n\n    ```python\n    f()\n    ```\n    """', None),
    ("python", '"""Use:\n```\nf()\n```\n"""\nimport os', None),
    ("python", 'FENCE = "```python"\nprint(FENCE + "```")', None),
    ("python", "def f():\n    x = 1\n    # ```\n    # f()\n    # ```\n    return x", None),
    ("python", "names = [\nAlice,\nBob\n]", None),
    ("python", "class A:\n    Name: str\n    Age: int\nA.x = 1\nB ^= 2\nA, (B, C) = D", None),
    (
        "javascript",
        "Here you go:\n\nconst f = () => {\nreturn 1\n}\n\n### Notes\nIt's short.",
        "const f = () => {\nreturn 1\n}",
    ),
    ("java", "Try this:\nclass A {\nString name;\n}\nGood luck!", "class A {\nString name;\n}"),
    (
        "c",
        "The code:\n#include <stdio.h>\nint main(void)\n{\n  return 0;\n}\nCompile it.",
        "#include <stdio.h>\nint main(void)\n{\n  return 0;\n}",
    ),
    ("cpp", "Widget make(int n)\n{\n  return n;\n}", None),
    ("c", "## **Code**\n# include <a.h>\nint x;\nThat\u00a0is\u00a0all.", "# include <a.h>\nint x;"),
    ("html", "Here:\n<p>\nHello, my friend.\n</p>\nDone.", "<p>\nHello, my friend.\n</p>"),
    ("ruby", "Here:\ndef f\n  1\nend\nDone.", "def f\n  1\nend"),
    ("bash", "Run this:\nls -l | wc -l\nIt counts the files.", "ls -l | wc -l"),
    ("sql", f"Here's the query:\n\n{QUERY}\n\nIt doesn't sort.", QUERY),
    (
        "sql",
        "Question: How many?\nSQLQuery: SELECT count(*)\nFROM t\nSQLResult: 4\nAnswer: Four",
        "SELECT count(*)\nFROM t",
    ),
    (
        "sql",
        "Select the rows with this query:\nselect a from t;\nWith it you get them all.",
        "select a from t;",
    ),
    ("sql", "SELECT a FROM t\n\nIn detail:\nSELECT a: picks the column", "SELECT a FROM t"),
    ("sql", "<sql>SELECT 1</sql>", "SELECT 1"),
    ("sql", "[SQL] SELECT 1[/SQL]", "SELECT 1"),
    ("sql", "SELECT a FROM t -- the names.", None),
    ("sql", "Select name From users Where age > 3", None),
    ("sql", "Select name\nFrom users", None),
    ("sql", "DELETE FROM t;\nCommit", None),
    ("sql", "SELECT a FROM\nUsers", None),
    ("bash", "apt update\nRscript a.R\nls", None),
    ("bash", "cd a\necho we are all done here now.", None),
    ("python", f"{ADD}\n\n## Explanation\n\nIt adds.", ADD),
    ("python", f"## Adds\n{ADD}\n## The end", None),
    ("python", "For example:\n    print(1)", "print(1)"),
    ("sql", "The query is: `SELECT 1`", "SELECT 1"),
    ("sql", "SELECT a\n\nFrom t\n\nWhere a > 1", None),
    ("sql", "CREATE TABLE t (a int);\n\n-- Fill it.\nINSERT INTO t VALUES (1);", None),
    ("json", 'Here it is:\n{\n"a": [1]\n}\nEnjoy!', '{\n"a": [1]\n}'),
    ("toml", 'The file:\n\n[a]\nName = "x"\n\nSave it.', '[a]\nName = "x"'),
    (
        "yaml",
        "Here is the file:\n\nName: Ann\nFirst pet: cat\nTags:\n- a\n\nNote: it is short.",
        "Name: Ann\nFirst pet: cat\nTags:\n- a",
    ),
    ("yaml", "a: 1\nWhat to do when it fails: retry\nb: 2", None),
]


@pytest.mark.parametrize(("language", "reply", "expected"), FOUND)
def test_code_is_found_among_prose(language, reply, expected):
    assert parse(reply, Code(language)) == (expected or reply)


PROSE = [
    "Sorry",
    "Note: this",
    "Yes, sir",
    "N/A",
    "42",
    "I can't help with that.",
    "Use `print(1)` for it.",
    "none",
]


@pytest.mark.parametrize("language", ["python", "javascript", "sql", "c", "json", "toml"])
@pytest.mark.parametrize(
    "reply", [*PROSE, "Select one", "Show me the data", "Drop it, please.", "No (sorry)"]
)
def test_prose_is_no_answer(language, reply):
    assert try_parse(reply, Code(language)).error.kind == "no_answer"


@pytest.mark.parametrize("language", ["bash", "yaml"])
@pytest.mark.parametrize(
    "reply", ["Sorry", "Error: I cannot", "I cannot help with that", "Note: this", "i am unable to do that"]
)
def test_prose_is_no_answer_where_any_words_parse(language, reply):
    assert try_parse(reply, Code(language)).error.kind == "no_answer"


@pytest.mark.parametrize(
    ("language", "reply"),
    [
        ("python", f"improt os\n{ADD}"),
        ("python", f"{ADD}\nretrun 1"),
        ("python", "import os\nThen:\nprnt 1\nx = os.sep"),
        ("python", "def f():\n    x = 1\nNow return it\n    return x"),
        ("python", "def f():\n    x = 1\n    Now return it\n    return x"),
        ("python", "x = (1,\nThat is all."),
        ("python", "import os\nImport sys\nprint(sys.argv)"),
        ("python", "def f(x):\n    y = x\nReturn y"),
        ("python", "For i in range(3):\n    print(i)"),
        ("python", "Class A:\n    x = 1"),
        ("python", "if a and b or c\n    print(a)"),
        ("javascript", "const a = 1;\nReturn a\nlog(a);"),
        ("sql", "DELETE FROM t\n\nWhre a is null"),
        ("sql", "SELECT a FROM t\nExplanation"),
        ("sql", "SELEC a FROM t;\nSELECT 1;"),
        ("sql", "SELECT 1;\nDELET FROM t"),
        ("sql", "SELECT a FROM t\n\nWHER a > 1"),
    ],
)
def test_a_broken_line_is_not_dropped_as_prose(language, reply):
    assert try_parse(reply, Code(language)).error.kind == "syntax"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('"SELECT a\nFROM t"', "SELECT a\nFROM t"),
        ("'SELECT a FROM t;'", "SELECT a FROM t;"),
        ("“SELECT a FROM t WHERE b = 'x'”", "SELECT a FROM t WHERE b = 'x'"),
        ('Question: Which?\r\nSQLQuery: "SELECT \\"a\\"\\nFROM t"\r\nSQLResult:', 'SELECT "a"\nFROM t'),
        ('SQLQuery: "SELECT "a" FROM "t""', 'SELECT "a" FROM "t"'),
    ],
)
def test_a_query_is_taken_out_of_its_quotes(reply, expected):
    result = try_parse(reply, Code("sql"))
    assert (result.value, [repair.name for repair in result.repairs]) == (expected, ["quoted_code"])
    assert not try_parse(reply, Code("sql"), repair=False).ok


@pytest.mark.parametrize("reply", ['[\n"SELECT 1"\n]', '"DELETE FROM t', '"DELETE FROM t"\nWHERE a = 1'])
def test_a_query_in_quotes_must_be_all_there_is(reply):
    assert not try_parse(reply, Code("sql")).ok


@pytest.mark.parametrize("label", ["SQLResult:", "결과:", "结果：", "这条语句返回所有的行。"])
def test_a_label_on_the_last_line_is_prose(label):
    assert parse(f"SELECT a FROM t\n{label}", Code("sql")) == "SELECT a FROM t"


@pytest.mark.parametrize("wrapping", ["{}", "```\n{}\n```", "Run:\n```bash\n{}\n```\nDone."])
def test_a_fence_inside_a_here_document_is_text(wrapping):
    script = "cat > a.md <<END\nUse:\n```\nmake\n```\nEND"
    assert parse(wrapping.format(script), Code("bash")) == script
