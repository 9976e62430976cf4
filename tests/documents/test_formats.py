import sys

import pytest
from sample_documents import ENCRYPTED, PICTURE, docx, paragraph, pdf

from unfence import Document, UnfenceError


@pytest.fixture
def read(tmp_path):
    def read(name, data, **options):
        (tmp_path / name).write_bytes(data)
        return Document.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("saved", ["# Å\n\n租金 900\n", "\ufeff# Å\r\n\r\n租金 900\r\n", "# Å\r\r租金 900\r"])
def test_text_is_the_same_however_it_was_saved(read, saved):
    document = read("a.md", saved.encode())
    assert (document.text, document.page_of(0)) == ("# Å\n\n租金 900\n", None)


@pytest.mark.parametrize("name", ["a.pdf", "A.PDF", "download"])
def test_a_pdf_has_its_pages(read, name):
    document = read(name, pdf("Lease\nof a flat", "", "The rent is 900."))
    assert document.text.split("\n\n") == ["Lease\nof a flat", "", "The rent is 900."]
    assert [document.page_of(document.text.index(word)) for word in ("Lease", "flat", "The", ".")] == [
        1,
        1,
        3,
        3,
    ]


def test_a_scanned_page_is_left_out_only_on_request(read):
    data = pdf("Cover", PICTURE, "End")
    with pytest.raises(UnfenceError, match=r"page 2.*OCR"):
        read("a.pdf", data)
    assert read("a.pdf", data, skip_scans=True).page_of(9) == 3


def test_word_gives_paragraphs_and_rows_without_deleted_text(read):
    cells = "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in ("Bolt", "3"))
    changed = "<w:p><w:del><w:r><w:delText>800</w:delText></w:r></w:del>"
    changed += "<w:ins><w:r><w:t>900</w:t></w:r></w:ins></w:p>"
    text = read("a.docx", docx(f"{paragraph('A &amp; B')}{changed}<w:tbl><w:tr>{cells}</w:tr></w:tbl>")).text
    assert [line.split() for line in text.splitlines() if line] == [
        ["A", "&", "B"],
        ["900"],
        ["Bolt", "|", "3"],
    ]


def test_html_gives_what_a_reader_sees(read):
    page = "<style>p{}</style><script>a()</script><p>R<b>en</b>t &euro;9</p><table><tr><td>Bolt<td>3</table>"
    lines = read("a.html", page.encode()).text.splitlines()
    assert [line.split() for line in lines if line] == [["Rent", "€9"], ["Bolt", "|", "3"]]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf("Secret", trailer=ENCRYPTED), "is encrypted"),
        ("a.pdf", pdf("Cut")[:60], "is broken"),
        ("a.pdf", b"<html>Not found</html>", "is no PDF"),
        ("a.pdf", pdf(""), "holds no text"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "is encrypted"),
        ("a.docx", docx(paragraph("Cut"))[:-30], "is broken"),
        ("a.docx", docx("<w:p>"), "is broken"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "save it as .docx"),
        ("a.txt", "Malmö".encode("cp1252"), "save it as UTF-8"),
        ("a.txt", "Oslo".encode("utf-16-le"), "save it as UTF-8"),
        ("a.txt", b" \n", "holds no text"),
    ],
    ids=lambda each: "" if isinstance(each, bytes) else each,
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(read, name, data, cause):
    with pytest.raises(UnfenceError, match=f"{name} .*{cause}"):
        read(name, data)


def test_a_file_past_the_size_is_refused(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(10**8 + 1)
    with pytest.raises(UnfenceError, match="more than 100 MB"):
        Document.read(tmp_path / "a.txt")


def test_without_the_extra_the_error_names_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(UnfenceError, match=r"unfence\[documents\].*pip install '\.\[documents\]'"):
        read("a.pdf", pdf("A"))


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<table><tr><td>Bolt<br>M8<td><td>5<tr><td colspan=2>Sum<td>5</table>", "Bolt M8 | | 5\nSum | | 5"),
        ("<table><tr><td><p>One</p><p>Two</p></table>", "One\n\nTwo"),
        ("<p>$500<sup>1</sup> on the 2<sup>nd</sup>", "$500^1 on the 2nd"),
        ("<p><del>50</del>40<span hidden>9</span><template>8</template>", "40"),
        ("<p>Name:<input value=Mira><input type=hidden value=7>", "Name: Mira"),
        ("<ol start=4><li>Rent</ol>", "4. Rent"),
        ("<font>" * 300 + "End", "End"),
    ],
    ids=range(7),
)
def test_html_keeps_what_its_layout_says(read, page, text):
    assert read("a.html", page.encode()).text == text


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-8"])
def test_html_may_name_its_encoding(read, encoding):
    assert read("a.htm", '<meta charset="windows-1252"><p>Müller €5'.encode(encoding)).text == "Müller €5"


@pytest.mark.parametrize(
    ("page", "cause"), [("<div>" * 3000 + "End", "nested too deeply"), ("", "holds no text")], ids=range(2)
)
def test_html_that_cannot_be_read_whole_is_refused(read, page, cause):
    with pytest.raises(UnfenceError, match=cause):
        read("a.html", page.encode())


def test_word_keeps_the_value_of_a_field(read):
    field = '<w:p><w:fldSimple w:instr="MERGEFIELD name"><w:r><w:t>Mira</w:t></w:r></w:fldSimple></w:p>'
    assert read("a.docx", docx(field)).text == "Mira"


def test_a_hyphen_at_a_lines_end_stays_in_a_double_name(read):
    assert read("a.pdf", pdf("The land-\nlord is Smith-\nJones")).text == "The landlord is Smith-Jones"


def test_a_mail_is_decoded(read):
    head = b"Subject: =?utf-8?b?5byg5LiJ?=\nContent-Type: text/plain; charset=iso-8859-1\n"
    mail = head + b"Content-Transfer-Encoding: quoted-printable\n\nM=FCller owes 12=\n50"
    assert read("a.eml", mail).text == "Subject: 张三\n\nMüller owes 1250"
