"""What a question finds in a course's materials, and how they are cut into passages."""

import random
import re
from functools import partial

import pytest

from meno.courses.materials.passages import PASSAGE_CHARS, cut
from meno.documents import Document, Part
from meno.memory.recall.search import Query
from meno.search.once import reusing_results
from tests.documents.files import notebook, pdf, read, shown

pytestmark = pytest.mark.sqlite_only

NOTES = {
    "loops.md": "# For loops\n\nA for loop repeats its body for each item of a list.\n\n"
    "```python\nfor mark in marks:\n    print(mark)\n```\n\n"
    "## Counting\n\nA for loop over range counts from zero, and stops before the end.\n\n"
    "## Nested loops\n\nA for loop inside a for loop repeats for each pair.",
    "while.md": "# While loops\n\nA while loop repeats its body for as long as a condition holds.",
    "dictionaries.md": "# Dictionaries\n\nA dictionary maps keys to values. A missing key raises KeyError.",
    "syllabus": "The midterm exam is on 14 March in room B12. Late homework loses a tenth each day.",
}


@pytest.fixture
def cites(service, course):
    for name, text in NOTES.items():
        course.instructor.post(f"{course.path}/materials", 201, name=name, text=text)

    def cites(question, **context):
        found = service.material_search.bearing_on(course.id, question, **context)
        return [one.material for one in found.passages], found.covered

    return cites


def test_real_questions_cite_however_terse_and_unrelated_ones_do_not(cites):
    for question, material in (
        ("dictionaries?", "dictionaries.md"),
        ("waht is a dictoinary", "dictionaries.md"),
        ("when is the midterm?", "syllabus"),
        ("is a for loop in Python like one in Java?", "loops.md"),
    ):
        assert cites(question)[0][:1] == [material], question
    for question in (
        "how do I bake bread?",
        "how do I write a for loop in Java?",
        "for (let i = 0; i < 5; i++) { console.log(i); } repeats too often",
        "how does recursion work in Python?",
        "how does TCP congestion control work?",
    ):
        assert cites(question) == ([], False), question
    assert cites("thanks!", earlier=["what is a dictionary?"]) == ([], True)


def test_a_follow_up_is_searched_with_its_problem_unless_it_has_a_subject_of_its_own(cites):
    problem = "Why do I get a KeyError from my dictionary?"
    assert cites("why?", earlier=[problem])[0] == ["dictionaries.md"]
    assert cites("an example, please", earlier=[problem], about=problem)[0] == ["dictionaries.md"]
    assert cites("I think it is 3", about=problem)[0] == ["dictionaries.md"]
    assert cites("when is the midterm?", about=problem)[0] == ["syllabus"]
    assert cites("what is the capital of France?", about=problem)[0] == []


def test_a_close_second_material_gets_a_place_and_a_search_finds_nothing_unrelated(cites, course):
    assert cites("how does a for loop repeat?", limit=2)[0] == ["loops.md", "while.md"]
    search = partial(course.instructor.post, f"{course.path}/search", limit=2)
    assert search(query="how do I bake bread?") == {"results": []}
    assert [one["relevant"] for one in search(query="when is the midterm?")["results"]] == [True, False]


def test_a_long_paste_is_searched_by_its_code(cites):
    code = "for mark in marks:\n    for item in range(mark):\n        print(item)\n" * 15
    assert cites(f"My teacher says this belongs in my Tuesday portfolio.\n```\n{code}```")[0][:1] == [
        "loops.md"
    ]


def test_each_fact_of_a_note_is_found_in_other_words(service, course):
    text = "Lab 3 is due on Friday.\nWe use the Thonny editor.\nYou may work in pairs.\nQuiz 2 covers sets."
    course.instructor.post(f"{course.path}/materials", 201, name="week 3", text=text)
    cited = partial(service.material_search.bearing_on, course.id)
    for question in ("when do I have to hand in the lab", "can I work with a friend", "what's on the quiz"):
        assert [one.text for one in cited(question).passages] == [text], question
    assert not cited("how do I reverse a string?").passages


def test_a_turn_embeds_its_question_once_for_recall_and_the_materials(service, cites, member, monkeypatch):
    question, embedded, embed = "what does a dictionary map?", [], service.memory.embedder.embed
    monkeypatch.setattr(
        service.memory.embedder, "embed", lambda texts: embedded.extend(texts) or embed(texts)
    )
    with reusing_results():
        service.memory.recall.search(member.id, Query(text=question, floor=True))
        assert cites(question)[0] == ["dictionaries.md"]
    assert embedded.count(question) == 1


def passages(name, content, **limits):
    return list(cut(name, read(content, name, **limits)))


def test_a_passage_carries_the_titles_above_it_and_a_bare_heading_joins_the_next():
    text = "--- \ntitle: 'Week 3' \n--- \n# Loops\n## `for` {#for}\nOne.\n### Ranges\nTwo.\n## While\n```\n# no\n```"
    assert [(one.place, one.titles) for one in passages("a.md", text.encode())][1:] == [
        ("for", "Week 3 › Loops › for"),
        ("Ranges", "Week 3 › Loops › for › Ranges"),
        ("While", "Week 3 › Loops › While"),
    ]


def test_places_are_cells_lines_and_pages():
    cells = [
        {"source": "# Sets"},
        {"cell_type": "code", "source": "# a comment\n{1}"},
        {"source": "# Tuples"},
    ]
    assert [one.place for one in passages("lab.ipynb", notebook(*cells))] == ["cell 1", "cell 3"]
    source = "".join(f"def step_{n}():\n" + "    total += 1\n" * 40 + "\n\n" for n in range(2))
    assert [one.place for one in passages("lab.py", source.encode())] == ["lines 1–41", "lines 44–84"]
    # Its list of objects no longer fits, which PDFium mends.
    book = pdf(shown(50, 700, "Preface"), shown(50, 700, "# Halve it")).replace(
        b"/Catalog", b"/Catalog/Outlines<</First<</Title(Binary search)/Dest[5 0 R/Fit]>>>>"
    )
    assert [(one.place, one.titles) for one in passages("the_book.pdf", book, first_page=1)] == [
        ("page 1", "the book"),
        ("page 2", "the book › Binary search"),
    ]


@pytest.mark.parametrize("kind", ["markdown", "pdf", "text", "notebook"])
@pytest.mark.parametrize("language", [None, "python"])
def test_passages_are_short_and_lose_no_word(kind, language):
    draw = random.Random(kind)
    pieces = [
        "word ",
        "é. ",
        "\n",
        "\n\n",
        "\n# Title\n",
        "\n```py\n",
        "\n```\n",
        "x" * 1500,
        "\n    ",
        "a b " * 200,
    ]
    for _ in range(60):
        text = "start " + "".join(draw.choices(pieces, k=draw.randrange(40)))
        found = list(cut("a", Document(kind, (Part("", text),), language)))
        assert [one.number for one in found] == list(range(1, len(found) + 1))
        assert all(one.place and one.text.strip() and len(one.text) < 1.5 * PASSAGE_CHARS for one in found)
        # A long code block gets its fences again in each passage.
        whole, joined = (re.sub(r"```(py)?|\s", "", one) for one in (text, " ".join(p.text for p in found)))
        assert joined == whole
