"""What a reader sees of an HTML page. The page is first made to say in text what it says by its layout."""

from __future__ import annotations

from typing import Any

from inscriptis import Inscriptis
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.model.config import ParserConfig
from lxml.html import HTMLParser, document_fromstring

_TYPED_IN = "//input[@value][not(@type) or contains('text number date email tel url', @type)]"


def text_of_html(html: str) -> str:
    # Without `huge_tree`, all that follows 255 unclosed tags is silently left out.
    page = document_fromstring(f"<html>{html}".encode(), HTMLParser(encoding="utf-8", huge_tree=True))
    for each in page.xpath("//body//*[self::template or self::del or @hidden != 'until-found']"):
        each.drop_tree()
    for each in page.iter("sup"):  # Or 500 with the footnote 1 would be 5001.
        each.text = f"^{each.text or ''}" if each.text_content()[:1].isdigit() else each.text
    for each in page.xpath(_TYPED_IN):
        each.tail = f" {each.get('value')} {each.tail or ''}"
    for each in page.xpath("//ol[@start]/li[1][not(@value)]"):
        each.set("value", each.getparent().get("start"))
    for row in page.xpath("//tr[count(td | th) > 1][not(.//table)]"):
        _put_on_one_line(row)
    for each in page.iter("table", "tr", "td", "th"):
        each.tag = "div"
    text = Inscriptis(page, ParserConfig(css=CSS_PROFILES["strict"])).get_text()
    return "\n".join(line.rstrip() for line in text.replace("\xad", "").strip().split("\n"))


def _put_on_one_line(row: Any) -> None:
    """`Bolt | | 5`: an empty cell keeps its column, and one of several lines its row."""
    for each in row.iter("br", "p", "div", "li"):
        each.text, each.tail = f" {each.text or ''}", f" {each.tail or ''}"
    for cell in row.xpath("td | th")[:-1]:
        columns = cell.get("colspan", "")
        cell.tail = " | " * (min(int(columns), 99) if columns.isdecimal() else 1)
    for each in row.xpath(".//*[not(self::script or self::style)]"):
        each.tag = "span"
