"""Who may use each route of a course. <angled> words are the ids of a `Classroom`."""

from typing import NamedTuple

from tests.support.classroom import ASSIGNMENT, MATERIAL, QUESTION, SOLVED


class Row(NamedTuple):
    """The status for each caller. `others` are a removed member, another course's instructor and an outsider."""

    instructor: int
    member: int = 404
    others: int = 404
    # As JSON, or the bytes of a file.
    body: dict | bytes | None = None


_COURSE = "/api/courses/<course_id>"
_MATERIAL, _ASSIGNMENT = f"{_COURSE}/materials/<material_id>", f"{_COURSE}/assignments/<assignment_id>"
_QUESTION = f"{_COURSE}/questions/<question_id>"
_FILE = b'[fare]\ntitle = "Fare"\n'

# Each caller goes through them in this order, so what deletes comes last.
COURSE_ROUTES = {
    # A page is a frame with nothing of the course in it.
    "GET /courses/<course_id>": Row(200, 200, 200),
    "GET /courses/<course_id>/<tab>": Row(200, 200, 200),
    "GET /courses/<course_id>/materials/<material_id>": Row(200, 200, 200),
    "GET /api/courses": Row(200, 200, 200),
    "GET /api/assignments": Row(200, 200, 200),
    "GET /api/exercises": Row(200, 200, 200),
    "GET /api/referrals": Row(200, 200, 200),
    "GET /api/export": Row(200, 200, 200),
    "POST /api/courses/preview": Row(404, body={"code": "<course_id>"}),
    "POST /api/courses/join": Row(404, body={"code": "<course_id>"}),
    f"GET {_COURSE}": Row(200, 200),
    f"PATCH {_COURSE}": Row(200, body={"strict_only": False}),
    f"POST {_COURSE}/code": Row(200),
    f"GET {_COURSE}/members": Row(200),
    f"PATCH {_COURSE}/members/<member_id>": Row(200, body={"role": "learner"}),
    f"GET {_COURSE}/materials": Row(200, 200),
    f"POST {_COURSE}/materials": Row(201, body=MATERIAL | {"name": "more.md"}),
    f"GET {_MATERIAL}": Row(200, 200),
    f"GET {_MATERIAL}/file": Row(200, 200),
    f"PATCH {_MATERIAL}": Row(200, body={"name": "renamed.md"}),
    f"POST {_COURSE}/search": Row(200, 200, body={"query": QUESTION}),
    f"GET {_COURSE}/assignments": Row(200, 200),
    f"POST {_COURSE}/assignments": Row(201, body={"title": "Another"}),
    f"POST {_COURSE}/assignments/upload": Row(201, body=_FILE),
    f"POST {_COURSE}/assignments/preview": Row(200, body=ASSIGNMENT),
    f"GET {_ASSIGNMENT}": Row(200),
    f"GET {_ASSIGNMENT}/file": Row(200),
    f"PUT {_ASSIGNMENT}": Row(200, body=ASSIGNMENT),
    f"POST {_ASSIGNMENT}/withdraw": Row(200),
    f"POST {_ASSIGNMENT}/publish": Row(200),
    "GET /api/exercises/<item_id>": Row(200, 200),
    "POST /api/exercises/<item_id>/check": Row(200, 200, body=SOLVED),
    "POST /api/exercises/<item_id>/give-up": Row(409, 409),
    "POST /api/chat": Row(200, 200, body={"message": QUESTION, "course_id": "<course_id>"}),
    f"GET {_COURSE}/insights": Row(200),
    f"GET {_COURSE}/insights.csv": Row(200),
    f"GET {_COURSE}/answers": Row(200, 200),
    f"GET {_COURSE}/questions": Row(200),
    f"GET {_QUESTION}": Row(200),
    f"GET {_QUESTION}/pictures/<picture_id>": Row(200),
    f"PUT {_QUESTION}/answer": Row(200, body={"answer": "Because it is immutable."}),
    "GET /api/conversations/<conversation_id>": Row(404, 200),
    "GET /api/referrals/<conversation_id>": Row(404, 200),
    "PATCH /api/referrals/<conversation_id>": Row(404, 204),
    "POST /api/referrals/<conversation_id>": Row(404, 200, body={}),
    "DELETE /api/referrals/<conversation_id>": Row(404, 200),
    f"PATCH {_COURSE}/me": Row(200, 200, body={"name": "Renamed"}),
    f"POST {_COURSE}/removed/<removed_id>/readmit": Row(200),
    f"DELETE {_MATERIAL}": Row(204),
    f"DELETE {_ASSIGNMENT}": Row(204),
    f"DELETE {_COURSE}/members/<member_id>": Row(204),
    f"DELETE {_COURSE}/me": Row(409, 204),
    f"DELETE {_COURSE}": Row(204),
}
