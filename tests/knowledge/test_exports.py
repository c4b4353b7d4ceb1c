import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from knowledge.readers import read_articles
from knowledge.readers.formats.number_formats import format_number
from support_crew.errors import SettingsError

SAMPLES = Path(__file__).with_name("help_centres")
ADDRESSES = "Open Account and choose Addresses."


@pytest.mark.parametrize(
    ("sample", "articles", "skipped"),
    [
        ("csv-float-id", [("101", None, "Under Account.")], 0),
        ("freshdesk", [("1", None, ADDRESSES)], 1),
        ("helpscout", [("a1", "https://help.example.com/article/1-address", ADDRESSES)], 0),
        ("qna-tsv", [("how-do-i-pair-the-lamp", None, "**Pairing**\n\n1. Hold the button.\n2. Wait for blue.")], 0),
        ("stray-file", [("returns", None, "You have 30 days.")], 2),
        (
            "llms-full",
            [
                ("llms-full/returns", "https://help.example.com/returns", "You have 30 days."),
                ("llms-full/delivery", "https://help.example.com/delivery", "Parcels take three days."),
            ],
            1,
        ),
    ],
)
def test_an_export_gives_its_published_articles(sample, articles, skipped):
    reading = read_articles(SAMPLES / sample)
    assert ([(each.id, each.url, each.text) for each in reading.articles], len(reading.skipped)) == (articles, skipped)


def test_a_stray_file_given_alone_is_refused():
    with pytest.raises(SettingsError, match="no header row"):
        read_articles(SAMPLES / "stray-file/tables/sizes.csv")


def test_articles_in_a_folder_for_agents_are_skipped(read):
    def freshdesk(number, **fields):
        return {"id": number, "title": "T", "description": "Text", "description_text": "Text", "status": 2} | fields

    folders = [{"id": 10 + number, "visibility": number, "articles": [freshdesk(number)]} for number in (1, 3)]
    reading = read(
        {
            "Solutions.json": [{"category": {"id": 1, "all_folders": folders}}],
            "articles.json": [freshdesk(4, folder_id=14)],
            "folders.json": [{"id": 14, "name": "Staff", "visibility": 3}],
            "help-scout.json": {"article": {"id": "a", "name": "T", "text": "Text", "collectionId": "c"}},
            "list.json": {"collections": {"items": [{"id": "c", "name": "Staff", "visibility": "private"}]}},
        }
    )
    assert [article.id for article in reading.articles] == ["1"]
    assert [item.reason for item in reading.skipped].count("in a folder that is not open to everyone") == 3


def test_a_whole_number_is_the_same_id_with_a_decimal_comma(read):
    articles = read({"a.csv": "id;question;answer\n101,0;Where?;Here\nv2.0;When?;Now"}).articles
    assert [each.id for each in articles] == ["101", "v2.0"]


def test_section_numbers_and_backslashes_in_a_table_mean_themselves(read):
    articles = read({"a.csv": "id,question,answer\n1.0,Where?,In C:\\new\n1.1,When?,Now"}).articles
    assert [(each.id, each.text) for each in articles] == [("1.0", "In C:\\new"), ("1.1", "Now")]


def test_a_workbook_keeps_its_links_and_number_formats():
    texts = [article.text for article in read_articles(SAMPLES / "xlsx-links-formats").articles]
    assert texts == ["[Fill in this form](https://shop.example.com/return-form)", "£4.50", "01067"]


def test_a_format_does_not_change_an_id_and_a_formula_gives_its_link(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "question", "answer", "url"])
    book.active.append([1234, "Q", "A", '=HYPERLINK("https://h.example/1", "here")'])
    book.active["A2"].number_format = "#,##0.00"
    book.save(file)
    assert [(a.id, a.url) for a in read({"a.xlsx": file.getvalue()}).articles] == [("1234", "https://h.example/1")]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (4.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$4.50"),
        (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$-"),
        (-4.5, "0.00;[Red](0.00)", "(4.50)"),
        (-2.675, "£0.00", "-£2.68"),
        (0.125, "0.0%", "12.5%"),
        (30, '0 "days"', "30 days"),
        (2025550100, "(000) 000-0000", "(202) 555-0100"),
        (2500000, '0.0,,"M"', "2.5M"),
        (0.1 + 0.2, "General", "0.3"),
        (1.5, "# ?/?", "1.5"),
    ],
)
def test_a_number_is_written_as_its_format_shows_it(value, number_format, shown):
    assert format_number(value, number_format) == shown


def pdf(drawing):
    page = "/Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<<{page}>>",
        f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
    ]
    text, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{text}xref\n1 4\n{places}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF"


def test_a_pdf_gives_its_text_or_is_skipped_with_the_reason(read):
    reading = read(
        {"tent-manual.pdf": pdf("BT /F 12 Tf (Peg <it> \\257at.) Tj ET"), "scan.pdf": pdf(""), "torn.pdf": "%"}
    )
    assert [(a.id, a.title, a.text) for a in reading.articles] == [
        ("tent-manual.pdf", "tent manual", "Peg \\<it> flat.")
    ]
    assert [item.reason[:14] for item in reading.skipped] == ["no text; a sca", "cannot be read"]


def test_a_word_document_gives_what_it_shows(read):
    body = """<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Tents</w:t></w:r></w:p>
        <w:p><w:r><w:rPr><w:b/></w:rPr><w:t>Peg it.</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>Secret</w:t></w:r>
        <w:del><w:r><w:delText>Old</w:delText></w:r></w:del><w:r><w:rPr><w:strike/></w:rPr><w:t>Old</w:t></w:r></w:p>
        <w:p><w:fldSimple w:instr="DOCPROPERTY Fee"><w:r><w:t>$5</w:t></w:r></w:fldSimple>
        <w:r><w:rPr><w:dstrike/></w:rPr><w:t>$9</w:t></w:r><m:oMath xmlns:m="urn:math"/></w:p>
        <w:p><w:pPr><w:pStyle w:val="TOC1"/></w:pPr><w:r><w:t>Tents 1</w:t></w:r></w:p>"""
    style = '<w:style w:type="paragraph" w:styleId="TOC1"><w:name w:val="toc 1"/></w:style>'
    file, namespace = io.BytesIO(), "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
        archive.writestr("word/styles.xml", f'<w:styles xmlns:w="{namespace}">{style}</w:styles>')
    reading = read({"a.docx": file.getvalue()})
    assert [(each.title, each.text) for each in reading.articles] == [("Tents", "**Peg it.**\n\n$5")]
    assert reading.dropped[0].reason == "hidden text; equations; struck-out text in <s> (2 times)"
