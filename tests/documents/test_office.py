import random
from io import BytesIO

import docx
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI

from meno.documents import UnreadableError
from tests.documents.files import CODE, png, read, refusal, saved, unzipped, zipped

BOX = (0, 0, Inches(1), Inches(1))
COMPATIBILITY = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def word_with(xml):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')} {COMPATIBILITY}>{xml}</w:p>"))
    return saved(document)


def test_word_is_read_by_heading_with_lists_code_and_tables():
    document = docx.Document()
    document.add_paragraph("Due on Friday")
    document.add_heading("Task", 2)
    for text, style in (("Read", "List Number"), ("Sum", "List Number"), ("Hint", "List Bullet")):
        document.add_paragraph(text, style)
    document.add_paragraph("if a:")
    document.add_paragraph("b()").paragraph_format.first_line_indent = Inches(0.5)
    document.add_paragraph("up to 2").add_run("10").font.superscript = True
    document.add_heading("Examples", 1)
    table = document.add_table(2, 2)
    for cell, text in zip(
        (*table.row_cells(0), *table.row_cells(1)), ("a | b", "3", "Code", CODE), strict=True
    ):
        cell.text = text
    document.add_picture(BytesIO(png()))

    result = read(saved(document), "lab.PDF")
    assert [(part.place, part.text) for part in result.parts] == [
        ("", "Due on Friday"),
        ("Task", "## Task\n1. Read\n2. Sum\n- Hint\nif a:\n    b()\nup to 2^10"),
        ("Examples", f"# Examples\n| a \\| b | 3 |\n[row 2, column 1]\nCode\n[row 2, column 2]\n{CODE}"),
    ]
    assert result.warnings == ("A picture in it was left out.",)


def test_a_text_box_is_read_once_and_tracked_changes_are_applied():
    box = "<w:txbxContent><w:p><w:r><w:tab/><w:t>boxed</w:t></w:r></w:p></w:txbxContent>"
    twice = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    changes = "<w:ins><w:r><w:t>new</w:t></w:r></w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>"
    assert read(word_with(f"<w:r>{twice}</w:r>{changes}")).text == "new\n\tboxed"


def test_an_equation_keeps_its_meaning():
    power = "<m:sSup><m:e><m:r><m:t>n</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup>"
    fraction = f"<m:f><m:fPr/><m:num>{power}</m:num><m:den><m:r><m:t>n+1</m:t></m:r></m:den></m:f>"
    assert read(word_with(f"<m:oMath>{fraction}</m:oMath>")).text == "(n^2)/(n+1)"


def test_a_comment_is_given_where_it_was_made():
    document = docx.Document()
    document.add_comment(document.add_paragraph().add_run("range(1, n)"), "Off by one")
    assert read(saved(document)).text == "range(1, n) [comment: Off by one]"


def test_slides_are_read_with_groups_tables_and_notes():
    deck = pptx.Presentation()
    first, picture, last = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6, 6))
    first.shapes.title.text = "Loops"
    first.placeholders[1].text = "for\nwhile"
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Ask first"
    picture.shapes.add_picture(BytesIO(png()), 0, 0)
    last.shapes.add_group_shape().shapes.add_textbox(*BOX).text = CODE.replace("\n", "\v", 1)
    for cell, text in zip(last.shapes.add_table(1, 2, *BOX).table.iter_cells(), "ab", strict=True):
        cell.text = text

    result = read(saved(deck))
    assert [(part.number, part.place, part.text) for part in result.parts] == [
        (1, "slide 1", "# Loops\n\n- for\n  - while\n\nSpeaker notes:\nAsk first"),
        (3, "slide 3", f"{CODE}\n\n| a | b |"),
    ]
    assert "There is no text on slide 2." in result.warnings


def test_a_slides_smartart_and_equations_are_read():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    points = f"<model {nsdecls('a')}><a:p><a:r><a:t>Compile</a:t></a:r></a:p><a:p/></model>".encode()
    part = Part(PackURI("/ppt/diagrams/data1.xml"), "application/xml", slide.part.package, points)
    link = slide.part.relate_to(part, "diagramData")
    root = "<m:oMath><m:rad><m:deg/><m:e><m:r><m:t>n</m:t></m:r></m:e></m:rad></m:oMath>"
    shapes = parse_xml(
        f"<shapes {nsdecls('a', 'm', 'r')} {COMPATIBILITY}>"
        f'<graphicFrame><a:graphic><a:graphicData><relIds r:dm="{link}"/></a:graphicData></a:graphic></graphicFrame>'
        f"<mc:AlternateContent><mc:Choice><sp><txBody><a:p><m>{root}</m></a:p></txBody></sp></mc:Choice>"
        "</mc:AlternateContent></shapes>"
    )
    slide.element.cSld.spTree.extend(shapes)
    assert read(saved(deck)).parts[0].text == "- Compile\n\nsqrt(n)"


def test_a_document_of_only_pictures_is_a_scan():
    document = docx.Document()
    document.add_picture(BytesIO(png()))
    assert refusal(saved(document)).startswith("scan: ")


def test_unpacked_size_counts_text_and_not_videos():
    files = unzipped(word_with("<w:r><w:t>Hello</w:t></w:r>"))
    assert read(zipped(files | {"word/media/a.mp4": bytes(3_000_000)}), unpacked_bytes=2**21).text == "Hello"
    bomb = zipped(files | {"word/document.xml": bytes(3_000_000)})
    assert "unpacks to more than the 2 MB" in refusal(bomb, unpacked_bytes=2**21)


def test_a_damaged_document_is_read_right_or_called_damaged():
    whole = word_with("<w:r><w:t>Hello</w:t></w:r>")
    assert refusal(whole[:-500]).startswith("damaged: ")
    chance = random.Random(1)
    for _ in range(15):
        at = chance.randrange(4, len(whole))
        try:
            outcome = read(whole[:at] + chance.randbytes(8) + whole[at + 8 :]).text
        except UnreadableError as error:
            outcome = error.reason
        assert outcome in ("Hello", "damaged")
