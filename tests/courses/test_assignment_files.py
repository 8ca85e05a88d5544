"""Assignments as TOML files."""

import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from meno.core.errors import InvalidError
from meno.courses.assignments import files
from meno.courses.assignments.authoring import Written
from meno.practice.catalogue import BUILT_IN, exercises_in
from tests.support.assignments import FARE, SetAssignment
from tests.support.learner import document

PARIS = ZoneInfo("Europe/Paris")
TEXT = files.text_of(Written.model_validate(FARE | {"title": "Le café à 1 € 👩\u200d💻"}))


def one(content):
    [written] = files.read(content, None, PARIS).written
    return written


@pytest.mark.sqlite_only
def test_a_download_is_uploaded_as_the_same_assignment_in_draft(course, instructor):
    fare = SetAssignment(course, due_at="2031-01-31T17:00:00+01:00")
    download = instructor.request("GET", f"{fare.path}/file")
    assert download.headers["Content-Disposition"] == 'attachment; filename="lab-2-q1-the-bus-fare.toml"'
    content = download.data + b'\n[guess]\nkind = "predict"\n'
    uploaded = document(instructor.request("POST", f"{course.path}/assignments/upload", data=content), 201)
    [draft], first = uploaded["assignments"], instructor.get(fare.path)
    assert (draft["state"], uploaded["left_out"]) == ("draft", ["guess"])
    assert [draft[name] for name in Written.model_fields] == [first[name] for name in Written.model_fields]


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_built_in_files_are_read_with_their_language(language):
    for path in sorted((BUILT_IN / language).glob("*.toml")):
        expected = [each for each in exercises_in(path).values() if each.kind in ("write", "fix")]
        found = files.read(path.read_bytes(), None, UTC).written if expected else []
        assert [(w.language, w.reference, w.tests) for w in found] == [
            (language, e.reference, e.tests) for e in expected
        ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_like_a_clean_one(encoding):
    saved = TEXT.replace("title =", "Title =").replace("hint =", "HINT =").replace("\n", "\r\n")
    assert one(saved.encode(encoding)) == one(TEXT.encode())


@pytest.mark.parametrize(
    ("due", "in_utc"),
    [
        ("2031-01-31", "2031-01-31T22:59"),
        ("2031-07-31T17:00:00", "2031-07-31T15:00"),
        ("2031-01-31T17:00:00-05:00", "2031-01-31T22:00"),
        ('"31 Jan 2031, 5pm"', "2031-01-31T16:00"),
        ('"2031-01-31 17:00 UTC"', "2031-01-31T17:00"),
    ],
)
def test_a_due_date_with_no_zone_is_the_uploaders(due, in_utc):
    assert one(f'[a]\ntitle = "A"\ndue = {due}'.encode()).due_at == datetime.fromisoformat(f"{in_utc}Z")


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"", "file: "),
        (b'[a]\ntitle = "A', "cannot be read as TOML"),
        (b'title = "A"', "stands outside any exercise"),
        (b'[a]\nkind = "order"', "only predict and order"),
        (b'[a]\ntitle = "A"\nrefrence = "x"', "a.refrence: "),
        (b'[a]\ntitle = "A"\ndue = "01/02/2031"', "more than one date"),
        (b"a = " + b"[" * 5000, "cannot be read as TOML"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_its_fault(content, told):
    with pytest.raises(InvalidError, match=told):
        one(content)


def test_any_text_survives_a_download():
    dice, pieces = random.Random(16), ['"""', "'''", "\\", "\n", "\t", "é", '"', "#", "[a]", " ", "x", "\\n"]
    for _ in range(40):
        story, code, value = ("".join(dice.choices(pieces, k=12)) for _ in range(3))
        written = Written(title="A", story=story, reference=code, tests=[{"prints": value}])
        assert one(files.text_of(written).encode()) == written
