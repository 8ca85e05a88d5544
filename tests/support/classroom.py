"""A course with something in each of its tables, made through the API."""

from dataclasses import replace

from sqlalchemy import select

from meno.documents.screenshots import cleaned
from meno.ledger.tables import assignments, courses, materials, metadata, referrals
from tests.support.attachments import as_export, cleaned_screenshot
from tests.support.courses import Course, new_account

# Each is a word that occurs in one place only, so that a test can tell where it has got to.
TITLE, INSTRUCTIONS, NOTES = "titlequux", "instructionsquux", "notesquux"
TASK, REFERENCE, ANSWER = "taskquux", "referencequux", "answerquux"
NAME, REMOVED, SENT, NOTE, UNSENT = "namequux", "removedquux", "sentwordsquux", "coverquux", "privatequux"

QUESTION = "Why can a tuple not be changed?"
_MISTAKE = "Why does this fail?\n```python\nprint(xs[len(xs)])\n```\nIndexError: list index out of range"
MATERIAL = {"name": "tuples.md", "text": f"# Tuples\n\nA tuple cannot be changed once it is made. {NOTES}"}
ASSIGNMENT = {
    "title": "Bus fare",
    "story": f"Write fare(age), which gives the price of a bus ticket. {TASK}",
    "starter": "def fare(age):\n    pass\n",
    "tests": [{"call": "fare(12)", "gives": "3"}],
    "reference": f"def fare(age):\n    {REFERENCE} = 3\n    return {REFERENCE}\n",
}
SOLVED = {"answer": "def fare(age):\n    return 3\n", "run": {"outcome": "passed", "passed": 1, "total": 1}}

_DEFINED = [one for file in (assignments, courses, materials, referrals) for one in vars(file).values()]
TABLES = [table for table in metadata.sorted_tables if any(table is one for one in _DEFINED)]


def course_rows(ledger):
    """Without the count that caches of a material follow, which embedding it again raises."""
    kept = {table.name: [c for c in table.c if c is not materials.materials.c.revision] for table in TABLES}
    with ledger.read() as connection:
        return {name: sorted(connection.execute(select(*kept[name])), key=repr) for name in kept}


def _show_picture(store, learner, after):
    """Stored directly, since only a model that sees pictures is sent one."""
    picture_id, said = "a" * 24, store.get(learner, after)
    question = as_export(b"", picture_id)["exchanges"][0]["question"]
    shown = replace(said, id="shown", request_id="shown", question=question)
    store.add(learner, shown, images={picture_id: cleaned(cleaned_screenshot())})
    return picture_id


class Classroom:
    """Its `member` is a guest who has solved the assignment, and has sent one of two conversations."""

    def __init__(self, app, instructor=None):
        self.instructor = teacher = instructor or new_account(app, "Grace Hopper", may_create=True)
        self.course = course = Course(teacher, TITLE, instructions=INSTRUCTIONS, daily_questions=50)
        self.member, self.removed = course.join(NAME), course.remove(course.join(REMOVED))
        material = teacher.post(f"{course.path}/materials", 201, **MATERIAL)
        assignment = teacher.post(f"{course.path}/assignments", 201, **ASSIGNMENT, publish=True)
        self.member.post(f"/api/exercises/{assignment['exercise_id']}/check", **SOLVED)
        self.unsent = self.member.chat(f"{_MISTAKE}\n{UNSENT}", course_id=course.id)
        self.sent = self.member.chat(f"{QUESTION} {SENT}", course_id=course.id)
        picture_id = _show_picture(app.extensions["meno"].memory.store, self.member.id, self.sent["id"])
        self.member.post(f"/api/referrals/{self.sent['conversation_id']}", note=NOTE)
        [question] = teacher.get(f"{course.path}/questions")["questions"]
        teacher.request("PUT", f"{course.path}/questions/{question['id']}/answer", json={"answer": ANSWER})
        self.ids = {
            "course_id": course.id,
            "code": course.code,
            "member_id": self.member.member_id,
            "removed_id": self.removed.member_id,
            "material_id": material["materials"][0]["id"],
            "assignment_id": assignment["id"],
            "item_id": assignment["exercise_id"],
            "conversation_id": self.sent["conversation_id"],
            "question_id": question["id"],
            "picture_id": picture_id,
        }
