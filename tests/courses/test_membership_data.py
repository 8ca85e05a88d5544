"""A place in a course through merges, exports, imports, leaving and erasure."""

import pytest

from meno.ops.maintenance import Maintenance
from meno.transfer.merging import merge
from tests.support import classroom as words
from tests.support.classroom import Classroom, course_rows
from tests.support.courses import PASSWORD, new_account
from tests.support.learner import Learner


@pytest.fixture
def room(app):
    return Classroom(app)


def courses_of(learner):
    return learner.get("/api/export")["courses"]


def filled_tables(service):
    return {name for name, rows in course_rows(service.ledger).items() if rows}


def words_on_disk(service):
    Maintenance(service.settings, service.ledger).snapshot()
    stored = b"".join(path.read_bytes() for path in service.settings.data_dir.glob("ledger*"))
    return {word for word in vars(words).values() if str(word).endswith("quux") and word.encode() in stored}


def test_a_guests_place_in_a_course_follows_them_into_an_account(app, service, room):
    guest, path, sent = room.member, room.course.path, room.ids["conversation_id"]

    def seen_by(learner):
        own = (path, f"{path}/assignments", f"{path}/answers", f"/api/referrals/{sent}")
        return courses_of(learner), *map(learner.get, own), room.instructor.get(f"{path}/questions")

    before, rows = seen_by(guest), course_rows(service.ledger)
    assert (len(before[0][0]["conversation_ids"]), before[1]["questions_left"]) == (2, 48)
    account, barred = new_account(app, "Ada"), new_account(app, "Mallory")
    guest.post("/api/account/sign-in", name="Ada", password=PASSWORD, merge=True)
    merge(service.memory.store, room.removed.id, barred.id)
    assert seen_by(account) == before
    assert [len(now) for now in course_rows(service.ledger).values()] == [len(then) for then in rows.values()]
    barred.post("/api/courses/join", 403, code=room.course.code)


@pytest.mark.sqlite_only
def test_in_a_merge_the_accounts_own_standing_holds_and_the_budgets_add_up(app, service, course):
    course.set(daily_questions=5)
    good, barred = (course.join(learner=new_account(app, name)) for name in ("Good", "Barred"))
    spare, second, disguise = (course.join(name) for name in ("Spare", "Second", "Disguise"))
    for learner in (good, second, disguise):
        learner.chat("What is a tuple?", course_id=course.id)
    course.remove(spare), course.remove(barred)
    for guest, account in ((spare, good), (second, good), (disguise, barred)):
        merge(service.memory.store, guest.id, account.id)
    people = course.people()
    assert [one["name"] for one in people["members"] + people["removed"]] == [
        "Grace Hopper",
        "Good",
        "Barred",
    ]
    assert (good.get(course.path)["questions_left"], len(courses_of(good)[0]["conversation_ids"])) == (3, 2)
    assert (courses_of(barred), len(barred.exchanges())) == ([], 1)


@pytest.mark.sqlite_only
def test_a_merge_brings_nothing_into_a_course_that_was_said_outside_it(app, service, course):
    for inside_is_the_guest in (True, False):
        inside, outside = course.join(), new_account(app, f"Outside {inside_is_the_guest}")
        said = inside.chat("What is a tuple?", course_id=course.id)
        outside.post("/api/import", **inside.get("/api/export"))
        outside.chat("And something private?", conversation_id=said["conversation_id"])
        guest, account = (inside, outside) if inside_is_the_guest else (outside, inside)
        merge(service.memory.store, guest.id, account.id)
        assert (courses_of(account)[0]["conversation_ids"], len(account.exchanges())) == ([], 2)
        assert "course_replies" not in filled_tables(service)


def test_a_guest_whose_export_the_account_has_imported_loses_nothing_in_the_merge(app, service, room):
    def seen():
        sent = room.instructor.get(f"{room.course.path}/questions/{room.ids['question_id']}")
        return sent["missing"], {name: len(rows) for name, rows in course_rows(service.ledger).items()}

    account, before = new_account(app, "Ada"), seen()
    account.post("/api/import", **room.member.get("/api/export"))
    merge(service.memory.store, room.member.id, account.id)
    assert seen() == before


@pytest.mark.sqlite_only
def test_an_import_grants_no_place_and_changes_no_figure(service, room, ada):
    exported, rows = room.member.get("/api/export"), course_rows(service.ledger)
    assert words.TITLE in room.member.request("GET", "/api/export?format=markdown").text
    figures = room.instructor.request("GET", f"{room.course.path}/insights.csv").text
    exported["courses"][0]["role"] = "instructor"
    exported["exchanges"] += [one | {"id": f"forged {one['id']}"} for one in exported["exchanges"]]
    for learner in (ada, room.member, room.removed):
        assert learner.post("/api/import", **exported)["imported"] >= 2
    assert course_rows(service.ledger) == rows
    assert room.instructor.request("GET", f"{room.course.path}/insights.csv").text == figures


@pytest.mark.sqlite_only
@pytest.mark.parametrize("how", ["leaving", "removal", "erasure"])
def test_what_a_course_had_of_a_member_leaves_every_file(service, room, how):
    had = words_on_disk(service)
    if how == "removal":
        room.course.remove(room.member)
    else:
        room.member.delete("/api/me" if how == "erasure" else f"{room.course.path}/me")
    # A removal keeps the name, for letting them back in. Their conversations are their own.
    gone = {"removal": set(), "leaving": {words.NAME}, "erasure": {words.NAME, words.SENT, words.UNSENT}}[how]
    assert had - words_on_disk(service) == gone | {words.NOTE, words.ANSWER}
    of_members = {
        "course_conversations",
        "course_replies",
        "course_turns",
        "assignment_attempts",
        "referrals",
    }
    assert filled_tables(service).isdisjoint(of_members)


@pytest.mark.parametrize("how", ["erasing", "meno erase", "deleting"])
def test_a_course_goes_with_its_last_instructor_and_learners_keep_their_conversations(
    app, service, room, command, how
):
    last = room.course.promote(room.course.join(learner=new_account(app, "Barbara")))
    room.instructor.delete("/api/me")
    assert room.member.get(room.course.path)["instructors"] == ["Barbara"]
    said = room.member.exchanges()
    if how == "meno erase":
        assert command("erase", "Barbara", "--yes").exit_code == 0
    else:
        last.delete("/api/me" if how == "erasing" else room.course.path)
    assert (filled_tables(service), room.member.exchanges()) == (set(), said)
    room.member.chat("And a list?", conversation_id=room.ids["conversation_id"])
    if service.settings.database_url is None:
        assert words_on_disk(service) <= {words.SENT, words.UNSENT}


def test_a_spell_as_an_instructor_loses_nothing_from_before_it_and_adds_nothing_to_the_figures(service, room):
    course, member = room.course, room.member
    barbara = Learner(member.target, member.post("/api/account", 201, name="B", password=PASSWORD)["token"])
    other = room.instructor.post(f"{course.path}/assignments", 201, **words.ASSIGNMENT, publish=True)

    def counted():
        rows = course_rows(service.ledger)
        return [rows[name] for name in ("course_replies", "course_turns", "assignment_attempts", "referrals")]

    before = counted()
    course.promote(member)
    barbara.chat("What is a set?", conversation_id=room.ids["conversation_id"])
    barbara.post(f"/api/exercises/{other['exercise_id']}/check", **words.SOLVED)
    assert counted() != before
    room.instructor.patch(f"{course.path}/members/{member.member_id}", role="learner")
    assert counted() == before


def test_a_reply_is_kept_if_its_course_is_deleted_while_it_is_written(service, course, member, llm):
    within = {"conversation_id": member.chat("What is a tuple?", course_id=course.id)["conversation_id"]}
    llm.script(lambda _: course.instructor.delete(course.path) or "A list holds values.")
    member.chat("And a list?", **within)
    kept = member.get(f"/api/conversations/{within['conversation_id']}")
    assert (kept["course_id"], kept["exchanges"][1]["answer"]) == (None, "A list holds values.")
    assert filled_tables(service) == {"instructors"}
