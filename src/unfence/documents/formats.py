"""The text of a file, by the ending of its name. A converter is loaded only for its own files."""

from __future__ import annotations

import email
import email.policy
import io
import re
import threading
import zipfile
from contextlib import closing, suppress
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
_CHARSET = re.compile(rb"""<meta[^>]+charset=["']?([\w-]+)""", re.IGNORECASE)
_HYPHEN_AT_A_LINES_END = re.compile("[\x02\ufffe](?=(.?))")  # PDFium's mark: land-lord, but Smith-Jones.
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
    except RecursionError:
        raise UnfenceError(f"{path} is nested too deeply; save it as PDF or as text") from None
    except ImportError:
        raise UnfenceError(
            f"reading {path} needs the extra unfence[documents]: install unfence with it,"
            " for example with pip install '.[documents]' in unfence's folder"
        ) from None
    return content


def _converted(data: bytes, ending: str, skip_scans: bool) -> str | list[str]:
    if ending in _OTHER_FORMATS:
        raise _BadDocument("has a format that unfence does not read; save it as .docx or PDF")
    if ending == ".pdf" or data.startswith(b"%PDF-"):
        return _pages_of_pdf(data, skip_scans)
    if ending == ".eml":
        return _text_of_mail(data)
    if ending == ".docx":
        return _text_of_html(_html_of_word(data))
    if ending in (".html", ".htm"):
        return _text_of_html(_decoded(data, *map(bytes.decode, _CHARSET.findall(data)[:1])))
    return _decoded(data)


def _decoded(data: bytes, declared: str = "utf-8") -> str:
    for encoding in ("utf-8-sig", declared):
        with suppress(UnicodeError, LookupError):
            if "\0" not in (text := io.TextIOWrapper(io.BytesIO(data), encoding).read()):
                return text
    raise _BadDocument("is not a PDF, a Word file or UTF-8 text; if it is text, save it as UTF-8")


def _text_of_mail(data: bytes) -> str:
    mail = email.message_from_bytes(data, policy=email.policy.default)
    lines = [f"{name}: {mail[name]}" for name in ("From", "To", "Cc", "Date", "Subject") if name in mail]
    lines += [f"Attachment: {name}" for part in mail.walk() if (name := part.get_filename())]
    if (body := mail.get_body(("plain", "html"))) is None:
        raise _BadDocument("holds no text")
    content: Any = body.get_payload(decode=True)
    text = _decoded(content, body.get_content_charset("utf-8"))
    return "\n".join([*lines, "", _text_of_html(text) if body.get_content_subtype() == "html" else text])


def _check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise _BadDocument(f"holds more than {_MOST_BYTES // 10**6} MB; split it")


def _pages_of_pdf(data: bytes, skip_scans: bool) -> list[str]:
    import pypdfium2

    pages: list[str] = []
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            for number in range(len(pdf)):
                with closing(pdf[number]) as page:  # What was typed into a form becomes part of the page.
                    pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY)
                with closing(pdf[number]) as page:
                    text = page.get_textpage().get_text_range().replace("\r", "").strip()
                    text = _HYPHEN_AT_A_LINES_END.sub(lambda each: "-" * (not each[1].islower()), text)
                    if len(text) <= _MOST_CHARACTERS_OF_A_STAMP and not skip_scans and _is_a_picture(page):
                        raise _BadDocument(_SCANNED.format(number + 1))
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
        with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
            _check_size(sum(each.file_size for each in archive.infolist()))
            for name in archive.namelist():  # The converter drops a field, such as a date, but not a tag.
                new.writestr(name, archive.read(name).replace(b"w:fldSimple", b"w:smartTag"))
        html = str(mammoth.convert_to_html(copy, convert_image=lambda image: []).value)
        return re.sub("<(/?)ol>", r"<\1ul>", html)  # It would start each run of numbered clauses at 1.
    except _BadDocument:
        raise
    except Exception as error:  # The converter has no error of its own.
        raise _BadDocument(f"is broken, or is no Word file ({error})") from None


def _text_of_html(html: str) -> str:
    from unfence.documents.html_text import text_of_html

    return text_of_html(html)
