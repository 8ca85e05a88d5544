"""Accounts and courses for tests, made as quickly as the real parts allow."""

from functools import cache

from meno.accounts import secrets
from meno.accounts.logins import name_key
from meno.ledger.queries import courses, credentials
from meno.ledger.queries.credentials import Login
from tests.support.learner import Learner

PASSWORD = "correct horse battery"
_hash_once = cache(secrets.hash_password)


def new_account(app, name, *, may_create=False):
    """Its password is `PASSWORD`. Hashing it anew would take longer than most tests."""
    learner = Learner(app)
    with app.extensions["meno"].ledger.write(learner.id) as connection:
        credentials.set_login(connection, Login(learner.id, name, _hash_once(PASSWORD), ""), name_key(name))
        courses.let_create(connection, learner.id, allowed=may_create)
    return learner


class Course:
    """Made through the API. `path` is its address there."""

    def __init__(self, instructor, title="Programming 1", **settings):
        made = instructor.post("/api/courses", 201, title=title, **settings)
        self.instructor, self.id, self.code = instructor, made["id"], made["join_code"]
        self.path = f"/api/courses/{self.id}"

    def set(self, **settings):
        return self.instructor.patch(self.path, **settings)

    def people(self):
        return self.instructor.get(f"{self.path}/members")

    def join(self, name=None, learner=None):
        """By default, a new guest. They get their id on the roster as `member_id`."""
        learner = learner or Learner(self.instructor.target)
        before = {member["id"] for member in self.people()["members"]}
        learner.post("/api/courses/join", code=self.code, name=name)
        [learner.member_id] = {member["id"] for member in self.people()["members"]} - before
        return learner

    def remove(self, learner):
        self.instructor.delete(f"{self.path}/members/{learner.member_id}")
        return learner

    def promote(self, learner):
        self.instructor.patch(f"{self.path}/members/{learner.member_id}", role="instructor")
        return learner
