"""PDF, DOCX, XLSX and CSV responses."""

import io
import zipfile
from datetime import date, datetime

import docx
import openpyxl
import pytest
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas

from support.crawling import EMIT, extract, links, template
from support.loopback import Reply
from webjig import limits

ONE = (
    "The harbour reopened on Monday, three weeks after a storm carried away most of its northern wall. "
    "Fishing boats were the first to return, and the ferry is expected to follow in May."
)
TWO = "Repairs have cost <four> million so far."


def written(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def report_pdf(**options):
    styles = getSampleStyleSheet()

    def number_page(canvas, document):
        canvas.drawString(280, 30, f"Page {document.page}")

    story = [
        platypus.Paragraph("Harbour report", styles["Title"]),
        platypus.Paragraph(ONE, styles["BodyText"]),
        platypus.Paragraph(TWO.replace("<", "&lt;"), styles["BodyText"]),
        platypus.PageBreak(),
        platypus.Paragraph("Costs", styles["Heading2"]),
        *(platypus.Paragraph(item, styles["Bullet"], bulletText="•") for item in ("Wall", "Crane")),
    ]
    return written(
        lambda file: platypus.SimpleDocTemplate(file, author="Ann Lee", **options).build(
            story, number_page, number_page
        )
    )


def report_docx():
    document = docx.Document()
    document.core_properties.author = "Ann Lee"
    document.add_heading("Harbour report", 0)
    document.add_paragraph(ONE)
    document.add_paragraph(TWO)
    document.add_page_break()
    document.add_heading("Costs", 2)
    for item in ("Wall", "Crane"):
        document.add_paragraph(item, "List Bullet")
    return written(document.save)


def drawn_pdf(draw):
    def save(file):
        draw(canvas := Canvas(file))
        canvas.save()

    return written(save)


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Empty"
    prices = book.create_sheet("Prices")
    for row in (
        [None, "Price list"],
        [],
        [None, "Name", "Price", "Code", "Since", "Sold"],
        [None, " Kettle ", 1.234, 42, date(2024, 3, 5), True],
        [None, "Pot", 0.1 + 0.2, None, datetime(2024, 3, 5, 6, 30), False],
    ):
        prices.append(row)
    prices["D4"].number_format = "00000"
    book.create_sheet("Shops").append(["Town"])
    book["Shops"].append(["York"])
    return written(book.save)


@pytest.mark.parametrize("make", [report_pdf, report_docx])
def test_a_document_is_a_tree(trial, make):
    fields = {
        "title": {"css": "title"},
        "paragraphs": {"css": "[data-page='1'] > p", "all": True},
        "second": {"css": "[data-page='2']", "format": "markdown", "exclude": "footer"},
        "article": {"expr": "article()"},
        "has_text": {"expr": "'northern wall' in body"},
    }
    [record] = trial(make(), fields, name="report").records
    assert (record["title"], record["paragraphs"], record["has_text"]) == ("Harbour report", [ONE, TWO], True)
    assert record["second"] == "## Costs\n\n- Wall\n- Crane"
    article = record["article"]
    assert (article["title"], article["author"]) == ("Harbour report", "Ann Lee")
    assert article["text"] == f"{ONE}\n\n{TWO}\n\nCosts\n\nWall\nCrane"


def test_words_broken_at_the_end_of_a_line_are_joined(value_of):
    def draw(canvas):
        lines = [
            "A well-known firm has finished the repairs of the har-",
            "bour, with the help of another well-",
            "known firm.",
        ]
        for number, line in enumerate(lines):
            canvas.drawString(70, 700 - 14 * number, line)

    assert value_of("css_all('p')", drawn_pdf(draw), name="a.pdf") == [
        "A well-known firm has finished the repairs of the harbour, with the help of another well-known firm."
    ]


def test_a_workbook(value_of):
    tables = value_of(
        "[table(), table(sheet='Shops'), table(sheet=3), css_all('h2')]", workbook(), name="a.xlsx"
    )
    assert tables[0] == [
        {"Name": "Kettle", "Price": 1.234, "Code": "00042", "Since": "2024-03-05", "Sold": True},
        {"Name": "Pot", "Price": 0.3, "Code": "", "Since": "2024-03-05T06:30:00", "Sold": False},
    ]
    assert tables[1:] == [[{"Town": "York"}], [{"Town": "York"}], ["Empty", "Prices", "Shops"]]


def test_a_cover_sheet_is_skipped_unless_it_is_named(value_of):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line in ("Price list", "Exported on 5 March"):
        book.active.append([line])
    prices = book.create_sheet()
    for row in (["Name", "Price"], ["Pot", 3]):
        prices.append(row)
    book.save(file)
    tables = value_of("[table(), table(sheet=1)]", file.getvalue(), name="a.xlsx")
    assert tables == [[{"Name": "Pot", "Price": 3}], [{"Price list": "Exported on 5 March"}]]


ROWS = [{"Name": "Kanne, groß", "Preis": "12,50"}, {"Name": 'Tasse "Köln"', "Preis": "3"}]
GERMAN = 'Name;Preis\r\nKanne, groß;12,50\r\n"Tasse ""Köln""";3\r\n'


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (GERMAN.encode("cp1252"), ROWS),
        (GERMAN.encode("utf-8-sig"), ROWS),
        (GERMAN.replace(";", "\t").encode("utf-16"), ROWS),
        (GERMAN.replace(";", "|").replace("\r\n", "\r"), ROWS),
        (f"sep=;\n{GERMAN}", ROWS),
        (f"Preisliste, März;\n;\n{GERMAN}\n;\nName;Preis\n", ROWS),
        ('Name, Preis\n"Kanne, groß", "12,50"\n"Tasse ""Köln""",3', ROWS),
        ('a,b\n"1\r\n2",x;y\n3', [{"a": "1\n2", "b": "x;y"}, {"a": "3", "b": None}]),
        ("Preis\n12,50\n3,20", [{"Preis": "12,50"}, {"Preis": "3,20"}]),
        ("[id],名前\n007,茶", [{"[id]": "007", "名前": "茶"}]),
        ("", []),
    ],
)
def test_csv(value_of, content, rows):
    assert value_of("table()", content, name="a.csv", url="https://site.example/a.csv") == rows


def test_csv_with_its_own_headings_and_separator(value_of):
    assert value_of("[table(headings=0, separator=':'), body]", "a:b,c", name="a.csv") == [
        [{"1": "a", "2": "b,c"}],
        "a:b,c",
    ]


def inflating():
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("word/document.xml", bytes(limits.DOCUMENT_UNPACKED_BYTES + 1))

    return written(save)


COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


@pytest.mark.parametrize(
    ("make", "expression", "error"),
    [
        (lambda: drawn_pdf(lambda canvas: canvas.rect(9, 9, 99, 99)), "body", "probably scanned"),
        (lambda: report_pdf(encrypt="password"), "article()", "PDF file is encrypted"),
        (lambda: report_pdf()[:700], "css('p')", "PDF file is damaged"),
        (report_pdf, "table()", "tables in a PDF file are not recognised"),
        (lambda: report_docx()[:9000], "css('p')", "DOCX file is damaged"),
        (inflating, "css('p')", "unpacks to more than"),
        (lambda: COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "table()", "is encrypted"),
        (lambda: COMPOUND_FILE, "table()", "old Office format"),
        (workbook, "table(sheet='Price')", "did you mean 'Prices'"),
        (lambda: 'a,b\n1,2\n"3,4\n5,6', "table()", "quote on line 3"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(trial, make, expression, error):
    result = trial(make(), {"value": {"expr": expression}}, name="file")
    assert result.records == []
    assert error in result.errors[0]


def test_a_crawl_reads_the_documents_that_a_template_matches(jig, serve):
    too_large = b"%PDF-1.7" + bytes(limits.BODY_BYTES)
    pages = {
        "/a.pdf": Reply(report_pdf(), type="application/pdf"),
        "/b.docx": Reply(report_docx(), type="application/octet-stream"),
        "/broken.pdf": Reply("no PDF at all", type="application/pdf"),
        "/large.pdf": Reply(too_large, type="application/pdf"),
        "/unmatched": Reply(too_large, type="application/pdf"),
        "/c.xlsx": Reply(
            workbook(), type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
        ),
        "/d.csv": Reply(GERMAN.encode("cp1252"), type="application/vnd.ms-excel"),
        "/e.csv": Reply(GERMAN.replace("Kanne", "Topf")),
    }
    site = serve({"/": links(*pages), **pages})
    first_name = [extract(title={"expr": "table()[0]['Name']"}), EMIT]
    jig.templates.add(
        template(site.origin, pattern=r"\.pdf$|\.docx$", blocked="url.endswith('.pdf')", sets=["all"]),
        template(site.origin, pattern=r"\.xlsx$|\.csv$", name="tables", script=first_name, sets=["all"]),
    )
    summary = jig.crawl("all")
    assert {
        record["_url"].removeprefix(site.origin): record["title"] for record in jig.records.iterate()
    } == {
        "/a.pdf": "Harbour report",
        "/b.docx": "Harbour report",
        "/c.xlsx": "Kettle",
        "/d.csv": "Kanne, groß",
        "/e.csv": "Topf, groß",
    }
    assert "PDF file is damaged" in str(summary)
    assert "1 x body too large" in str(summary)
