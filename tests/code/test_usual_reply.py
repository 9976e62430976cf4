import random

from unfence import Code, try_parse
from unfence.code import reader

FIRST = ["def f(n):\n    return n * k", 'import os\ndef f(n):\n    """Doc."""\n    return n\nprint(f(1))']
LATER = [
    *(
        "print(f(1))",
        "# Try it\nn = 2\nprint(f(n))",
        "result = f(2)\nprint(result)",
        "3",
        "[3]",
        ">>> f(1)\n3",
    ),
    *("k = 2\nprint(f(1))", "f = g(f)\nprint(f(1))", "def f(n):\n    return 2", "g = lambda: 1\nprint(f(1))"),
]
PROSE = [
    "",
    "Use it:",
    "Output:",
    "It's `f(n)`.",
    "Then:",
    "Oops:",
    "**b.py**",
    "User: Go\nAssistant:",
    "x = '''",
]


def test_the_quick_way_gives_what_the_long_way_gives(monkeypatch):
    chance, usual_answer, quick = random.Random(3), reader.usual_answer, []

    def counted(*arguments):
        quick.append(usual_answer(*arguments))
        return quick[-1]

    for _ in range(500):
        codes = [chance.choice(FIRST), *chance.choices(LATER, k=chance.choice([0, 1, 1, 2]))]
        blocks = [f"{chance.choice(PROSE)}\n```{chance.choice(['py', ''])}\n{code}\n```\n" for code in codes]
        reply = "".join(blocks if chance.random() < 0.8 else "\n\n".join(codes)) + chance.choice(PROSE)
        reply = chance.choice(["", "", " "]) + reply.lstrip("\n")
        outcomes = []
        for way in (counted, lambda *arguments: None):
            monkeypatch.setattr(reader, "usual_answer", way)
            outcomes.append(try_parse(reply, Code("python")).to_dict())
        assert outcomes[0] == outcomes[1], reply
    assert sum(map(bool, quick)) > 125
