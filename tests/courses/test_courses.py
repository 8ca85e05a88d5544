"""Creating a course, its settings, archiving and deleting."""

import pytest

from tests.support.courses import Course, new_account


@pytest.mark.sqlite_only
def test_the_operator_says_who_may_create_courses_and_can_take_it_back(app, ada, command):
    grace = new_account(app, "Grace Hopper")
    for refused in (ada, grace):
        assert refused.post("/api/courses", 403, title="Mine")["code"] == "not_instructor"
    assert "no account with that name" in command("instructor", "Nobody").output
    for _ in range(2):
        assert command("instructor", " grace  HOPPER").exit_code == 0
    assert command("instructor").output == "Grace Hopper\n"
    course = Course(grace)
    assert grace.get("/api/me").items() >= {"courses": 1, "may_create_courses": True}.items()

    assert command("instructor", "--revoke", "Grace Hopper").exit_code == 0
    grace.post("/api/courses", 403, title="Another")
    assert course.set(title="Still mine")["title"] == "Still mine"
    assert grace.get("/api/courses")["may_create"] is False


def test_a_change_keeps_what_it_does_not_name_and_learners_get_no_code_or_instructions(course, member):
    course.set(instructions="\ufeffUse f-strings.\r\nBe brief.\r\n", language="Python3", daily_questions=5)
    taught = course.set(avoid=["list  comprehensions ", "", "lambda", "lambda"], strict_only=True, title=None)
    assert (
        taught.items()
        >= {
            "title": "Programming 1",
            "instructions": "Use f-strings.\nBe brief.",
            "avoid": ["list comprehensions", "lambda"],
            "language": "python",
            "questions_left": 5,
            "instructors": ["Grace Hopper"],
            "learners": 1,
        }.items()
    )
    del taught["join_code"], taught["instructions"]
    assert member.get("/api/courses")["courses"] == [taught | {"role": "learner", "name": "Alan"}]

    for language, budget in ((None, None), ("", 0)):
        course.set(language="c", daily_questions=1)
        cleared = course.set(language=language, daily_questions=budget)
        assert (cleared["language"], cleared["daily_questions"], cleared["strict_only"]) == (None, None, True)


@pytest.mark.sqlite_only
def test_bad_settings_are_refused_by_name_and_change_nothing(course, instructor):
    before = instructor.get(course.path)
    for field, value in [
        ("title", " \u200b"),
        ("title", "t" * 201),
        ("instructions", "i" * 10_001),
        ("avoid", "lambda"),
        ("avoid", ["a"] * 101),
        ("strict_only", "yes"),
        ("daily_questions", -1),
        ("daily_questions", True),
        ("daily_questions", 10**30),
    ]:
        assert instructor.patch(course.path, 400, guests=False, **{field: value})["field"] == field
    assert instructor.get(course.path) == before
    instructor.get("/api/courses/a%00b", 404)


@pytest.mark.sqlite_only
def test_an_archived_course_can_be_read_and_left_and_takes_nothing_new(course, instructor, member, ada):
    archived_at = course.set(archived=True)["archived_at"]
    assert course.set(archived=True)["archived_at"] == member.get(course.path)["archived_at"] == archived_at
    instructor.patch(course.path, 409, instructions="New")
    assert "archived" in ada.post("/api/courses/join", 409, code=course.code)["detail"]
    member.delete(f"{course.path}/me")

    assert course.set(archived=False, instructions="New")["archived_at"] is None
    assert ada.post("/api/courses/join", code=course.code)["role"] == "learner"
