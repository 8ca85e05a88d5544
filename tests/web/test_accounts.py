import pytest

from meno.runtime.reporting import quietly
from meno.web.app import create_app
from tests.support.learner import Learner, document

PASSWORD = "correct horse battery"
LOGIN = {"name": "Ada Lovelace", "password": PASSWORD}


def nobody(app):
    return Learner(app, token="")


def sign_in(app, **changes):
    return Learner(app, nobody(app).post("/api/account/sign-in", **LOGIN | changes)["token"])


@pytest.fixture
def account(ada):
    ada.remember({"id": "1", "question": "What is a tuple?", "answer": "A fixed sequence."})
    made = ada.post("/api/account", 201, **LOGIN)
    signed_in = Learner(ada.target, made["token"])
    signed_in.code = made["recovery_code"]
    return signed_in


def test_a_guest_who_signs_up_keeps_everything_on_any_device(account, ada, app, service, tmp_path):
    elsewhere = sign_in(app, name=" ada  LOVELACE")
    assert elsewhere.get("/api/me") == {
        "learner_id": ada.id,
        "name": "Ada Lovelace",
        "has_history": True,
        "courses": 0,
        "may_create_courses": False,
    }
    assert elsewhere.finds("tuples") == ["1"]
    ada.get("/api/me", 401)
    service.ledger.copy_to(tmp_path / "copy", quietly)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "copy", *tmp_path.glob("*/ledger*")))
    assert b"$argon2id$" in stored
    for secret in (PASSWORD, account.code, account.token):
        assert secret.encode() not in stored
    assert not any(word in str(account.get("/api/export")) for word in ("argon2", "hash", "token"))


def test_a_taken_name_a_short_password_and_a_wrong_one_are_refused(account, outsider, app):
    assert "taken" in outsider.post("/api/account", 409, name="ada lovelace", password=PASSWORD)["detail"]
    assert outsider.post("/api/account", 400, name="Bo", password="short")["field"] == "password"
    wrong = nobody(app).post("/api/account/sign-in", 403, **LOGIN | {"password": "wrong"})
    assert wrong == nobody(app).post("/api/account/sign-in", 403, **LOGIN | {"name": "unknown"})


def test_merging_brings_all_of_the_guests_history_even_under_a_used_id(account, outsider):
    outsider.remember({"id": "1", "question": "What is a socket?", "answer": "An endpoint."})
    said = outsider.chat("Remember that I'm on Windows")
    assert outsider.post("/api/account/sign-in", **LOGIN, merge=True)["merged"] == 2
    outsider.get("/api/me", 401)
    assert len(account.exchanges()) == 3
    assert account.search("network sockets")[0]["answer"] == "An endpoint."
    assert (
        account.get(f"/api/conversations/{said['conversation_id']}")["exchanges"][0]["noted"] == said["noted"]
    )


def test_an_unmerged_guest_comes_back_after_signing_out(account, app):
    browser = app.test_client()
    guest = browser.post("/api/session").json["learner_id"]
    browser.post("/api/account/sign-in", json=LOGIN)
    assert browser.get("/api/me").json["name"] == "Ada Lovelace"
    browser.post("/api/account/sign-out")
    assert browser.get("/api/me").json["learner_id"] == guest


def test_signing_out_ends_one_session_or_all(account, app):
    phone, laptop = sign_in(app), sign_in(app)
    phone.post("/api/account/sign-out", 204)
    phone.get("/api/me", 401), laptop.get("/api/me")
    laptop.post("/api/account/sign-out", 204, everywhere=True)
    account.get("/api/me", 401), laptop.get("/api/me", 401)


def test_changing_the_password_needs_the_old_one_and_ends_other_sessions(account, app):
    other = sign_in(app)
    account.post("/api/account/password", 403, current_password="wrong", password="a new password")
    changed = account.post("/api/account/password", current_password=PASSWORD, password="a new password")
    other.get("/api/me", 401), Learner(app, changed["token"]).get("/api/me")
    assert sign_in(app, password="a new password").get("/api/me")["name"]


def test_the_recovery_code_works_once_and_shuts_everyone_else_out(account, app):
    script = Learner(app, account.post("/api/account/tokens", 201, label="script")["token"])
    attempt = {"name": LOGIN["name"], "recovery_code": account.code.lower(), "password": "a new password"}
    assert nobody(app).post("/api/account/recover", **attempt)["recovery_code"] != account.code
    nobody(app).post("/api/account/recover", 403, **attempt)
    account.get("/api/me", 401), script.get("/api/me", 401)


def test_an_api_token_reads_memories_but_makes_no_tokens_and_can_be_revoked(account, app):
    made = account.post("/api/account/tokens", 201, label="script")
    script = Learner(app, made.pop("token"))
    assert (script.finds("tuples"), account.get("/api/account/tokens")["tokens"]) == (["1"], [made])
    script.post("/api/account/tokens", 403, label="more")
    account.delete(f"/api/account/tokens/{made['id']}")
    script.get("/api/me", 401)


def test_guessing_is_throttled_without_locking_out_the_owner_elsewhere(open_service):
    app = create_app(open_service(rate_limits=True, password_rate="3/hour"))
    nobody(app).post("/api/account", 201, **LOGIN)
    for status in (403, 403, 403, 429):
        nobody(app).post("/api/account/sign-in", status, **LOGIN | {"password": "guess"})
    document(
        app.test_client().post("/api/account/sign-in", json=LOGIN, environ_base={"REMOTE_ADDR": "127.0.0.2"})
    )


def test_wrong_passwords_do_not_bar_recovery_after_which_the_new_password_works(open_service):
    app = create_app(open_service(rate_limits=True))
    code = nobody(app).post("/api/account", 201, **LOGIN)["recovery_code"]
    for status in (403,) * 5 + (429,):
        nobody(app).post("/api/account/sign-in", status, **LOGIN | {"password": "guess"})
    nobody(app).post(
        "/api/account/recover", name=LOGIN["name"], recovery_code=code, password="a new password"
    )
    assert sign_in(app, password="a new password").get("/api/me")["name"] == LOGIN["name"]


def test_guessing_recovery_codes_is_throttled_and_does_not_bar_the_password(open_service):
    app = create_app(open_service(rate_limits=True, password_rate="2/hour"))
    nobody(app).post("/api/account", 201, **LOGIN)
    for status in (403, 403, 429):
        nobody(app).post("/api/account/recover", status, **LOGIN, recovery_code="guess")
    assert sign_in(app).get("/api/me")["name"] == LOGIN["name"]


def test_the_password_gives_a_new_recovery_code_and_ends_the_old_one(account, app):
    script = Learner(app, account.post("/api/account/tokens", 201, label="script")["token"])
    script.post("/api/account/recovery-code", 403, current_password=PASSWORD)
    account.post("/api/account/recovery-code", 403, current_password="wrong")
    code = account.post("/api/account/recovery-code", current_password=PASSWORD)["recovery_code"]
    account.get("/api/me"), script.get("/api/me")
    nobody(app).post("/api/account/recover", 403, **LOGIN, recovery_code=account.code)
    nobody(app).post("/api/account/recover", **LOGIN, recovery_code=code)


def test_an_access_code_guards_both_ways_in(open_service):
    stranger = nobody(create_app(open_service(access_code="class-7b")))
    assert stranger.post("/api/session", 403)["code"] == "access_code"
    stranger.post("/api/account", 403, **LOGIN, access_code="wrong")
    (
        stranger.post("/api/session", access_code="class-7b"),
        stranger.post("/api/account", 201, **LOGIN, access_code="class-7b"),
    )


def test_with_guests_off_an_earlier_guest_can_only_export_or_sign_up(ada, service, open_service):
    ada.chat("What is a tuple?")
    service.close()
    app = create_app(open_service(guests=False))
    nobody(app).post("/api/session", 403)
    guest = Learner(app, ada.token)
    guest.chat("More?", 403)
    assert len(guest.exchanges()) == 1
    assert Learner(app, guest.post("/api/account", 201, **LOGIN)["token"]).recalls("Tuples again?")


def test_the_operator_resets_a_password(account, app, command):
    password = command("reset-password", "ada lovelace").stdout.split()[1]
    account.get("/api/me", 401)
    assert sign_in(app, password=password).finds("tuples") == ["1"]
