import random
from io import BytesIO

import pytest
from pypdf import PdfWriter

from tests.documents.files import CODE, SCAN, pdf, read, refusal, shown

TASK = shown(50, 700, "Sum the even numbers.", "Helvetica")


def placed(code, left=50):
    """As TeX draws code: no spaces, and each word at its position."""
    return "".join(
        shown(left + 6 * x, 600 - 12 * y, line[x:].split()[0])
        for y, line in enumerate(code.split("\n"))
        for x in range(len(line))
        if line[x] != " " and line[x - 1 : x] in ("", " ")
    )


def test_code_keeps_its_spaces_whether_they_are_drawn_or_not():
    drawn = "".join(shown(50, 600 - 12 * y, line) for y, line in enumerate(CODE.split("\n")))
    assert [part.text for part in read(pdf(drawn, placed(CODE))).parts] == [CODE, CODE]


def test_any_indentation_comes_back():
    chance = random.Random(1)
    for _ in range(20):
        lines = [" " * chance.randrange(24) + chance.choice(["}", "if a:", "x  = 1"]) for _ in range(12)]
        code = "\n".join(["start", *lines])
        assert read(pdf(placed(code, chance.uniform(20, 90)))).parts[0].text == code


def test_a_page_on_its_side_and_a_second_column_keep_their_indentation():
    assert read(pdf("0 1 -1 0 700 0 cm\n" + placed(CODE), rotation=90)).parts[0].text == CODE
    assert read(pdf(placed(CODE) + placed(CODE, 320))).parts[0].text == f"{CODE}\n\n{CODE}"


def test_an_exponent_is_not_run_into_its_base():
    page = shown(50, 700, "up to 10") + shown(98, 704, "9", size=7) + shown(108, 700, "items")
    assert read(pdf(page)).parts[0].text == "up to 10^9 items"


def test_scanned_pages_are_named_and_the_others_keep_their_numbers():
    document = read(pdf(SCAN, SCAN, "", TASK, SCAN), "LAB.TXT")
    assert [(part.place, part.number) for part in document.parts] == [("page 4", 4)]
    assert document.warnings == ("Scans and pictures cannot be read: pages 1–2, 5.",)


def test_a_scan_is_refused_even_with_the_scanners_stamp():
    assert refusal(pdf(SCAN, SCAN + shown(400, 10, "Scanned with CamScanner"))).startswith("scan: ")


def test_reading_stops_at_the_callers_limit():
    document = read(pdf(TASK, TASK, TASK), pages=2)
    assert (len(document.parts), document.cut) == (2, True)
    assert document.warnings == ("Only the first 2 pages were read.",)
    assert not read(pdf(TASK, TASK), pages=2).cut


def locked(password):
    writer, file = PdfWriter(BytesIO(pdf(TASK))), BytesIO()
    writer.encrypt(password, "owner")
    writer.write(file)
    return file.getvalue()


def test_only_a_password_to_open_it_keeps_a_pdf_from_being_read():
    assert refusal(locked("secret")).startswith("password: ")
    assert read(locked("")).parts[0].text == "Sum the even numbers."


@pytest.mark.parametrize("length", [20, 200, 500])
def test_a_truncated_pdf_is_called_damaged(length):
    assert refusal(pdf(TASK, TASK)[:length]).startswith("damaged: This PDF")
