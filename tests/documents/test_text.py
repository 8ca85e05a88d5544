import gzip
import random

import pytest

from tests.documents.files import CODE, read, refusal, zipped

SAMPLES = {
    "cp1252": '# Länge in Fuß – Aufgabe 3\nprint("Señor")\n',
    "cp1251": '# Функция считает сумму чисел\nprint("Введите число")\n',
    "shift_jis": '# リストの合計を計算する\nprint("数値を入力してください")\n',
    "gbk": '# 计算列表中所有偶数的和\nprint("请输入一个数字")\n',
    "cp949": '# 리스트의 합계를 계산합니다\nprint("숫자를 입력하세요")\n',
    "cp1250": '# Oblicz średnią ocen uczniów\nprint("Podaj liczbę całkowitą większą niż zero")\n',
    "cp950": '# 計算所有數字的總和\nprint("請輸入一個整數")\n',
    "cp932": '# ①合計を計算する\nprint("数値を入力してください")\n',
    "cp1253": '# Υπολογίζει το άθροισμα\nprint("Δώσε έναν αριθμό")\n',
    "cp1254": '# Öğrenci notlarının ortalaması\nprint("Bir sayı giriniz")\n',
    "cp1255": '# מחשב את סכום המספרים\nprint("הכנס מספר")\n',
    "cp1256": '# حساب مجموع الأرقام\nprint("أدخل رقما")\n',
    "cp874": '# คำนวณผลรวมของตัวเลข\nprint("กรุณาใส่ตัวเลข")\n',
}


@pytest.mark.parametrize("encoding", SAMPLES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_code_page_is_read_and_the_guess_is_stated(encoding, line_end):
    document = read(SAMPLES[encoding].replace("\n", line_end).encode(encoding))
    assert document.text == SAMPLES[encoding]
    assert "save it as UTF-8" in document.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        'print("Café")',
        "# für",
        "año = 1",
        'print(f"{c}°C is {f}°F")',
        'print("it’s", price, "€")',
        'print("£", net, "£", tax)',
        'print("¡Hola!")',
    ],
)
def test_one_accent_is_western(text):
    assert read(text.encode("cp1252")).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_read_with_or_without_a_mark(encoding):
    for text in (CODE, *SAMPLES.values()):
        document = read(text.encode(encoding))
        assert (document.text, document.warnings) == (text, ())


def test_valid_utf8_is_never_misread():
    chance = random.Random(1)
    pieces = [*"╔═╗░▒→≠😀éßЖ你あ√±{}$%#;\n\t x", "# coding: cp1251\n"]
    for _ in range(150):
        text = "x" + "".join(chance.choices(pieces, k=chance.randint(1, 30)))
        assert read(text.encode()).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_a_long_file_is_cut_between_characters(encoding):
    text = SAMPLES["gbk"] * 100
    for characters in range(100, 108):
        document = read(text.encode(encoding), characters=characters)
        assert (document.text, document.cut) == (text[:characters], True)


def test_a_terminal_log_loses_its_colours():
    passed = "test_mean passed\n" * 10
    assert read(passed.encode() + b"\x1b[31mFAILED\x1b[0m test_sum\r\n").text == passed + "FAILED test_sum\n"


def test_an_accent_at_the_end_of_a_long_file_is_read():
    assert read(("x = 1\n" * 50_000 + "# é").encode(), characters=10**6).text.endswith("# é")


@pytest.mark.parametrize(
    ("name", "language"), [("A.PY", "python"), ("list.h", "c"), ("notes.pdf", None), ("Makefile", None)]
)
def test_the_name_gives_only_the_language(name, language):
    document = read(b"x = 1", name)
    assert (document.kind, document.language) == ("text", language)


def test_markdown_is_split_at_real_headings_and_loses_embedded_pictures():
    code = "# One\n```python\n# a comment\n```"
    text = f"---\ntitle: Lab\n---\n{code}\n\nTwo\n---\n![plot](data:image/png;base64,{'QUJD' * 50})"
    assert [(part.place, part.text) for part in read(text.encode(), "README.MD").parts] == [
        ("", "---\ntitle: Lab\n---"),
        ("One", code),
        ("Two", "Two\n---\n![plot](data:image/png;base64,…)"),
    ]


OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
REFUSED = {
    "empty: ": b" \r\n",
    "has no text": b"",
    "binary data": random.Random(1).randbytes(300),
    "not text": bytes(100),
    "compiled program": b"\xca\xfe\xba\xbe\0\0\0A",
    "HEIC": b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
    "video": b"\0\0\0\x18ftypmp42",
    "archive": gzip.compress(b"x = 1"),
    "Unpack it": zipped({"word/count.py": "x = 1"}),
    "spreadsheet": zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}),
    "old Word": OLD_OFFICE + "WordDocument".encode("utf-16-le"),
    "old PowerPoint": OLD_OFFICE + "PowerPoint Document".encode("utf-16-le"),
    "password: ": OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_is_not_text_gets_its_reason_whatever_its_name(reason):
    assert reason in refusal(REFUSED[reason], "main.py")
