"""Joining with a code, and what becomes of a membership afterwards."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.accounts.secrets import CODE_ALPHABET
from meno.courses import enrolment
from meno.courses.codes import read_code
from meno.web import limits
from meno.web.app import create_app
from tests.support.courses import Course, new_account
from tests.support.learner import Learner

JOIN, PREVIEW = "/api/courses/join", "/api/courses/preview"


def roster_of(course):
    return {one["name"]: one["role"] for one in course.people()["members"]}


@given(st.lists(st.text(CODE_ALPHABET, min_size=4, max_size=4), min_size=3, max_size=3))
def test_a_code_reads_the_same_however_it_was_copied(groups):
    code = "-".join(groups)
    link = f"https://meno.example/join/{code}"
    copies = [
        code.lower(),
        "".join(groups),
        f" {' '.join(groups)}\r\n",
        "\ufeff" + "\N{EN DASH}".join(groups),
        "".join(chr(ord(character) + 0xFEE0) for character in code),
        f"{link}/?utm_source=mail#top",
        f"Please join at <{link}>. See you on Monday!",
        f"https://mail.example/?url={quote(link, safe='')}&data=05",
    ]
    assert {read_code(copy) for copy in copies} == {code} != {read_code(f"{code}A")}


@pytest.mark.sqlite_only
def test_a_visitor_previews_a_code_and_a_guest_joins_with_it_alone(app, course, ada):
    seen = Learner(app, "").post(PREVIEW, code=course.code.lower())
    assert (seen["title"], seen["instructors"], seen["id"]) == ("Programming 1", ["Grace Hopper"], None)
    assert seen["code"] == course.code
    joined = ada.post(JOIN, code=f"http://localhost/join/{course.code}")
    assert joined["name"].startswith("Guest ") and ada.post(JOIN, code=course.code, name="Other") == joined
    assert ada.post(PREVIEW, code=course.code) == seen | {"id": course.id, "role": "learner"}
    assert ada.get("/api/me").items() >= {"courses": 1, "has_history": True}.items()
    assert course.instructor.post(JOIN, code=course.code)["role"] == "instructor"

    ada.patch(f"{course.path}/me", name="\u202eAda\n Lovelace\x1b")
    assert roster_of(course) == {"Grace Hopper": "instructor", "Ada Lovelace": "learner"}
    assert ada.id not in str(course.people())


@pytest.mark.sqlite_only
def test_a_new_code_and_a_ban_on_guests_keep_out_newcomers_only(app, course, member, ada):
    code = course.instructor.post(f"{course.path}/code")["join_code"]
    ada.post(PREVIEW, 404, code=course.code)
    ada.post(JOIN, 404, code=course.code)
    course.set(guests=False)
    assert ada.post(JOIN, 403, code=code)["code"] == "needs_account"
    assert new_account(app, "Barbara").post(JOIN, code=code)["name"] == "Barbara"
    assert member.post(JOIN, code=code)["name"] == "Alan"


@pytest.mark.sqlite_only
def test_only_an_instructor_lets_a_removed_member_back_in(course, removed_member):
    assert removed_member.post(JOIN, 403, code=course.code)["code"] == "removed"
    assert removed_member.post(PREVIEW, code=course.code)["removed"]
    assert course.people()["removed"] == [{"id": removed_member.member_id, "name": "Mallory"}]
    course.instructor.post(f"{course.path}/removed/{removed_member.member_id}/readmit")
    assert (removed_member.get(course.path)["name"], course.people()["removed"]) == ("Mallory", [])


@pytest.mark.sqlite_only
def test_a_course_always_has_an_instructor_and_a_guest_is_never_one(app, course, instructor, member):
    [own] = [f"{course.path}/members/{one['id']}" for one in course.people()["members"] if one["you"]]
    instructor.patch(f"{course.path}/members/{member.member_id}", 409, role="instructor")
    instructor.delete(f"{course.path}/me", 409)
    instructor.patch(own, 409, role="learner")

    barbara = course.promote(course.join(learner=new_account(app, "Barbara")))
    instructor.delete(own, 409)
    instructor.patch(own, role="learner")
    assert "join_code" not in instructor.get(course.path)
    assert barbara.get(course.path)["instructors"] == ["Barbara"]
    barbara.delete(f"{course.path}/me", 409)


@pytest.mark.sqlite_only
def test_each_limit_refuses_by_name(app, course, instructor, ada, monkeypatch):
    barbara = course.join(learner=new_account(app, "Barbara"))
    for name, most in (("MAX_MEMBERS", 2), ("MAX_INSTRUCTORS", 1), ("MAX_COURSES", 1)):
        monkeypatch.setattr(enrolment, name, most)
    assert "2 members" in ada.post(JOIN, 409, code=course.code)["detail"]
    promoted = instructor.patch(f"{course.path}/members/{barbara.member_id}", 409, role="instructor")
    assert "1 instructors" in promoted["detail"]
    assert "1 courses" in instructor.post("/api/courses", 409, title="Another")["detail"]
    assert len(instructor.get("/api/courses")["courses"]) == 1


@pytest.mark.sqlite_only
def test_wrong_codes_stop_only_whoever_sends_them(open_service, monkeypatch):
    monkeypatch.setattr(limits, "_WRONG_CODES_RATE", "2/day")
    monkeypatch.setattr(limits, "_VISITORS_WRONG_CODES_RATE", "3/day")
    app = create_app(open_service(rate_limits=True))
    course, guesser, visitor = Course(new_account(app, "G", may_create=True)), Learner(app), Learner(app, "")
    for who, route, tries in ((guesser, JOIN, 2), (visitor, PREVIEW, 3)):
        for _ in range(5):
            who.post(PREVIEW, code=course.code)
        for _ in range(tries):
            who.post(route, 404, code="AAAA-BBBB-CCCC")
        who.post(route, 429, code=course.code)
    assert course.join("A classmate").get(course.path)["learners"] == 1


@pytest.mark.sqlite_only
def test_a_join_code_is_no_access_code(course, service, open_service):
    service.close()
    visitor = Learner(app := create_app(open_service(access_code="open sesame")), "")
    assert visitor.post(PREVIEW, code=course.code)["guests"]
    visitor.post(JOIN, 401, code=course.code)
    visitor.post("/api/session", 403, access_code=course.code)
    admitted = Learner(app, visitor.post("/api/session", access_code="open sesame")["token"])
    assert admitted.post(JOIN, code=course.code)["id"] == course.id
