"""Accounts and their API tokens."""

import uuid

from tests.support.learner import Learner


def new_account(target):
    made = Learner(target, "").post("/api/account", 201, name=uuid.uuid4().hex, password="correct horse")
    return Learner(target, made["token"])


def with_scopes(account, *scopes):
    """The same learner, using a new token."""
    made = account.post("/api/account/tokens", 201, label="editor", scopes=scopes)
    return Learner(account.target, made["token"])
