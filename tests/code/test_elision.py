import pytest

from unfence import Code, parse, try_parse
from unfence.reply import phrases


@pytest.mark.parametrize(
    "comment",
    [
        "...",
        "... existing code ...",
        "rest unchanged",
        "The rest of the code remains the same",
        "(other methods are unchanged)",
        "Rest of your code here",
        "Validation omitted for brevity",
        "previous imports ...",
        "Your code here",
        "[remaining validation logic]",
    ],
)
@pytest.mark.parametrize(
    ("language", "template"),
    [("python", "def f():\n    # %s\n    pass"), ("js", "function f() {\n  /* %s */\n}")],
)
def test_a_comment_for_omitted_code_is_refused(language, template, comment):
    code = template % comment
    error = try_parse(code, Code(language)).error
    assert (error.kind, error.problems[0].line) == ("invalid", 2)
    assert parse(code, Code(language, allow_elided=True)) == code


@pytest.mark.parametrize(
    "code",
    [
        "# Other values remain unchanged\nx = 1",
        "# Sum the rest of the list\nx = 1",
        "# Your code here\nx = 1",
        "print(x)  # 0, 1, 2, ...",
        "# 1\n# 2\n# ...\nx = 1",
        'x = "# ... existing code ..."',
        "x = 1  # same as before",
    ],
)
def test_a_comment_that_describes_code_is_kept(code):
    assert parse(code, Code("python")) == code


@pytest.mark.parametrize(
    "body",
    [
        "# ... 기존 코드 ...\n    return x",
        "# … bestehender Code\n    return x",
        "# (... остальной код)\n    return x",
        "x += 1\n    # resto del código...",
        "...  # sin cambios",
        "x += 1\n    ...\n    return x",
    ],
)
def test_dots_show_omitted_code_in_any_language(body, monkeypatch):
    monkeypatch.setattr(phrases, "PHRASES", {purpose: {} for purpose in phrases.PHRASES})
    assert try_parse(f"```python\ndef f(x):\n    {body}\n```", Code("python")).error.kind == "invalid"


@pytest.mark.parametrize(
    "comment", ["나머지 코드는 동일", "其余代码保持不变", "既存のコードはそのまま", "以下省略"]
)
def test_words_show_omitted_code_where_there_are_no_dots(comment):
    assert try_parse(f"function f() {{\n  // {comment}\n  return 1;\n}}", Code("js")).error.kind == "invalid"


@pytest.mark.parametrize(
    "code",
    [
        "# ... and so it is sorted.\nx = 1",
        "# 불러오는 중...\nx = 1",
        "# 나머지를 구한다\nx = 5 % 2",
        'def f():\n    """Does it."""\n    ...',
        "def f(): ...  # type: ignore",
        "class A(Protocol):\n    def f(self): ...  # Called once",
    ],
)
def test_dots_that_leave_nothing_out_are_kept(code):
    assert parse(code, Code("python")) == code


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "import os\n\ndef f(x):\n    # Hier kommt die Logik hin\n    pass"),
        ("js", "function f(x) {\n  // ваш код\n}"),
    ],
)
def test_an_answer_that_is_only_a_comment_in_a_function_is_refused(language, code):
    assert try_parse(f"```{language}\n{code}\n```", Code(language)).error.kind == "invalid"


@pytest.mark.parametrize(
    "code",
    [
        "class Late(Exception):\n    # Raised at the deadline\n    pass",
        "def on_open():\n    # Nothing to set up\n    pass\n\nserve(on_open)",
    ],
)
def test_an_empty_body_with_a_purpose_is_kept(code):
    assert parse(code, Code("python")) == code
