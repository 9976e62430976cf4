"""`ask --document` and `batch FOLDER`, and their page in a real browser."""

import json
import re
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from batch_support import table_in
from click.testing import CliRunner
from loopback import Server, ollama
from sample_documents import PICTURE, docx, paragraph, pdf

from unfence.cli import main

FIRMS = {"type": "array", "items": {"properties": {"name": {"type": "string"}, "owes": {"type": "integer"}}}}
FILLER = "\n".join(["Nothing of note is said in this line, which only takes up room."] * 50)
MARKUP = "</pre><script>document.title='ran'</script><img src=x>{{ 7*7 }}&amp;"


def reader(body):
    asked = "".join(message["content"] for message in body["messages"])
    firms = [{"name": name, "owes": int(owes)} for name, owes in re.findall(r"(Firm \w) owes (\d+)", asked)]
    invented = [{"name": "<b>Firm Z</b>"}] * ("Invent" in asked)
    return ollama("No." if "Garbled" in asked else json.dumps(firms + invented))


@pytest.fixture
def unfence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("firms.json").write_text(json.dumps(FIRMS))
    Path("in/old").mkdir(parents=True)
    Path("in/a.pdf").write_bytes(pdf(f"Firm A owes 3\n{FILLER}", FILLER, f"{FILLER}\nFirm B owes 3"))
    with Server(reader) as server:

        def unfence(*arguments, status=0):
            before = len(server.bodies)
            model = ["--schema", "firms.json", "-m", "ollama/m", "--base-url", server.url]
            done = CliRunner().invoke(main, [*arguments, *model], catch_exceptions=False)
            assert done.exit_code == status, done.stderr
            done.calls = server.bodies[before:]
            return done

        yield unfence


@pytest.mark.parametrize("cache", [["--cache"], ["--cache-dir", "kept"]])
def test_a_pdf_is_asked_about_in_parts_and_only_once(unfence, cache):
    first, again = (
        unfence("ask", *cache, "List.", "--document", "in/a.pdf", "--part-size", "2000") for _ in "12"
    )
    assert json.loads(first.stdout) == [{"name": "Firm A", "owes": 3}, {"name": "Firm B", "owes": 3}]
    assert (len(first.calls) > 4, again.calls, again.stdout) == (True, [], first.stdout)
    assert Path("kept").is_dir() == ("kept" in cache)


def test_the_explanation_names_each_values_page(unfence):
    said = unfence("ask", "List.", "--document", "in/a.pdf", "--explain").stderr
    assert re.findall(r"source page (\d)", said) == ["1", "1", "3", "3"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ask List. --document in/a.pdf --source firms.json", "only one of"),
        ("ask List. --part-size 900", "with --document"),
        ("ask List. --document in/a.pdf --part-size 9", "at least 500"),
        ("ask List. --document in/a.pdf --html in/a.pdf", "would write into"),
        ("ask List. --document in/a.pdf --html none/a.html", "no folder"),
        ("batch in", "--prompt"),
        ("batch in/a.pdf", "is a document: give --model and --prompt"),
        ("batch in/old --prompt List.", "holds no document"),
        ("batch in --prompt List. --prompt-file firms.json", "only one of"),
        ("batch in --prompt List. --source-field file", "no fields"),
        ("batch in --prompt List. --html in/page.html", "would write into"),
    ],
)
def test_wrong_use_costs_no_call(unfence, arguments, cause):
    done = unfence(*arguments.split(), status=2)
    assert (cause in done.stderr, done.calls) == (True, [])


@pytest.mark.filterwarnings("always:left out")
def test_a_folder_gives_a_row_for_each_file_or_record(unfence):
    Path("in/old/b.docx").write_bytes(docx(paragraph("Firm C owes 5")))
    Path("in/scan.pdf").write_bytes(pdf("Firm D owes 6", PICTURE))
    Path("in/text.txt").write_text(f"Firm E owes 7\n{FILLER}\nGarbled\n{FILLER}\n{FILLER}")
    for other in (".hidden.txt", "~$b.docx", "photo.png"):
        Path("in", other).write_text("Firm X owes 1")
    Path("task.txt").write_bytes(b"\xef\xbb\xbfList {all}.\r\n")
    command = [
        "batch",
        "in",
        "--prompt-file",
        "task.txt",
        "--system",
        "Be exact.",
        "--explode",
        "-o",
        "in/out.csv",
    ]

    trial = unfence(*command, "--limit", "1")
    assert 'not text, PDF, Word or HTML: "photo.png"\n' in trial.stderr
    assert all("List {all}." in str(call) and "Be exact." in str(call) for call in trial.calls)
    Path("in/photo.png").unlink()
    assert "Firm A" not in str(unfence(*command, "--resume", "--log", "log.db", status=1).calls)
    rows = table_in(Path("in/out.csv").read_bytes())
    assert [(row["file"], row["name"], row["result_pages"], row["result_ok"]) for row in rows] == [
        ("a.pdf", "Firm A", "1", "true"),
        ("a.pdf", "Firm B", "3", "true"),
        ("old/b.docx", "Firm C", "", "true"),
        ("scan.pdf", "", "", "false"),
        ("text.txt", "", "", "false"),
    ]
    assert "OCR" in rows[3]["result_error"] and "characters 0 to" in rows[4]["result_error"]
    with closing(sqlite3.connect("log.db")) as db:
        logged = [json.loads(text) for (text,) in db.execute("SELECT metadata FROM attempts")]
    assert {(each["row"], Path(each["document"]).name) for each in logged} == {(2, "b.docx"), (4, "text.txt")}

    unfence(*command, "--retry-failed", "--skip-scans", status=1)
    assert table_in(Path("in/out.csv").read_bytes())[3]["name"] == "Firm D"


def test_one_document_gives_a_table(unfence):
    Path("in/other.md").write_text("Firm X owes 1")
    command = ["batch", "in/a.pdf", "--prompt", "List.", "--explode", "-o", "out.csv"]
    unfence(*command, "--html", "page.html")
    rows = table_in(Path("out.csv").read_bytes())
    assert [(row["file"], row["name"], row["result_pages"]) for row in rows] == [
        ("a.pdf", "Firm A", "1"),
        ("a.pdf", "Firm B", "3"),
    ]
    assert "a.pdf" in Path("page.html").read_text()
    assert unfence(*command, "--resume").calls == []


@pytest.mark.parametrize(("name", "options"), [("rows.txt", []), ("rows.md", ["--input-format", "jsonl"])])
def test_a_file_of_rows_is_not_taken_for_a_document(unfence, name, options):
    Path(name).write_text('{"text": "Firm A owes 3"}\n{"text": "Firm B owes 4"}\n')
    rows = map(json.loads, unfence("batch", name, "--prompt", "List: {text}", *options).stdout.splitlines())
    assert [row["result"]["value"][0]["owes"] for row in rows] == [3, 4]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("the browser test needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


def test_a_click_on_one_side_finds_the_other(unfence, browser):
    from playwright.sync_api import expect

    unfence("ask", "List.", "--document", "in/a.pdf", "--html", "page.html")
    assert stat.S_IMODE(Path("page.html").stat().st_mode) == 0o600
    with browser.new_page() as page:
        page.goto(Path("page.html").resolve().as_uri())
        marks, values = page.locator("pre a"), page.locator("tr")
        assert marks.all_inner_texts() == ["Firm A", "3", "Firm B", "3"]
        expect(marks.last).not_to_be_in_viewport()
        values.last.locator("a").click()
        expect(marks.last).to_be_in_viewport()
        assert page.locator(":target").get_attribute("id") == marks.last.get_attribute("id")
        marks.nth(1).click()
        assert page.locator(":target").inner_text().split() == ["owes", "3", "page", "1"]


def test_the_page_loads_nothing_keeps_text_as_text_and_shows_what_is_wrong(unfence, browser):
    Path("in/b.txt").write_text(text := f"\nInvent {MARKUP} Firm C owes 5")
    Path("in/c.txt").write_text("")
    unfence("batch", "in", "--prompt", "List.", "--html", "page.html", status=1)
    with browser.new_page() as page:
        heard = []
        page.on("request", lambda request: heard.append(request.url))
        page.goto(Path("page.html").resolve().as_uri())
        assert (heard, page.locator("script, img, td b").count()) == ([page.url], 0)
        assert page.locator("h2").all_inner_texts() == ["a.pdf", "b.txt", "c.txt"]
        assert page.locator("pre").nth(1).text_content() == text
        assert page.locator("td .unsupported").all_inner_texts() == ["<b>Firm Z</b>"]
        assert "holds no text" in page.locator(".error").inner_text()
