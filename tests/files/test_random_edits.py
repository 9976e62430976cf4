"""Random changes to real source files, written with models' faults, give exactly those files or a refusal."""

import difflib
import random
from pathlib import Path

import pytest

import unfence

SOURCES = [path.read_text(encoding="utf-8") for path in sorted(Path(unfence.__file__).parent.rglob("*.py"))]
SOURCES = [text for text in SOURCES if text.count("\n") > 20]


def changed(lines, chance):
    lines = list(lines)
    for number in range(chance.randint(1, 4)):
        at = chance.randrange(len(lines))
        indent = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
        new = [f"{indent}added_{number}_{each} = 1" for each in range(chance.randint(not number, 3))]
        lines[at : at + chance.randint(0, 3)] = new
    return lines


def hunks(old, new, chance):
    """Each as a line number and signed lines, perhaps without their indent or with spaces after them."""
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(chance.randint(1, 4)):
        rows = []
        for kind, a, b, c, d in group:
            rows += [(" " if kind == "equal" else "-", line) for line in old[a:b]]
            rows += [("+", line) for line in new[c:d] if kind != "equal"]
        if chance.random() < 0.3:
            shared = min((len(line) - len(line.lstrip()) for _, line in rows if line), default=0)
            dedented = [(sign, line[shared:]) for sign, line in rows]
            # If the file has these lines too, a reply that quotes them has said something else.
            if not any(line.strip() and line in old for sign, line in dedented if sign != "+"):
                rows = dedented
        if chance.random() < 0.2:
            rows = [(sign, line + " " * (sign == "-")) for sign, line in rows]
        yield group[0][1] + 1, rows


def signed(rows, chance):
    bare_blanks = chance.random() < 0.5
    return "".join("\n" if bare_blanks and row == (" ", "") else f"{row[0]}{row[1]}\n" for row in rows)


def as_search_replace(path, parts, chance):
    def side(rows, left_out):
        return "".join(f"{line}\n" for sign, line in rows if sign != left_out)

    blocks = [
        f"<<<<<<< SEARCH\n{side(rows, '+')}=======\n{side(rows, '-')}>>>>>>> REPLACE\n" for _, rows in parts
    ]
    return chance.choice(
        [f"{path}\n```python\n{{}}```\n", f"```\n{path}\n{{}}```\n", f"**{path}**\n{{}}"]
    ).format("".join(blocks))


def as_diff(path, parts, chance):
    text = f"--- a/{path}\n+++ b/{path}\n"
    for line, rows in parts:
        line = chance.choice([line, line + 5000])
        text += chance.choice([f"@@ -{line},7 +{line},9 @@\n", "@@ ... @@\n"]) + signed(rows, chance)
    return chance.choice(["```diff\n{}```\n", "{}"]).format(text)


def as_envelope(path, parts, chance):
    body = "".join("@@\n" + signed(rows, chance) for _, rows in parts)
    return f"*** Begin Patch\n*** Update File: {path}\n{body}*** End Patch\n"


def case(write, seed):
    chance = random.Random(seed)
    before, after, reply = {}, {}, "수정했습니다.\n\n"
    for path in ["a.py", "src/b.py"][: chance.randint(1, 2)]:
        old = chance.choice(SOURCES).split("\n")[:-1]
        new = changed(old, chance)
        line_end = chance.choice(["\n", "\r\n"])
        before[path], after[path] = (line_end.join(lines) + line_end for lines in (old, new))
        reply += write(path, list(hunks(old, new, chance)), chance) + "\n"
    return reply.replace("\n", chance.choice(["\n", "\r\n"])), before, after


def read(reply, before):
    return unfence.try_parse(reply, unfence.Files(before, gate=False, allow_elided=True))


@pytest.mark.parametrize("write", [as_search_replace, as_diff, as_envelope])
def test_exactly_the_changed_files_or_a_refusal(write):
    applied = 0
    for seed in range(200):
        reply, before, after = case(write, seed)
        if result := read(reply, before):
            applied += 1
            assert result.value == after, seed
            assert read(result.value.diff(), before).value == after, seed
    assert applied > 160


@pytest.mark.parametrize("write", [as_search_replace, as_diff, as_envelope])
def test_old_text_that_is_only_alike_is_refused(write):
    def misremembered(path, parts, chance):
        rows = chance.choice(parts)[1]
        at = chance.choice([at for at, (sign, _) in enumerate(rows) if sign != "+"])
        rows[at] = rows[at][0], rows[at][1] + "_q"
        return write(path, parts, chance)

    for seed in range(60):
        reply, before, _ = case(misremembered, seed)
        assert not read(reply, before), seed
