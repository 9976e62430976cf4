"""Blocks that look like the whole file, or the whole function, and are not."""

import pytest

import unfence
from unfence import Files

STEPS = "".join(f"    {name}(job)\n" for name in ("lock", "load", "check", "save", "post", "close"))
FILES = {
    "run.py": f"@login_required\ndef run(job):\n{STEPS}",
    "run.js": f"function run(job) {{\n{STEPS}}}\n",
    "apps.py": 'DEBUG = True\nAPPS = [\n    "admin",\n    "auth",\n    "shop",\n]\n',
    "test_cart.py": f"def test_add(job):\n{STEPS}",
    "keys.py": 'SECRET_KEY = "k9x2abcd"\nDEBUG = True\n',
    "ci.yml": "name: CI\non: push\nsteps:\n  - uses: checkout\n  - name: Test\n    run: pytest\n",
    "db.yml": "host: db\npassword: k9x2abcd\nmax_tokens: 100\n",
    ".env": "URL=postgres://ann:k9x2abcd@db\nMODE=development\nTOKEN=\nDEBUG=true\n",
    "lib.rs": "mod cart;\n\nfn main() {}\n",
    "seed.sql": "INSERT INTO users VALUES (1, 'Ann');\n",
    "hosts.txt": "web1.example.com\n",
    "Dockerfile": 'FROM python\nWORKDIR /app\nCOPY . .\nRUN make\nRUN pip list\nCMD ["python", "a.py"]\n',
    "a.md": "# Shop\n\nIt sells.\nIt ships.\nPay by card.\nOr in cash.\n\n## More\n\nAsk us.\n",
}


def send(path, old, new, **options):
    assert old in FILES[path]
    block = FILES[path].replace(old, new)
    return unfence.try_parse(f"**{path}**\n```\n{block}```", Files(FILES, **options)), block


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("run.py", "@login_required\n", ""),
        ("run.py", "    check(job)\n", ""),
        ("run.py", STEPS, "    if not ready:\n        return 0\n"),
        ("run.js", "    post(job)\n    close(job)\n", "    log()\n"),
        ("run.js", "    load(job)\n    check(job)\n", "    // kuten ennen\n    a()\n    b()\n    c()\n"),
        ("apps.py", '"shop"', '"blog"'),
        ("ci.yml", "Test\n    run: pytest", "Lint\n    run: ruff"),
        ("seed.sql", "1, 'Ann'", "2, 'Bob'"),
        ("hosts.txt", "web1", "web2"),
        ("Dockerfile", "RUN make\nRUN pip list\n", "# Rest wie bisher\nEXPOSE 80\nUSER app\n"),
        ("a.md", "Pay by card.\nOr in cash.\n", "*(sin cambios)*\n" + "Una frase nueva y larga. " * 5 + "\n"),
        ("a.md", "Pay by card.\nOr in cash.\n", "기존 내용과 동일\n새 문장을 하나 더합니다.\n"),
    ],
)
def test_lines_are_not_lost(path, old, new, merge):
    assert send(path, old, new, merge=merge)[0].error.kind in ("ambiguous", "invalid")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (".env", "DEBUG", "CACHE"),
        ("lib.rs", "cart", "shop"),
        ("test_cart.py", "add(job):\n    lock", "total(job):\n    open"),
    ],
)
def test_a_new_thing_that_is_like_an_old_one_is_not_its_new_name(path, old, new):
    assert "only a part" in send(path, old, new)[0].error.feedback


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("path", ["keys.py", "db.yml", ".env"])
def test_a_placeholder_does_not_replace_a_secret(path, merge):
    result, block = send(path, "k9x2abcd", "dein-passwort", merge=merge)
    assert "the value of" in result.error.feedback
    assert "k9x2abcd" not in str(result.error)
    assert send(path, "k9x2abcd", "dein-passwort", merge=merge, allow_removal=True)[0].value == {path: block}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (".env", "development", "production"),
        (".env", "TOKEN=", "TOKEN=abc"),
        ("db.yml", "100", "200"),
        ("keys.py", '"k9x2abcd"', 'os.environ["KEY"]'),
        ("keys.py", "DEBUG = True", "# Not on the server.\nDEBUG = False"),
        ("run.py", "    load(job)\n    check(job)\n", "    prepare()\n"),
        ("run.py", "def run", "def start"),
        ("seed.sql", "1", "2"),
        ("Dockerfile", "a.py", "main.py"),
    ],
)
def test_a_plain_change_is_taken(path, old, new):
    result, block = send(path, old, new)
    assert result.value == {path: block}
