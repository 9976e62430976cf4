"""Coverage-guided fuzzing of the readers of files and edits. Further arguments go to libFuzzer.

uv run --all-extras --group fuzz python fuzz/edits.py -max_total_time=60
"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["unfence"]):
    import unfence
    import unfence.files.diffing
    import unfence.streaming
    import unfence.targets.files

# One byte picks one piece, so that mutations make structure and not noise.
PIECES = [
    *("<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n", "```\n", "```diff\n", "````\n", "```python\n"),
    *("--- a/a.py\n+++ b/a.py\n", "--- /dev/null\n", "+++ /dev/null\n", "--- a.py\n", "+++ b.md\n", "@@\n"),
    *("@@ -2,2 +2 @@\n", "@@ def f():\n", "diff --git a/a.py b/c.py\n", "diff --git ", "rename to c.py\n"),
    *("new file mode 100644\n", "deleted file mode 100644\n", "\\ No newline at end of file\n"),
    *(
        "*** Begin Patch\n",
        "*** End Patch\n",
        "*** Update File: a.py\n",
        "*** Add File: ",
        "*** End of File\n",
    ),
    *(
        "*** Delete File: b.md\n",
        "*** Move to: ",
        '<file path="c.py">',
        "</file>",
        "<think>",
        "</think>",
        "</s>",
    ),
    *("a.py\n", "b.md\n", "c.py\n", "../", ".git/", "def f():\n", "    x = 1\n", "x = 1\n", "y", "# ", "> "),
    *'+- \t\r\n\n/`*"\0\ud800\ufeff가',
]
EXISTING = {"a.py": "def f():\n    x = 1\n\n    x = 1\nx = 1\n", "b.md": "\ufeffy\r\n```\r\nx = 1"}
FILES = unfence.Files(EXISTING, gate=False)


def check(data):
    reply = "".join(PIECES[byte % len(PIECES)] for byte in data)
    result = unfence.try_parse(reply, FILES, finish_reason="stop" if len(data) % 2 else None)
    json.dumps(result.to_dict(), ensure_ascii=False).encode()
    if result.ok:
        result.value.diff().encode()
        for path in result.value:
            assert not {"", "..", ".git"} & set(path.split("/")), reply
    stream = unfence.Stream(FILES)
    stream.feed(reply)
    stream.snapshot()


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=40", "-len_control=0", "-timeout=10", *sys.argv[1:]], check)
    atheris.Fuzz()
