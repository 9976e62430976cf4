import subprocess
import sys

PROGRAM = """
import sys, unfence
schema = {"type": "object", "properties": {"n": {"type": "string"}}}
assert unfence.parse('Sure: {"n": "a",}', schema) == {"n": "a"}
print(*sys.modules)
"""


def test_reading_json_imports_no_reader_of_another_notation():
    loaded = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True
    ).stdout
    assert "unfence.data.syntax.json_reader" in loaded
    for name in ("data.words", "ruamel", "tag_reader", "select.markdown", "unfence.tools", "difflib"):
        assert name not in loaded
