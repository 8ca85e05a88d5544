"""What a token may do."""

import re

import pytest

from meno.web.context import is_open, learner, open_to_all
from meno.web.cookies import SESSION
from meno.web.scopes import SCOPE_OF
from tests.support.learner import Learner
from tests.support.tokens import new_account, with_scopes

MEMORY = {"question": "What is a tuple?", "answer": "A fixed list."}


def refused_routes(holder, app):
    """By endpoint. No id is real and no body is sent, so whatever is let through does nothing."""
    refused = set()
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            with holder.request(method, re.sub(r"<[^>]+>", "none", rule.rule)) as response:
                if response.status_code == 403 and "with the scope" in response.text:
                    refused.add(rule.endpoint)
    return refused


@pytest.mark.sqlite_only
@pytest.mark.parametrize("scopes", [["read"], ["write"], ["delete"]])
def test_a_narrow_token_reaches_only_the_routes_of_its_scopes(app, llm, scopes):
    closed = {name for name, view in app.view_functions.items() if name != "static" and not is_open(view)}
    assert SCOPE_OF.keys() <= closed
    refused = refused_routes(with_scopes(new_account(app), *scopes), app)
    assert refused == {name for name in closed if SCOPE_OF.get(name) not in ("read", *scopes)}
    assert refused > {
        *("account.new_token", "account.tokens", "account.revoke_token", "me.erase", "me.set_retention"),
        *("chat.send", "learning.feedback", "problems.reflect"),
        *("transfer.export", "transfer.import_", "memories.forget_old", "conversations.delete"),
    }
    assert not llm.requests


@pytest.mark.sqlite_only
def test_a_route_that_is_added_later_needs_every_right(app):
    app.add_url_rule("/later", "later", lambda: "done")
    app.add_url_rule("/open", "open", open_to_all(lambda: learner()))
    account = new_account(app)
    narrow, wide = with_scopes(account, "write", "delete"), with_scopes(account, "all")
    for path in ("/later", "/open"):
        assert [who.request("GET", path).status_code for who in (narrow, wide)] == [403, 200]


def test_scopes_are_kept_and_listed_and_a_token_that_names_none_has_every_right(app):
    account = new_account(app)
    plain = Learner(app, account.post("/api/account/tokens", 201, label="script")["token"])
    reader, writer = with_scopes(account, "read"), with_scopes(account, " Write", "write")
    with_scopes(account, "read", "all")
    listed = [token["scopes"] for token in plain.get("/api/account/tokens")["tokens"]]
    assert listed == [["all"], ["read"], ["read", "write"], ["all"]]

    assert "“write”" in reader.post("/api/memories", 403, **MEMORY)["detail"]
    stored = writer.post("/api/memories", 201, **MEMORY)
    assert reader.finds("tuples") == [stored["id"]]
    writer.delete(f"/api/memories/{stored['id']}", 403)
    assert len(plain.exchanges()) == 1
    plain.post("/api/account/tokens", 403, label="another")


@pytest.mark.sqlite_only
def test_a_narrow_token_gains_nothing_as_a_cookie_and_bad_scopes_make_no_token(app):
    account, browser = new_account(app), app.test_client()
    for scopes in ([], ["admin"], "read", [None]):
        assert account.post("/api/account/tokens", 400, label="x", scopes=scopes)["field"].startswith(
            "scopes"
        )
    assert account.get("/api/account/tokens")["tokens"] == []
    browser.set_cookie(SESSION, with_scopes(account, "read").token)
    assert [browser.get(path).status_code for path in ("/api/notes", "/api/export")] == [200, 403]
