"""The manual is held to the product: its examples run, its links lead somewhere, it has every public name."""

import re
import subprocess
import sys
import types
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import unfence

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def named(page):
    return page.relative_to(ROOT).as_posix()


def tokens(page):
    return MarkdownIt().parse(page.read_text(encoding="utf-8"))


def examples(page):
    """A block tagged `python live` needs a model."""
    return [token for token in tokens(page) if token.type == "fence" and token.info == "python"]


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=named)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)
    for example in examples(page):
        exec(compile("\n" * (example.map[0] + 1) + example.content, page, "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_the_links_lead_somewhere(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    for link in (child.attrs["href"] for child in inline if child.type == "link_open"):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_every_public_name_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in unfence.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []
    assert all(getattr(unfence, name) for name in unfence.__all__)


def test_the_examples_type_check(tmp_path):
    """As a user's editor sees them: the values have their types, and `if result.error:` narrows."""
    for page in PAGES:
        lines = []
        for example in examples(page):
            lines += [""] * (example.map[0] + 1 - len(lines)) + example.content.splitlines()
        (tmp_path / f"page_{re.sub(r'[^a-z]', '_', named(page).lower())}.py").write_text(
            "\n".join(lines), "utf-8"
        )
    # An example may use a name again for a value of another type.
    options = [
        "--config-file=",
        "--allow-redefinition-new",
        "--local-partial-types",
        "--ignore-missing-imports",
    ]
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "--follow-imports=silent", "."],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert checked.returncode == 0, checked.stdout
