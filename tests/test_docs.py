"""The manual is held to the product: its examples run, its links lead somewhere, it has every public name."""

import re
import sys
import types
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import unfence

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().parse(page.read_text(encoding="utf-8"))


def examples(page):
    """A block tagged `python live` needs a model."""
    return [token for token in tokens(page) if token.type == "fence" and token.info == "python"]


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)
    for example in examples(page):
        exec(compile("\n" * (example.map[0] + 1) + example.content, page, "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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
