import pytest

from unfence import Code, parse, try_parse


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
