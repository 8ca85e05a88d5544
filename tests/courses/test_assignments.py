"""Setting an assignment, and a member's work on it."""

import pytest

from meno.ledger.queries import assignments
from tests.support.assignments import FARE, MISS, PASS, REFERENCE, SetAssignment
from tests.support.learner import document

PAST = "2020-01-31T17:00:00+00:00"


def work_in(service, course):
    with service.ledger.read() as connection:
        return assignments.work_in(connection, course.id)


def listed(learner, course, *names):
    found = learner.get(f"{course.path}/assignments")["assignments"]
    return [tuple(one[name] for name in names) for one in found]


def put(learner, path, status=200, **body):
    return document(learner.request("PUT", path, json=body), status)


def test_learners_have_it_only_while_it_is_published_and_keep_their_work(
    course, instructor, member, outsider, service
):
    library = member.get("/api/exercises")
    fare = SetAssignment(course, publish=False)
    assert listed(instructor, course, "state", "open") == [("draft", False)]
    assert listed(member, course) == []
    member.get(fare.exercise, 404)
    assert instructor.get(fare.exercise)["title"] == FARE["title"]

    instructor.post(f"{fare.path}/publish")
    outsider.get(fare.exercise, 404)
    fare.check(outsider, PASS, 404)
    assert outsider.get("/api/assignments") == {"assignments": []}
    assert fare.check(member, MISS)["misconception"]["name"] == "Under includes the limit"
    [own] = member.get("/api/assignments")["assignments"]
    assert (own["course_title"], own["status"], own["open"]) == ("Programming 1", "started", True)
    assert member.get("/api/exercises") == library

    assert instructor.post(f"{fare.path}/withdraw")["state"] == "withdrawn"
    fare.check(member, PASS, 404)
    instructor.post(f"{fare.path}/publish")
    assert fare.check(member, PASS)["correct"]
    fare.check(instructor, MISS)
    [work] = work_in(service, course)
    assert (work.member_id, work.outcome, work.failures) == (member.member_id, "solved", 1)
    assert (work.failed_tests, work.misconceptions) == (["fare(12)"], ["Under includes the limit"])

    instructor.delete(fare.path)
    assert work_in(service, course) == []
    assert [attempt["item"] for attempt in member.get("/api/export")["attempts"]] == [fare.exercise_id]


def test_only_work_done_here_as_a_member_is_counted(course, member, service):
    fare = SetAssignment(course)
    times = dict.fromkeys(("started_at", "updated_at"), PAST)
    forged = {"id": "a", "item": fare.exercise_id, "kind": "write", "language": "python", **times}
    member.post(
        "/api/import", exchanges=[], attempts=[forged | {"misconceptions": ["My own words"], "failures": 9}]
    )
    assert (work_in(service, course), listed(member, course, "status")) == ([], [("not_started",)])

    fare.check(member, MISS | {"run": MISS["run"] | {"call": "my own words"}})
    [work] = work_in(service, course)
    assert (work.failures, work.misconceptions, work.failed_tests) == (1, [], [])

    member.delete(f"{course.path}/me")
    member.get(fare.exercise, 404)
    course.join("Alan", member)
    assert (work_in(service, course), member.get(fare.exercise)["attempt"]) == ([], None)


@pytest.mark.sqlite_only
def test_after_the_due_date_it_is_solved_late_and_an_archived_course_records_nothing(
    course, instructor, member
):
    late, other = SetAssignment(course, due_at=PAST), SetAssignment(course)
    late.check(member, PASS)
    assert listed(member, course, "due_at", "open", "status") == [
        (PAST, False, "solved_late"),
        (None, True, "not_started"),
    ]
    course.set(archived=True)
    assert "archived" in other.check(member, PASS, 409)["detail"]
    put(instructor, other.path, 409, **FARE)
    assert member.get(other.exercise)["state"] == "new"


@pytest.mark.sqlite_only
def test_an_edit_keeps_what_was_solved_and_never_overwrites_another_unseen(course, instructor, member):
    fare = SetAssignment(course)
    fare.check(member, PASS)
    edited = put(instructor, fare.path, **FARE | {"title": "The fare", "revision": 1})
    assert (edited["state"], edited["revision"], edited["reference"]) == ("published", 2, REFERENCE)
    put(instructor, fare.path, 409, **FARE, revision=1)
    assert put(instructor, fare.path, 400, title="No task")["field"] == "story"
    assert listed(member, course, "title", "status") == [("The fare", "solved")]
    assert put(instructor, fare.path, **instructor.get(fare.path))["wrong"] == FARE["wrong"]


@pytest.mark.sqlite_only
def test_a_mistake_with_no_result_is_named_for_any_failure_at_its_test(course, member):
    vague = {"misconception": "The limit", "hint": "Look at 12.", "test": 2}
    fare = SetAssignment(
        course, wrong=[vague, *FARE["wrong"], {"misconception": "Unseen", "hint": "For the tutor."}]
    )
    assert fare.check(member, MISS)["misconception"]["name"] == "Under includes the limit"
    assert (
        fare.check(member, MISS | {"run": MISS["run"] | {"actual": "2"}})["misconception"]["name"]
        == "The limit"
    )


@pytest.mark.sqlite_only
def test_a_fault_names_its_field(course, instructor):
    faults = {
        "title": {"title": " "},
        "story": {"story": ""},
        "tests": {"tests": [], "wrong": []},
        "tests[0]": {"tests": [{"gives": "1"}], "wrong": []},
        "kind": {"kind": "order"},
        "language": {"language": "rust"},
        "concepts": {"concepts": ["knitting"]},
        "due_at": {"due_at": "01/02/2027"},
        "reference": {"starter": f"{REFERENCE}\nprint(fare(3))"},
        "wrong[0].hint": {"wrong": [{"misconception": "A", "hint": ""}]},
    }
    for field, change in faults.items():
        assert (
            instructor.post(f"{course.path}/assignments", 400, **FARE | change, publish=True)["field"]
            == field
        )
    assert listed(instructor, course) == []
