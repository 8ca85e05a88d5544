"""Every route of a course, as each kind of caller. tests/test_privacy.py fails if a route has no row."""

import re

import pytest

from tests.support import classroom as words
from tests.support.classroom import Classroom, course_rows
from tests.support.course_routes import COURSE_ROUTES
from tests.support.courses import Course
from tests.support.learner import Learner

OF_THE_COURSE = (words.TITLE, words.NOTES, words.TASK)
OF_THE_MEMBER = (words.NAME, words.SENT, words.NOTE, words.ANSWER, words.UNSENT)


@pytest.fixture
def room(app):
    return Classroom(app)


def for_instructors(room):
    return words.INSTRUCTIONS, words.REFERENCE, words.REMOVED, room.course.code


def ask(caller, route, ids):
    def filled(value):
        return re.sub(r"<(\w+)>", lambda name: ids[name[1]], value) if isinstance(value, str) else value

    (method, path), body = route.split(), COURSE_ROUTES[route].body
    sent = {"json": {name: filled(body[name]) for name in body}} if isinstance(body, dict) else {"data": body}
    return caller.request(method, filled(path), **sent)


def go_through(room, caller, role, hidden):
    for route, row in COURSE_ROUTES.items():
        response = ask(caller, route, room.ids | {"tab": "people"})
        shown = [word for word in hidden if word.encode() in response.data]
        assert (route, response.status_code, shown) == (route, getattr(row, role), []), response.text


@pytest.mark.sqlite_only
def test_nobody_outside_a_course_reads_or_changes_it(room, other_instructor, outsider, service, llm):
    before, hidden = course_rows(service.ledger), (*OF_THE_COURSE, *OF_THE_MEMBER, *for_instructors(room))
    llm.reset()
    for caller in (room.removed, other_instructor, outsider):
        go_through(room, caller, "others", hidden)
    assert (course_rows(service.ledger), list(llm.requests)) == (before, [])


@pytest.mark.sqlite_only
def test_a_member_gets_nothing_that_is_for_instructors(room, llm):
    go_through(room, room.member, "member", (*for_instructors(room), room.instructor.id, room.removed.id))
    assert words.REFERENCE not in str(list(llm.requests))


def test_an_instructor_gets_no_learners_id_and_no_words_that_were_not_sent(room):
    go_through(room, room.instructor, "instructor", (words.UNSENT, room.member.id, room.removed.id))


@pytest.mark.sqlite_only
def test_a_courses_things_are_not_found_at_another_courses_address(room, other_course, service):
    """Not even by an instructor of both."""
    courses = (other_course, Course(room.instructor, "Another of mine"))
    before = course_rows(service.ledger)
    for route in filter(re.compile(r"/api/courses/<course_id>/.*<").search, COURSE_ROUTES):
        for course in courses:
            response = ask(course.instructor, route, room.ids | {"course_id": course.id})
            assert (route, response.status_code) == (route, 404)
    assert course_rows(service.ledger) == before


@pytest.mark.sqlite_only
def test_an_api_token_needs_every_right_for_a_course(app, course, instructor):
    token = instructor.post("/api/account/tokens", 201, label="Editor", scopes=["write", "delete"])["token"]
    limited = Learner(app, token)
    limited.get(course.path, 403)
    limited.delete(course.path, 403)
    limited.post("/api/courses/preview", 403, code=course.code)
