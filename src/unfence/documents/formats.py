"""The text of a file, by the ending of its name. A converter is loaded only for its own files."""

from __future__ import annotations

import io
import re
import threading
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from unfence.errors import UnfenceError

_MOST_BYTES = 100_000_000
_OTHER_FORMATS = (".doc", ".rtf", ".odt", ".pages", ".ppt", ".pptx", ".xls", ".xlsx", ".epub")
_OLE_FILE = b"\xd0\xcf\x11\xe0"
_MOST_CHARACTERS_OF_A_STAMP = 40
_SCANNED = (
    "has a scan or a picture as page {}, with no text to read; add text with an OCR program, "
    "or leave such pages out with --skip-scans (skip_scans=True)"
)
_PDFIUM = threading.Lock()  # It is not safe for threads, even with different files.


class _BadDocument(Exception):
    """The message follows the file's name."""


def content_of(path: Path, *, skip_scans: bool) -> str | list[str]:
    """The text, or that of each page."""
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        _check_size(len(data))
        content = _converted(data, path.suffix.lower(), skip_scans)
        if not "".join(content if isinstance(content, list) else [content]).strip():
            raise _BadDocument("holds no text")
    except _BadDocument as fault:
        raise UnfenceError(f"{path} {fault}") from None
    except ImportError:
        raise UnfenceError(f"to read {path}, install unfence with the extra unfence[documents]") from None
    return content


def _converted(data: bytes, ending: str, skip_scans: bool) -> str | list[str]:
    if ending in _OTHER_FORMATS:
        raise _BadDocument("has a format that unfence does not read; save it as .docx or PDF")
    if ending == ".pdf" or data.startswith(b"%PDF-"):
        return _pages_of_pdf(data, skip_scans)
    if ending == ".docx":
        return _text_of_html(_html_of_word(data))
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise _BadDocument("is not a PDF, a Word file or UTF-8 text; if it is text, save it as UTF-8")
    return _text_of_html(text) if ending in (".html", ".htm") else text


def _check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise _BadDocument(f"holds more than {_MOST_BYTES // 10**6} MB; split it")


def _pages_of_pdf(data: bytes, skip_scans: bool) -> list[str]:
    import pypdfium2

    pages: list[str] = []
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            for page in pdf:
                with closing(page):
                    # PDFium marks where it has joined a word that was hyphenated at a line's end.
                    text = re.sub("[\r\x02\ufffe]", "", page.get_textpage().get_text_range()).strip()
                    if len(text) <= _MOST_CHARACTERS_OF_A_STAMP and not skip_scans and _is_a_picture(page):
                        raise _BadDocument(_SCANNED.format(len(pages) + 1))
                pages.append(text)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error) or "security" in str(error):
            raise _BadDocument("is encrypted; save a copy without the password") from None
        raise _BadDocument("is broken, or is no PDF") from None
    return pages


def _is_a_picture(page: Any) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    boxes = (image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _html_of_word(data: bytes) -> str:
    import mammoth

    if data.startswith(_OLE_FILE):
        raise _BadDocument("is encrypted, or an old .doc file; save a copy as .docx, without a password")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_size(sum(each.file_size for each in archive.infolist()))
        return str(mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda image: []).value)
    except _BadDocument:
        raise
    except Exception as error:  # The converter has no error of its own.
        raise _BadDocument(f"is broken, or is no Word file ({error})") from None


def _text_of_html(html: str) -> str:
    from inscriptis import get_text
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig

    text = get_text(html, ParserConfig(css=CSS_PROFILES["strict"]))
    # A table's cells are padded to line up, which only costs tokens.
    lines = (re.sub("  +", "  ", line.rstrip()) for line in text.strip().split("\n"))
    return "\n".join(lines)
