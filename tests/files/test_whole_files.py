import pickle
import sys

import pytest

import unfence
from unfence import Files
from unfence.schema.annotations import Compiler
from unfence.testing import Scripted

CODE = "```python\nx = 1\n```"
LONG = "".join(f"def step_{name}():\n    return {name}_value\n" for name in "abcdefgh")


def read(reply, existing=None, finish_reason=None, **options):
    return unfence.try_parse(reply, Files(existing or {}, **options), finish_reason=finish_reason)


@pytest.mark.parametrize(
    "reply",
    [
        "```python src/a.py\nx = 1\n```",
        '```python title="src/a.py"\nx = 1\n```',
        "```src/a.py\nx = 1\n```",
        f"src/a.py\n{CODE}",
        f"./src/a.py\n{CODE}",
        f"src\\a.py\n{CODE}",
        f"### 2. `src/a.py`\n\n{CODE}",
        f"**File:** src/a.py\n{CODE}",
        f"**Settings (src/a.py)**\n{CODE}",
        f"파일: src/a.py\n{CODE}",
        f"다음 코드를 src/a.py에 저장하세요.\n{CODE}",
        f"创建src/a.py：\n{CODE}",
        f"With Node.js gone, put this into `src/a.py`:\n{CODE}",
        f"## src/a.py\n\nIt holds the settings.\n\n{CODE}",
        f"```src/a.py```\n\n{CODE}",
        "src/a.py\n````python\nx = 1\n````",
        "1. `src/a.py`:\n   ```python\n   x = 1\n   ```",
        '<file path="src/a.py">\nx = 1\n</file>',
        f'<file path="src/a.py">\n{CODE}\n</file>',
        '```xml\n<file name="src/a.py"><![CDATA[\nx = 1\n]]></file>\n```',
        "\ufeffsrc/a.py\r\n```python\r\nx = 1\r\n```\r\n",
        f"<think>b.py\n```python\ny = 0\n```\n</think>\nsrc/a.py\n{CODE}<|im_end|>",
        f"src/a.py\n{CODE}\nAgain, src/a.py\n{CODE}",
        "src/a.py\n```\npython\nx = 1\n```",
        f"src/a.py\n{CODE}\n\nI wrote:\n1. src/a.py",
    ],
)
def test_a_name_is_found(reply):
    assert read(reply).value == {"src/a.py": "x = 1\n"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "# a.py\nx = 1"),
        ("a.py", "# a.py - the settings\nx = 1"),
        ("web/app.css", "/* web/app.css */\np { margin: 0 }"),
        ("App.vue", "<!-- File: App.vue -->\n<template></template>"),
        ("run.sh", "#!/bin/sh\n# run.sh\necho hi"),
    ],
)
def test_a_comment_names_the_file_and_is_kept(path, text):
    assert read(f"Here:\n```\n{text}\n```").value == {path: text + "\n"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Makefile", "all:\n\tcc a.c"),
        (".gitignore", "build"),
        ("requirements.txt", "flask"),
        ("pkg/__init__.py", ""),
        ("설정.py", "x = 1"),
        ("app/[id]/page.tsx", "export default 1;"),
        ("bin/start", "#!/bin/sh\nexec app"),
        ("README.md", "# Use\n\n```sh\nmake\n```\n\nDone."),
        ("FORMAT.md", "Write:\n\n```diff\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n```\n\nDone."),
        ("prompt.py", 'P = """\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"""'),
        ("fix.patch", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b"),
        ("list.xml", '<files>\n<file path="a.py">\nx\n</file>\n</files>'),
    ],
)
def test_what_a_file_holds_is_only_its_text(path, text):
    assert read(f"**{path}**\n````\n{text}\n````").value == {path: text and text + "\n"}


@pytest.mark.parametrize(
    "aside",
    [
        "Run `a.py`:\n```bash\npython a.py\n```",
        "**a.py**\n```\npython a.py\n```",
        "```\npip install flask\n```",
        "Running `a.py` prints:\n```\nTotal: 3\n```",
        "```text\nproject/\n└── a.py\n```",
        "```console\n$ x=1 make\n```",
        'Response:\n```json\n{"ok": true}\n```',
        "```sh\nmake\n```\nWait for it, and open `localhost`.",
        "It writes this to `out.txt`:\n```\nthree\n```",
    ],
)
def test_commands_and_output_are_left_out(aside):
    result = read(f"a.py\n{CODE}\n\n{aside}")
    assert result.value == {"a.py": "x = 1\n"}
    assert [each.kind for each in result.passed_over] == ["not_code"]


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("I cannot do that.", "no_answer"),
        ("```bash\nls\n```", "no_answer"),
        (CODE, "ambiguous"),
        ("```python\n# see: a.py\nx = 1\n```", "ambiguous"),
        (f"a.py\n{CODE}\n그리고:\n```\ndef f():\n    pass\n```", "ambiguous"),
        (f"a.py\n{CODE}\nAnd:\n```bash\n#!/bin/sh\nls\n```", "ambiguous"),
        (f"Put it into `a.py` or `b.py`:\n{CODE}", "ambiguous"),
        (f"- a.py\n- b.py\n{CODE}", "ambiguous"),
        ("**a.py**\n```python\n# b.py\nx = 1\n```", "ambiguous"),
        ("Save as `a.py`:\n```python\n# b.py\nx = 1\n```", "ambiguous"),
        ("```python\n# a.py\nx = 1\n\n# b.py\ny = 2\n```", "ambiguous"),
        ("Use `tax.py` so:\n```python\nfrom tax import rate\n```", "ambiguous"),
        (f"This reads `data.json`:\n{CODE}", "ambiguous"),
        ("### Node.js\n```js\nlet a;\n```", "ambiguous"),
        (f"`os.path`:\n{CODE}", "ambiguous"),
        (f"Siehe größe.py dazu:\n{CODE}", "ambiguous"),
        (f"a.py\n{CODE}\na.py\n```python\nx = 2\n```", "ambiguous"),
        (f"a.py\n{CODE}\n\nb.py\n\n    import a\n", "ambiguous"),
        (f"a.py\n{CODE}\nUnd die Abhängigkeiten:\n```\nflask\nrequests\n```", "ambiguous"),
        (f"a.py\n{CODE}\nWait, that should be `x = 2`.", "ambiguous"),
        (f"a.py\n{CODE}\nNever put this in `b.py`:\n{CODE}", "ambiguous"),
        (f"In the `src` folder, create `a.py`:\n{CODE}", "ambiguous"),
        (f"## src/\n\n**a.py**\n{CODE}", "ambiguous"),
        ("README.md\n```markdown\nRun:\n```\nmake\n```\nThen rest.\n```", "ambiguous"),
        (f"a.py\n{CODE}\nb.py\n```python\ny = ", "truncated"),
        (f"a.py\n{CODE}\n\n**b.py**\n", "truncated"),
        ('<file path="a.py">\nx = 1\n', "truncated"),
        ("a.py\n```python\ndef f(:\n```", "syntax"),
        ("a.py\n```python\nimport os\n# ... rest of the code unchanged\n```", "invalid"),
        ("a.txt\n```\n\0\n```", "invalid"),
        (f"a.py\n{CODE}\nA.py\n{CODE}", "invalid"),
        (f"a.py\n{CODE}\na.py/b.py\n{CODE}", "invalid"),
    ],
)
def test_refusals(reply, kind):
    error = read(reply).error
    assert error.kind == kind
    assert "nothing was applied" in error.feedback


@pytest.mark.parametrize(
    "path",
    [
        "/etc/a.py",
        "../a.py",
        "a/../../b.py",
        "~/a.py",
        "C:\\a.py",
        ".git/config",
        "a/.GIT/hooks/pre-push",
        "..\\a.py",
    ],
)
def test_a_path_outside_the_project(path):
    for reply in (f"**{path}**\n{CODE}", f"*** Begin Patch\n*** Add File: {path}\n+x = 1\n*** End Patch"):
        assert read(reply).error.kind == "invalid"


def test_blocks_reports_the_same_names():
    reply = f"**a.py**\n{CODE}\n```js\n// b.js\nlet b;\n```\nRun `a.py`:\n```sh\npython a.py\n```"
    assert [block.filename for block in unfence.blocks(reply)] == [*read(reply).value, None]


def test_how_the_reply_ended():
    assert read(f"a.py\n{CODE}", finish_reason="length").error.kind == "truncated"
    assert read(f"a.py\n{CODE}", finish_reason="novel").ok
    result = read("a.py\n```python\nx = 1\n", finish_reason="stop")
    assert (result.value, [each.name for each in result.repairs]) == ({"a.py": "x = 1\n"}, ["unclosed_fence"])


@pytest.mark.parametrize("above", ["**a.py**", "In `a.py`, change the function:"])
@pytest.mark.parametrize("part", ["def step_a():\n    return 0", "    return 0"])
def test_a_part_does_not_replace_a_whole_file(above, part):
    assert read(f"{above}\n```python\n{part}\n```", {"a.py": LONG}).error.kind == "ambiguous"


@pytest.mark.parametrize("gap", ["# Der Rest bleibt", "..."])
def test_what_stands_in_the_place_of_old_code_may_mean_that_code(gap):
    before = "def a():\n    x = 1\n    return x\n\ndef b():\n    return 2\n"
    after = f"def a():\n    {gap}\n\ndef b():\n    return 3\n"
    assert read(f"a.py\n```python\n{after}```", {"a.py": before}).error.kind == "invalid"


def test_one_function_does_not_replace_a_short_file():
    before = "def a(n):\n    return n\n\ndef b(n):\n    return n\n"
    reply = "In `a.py`:\n```python\ndef a(n):\n    return -n\n```"
    assert read(reply, {"a.py": before}).error.kind == "ambiguous"


@pytest.mark.parametrize(
    ("path", "before", "part"),
    [
        ("requirements.txt", "flask==2.0\nrequests\n", "gunicorn"),
        ("a.yml", "db:\n  host: a\n  port: 1\nlog: info\n", "db:\n  host: b"),
        ("a.json", '{\n  "name": "a",\n  "main": "b",\n  "port": 1\n}\n', '{\n  "port": 2\n}'),
        ("a.js", "function a() {}\nfunction b() {}\n", "function b() { a(); }"),
    ],
)
def test_a_shorter_block_without_half_of_the_names_is_only_a_part(path, before, part):
    assert read(f"**{path}**\n```\n{part}\n```", {path: before}).error.kind == "ambiguous"


@pytest.mark.parametrize("gap", ["...", "(… der Rest wie bisher …)"])
def test_dots_in_the_place_of_old_text(gap):
    reply = f"a.md\n```\n# A\n{gap}\n# B\n```"
    assert read(reply, {"a.md": "# A\nOne.\n# B\n"}).error.kind == "invalid"


def test_a_name_without_its_folder_makes_no_second_file():
    reply = "a.py\n```python\nimport os\nx = 2\n```"
    assert "much like src/a.py" in read(reply, {"src/a.py": "import os\nx = 1\n"}).error.feedback
    assert read(reply, {"src/a.py": "y = 1\n"}).ok


def test_some_json_files_may_have_comments():
    block = '```json\n{\n  // Strict.\n  "strict": true\n}\n```'
    assert len(read(f"tsconfig.json\n{block}").unchecked) == 1
    assert read(f"package.json\n{block}").error.kind == "syntax"


def test_allow_elided_takes_the_block_as_it_is():
    text = "import os\n# ... rest of the code unchanged\n"
    assert read(f"a.py\n```python\n{text}```", {"a.py": LONG}, allow_elided=True).value == {"a.py": text}


def test_a_file_that_is_unchanged_is_no_change():
    assert read(f"a.py\n{CODE}", {"a.py": "x = 1\n"}).value == {}


def test_what_cannot_be_checked_is_listed():
    result = read("a.py\n```\nx = (2\n```\nnotes.txt\n```\nhi\n```", {"a.py": "x = (1\n"})
    assert result.ok
    assert [each.message.split(":")[0] for each in result.unchecked] == ["a.py", "notes.txt"]
    assert read("a.py\n```\nx = (2\n```", gate=False).unchecked == ()


@pytest.mark.parametrize(
    ("pick", "text"), [("first", "x = 1\n"), ("last", "x = 3\n"), ("largest", "x = 22\n")]
)
def test_pick_chooses_among_versions(pick, text):
    reply = "".join(f"a.py\n```python\nx = {number}\n```\n" for number in (1, 22, 3))
    assert unfence.parse(reply, Files(), pick=pick) == {"a.py": text}


@pytest.mark.parametrize("existing", ["folder", {"a.py": b"x"}, {1: "x"}])
def test_a_target_that_is_no_mapping_of_texts(existing):
    with pytest.raises(unfence.TargetError):
        unfence.parse(f"a.py\n{CODE}", Files(existing))


def test_a_tool_checks_the_syntax():
    assert read("a.sh\n```\necho (\n```", compiler=True).error.kind == "syntax"
    tool = {"lua": Compiler([sys.executable, "-c", "exit('end' not in open(0).read())"])}
    assert read("a.lua\n```\ndo\n```", compiler=tool).error.kind == "syntax"
    assert read("a.lua\n```\ndo end\n```", compiler=tool).unchecked == ()
    assert sys.executable not in unfence.prepare(Files(compiler=tool)).stored().definition


def test_a_stream_shows_each_file_as_it_grows():
    stream = unfence.Stream(Files())
    for character in f"<think>c.py\n{CODE}\n</think>\n**a.py**\n{CODE}\n```python\n# b.py\ny = 2\nz =":
        stream.feed(character)
    assert stream.partial == {"a.py": "x = 1\n", "b.py": "# b.py\ny = 2\n"}
    stream.feed(" 3\n```")
    assert stream.finish()["b.py"] == "# b.py\ny = 2\nz = 3\n"


def test_ask_tells_the_format_and_what_to_correct():
    edit = "a.py\n<<<<<<< SEARCH\n{}\n=======\nrate = 2\n>>>>>>> REPLACE"
    model = Scripted(edit.format("rate = 0"), edit.format("rate = 1"))
    assert unfence.ask(model, "Double it: rate = 1", Files({"a.py": "rate = 1\n"})) == {"a.py": "rate = 2\n"}
    first, second = (str(request.messages) for request in model.requests)
    assert "<<<<<<< SEARCH" in first
    assert "from line 1, are:\\nrate = 1" in second
    assert "nothing was applied" in second


def test_the_log_keeps_no_file_of_the_project(tmp_path):
    from unfence.runlog import RunLog

    log = RunLog(tmp_path / "log.db")
    log.record(read(f"a.py\n{CODE}", {"secret.txt": "a private text"}))
    assert all(b"a private text" not in file.read_bytes() for file in tmp_path.iterdir())
    with pytest.raises(unfence.TargetError, match="does not keep"):
        _ = unfence.prepare(Files({"a.py": ""})).stored().rebuilt
    assert unfence.prepare(Files(gate=False)).stored().rebuilt.gate is False


def test_the_target_and_its_value_can_be_sent_to_another_process(tmp_path):
    files = pickle.loads(pickle.dumps(unfence.prepare(Files.at(tmp_path))))
    result = pickle.loads(pickle.dumps(unfence.try_parse(f"a.py\n{CODE}", files)))
    assert result.to_dict()["value"] == {"a.py": "x = 1\n"}


@pytest.mark.parametrize(
    ("above", "info", "path"),
    [
        ("", "ts:app/[id]/page.txt", "app/[id]/page.txt"),
        ("", "text:app/(auth)/+page.txt", "app/(auth)/+page.txt"),
        ("**Dockerfile**", "dockerfile:Dockerfile", "Dockerfile"),
        ("**.gitignore**", ".gitignore", ".gitignore"),
        ("**.env.example**", ".env", ".env.example"),
    ],
)
def test_the_line_of_the_fence_is_no_text_of_the_file(above, info, path):
    assert read(f"{above}\n```{info}\nx\n```").value == {path: "x\n"}


EDIT = "old.py\n<<<<<<< SEARCH\ny = 1\n=======\ny = 2\n>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    "reply",
    [
        "**a.ini**\n```ini -> a.ini\nx=1\n```",
        "```js\n// File: a.js\nlet a;\n// File: b.js\nlet b;\n```",
        "**a.py**\n```python\nx = 1\n\n# ===== b.py =====\ny = 2\n```",
        "A test for `tax.py`:\n```python\ndef test_rate():\n    assert rate\n```",
        "Use `tax.py` so:\n```python\nimport tax\ntax.rate()\n```",
        "Use `tax.js` so:\n```js\nconst tax = require('../src/tax');\n```",
        f"**src/my notes.py**\n{CODE}",
        f"**a.py** (in tools/)\n{CODE}",
        f"Erstelle `a.py` im Ordner `tools`:\n{CODE}",
        f"```\napp/\n├── src/\n│   └── a.py\n└── b.py\n```\n**a.py**\n{CODE}\n**b.py**\n{CODE}",
        f"a.py\n{CODE}\nAnd the settings:\n```bash\nPORT=80\n```",
        f"a.py\n{CODE}\n### Instruction:\nMore.\n### Response:\nb.py\n{CODE}",
        '<file path="old.py" action="append">\ny = 3\n</file>',
        '<read_file path="a.py"></read_file>',
        EDIT + '<delete_file path="b.py" />',
        EDIT + "<write_to_file>\n<path>a.py</path>\n<content>\nx = 1\n</content>\n</write_to_file>",
        "a.py\nx = 1\n\n" + EDIT,
    ],
)
def test_no_file_is_lost_or_written_in_the_wrong_place(reply):
    assert read(reply, {"old.py": "y = 1\n"}).error.kind == "ambiguous"


def test_a_tree_may_agree_with_the_names():
    tree = "```\napp/\n├── src/\n│   └── a.py\n└── b.py\n```"
    assert list(read(f"{tree}\n**src/a.py**\n{CODE}\n**b.py**\n{CODE}").value) == ["src/a.py", "b.py"]


def test_a_function_that_has_grown_does_not_replace_its_file():
    before = "def a():\n    return 1\ndef b():\n    return 2\n"
    reply = "a.py\n```python\ndef a():\n    x = 1\n    y = 2\n    z = 3\n    return x + y + z\n```"
    assert read(reply, {"a.py": before}).error.kind == "ambiguous"


@pytest.mark.parametrize("hunk", ["top\n+ new", "    in\n+    new"])
def test_the_space_after_a_plus_does_not_become_indent(hunk):
    assert "indent" in read(f"a.txt\n```diff\n{hunk}\n```", {"a.txt": "top\n    in\n"}).error.feedback


@pytest.mark.parametrize(
    "aside",
    [
        "Install what `requirements.txt` lists:\n```\npip install flask\n```",
        "**requirements.txt**\n```bash\npip install flask\n```",
        "Edit the `Dockerfile`, then build:\n```\ndocker build .\n```",
        "Fill in your `.env` and start:\n```bash\nnpm start\n```",
    ],
)
def test_a_command_is_not_the_file_that_its_sentence_names(aside):
    assert read(f"a.py\n{CODE}\n{aside}").value == {"a.py": "x = 1\n"}


@pytest.mark.parametrize("new", ["b\n```", "```\nb\n```"])
def test_a_fence_round_only_the_new_lines_is_not_written(new):
    reply = f"a.txt\n<<<<<<< SEARCH\na\n=======\n{new}\n>>>>>>> REPLACE"
    assert read(reply, {"a.txt": "a\n"}).error.kind == "syntax"


def test_json_cannot_keep_the_comment_that_names_it():
    result = read("```json\n// package.json\n{}\n```")
    assert result.value == {"package.json": "{}\n"}
    assert [each.name for each in result.repairs] == ["name_comment"]


@pytest.mark.parametrize(
    "aside",
    [
        "```bash\nFLASK_APP=a.py\nFLASK_DEBUG=1\nflask run\n```",
        "```css\nshop/\n│\n├── a.py  # the start\n└── static/\n    └── a.css\n```",
        "```\n/shop\n  /src\n    b.py\n  a.py\n```",
        "```\n- shop\n  - a.py\n```",
        "```\nterraform init\nterraform apply\n```",
        "```\nlocalhost:5000/items\n```",
        "```http\nGET /items HTTP/1.1\n```",
        "```\nTypeError: x is no function\n```",
        "Make `run.sh` executable:\n```bash\nchmod +x run.sh\n```",
    ],
)
def test_an_ordinary_aside_does_not_refuse_the_files(aside):
    assert read(f"a.py\n{CODE}\nAlso:\n{aside}").value == {"a.py": "x = 1\n"}


@pytest.mark.parametrize(
    ("above", "tag", "text", "path"),
    [
        ("", "python", "# a.py\n# It reads:\n# - rates.csv\nx = 1", "a.py"),
        ("", "markdown", "<!-- README.md -->\n\n## a.py\nThe start.", "README.md"),
        ("", "gitignore", "# .gitignore\nout\n# yarn.lock", ".gitignore"),
        ("Here is `net.py`:", "python", "class Net:\n    def test_step(self): return 1", "net.py"),
        ("Next, create `editor.py`, with undo:", "python", "x = 1", "editor.py"),
        ("Create `run.sh` with these lines:", "bash", "cd out\nls", "run.sh"),
        ("Und hier ist `run.sh`:", "bash", "cd out\nls", "run.sh"),
        ("`run.sh` startet alles:", "bash", "#!/bin/sh\nls", "run.sh"),
    ],
)
def test_an_ordinary_file_keeps_its_name(above, tag, text, path):
    assert read(f"{above}\n```{tag}\n{text}\n```").value == {path: text + "\n"}


@pytest.mark.parametrize(
    "block",
    [
        "After `run.sh` ends, check:\n```bash\nls out\n```",
        "A test for `Calc.java`:\n```java\npublic class CalcTest { void adds() {} }\n```",
        "A test for `tax.py`:\n```python\nclass Rates(unittest.TestCase):\n    pass\n```",
        'Create `style.json`, which shapes the output:\n```json\n{"wide": true}\n```',
        "Ignore these:\n```\nnode_modules/\n.env\n```",
    ],
)
def test_a_block_that_may_or_may_not_be_a_file_is_refused(block):
    assert read(f"a.py\n{CODE}\n{block}").error.kind == "ambiguous"


HEAD = "import os\n\nLIMIT = 3\nMODE = 1\n\n\n"
HELPER = "def _clean(name):\n    name = name.strip()\n    name = name.lower()\n    return name\n\n\n"
MAIN = "def main(path):\n    os.chdir(path)\n    return _clean(path)[:LIMIT]\n"


@pytest.mark.parametrize(
    "after",
    [
        HEAD + MAIN.replace("_clean", "str.lower"),
        HEAD.replace("os\n", "os\nfrom names import _clean\n") + MAIN,
    ],
)
def test_a_helper_goes_only_on_request(after):
    reply, existing = f"a.py\n```python\n{after}```", {"a.py": HEAD + HELPER + MAIN}
    assert "lacks _clean" in read(reply, existing).error.feedback
    assert read(reply, existing, allow_removal=True).value == {"a.py": after}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (HEAD + HELPER + MAIN, HEAD + MAIN),
        (HEAD + HELPER + MAIN.replace("_clean", "str"), HEAD + MAIN.replace("_clean", "str")),
        ((HEAD + HELPER + MAIN).replace("_clean", "clean"), HEAD + MAIN.replace("_clean", "str")),
        (HEAD + HELPER + MAIN, HEAD + MAIN.replace("_clean", "_tidy")),
        (HELPER + MAIN, MAIN.replace("_clean", "str")),
        (HEAD + HELPER + MAIN, HEAD.replace("import os\n", "") + HELPER + MAIN),
        (HEAD + HELPER + MAIN, HEAD + HELPER + MAIN.replace("return _clean(path)[:LIMIT]", "size = 0")),
    ],
)
def test_what_may_still_be_needed_is_not_lost(before, after):
    assert "only a part" in read(f"a.py\n```python\n{after}```", {"a.py": before}).error.feedback


def test_lines_may_move_into_a_function_but_not_vanish():
    checks = "    if not order.paid:\n        notify(order.buyer)\n        raise Unpaid(order.number)\n"
    before = f"def ship(order):\n    lock()\n{checks}    pack()\n    post()\n"
    before += "    bill()\n"
    moved = "def check(it):\n" + checks.replace("order.", "it.") + "\n\n" + before.replace(checks, "")
    assert read(f"a.py\n```python\n{moved}```", {"a.py": before}).ok
    assert (
        "only a part"
        in read(f"a.py\n```python\n{before.replace(checks, '')}```", {"a.py": before}).error.feedback
    )


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        (
            "urls.py",
            "import views\nurls = [\n    admin,\n    %s,\n]\n",
            "views.home",
            "views.about",
        ),
        ("a.js", "const app = start();\n%s\n", "app.get('/a', () => 'a');", "app.get('/b', () => 'b');"),
        ("pom.xml", "<project>\n<needs>\n%s\n</needs>\n</project>\n", "<id>junit</id>", "<id>guava</id>"),
        ("a.html", "<html>\n<body>\n%s\n</body>\n</html>\n", "<nav>Home</nav>", "<footer>A shop</footer>"),
        ("a.py", "def f(a):\n    %s\n", "x = load()\n    y = clean(x)\n    save(y)", "x = load(fast=True)"),
        ("a.js", "function f() {\n  %s\n}\n", "load();\n  clean();\n  save();", "load();"),
    ],
)
def test_the_frame_of_a_file_does_not_prove_a_block_whole(path, frame, old, new):
    assert "only a part" in read(f"{path}\n```\n{frame % new}```", {path: frame % old}).error.feedback
