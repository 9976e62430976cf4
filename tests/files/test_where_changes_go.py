"""Headings, the order of hunks, folders, and what the prose says of a change."""

import pytest

import unfence
from unfence import Files

RIGHTS = "".join(
    f"def can_{name}(user):\n    log(user)\n    return {value}\n\n\n"
    for name, value in [("read", "None"), ("list", "True"), ("write", "None")]
)
HUNK = "-    return None\n+    return False\n"
EDIT = "{}\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n"
TWO_FILES = {"a.py": "x = 1\n", "b.py": "x = 1\n", "src/a.py": "x = 1\n"}


def read(reply, existing, **options):
    return unfence.try_parse(reply, Files(existing), **options)


def diff(body):
    return f"```diff\n--- a/r.py\n+++ b/r.py\n{body}```"


def envelope(body):
    return f"*** Begin Patch\n*** Update File: r.py\n{body}*** End Patch"


@pytest.mark.parametrize("form", [diff, envelope])
@pytest.mark.parametrize(
    "header",
    [
        "@@ def can_write(user):",
        "@@ def can_write(): @@",
        "@@ can_write",
        "@@ ... @@ def can_write(user):",
        "@@ -13 +13 @@ def can_write(user):",
        "@@ -40,2 +40,2 @@ def can_write(user):",
        "@@ -11,3 +11,3 @@ def can_list(user):\n def can_write(user):\n     log(user)",
    ],
)
def test_a_heading_chooses_the_place(form, header):
    after = RIGHTS.removesuffix("None\n\n\n") + "False\n\n\n"
    assert read(form(f"{header}\n{HUNK}"), {"r.py": RIGHTS}).value == {"r.py": after}


@pytest.mark.parametrize("form", [diff, envelope])
@pytest.mark.parametrize(
    "body",
    [
        f"@@ -3 +3 @@ def can_write(user):\n{HUNK}",
        f"@@ def can_list(user):\n{HUNK}",
        "@@ def can_share(user):\n-    return True\n+    return False\n",
        "@@ def can_read():\n-    return True\n+    return False\n",
        "@@ -8 +8 @@ def can_write(user):\n-    return True\n+    return False\n",
        "@@ def can_read(user):\n-def can_read(user):\n+def may_read(user):\n"
        "@@ def can_read(user):\n-    return True\n+    return False\n",
    ],
)
def test_signs_that_disagree(form, body):
    error = read(form(body), {"r.py": RIGHTS}).error
    assert (error.kind, "is not under def can_" in error.feedback) == ("ambiguous", True)


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("## Use", "## Use\n\nfirst\n\n## Test\n\nold\n"),
        ("[web]", "[web]\nfirst\n[db]\nold\n"),
        (".a {", ".a {\n  first\n}\n.b {\n  old\n}\n"),
        ("int a(void)", "int a(void)\n{\n  first\n}\nint b(void)\n{\n  old\n}\n"),
    ],
)
def test_a_heading_ends_at_the_next_of_its_kind(heading, text):
    reply = f"a.txt\n```diff\n@@ {heading}\n-{{}}\n+new\n```".replace(" {\n", " {{\n")
    assert read(reply.format("first"), {"a.txt": text}).value == {"a.txt": text.replace("first", "new")}
    assert "is not under" in read(reply.format("old"), {"a.txt": text}).error.feedback


def test_the_hunks_of_an_envelope_are_in_order():
    reply = envelope(f"@@\n-    return True\n+    return 1\n@@\n{HUNK}@@\n+X = 1\n")
    after = RIGHTS.replace("True", "1").removesuffix("None\n\n\n") + "False\n\n\nX = 1\n"
    assert read(reply, {"r.py": RIGHTS}).value == {"r.py": after}


@pytest.mark.parametrize(
    "body", [f"@@\n{HUNK}", "@@\n+    check(user)\n", "@@ def can_list(user):\n+X = 1\n"]
)
def test_an_envelope_does_not_guess_either(body):
    assert read(envelope(body), {"r.py": RIGHTS}).error.kind == "ambiguous"


def test_as_many_equal_hunks_as_places():
    reply = envelope(f"@@\n{HUNK}@@\n{HUNK.replace('False', '0')}")
    after = RIGHTS.replace("None", "False", 1).replace("None", "0")
    assert read(reply, {"r.py": RIGHTS}).value == {"r.py": after}


def test_a_choice_that_is_left_to_the_reader():
    reply = f"{EDIT.format('a.py')}\n{EDIT.format('b.py')}\nApply only one of these."
    assert "a choice" in read(reply, TWO_FILES).error.feedback


def test_an_envelope_without_its_end_needs_a_finished_reply():
    reply = "```\n*** Begin Patch\n*** Update File: a.py\n-x = 1\n+x = 2\n```\nDone."
    result = read(reply, TWO_FILES, finish_reason="stop")
    assert (result.value, [each.name for each in result.repairs]) == ({"a.py": "x = 2\n"}, ["unclosed_patch"])
    assert read(reply, TWO_FILES).error.kind == "truncated"


@pytest.mark.parametrize(
    "hint", [":start_line:2\n-------\n", ":start_line:2\n:end_line:2\n-------\n", ":start_line:2\n"]
)
def test_a_line_hint_chooses_the_place_and_is_not_written(hint):
    reply = f"a.txt\n<<<<<<< SEARCH\n{hint}x\n=======\n{hint}y\n>>>>>>> REPLACE"
    assert read(reply, {"a.txt": "x\nx\n"}).value == {"a.txt": "x\ny\n"}


@pytest.mark.parametrize("second", [EDIT.format("b.py"), "**b.py**\n```python\nx = 3\n```"])
@pytest.mark.parametrize(
    "between",
    [
        "Alternatively:",
        "That fixes it. Or change the other:",
        "### Option 2\n\nIt is shorter.",
        "또는:",
        "If you prefer:",
    ],
)
def test_alternatives_in_two_files(between, second):
    assert "alternative" in read(f"{EDIT.format('a.py')}\n{between}\n\n{second}", TWO_FILES).error.feedback


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("## Vaihtoehto 1: raja", "## Vaihtoehto 2: asetus"),
        ("Seçenek A", "Seçenek B"),
        ("### ✅ Opção 1", "### ✅ Opção 2"),
        ("**方案一**", "**方案二**"),
        ("**1안**", "**2안**"),
        ("Tee näin:", "Tai:"),
    ],
)
def test_alternatives_in_an_unknown_language(first, second):
    reply = f"{first}\n\n{EDIT.format('a.py')}\n{second}\n\n{EDIT.format('b.py')}"
    assert "alternative" in read(reply, TWO_FILES).error.feedback


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Step 1", "Step 2"),
        ("### 1단계", "### 2단계"),
        ("### 1. Raja", "### 2. Asetus"),
        ("Backend:", "Frontend:"),
        ("Hier ist es:", "Erklärung:\n- Der Wert steigt."),
        ("好的，如下所示：", "接下来修改配置文件："),
    ],
)
def test_steps_and_titles_are_no_alternatives(first, second):
    reply = f"{first}\n\n{EDIT.format('a.py')}\n{second}\n\n{EDIT.format('b.py')}"
    assert list(read(reply, TWO_FILES).value) == ["a.py", "b.py"]


def test_an_alternative_command_is_no_alternative_edit():
    reply = f"{EDIT.format('a.py')}Or run:\n```sh\nmake\n```\nThen:\n\n{EDIT.format('b.py')}"
    assert list(read(reply, TWO_FILES).value) == ["a.py", "b.py"]


@pytest.mark.parametrize(
    "form", ["Do not apply this.\n\n{}", "This is the change that broke it:\n{}", "{}\nDon't apply that yet."]
)
def test_an_edit_that_is_only_shown(form):
    assert "said to be wrong" in read(form.format(EDIT.format("a.py")), TWO_FILES).error.feedback


@pytest.mark.parametrize("change", [EDIT.format("a.py"), "**a.py**\n```python\nx = 2\n```"])
@pytest.mark.parametrize(
    "above",
    [
        "In the `src` folder:",
        "In the src directory:",
        "Under src/:",
        "It goes in the `src` folder.",
        "`src` 폴더에서:",
    ],
)
def test_a_folder_that_is_named_apart(above, change):
    assert "a.py or src/a.py" in read(f"{above}\n\n{change}", TWO_FILES).error.feedback
    assert read(f"{above}\n\n{change.replace('a.py', 'src/a.py')}", TWO_FILES).value == {
        "src/a.py": "x = 2\n"
    }


@pytest.mark.parametrize("above", ["In the project folder:", "It now skips the `tests` folder:"])
def test_a_folder_that_is_only_spoken_of(above):
    assert read(f"{above}\n\n**b.py**\n```python\nx = 2\n```", TWO_FILES).value == {"b.py": "x = 2\n"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "page",
    [
        "Run:\n\n```sh\nmake\n```\n\n## More\n",
        "Run:\n```\nmake\n```\nMore.\n```",
        "See:\n```\na.py\n```\nMore.\n```",
    ],
)
def test_a_page_is_not_cut_at_its_own_fence(page, line_end):
    reply = f"**README.md**\n```markdown\n{page}".replace("\n", line_end)
    assert "four backticks" in read(reply, {}, finish_reason="stop").error.feedback


@pytest.mark.parametrize(
    ("path", "comment", "text"),
    [
        ("run.sh", "# run.sh", "#!/bin/sh\nls\n"),
        ("run.py", "# File: run.py - starts it\n", "#!/usr/bin/env python\nx = 1\n"),
        ("bin/start", "# bin/start", "#!/bin/sh\nls\n"),
        ("a.xml", "<!-- a.xml -->", '<?xml version="1.0"?>\n<a/>\n'),
        ("a.php", "// a.php", "<?php\necho 1;\n"),
    ],
)
def test_a_name_comment_does_not_stay_above_what_must_be_first(path, comment, text):
    assert read(f"**{path}**\n```\n{comment}\n{text}```", {}).value == {path: text}


@pytest.mark.parametrize(
    "stand_in", ["...", "# 기존 코드 유지", "# wie bisher", "pass  # unverändert", "# ... body ..."]
)
def test_what_stands_for_code_in_an_edit(stand_in):
    old = "def f():\n    a = load()\n    b = clean(a)\n    return b\n"
    reply = f"a.py\n<<<<<<< SEARCH\n{old}=======\ndef f(x):\n    {stand_in}\n    return b\n>>>>>>> REPLACE"
    assert "left out" in read(reply, {"a.py": old}).error.feedback


def test_an_edit_without_a_path_finds_the_lines_of_an_earlier_step():
    reply = "**c.py**\n```python\nx = 1\n```\nThen:\n" + EDIT.format("")
    assert read(reply, {"a.py": "y = 1\n"}).value == {"c.py": "x = 2\n"}
