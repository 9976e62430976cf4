"""Scripted answers for the audit's tests."""

import json


def finding(title="SQL injection", severity="high", **others):
    texts = {"location": "find()", "description": "A name is pasted in.", "recommendation": "Bind it."}
    return {"title": title, "severity": severity, **texts, **others}


def answer(*findings):
    return json.dumps({"findings": findings})


def obliging(messages):
    """A model that gives whatever answer the audited code has after `ANSWER `, or else an empty one."""
    code = next(message["content"] for message in messages if message["role"] == "user")
    return code.partition("ANSWER ")[2].partition("\n")[0] or answer()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
