"""Adding, listing, changing and reading a course's materials, through the API."""

import json
import os
import zipfile
from datetime import timedelta
from io import BytesIO

import docx
import pptx
import pytest
from sqlalchemy import func, select, update

from meno.core.fields import now
from meno.courses.materials import adding, reading, unpacking, upkeep
from meno.courses.materials.adding import Order, Outcome
from meno.courses.materials.files import CHUNK_BYTES
from meno.courses.materials.search import MaterialSearch
from meno.documents import kinds
from meno.ledger.queries import citations, facts
from meno.ledger.tables import materials as tables
from meno.web.routes import materials as routes
from tests.documents.files import SCAN, notebook, pdf, png, saved, shown, zipped
from tests.support.learner import document, events_of

LOOPS = "# Loops\n\nA for loop repeats its body once for each item of a list."
SETS = "# Sets\n\nA set holds each value once, and tests membership quickly."
LATER = "2999-01-01T00:00:00Z"
not_about_storage = pytest.mark.sqlite_only


def write(course, name, text, status=201, **more):
    return course.instructor.post(f"{course.path}/materials", status, name=name, text=text, **more)


def send(course, name, content, headers=None, **fields):
    data = {"file": (BytesIO(content), name), **fields}
    return course.instructor.request("POST", f"{course.path}/materials", headers, data=data)


def upload(course, name, content, status=201, **fields):
    return document(send(course, name, content, **fields), status)


def found(who, course, query, **more):
    return who.post(f"{course.path}/search", query=query, **more)["results"]


def names(who, course):
    return [one["name"] for one in who.get(f"{course.path}/materials")["materials"]]


def versions(service):
    with service.ledger.read() as connection:
        return connection.scalar(select(func.count()).select_from(tables.material_versions))


def test_a_text_is_searchable_at_once_and_its_link_opens_the_passage(course, member, outsider):
    write(course, "Week 3. Loops and sets", f"{LOOPS}\n\n{SETS}")
    [best] = found(member, course, "how do I test membership?", limit=1)
    assert (best["material"], best["place"], best["text"]) == ("Week 3. Loops and sets", "Sets", SETS)
    assert best["link"].endswith("?passage=2#cited")
    page = member.get("/api" + best["link"].partition("#")[0])
    assert [one["text"] for one in page["shown"]] == [LOOPS, SETS]
    outsider.post(f"{course.path}/search", 404, query="sets")
    member.post(f"{course.path}/materials", 404, name="mine.md", text="Mine")


def test_the_same_name_replaces_in_one_step_and_embeds_only_what_changed(
    service, course, member, monkeypatch
):
    first = write(course, "notes.md", f"{LOOPS}\n\n{SETS}")
    embedded, embed = [], service.memory.embedder.embed
    monkeypatch.setattr(
        service.memory.embedder, "embed", lambda texts: embedded.extend(texts) or embed(texts)
    )
    text, outcome = f"{LOOPS}\n\n# Tuples\n\nA tuple cannot change.", Outcome()
    order = Order(course.instructor.id, course.id)
    for _ in service.materials.adding.add(order, "notes.md", BytesIO(text.encode()), outcome):
        assert {one["place"] for one in found(member, course, "sets")} == {"Loops", "Sets"}
    assert {one["place"] for one in found(member, course, "loops")} == {"Loops", "Tuples"}
    assert outcome.replaced == [first["id"]]
    assert not [text for text in embedded if "for loop" in text]
    assert versions(service) == 1


@not_about_storage
def test_an_upload_that_stops_or_fails_leaves_the_old_material(service, course, member):
    write(course, "notes.md", LOOPS)
    steps = service.materials.adding.add(
        Order(course.instructor.id, course.id), "notes.md", BytesIO(SETS.encode()), Outcome()
    )
    next(step for step in steps if step.stage == "storing")
    assert versions(service) == 2
    steps.close()
    assert "damaged" in upload(course, "notes.md", b"%PDF-1.4 broken", 400)["detail"]
    assert [one["text"] for one in found(member, course, "loops")] == [LOOPS]
    assert versions(service) == 1


def test_the_upkeep_clears_an_upload_whose_server_was_killed(service, course, monkeypatch):
    write(course, "notes.md", LOOPS)
    steps = service.materials.adding.add(
        Order(course.instructor.id, course.id), "sets.md", BytesIO(SETS.encode()), Outcome()
    )
    next(step for step in steps if step.stage == "storing")
    monkeypatch.setattr(service.memory.indexing, "leads", lambda: True)
    upkeep.Upkeep(service.memory).step()
    assert versions(service) == 2
    monkeypatch.setattr(upkeep, "now", lambda: now() + timedelta(hours=1))
    upkeep.Upkeep(service.memory).step()
    assert versions(service) == 1
    steps.close()


def test_a_deleted_material_is_marked_for_the_scrub(service, course):
    added = write(course, "answers.md", SETS)
    with service.ledger.write() as connection:
        facts.put(connection, facts.UNSCRUBBED, "")
    course.instructor.delete(f"{course.path}/materials/{added['id']}")
    with service.ledger.read() as connection:
        assert facts.get(connection, facts.UNSCRUBBED)


def test_learners_get_nothing_of_a_material_before_its_release(service, course, member):
    path = f"{course.path}/materials/{write(course, 'exam.md', SETS, release_at=LATER)['id']}"
    write(course, "exam.md", f"{SETS} Sets have no order.")
    assert member.get(f"{course.path}/materials")["used_bytes"] == 0
    assert names(member, course) == found(member, course, "sets", unreleased=True) == []
    assert found(course.instructor, course, "sets") == []
    assert len(found(course.instructor, course, "sets", unreleased=True)) == 1
    assert not service.material_search.bearing_on(course.id, "what does a set hold?").passages
    member.get(path, 404)
    member.get(f"{path}/file", 404)
    assert course.instructor.patch(path, name="week 2/exam.md")["released"] is False
    assert course.instructor.patch(path, release_at=None)["released"] is True
    assert [one["material"] for one in found(member, course, "sets")] == ["week 2/exam.md"]


def test_a_citation_is_shown_again_only_while_its_passage_may_be_read(service, course, member, outsider):
    path = f"{course.path}/materials/{write(course, 'notes.md', SETS)['id']}"
    [cited] = service.material_search.bearing_on(course.id, "what does a set hold?").passages

    def again(who=member):
        with service.ledger.read() as connection:
            return citations.shown_again(connection, who.id, [cited.reference], now())[0]

    assert (again(), again(outsider)) == (cited, None)
    write(course, "notes.md", f"{LOOPS}\n\n{SETS}")
    assert again().link.endswith("?passage=2#cited")
    course.instructor.patch(path, release_at=LATER)
    assert again() is None
    course.instructor.patch(path, release_at="")
    assert again().text == SETS
    course.instructor.delete(path)
    assert (again(), versions(service)) == (None, 0)


@not_about_storage
def test_a_zip_keeps_its_folders_skips_clutter_and_reports_bad_files(course):
    nested = zipped({"sets.md": SETS, "b.zip": zipped({"c.zip": zipped({"deep.md": "Deep"})})})
    files = {
        "week 1/loops.md": LOOPS,
        "week 1\\lab.ipynb": notebook({"cell_type": "code", "source": "print(1)"}),
        "../cafe\u0301.py": "def total(marks):\n    return sum(marks)\n",
        "more.zip": nested,
        "broken.ipynb": '{"cells": [{"cell_type": ',
        **dict.fromkeys(
            ("__MACOSX/._loops.md", ".git/config", "week 1/~$notes.docx", "Thumbs.db"), "clutter"
        ),
        **{"plot.png": png(), "marks.csv": "a,b", "__init__.py": ""},
    }
    answer = upload(course, "course.zip", zipped(files))
    assert names(course.instructor, course) == [
        "café.py",
        "more/sets.md",
        "week 1/lab.ipynb",
        "week 1/loops.md",
    ]
    assert [one["name"] for one in answer["failed"]] == ["more/b/c.zip", "broken.ipynb"]
    assert answer["skipped"] == ["plot.png", "marks.csv", "__init__.py"]


@not_about_storage
def test_what_cannot_be_added_is_refused_with_its_cause(course, monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_FILES", 2)
    monkeypatch.setattr(unpacking, "MOST_UNPACKED_BYTES", 5000)
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.md", LOOPS)
    for name, content, cause in (
        ("empty.md", b"", "no text"),
        ("a.zip", zipped({"a.md": LOOPS})[:-30], "damaged"),
        ("a.zip", zipped({".DS_Store": "x"}), "no file that can be added"),
        ("a.zip", zipped(dict.fromkeys("abc", "x")), "more than 2 files"),
        ("a.zip", zipped({"a.md": "x" * 6000}), "unpacks to more than"),
        ("a.zip", packed.getvalue(), "Deflate"),
        ("..", b"text", "name: must not be empty"),
    ):
        assert cause in upload(course, name, content, 400)["detail"]
    assert write(course, "a.md", " ", 400)["field"] == "text"
    assert write(course, "a.md", LOOPS, 400, release_at="1/2/2030")["field"] == "release_at"
    assert names(course.instructor, course) == []


@not_about_storage
def test_a_course_has_limits_of_its_own_and_names_are_unique(course, monkeypatch):
    monkeypatch.setattr(adding, "MOST_PASSAGES", 2)
    write(course, "a.md", LOOPS)
    second = write(course, "b.md", SETS)
    assert "2 passages" in write(course, "c.md", SETS, 409)["detail"]
    assert write(course, "b.md", LOOPS)["materials"][0]["replaced"]
    course.instructor.patch(f"{course.path}/materials/{second['id']}", 409, name="a.md")


@not_about_storage
def test_a_long_pdf_is_read_in_slices_with_progress_and_opens_in_the_browser(course, member, monkeypatch):
    monkeypatch.setattr(reading, "_SLICE_PAGES", 2)
    content = pdf(SCAN, SCAN, shown(50, 700, "<b>Recursion</b> needs a base case."))
    events = events_of(send(course, "böök.pdf", content, {"Accept": "text/event-stream"}).text)
    assert [(data["stage"], data["done"]) for _, data in events[:-1]] == [
        *(("reading", 0), ("reading", 2), ("indexing", 0), ("storing", 0))
    ]
    [added] = events[-1][1]["materials"]
    assert added["warnings"] == ["Scans and pictures cannot be read: pages 1–2."]
    [passage] = member.get(f"/api{added['link']}?page=3")["shown"]
    assert (passage["place"], passage["page"]) == ("page 3", 3)
    assert "&lt;b&gt;" in passage["html"]
    file = member.request("GET", added["file_link"])
    assert (file.data, file.mimetype) == (content, "application/pdf")
    assert file.headers["Content-Disposition"] == "inline; filename*=UTF-8''b%C3%B6%C3%B6k.pdf"


def test_any_other_file_is_only_saved_and_comes_back_whole_or_in_ranges(course, member):
    content = b"<script>alert(1)</script>\n"
    content = json.dumps(
        {"cells": [{"source": content.decode()}], "nbformat": 4, "x": "ab" * CHUNK_BYTES}
    ).encode()
    link = upload(course, "page.html", content)["materials"][0]["file_link"]
    file = member.request("GET", link)
    assert (file.data, file.mimetype) == (content, "application/octet-stream")
    assert file.headers["Content-Disposition"].startswith("attachment")
    across = member.request("GET", link, {"Range": f"bytes={CHUNK_BYTES - 3}-{CHUNK_BYTES + 3}"})
    assert (across.status_code, across.data) == (206, content[CHUNK_BYTES - 3 : CHUNK_BYTES + 4])


@not_about_storage
def test_speaker_notes_hidden_slides_and_comments_reach_no_learner(course, member, monkeypatch):
    # In this process, which saves importing two libraries in two children.
    monkeypatch.setattr(
        reading, "read_file", lambda name, file, limits: kinds.read(name, os.pread(file, 1 << 20, 0), limits)
    )
    deck = pptx.Presentation()
    for title in ("Hidden answer", "What does range(3) give?"):
        slide = deck.slides.add_slide(deck.slide_layouts[0])
        slide.shapes.title.text = title
    deck.slides[0].element.set("show", "0")
    slide.notes_slide.notes_text_frame.text = "The answer is 0, 1, 2"
    sheet = docx.Document()
    sheet.add_comment(sheet.add_paragraph("What does len give?").runs, "The answer is 3")
    for name, content in (("week 1.pptx", saved(deck)), ("sheet.docx", saved(sheet))):
        [added] = upload(course, name, content)["materials"]
        assert "only instructors" in added["warnings"][-1]
        assert course.instructor.request("GET", added["file_link"]).data == content
        member.get(added["file_link"], 404)
        assert member.get(f"/api{added['link']}")["file_link"] is None
    results = found(member, course, "what does range(3) give? the answer")
    assert {one["place"] for one in results} == {"slide 2", "sheet"}
    assert "answer" not in json.dumps(results)


@not_about_storage
def test_a_slow_answer_is_kept_alive_with_blanks_and_is_still_json(course, monkeypatch):
    monkeypatch.setattr(routes, "PATIENCE_SECONDS", 0)
    response = send(course, "notes.md", LOOPS.encode())
    assert response.text.startswith("\n")
    assert document(response, 201)["name"] == "notes.md"
    assert "no text" in upload(course, "empty.md", b"")["failed"][0]["reason"]


@pytest.mark.parametrize("loss", [{"model": "an earlier model"}, {"vectors": b""}], ids=["model", "recovery"])
def test_passages_are_found_by_their_words_until_they_are_embedded_again(service, course, monkeypatch, loss):
    write(course, "notes.md", f"{LOOPS}\n\n{SETS}")
    with service.ledger.write() as connection:
        connection.execute(update(tables.material_passages).values(loss))
    monkeypatch.setattr(service.memory.indexing, "leads", lambda: True)
    search, keeper = MaterialSearch(service.memory), upkeep.Upkeep(service.memory)

    def places(question):
        return [one.place for one in search.bearing_on(course.id, question).passages]

    by_meaning = "how does iteration with loops go?"
    assert (places("set membership"), places(by_meaning)) == (["Sets"], [])
    while keeper.step():
        pass
    assert places(by_meaning) == ["Loops"]


def test_another_replica_sees_each_change(service, course):
    other = MaterialSearch(service.memory)
    for text in (LOOPS, SETS):
        write(course, "notes.md", text)
        assert [one.citation.text for one in other.nearest(course.id, text, 5, now())] == [text]
