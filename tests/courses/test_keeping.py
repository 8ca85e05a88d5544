"""A whole course through backups and moves of the ledger, and on two replicas."""

import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from meno.courses import enrolment
from meno.courses.materials.upkeep import Upkeep
from meno.web.app import create_app
from tests.support.classroom import MATERIAL, NOTES, QUESTION, Classroom, course_rows
from tests.support.courses import new_account
from tests.support.learner import Learner


def test_a_course_survives_a_live_copy_a_backup_and_a_move_there_and_back(
    app, service, open_service, command, postgres, tmp_path
):
    room, url = Classroom(app), postgres.new_database()
    rows, found = course_rows(service.ledger), room.member.post(f"{room.course.path}/search", query=QUESTION)
    assert [name for name in rows if not rows[name]] == [], "`Classroom` must write to the new table"
    assert NOTES in found["results"][0]["text"]

    def check(**stores):
        opened = open_service(**stores)
        # A snapshot holds no vectors. A server makes them again in the background.
        Upkeep(opened.memory).step()
        assert course_rows(opened.ledger) == rows
        member = Learner(create_app(opened), room.member.token)
        assert member.post(f"{room.course.path}/search", query=QUESTION) == found
        opened.close()

    def run(*arguments, **env):
        result = command(*arguments, **env)
        assert result.exit_code == 0, result.output

    # As a tar of a running server may find it: the ledger torn, and only the snapshot whole.
    (torn := tmp_path / "torn").mkdir()
    shutil.copy(service.settings.data_dir / "ledger.snapshot", torn)
    (torn / "ledger.sqlite3").write_bytes(b"torn" * 5000)
    service.close()
    check(data_dir=torn)

    run("migrate", "--to", url)
    check(database_url=url)
    moved = {"MENO_DATA_DIR": str(tmp_path / "moved")}
    run("migrate", "--to", "sqlite", MENO_DATABASE_URL=url, **moved)
    run("backup", tmp_path / "backup.tar.gz", **moved)
    run("restore", tmp_path / "backup.tar.gz", MENO_DATA_DIR=str(tmp_path / "restored"))
    check(data_dir=tmp_path / "restored")


@pytest.fixture
def replicas(open_service, postgres, ledger_template, chroma_server):
    shared = {
        "database_url": postgres.copy_of(ledger_template),
        "index_url": chroma_server.url,
        "index_namespace": f"test_{secrets.token_hex(6)}",
    }
    return [create_app(open_service(**shared)) for _ in range(2)]


def statuses_at_once(replicas, method, path, learners, **body):
    """Each learner's request goes to the next replica."""

    def send(number):
        sender = Learner(replicas[number % 2], learners[number].token)
        return sender.request(method, path, json=body).status_code

    with ThreadPoolExecutor(len(learners)) as pool:
        return sorted(pool.map(send, range(len(learners))))


def test_replicas_agree_on_a_course_and_keep_its_limits_exactly(replicas, monkeypatch):
    room = Classroom(replicas[0])
    course, there = room.course, Learner(replicas[1], room.member.token)
    assert NOTES in there.chat(QUESTION, course_id=course.id)["cited"][0]["text"]
    room.instructor.post(f"{course.path}/materials", 201, **MATERIAL | {"text": "A tuple never changes."})
    assert NOTES not in str(there.post(f"{course.path}/search", query=QUESTION)["results"][0])
    assert there.get(f"{course.path}/assignments")["assignments"][0]["status"] == "solved"

    course.set(daily_questions=5)
    asking = statuses_at_once(replicas, "POST", "/api/chat", [there] * 4, message="Why?", course_id=course.id)
    assert asking == [200, 200, 429, 429]

    barbara = course.promote(course.join(learner=new_account(replicas[0], "Barbara")))
    monkeypatch.setattr(enrolment, "MAX_MEMBERS", 5)
    newcomers = [Learner(replicas[0]) for _ in range(4)]
    joining = statuses_at_once(replicas, "POST", "/api/courses/join", newcomers, code=course.code)
    assert joining == [200, 200, 409, 409]

    course.remove(room.member)
    there.post(f"{course.path}/search", 404, query=QUESTION)
    assert statuses_at_once(replicas, "DELETE", f"{course.path}/me", [room.instructor, barbara]) == [204, 409]
