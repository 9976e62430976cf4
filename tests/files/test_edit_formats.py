import pytest

import unfence
from unfence import Files

SHOP = "FEE = 1\n\n\ndef price(n):\n    total = n * 2\n    return total\n\n\ndef cost(n):\n    return total\n"
DEARER = SHOP.replace("n * 2", "n * 3")
HUNK = " def price(n):\n-    total = n * 2\n+    total = n * 3\n"
HEADER = "--- a/shop.py\n+++ b/shop.py\n"


def search(old="    total = n * 2", new="    total = n * 3"):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n".replace("\n\n=======", "\n=======")


def patch(body):
    return f"*** Begin Patch\n{body}*** End Patch"


def indented(text, margin):
    return "".join(margin + line for line in text.splitlines(keepends=True))


def read(reply, existing=None, **options):
    return unfence.try_parse(reply, Files(existing or {"shop.py": SHOP, "other.py": "FEE = 1\n"}), **options)


@pytest.mark.parametrize(
    ("reply", "repairs"),
    [
        (f"shop.py\n```python\n{search()}```", []),
        (f"```python\nshop.py\n{search()}```", []),
        (f"```python shop.py\n{search()}```", []),
        (f"shop.py\n```diff\n{search()}```", []),
        (f"`shop.py`를 고치세요.\n\n{search()}", []),
        (f'<edit path="shop.py">\n{search()}</edit>', []),
        (f"\ufeffshop.py\n{search()}".replace("\n", "\r\n"), []),
        ("1. shop.py\n" + indented(f"```\n{search()}```", "   "), []),
        (indented(f"shop.py\n```\n{search()}```", "> "), []),
        ("shop.py\n" + search().replace("<" * 7, "-" * 7).replace(">" * 7, "+" * 7), []),
        (f"shop.py\n{search('    total = n * 2', 'pass')}{search('pass', '    total = n * 3')}", []),
        (f"shop.py\n{search()}\nSo the file is:\n\nshop.py\n```python\n{DEARER}```", []),
        (f"Now:\n```python\ndef price(n):\n```\nshop.py\n{search()}Try:\n```python\nprice(2)\n```", []),
        (search(), ["inferred_file"]),
        ("shop.py\n" + search("    total = n * 2  "), ["trailing_space"]),
        ("shop.py\n" + search("total = n * 2", "total = n * 3"), ["shifted_indent"]),
        ("shop.py\n" + search("      total = n * 2", "      total = n * 3"), ["shifted_indent"]),
        (
            "shop.py\n" + search("```\n    total = n * 2\n```", "```\n    total = n * 3\n```"),
            ["fence_in_edit"],
        ),
        (f"{HEADER}@@ -4,2 +4,2 @@\n{HUNK}", []),
        (f"{HEADER}@@ -90,7 +91,12 @@ def x\n{HUNK}\nWhat changed:\n- the factor\n", []),
        (f"{HEADER}@@ -4,2 +4,2 @@\n{HUNK.rstrip()}<|im_end|>", []),
        (f"```diff\ndiff --git a/shop.py b/shop.py\nindex 1..2 100644\n{HEADER}@@ ... @@\n\n{HUNK}```", []),
        (f"--- shop.py\t2024-01-02 10:00\n+++ fixed.py\t2024-01-02 10:01\n@@\n{HUNK}", []),
        (f"--- shop.py.orig\n+++ shop.py\n@@\n{HUNK}", []),
        (f"```diff\n{HEADER}{HUNK}```", []),
        (f"**shop.py**\n```diff\n{HUNK}```", []),
        (indented(f"```diff\n{HEADER}@@\n{HUNK}```", "  "), []),
        (f"```bash\ngit apply <<'EOF'\n{HEADER}@@\n{HUNK}EOF\n```", []),
        (f"{HEADER}@@ -4,2 +4,2 @@\n{HUNK}\n- Changed the factor\n", []),
        (f"```diff\n# shop.py\n{HUNK}```", []),
        (f"```diff\n+++ b/shop.py\n@@\n{HUNK}```", []),
        ("shop.py\n" + search(":start_line:5\n-------\n    total = n * 2"), []),
        (f"*** Begin Patch ***\n*** Update File: shop.py ***\n{HUNK}*** End Patch ***", []),
        (f"@@ -4 +4 @@\n{HUNK}", ["inferred_file"]),
        (f"{HEADER}@@\n{HUNK[1:]}", ["context_without_space"]),
        (patch(f"*** Update File: shop.py\n@@\n{HUNK}"), []),
        ("```bash\napply_patch <<'EOF'\n" + patch(f"*** Update File: shop.py\n{HUNK}") + "\nEOF\n```", []),
        (patch(f"*** Update File: shop.py\n```diff\n{HUNK}```\n"), []),
    ],
)
def test_one_change_in_many_forms(reply, repairs):
    result = read(reply)
    assert result.value == {"shop.py": DEARER}
    assert [each.name for each in result.repairs] == repairs
    assert read(reply, repair=False).ok == (not repairs)


@pytest.mark.parametrize(
    "reply",
    [
        f"{HEADER}@@ -10,1 +10,1 @@\n-    return total\n+    return n\n",
        patch("*** Update File: shop.py\n@@ def cost(n):\n-    return total\n+    return n\n"),
        patch("*** Update File: shop.py\n-    return total\n+    return n\n*** End of File\n"),
    ],
)
def test_choosing_among_equal_places(reply):
    assert read(reply).value == {"shop.py": SHOP.removesuffix("total\n") + "n\n"}


def test_line_numbers_are_those_before_the_diff():
    reply = "--- a.txt\n+++ a.txt\n@@ -1 +1,3 @@\n top\n+x\n+x\n@@ -3 +5 @@\n-x\n+y\n"
    assert read(reply, {"a.txt": "top\nx\nx\nx\n"}).value == {"a.txt": "top\nx\nx\nx\ny\nx\n"}


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        ("shop.py\n" + search("    total = n * 4"), "invalid", "from line 5, are:\n    total = n * 2"),
        ("shop.py\n" + search("n * 2"), "invalid", "not in the file"),
        ("shop.py\n" + search("def price(n):\ntotal = n * 2"), "invalid", "not in the file"),
        ("shop.py\n" + search("        total = n * 2", "x = 1"), "invalid", "copy the indent"),
        ("shop.py\n" + search("    return total"), "ambiguous", "at lines 6, 10"),
        (f"{HEADER}@@ -9 +9 @@\n-    return total\n+    return n\n", "ambiguous", "at lines 6, 10"),
        (f"{HEADER}@@ -1,0 +2 @@\n+import os\n", "ambiguous", "no old text"),
        ("shop.py\n" + search(""), "ambiguous", "no old text"),
        (search("FEE = 1", "FEE = 2"), "ambiguous", "fits both"),
        (f"shop.py\n{search()}다른 파일에서는:\n{search('FEE = 1', 'FEE = 2')}", "ambiguous", "fits both"),
        (f"shop.py\n{search()}<<<<<<< SEA", "truncated", "ends as"),
        ("shop.py\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n```", "syntax", "no beginning"),
        ("shop.py\n```\n-FEE = 1\n+FEE = 2\n```", "syntax", "needs an @@ line"),
        ("shop.py\n```\ndef cost(n):\n    return n * total + FEE\n```", "ambiguous", "only a part"),
        ("gone.py\n" + search(), "invalid", "no such file"),
        ("In `gone.py`, do this:\n" + search(), "invalid", "no such file"),
        (f"--- shop.py\n+++ other.py\n@@\n{HUNK}", "ambiguous", "names both"),
        ("shop.py\n" + search(new="a\n=======\nb"), "ambiguous", "more than one"),
        (f"shop.py\n```python\nimport os\n{search()}```", "ambiguous", "beside an edit"),
        (f"shop.py\n{search()}Also add:\n```python\nimport os\n```", "ambiguous", "names no file"),
        (f"shop.py\n{search()}shop.py\n```python\n{SHOP}```", "ambiguous", "two versions"),
        (f"```diff\n{HEADER}@@\n{HUNK}```\n+more\n", "ambiguous", "outside every hunk"),
        (f"shop.py\n{search()}SEARCH\nFEE = 1\nREPLACE\nFEE = 2\n", "ambiguous", "not whole"),
        (f"shop.py\n{search()}Danach:\n```python\nmain()\n```", "ambiguous", "names no file"),
        (f"shop.py\n{search()}{search('    total = n * 3', '    total = n * 2')}", "ambiguous", "undo"),
        ("shop.py\n" + search("FEE = 1", "FEE = 1\nTAX = 2") * 2, "ambiguous", "twice"),
        (
            f"shop.py\n{search('FEE = 1', 'FEE = 2')}Also:\n{search('FEE = 1', 'FEE = 2')}",
            "ambiguous",
            "both",
        ),
        ("".join("shop.py\n" + search("FEE = 1", f"FEE = 1\n{x} = 2") for x in "AB"), "ambiguous", "twice"),
        (
            f"shop.py\n{search()}Alternatively:\nshop.py\n{search('FEE = 1', 'FEE = 2')}",
            "ambiguous",
            "altern",
        ),
        ("shop.py\n" + search("FEE = 1", "FEE = 1\n+start()"), "syntax", "begin with +"),
        ("shop.py\n" + search("total = n * 2", "    total = n * 3"), "invalid", "copy the indent"),
        ("shop.py\n" + search()[:-17], "truncated", "never closed"),
        (f"shop.py\n{search()[:-16]}{search()}", "syntax", "no end"),
        (f"shop.py\n{search()[15:]}", "syntax", "no beginning"),
        (f"```diff\n{HEADER}@@\n{HUNK}", "truncated", "never closed"),
        (f"{HEADER}@@ -4,3 +4,3 @@\n{HUNK[:-5]}", "truncated", "ends before"),
        (f"{HEADER}@@ -4,3 +4,3 @@\n", "truncated", "no lines"),
        (patch(f"*** Update File: shop.py\n{HUNK}")[:-13], "truncated", "never closed"),
        ("shop.py\n" + search(new="    total = (n"), "syntax", "line 5 of the new text"),
        ("shop.py\n" + search(new="    # ... rest of the function unchanged"), "invalid", "left out"),
        (patch("*** Add File: shop.py\n+x = 1\n"), "invalid", "exists"),
        ("--- /dev/null\n+++ b/n.py\n@@\n+x = 1\ny = 2\n", "syntax", "must begin with +"),
        (patch("*** Delete File: gone.py\n"), "invalid", "no file"),
        ("--- a/shop.py\n+++ /dev/null\n@@\n-FEE = 1\n", "invalid", "does not remove"),
        (patch("*** Update File: shop.py\n*** Move to: other.py\n"), "invalid", "exists"),
        (patch("*** Update File: shop.py\n*** Move to: ../a.py\n"), "invalid", "leaves the folder"),
        ("diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@\n+/etc\n", "invalid", "links"),
    ],
)
def test_refusals(reply, kind, words):
    error = read(reply).error
    assert error.kind == kind
    assert words in error.feedback


def test_each_failed_edit_is_named():
    error = read(f"{HEADER}@@\n-FEE = 7\n+FEE = 2\n@@\n{HUNK}@@\n-def cost(m):\n+def c(m):\n").error
    assert [(each.line, each.message.split(":")[0]) for each in error.problems[:-1]] == [
        (3, "shop.py, hunk 1"),
        (10, "shop.py, hunk 3"),
    ]


def test_a_diff_without_a_closing_mark_needs_a_known_ending():
    assert read(f"{HEADER}@@\n{HUNK}", finish_reason="novel").error.kind == "truncated"
    assert read(f"{HEADER}@@ -4,9 +4,9 @@\n{HUNK.rstrip()}", finish_reason="stop").ok


@pytest.mark.parametrize(
    "reply",
    [
        patch(
            "*** Add File: n.py\n+x = 1\n*** Delete File: other.py\n"
            "*** Update File: shop.py\n*** Move to: s.py\n" + HUNK
        ),
        "--- /dev/null\n+++ b/n.py\n@@ -0,0 +1 @@\n+x = 1\n"
        "--- a/other.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-FEE = 1\n"
        f"diff --git a/shop.py b/s.py\nrename from shop.py\nrename to s.py\n"
        f"--- a/shop.py\n+++ b/s.py\n@@\n{HUNK}",
        f"n.py\n```\nx = 0\n```\nn.py\n{search('x = 0', 'x = 1')}s.py\n{search('', DEARER.rstrip())}"
        + patch("*** Delete File: other.py\n*** Delete File: shop.py\n"),
    ],
)
def test_creating_deleting_and_moving(reply):
    assert read(reply).value == {"n.py": "x = 1\n", "other.py": None, "shop.py": None, "s.py": DEARER}


@pytest.mark.parametrize(
    ("before", "reply", "after"),
    [
        ("\ufeffa\r\nb\r\n", search("a", "x\ny"), "\ufeffx\r\ny\r\nb\r\n"),
        ("a\r\nb", search("b", "b\nc"), "a\r\nb\r\nc"),
        ("a\nb\r\nc\n", search("b\nc", "b\nd"), "a\nb\r\nd\n"),
        ("a  \nb\n", "@@\n a\n-b\n+c\n", "a  \nc\n"),
        ("a\x0cb\u2028c\nd\n", search("d", "e"), "a\x0cb\u2028c\ne\n"),
        ("a", "@@\n-a\n\\ No newline at end of file\n+a\n", "a\n"),
        ("a\n", "@@\n-a\n+b\n\\ No newline at end of file\n", "b"),
        ("-- a\nb\n", "@@\n--- a\n+++ a\n b\n", "++ a\nb\n"),
        (
            "```sh\nmake\n```\n",
            "```\n" + search("```sh\nmake\n```", "```sh\nninja\n```") + "```",
            "```sh\nninja\n```\n",
        ),
        ("```\na\n```\n", "````diff\n@@\n```\n-a\n+b\n```\n````", "```\nb\n```\n"),
        ("Use\n===\n", search("Use\n===", "Usage\n====="), "Usage\n=====\n"),
        ("\ufeffa\r\n", "```\na\nb\n```", "\ufeffa\r\nb\r\n"),
    ],
)
def test_the_rest_of_a_file_is_kept_as_it_is(before, reply, after):
    assert read(f"a.txt\n{reply}", {"a.txt": before}).value == {"a.txt": after}


def test_a_name_in_prose_may_lack_its_folders():
    assert read(f"In `shop.py`, do this:\n{search()}", {"src/shop.py": SHOP}).value == {"src/shop.py": DEARER}


def test_a_comment_that_was_there_is_not_omitted_code():
    before = "# ... rest of the code unchanged\n" + SHOP
    assert read(f"shop.py\n{search()}", {"shop.py": before}).ok


def test_many_edits_to_a_large_file():
    before = "".join(f"line {number}\n" for number in range(50_000))
    numbers = range(7, 50_000, 250)
    changes = read(
        "a.txt\n" + "".join(search(f"line {each}", "new") for each in numbers), {"a.txt": before}
    ).value
    assert [at for at, line in enumerate(changes["a.txt"].split("\n")) if line == "new"] == list(numbers)
    assert changes.diff().count("\n@@") == 200


def test_a_search_among_lines_that_are_all_alike_is_given_up():
    reply = "a.txt\n" + search("x\n" * 2000 + "x", "y")
    assert read(reply, {"a.txt": "x\n" * 20_000}).error.kind == "too_large"
