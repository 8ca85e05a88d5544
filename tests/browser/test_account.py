import json
import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.account_page import PASSWORD, as_guest, choose_file, confirm, downloaded, submit, visit


@pytest.fixture
def name():
    return f"Ada {uuid.uuid4().hex[:8]}"


def test_a_guest_becomes_an_account_signs_out_and_recovers_it(chat, name):
    as_guest(chat, "What is a closure?")
    page = visit(chat)
    submit(page, "create", name=name, password="short")
    expect(page.locator("#create-password")).to_have_attribute("aria-invalid", "true")
    submit(page, "create", password=PASSWORD)
    expect(page.get_by_role("heading", name="Save your recovery code")).to_be_focused()
    code = page.locator("#recovery .secret").inner_text()
    assert code in downloaded(page, "Download")
    chat.button("I have saved it").click()
    expect(chat.box).to_be_visible()
    assert chat.stored_questions() == ["What is a closure?"]

    visit(chat)
    chat.button("Sign out").click()
    expect(page.get_by_text("You are signed out.")).to_be_visible()
    page.get_by_role("link", name="Create account").click()
    submit(page, "create", name=name, password=PASSWORD)
    expect(page.locator("#create-name-fault")).to_have_text("That name is taken.")

    page.locator("#entry").get_by_role("link", name="Sign in").click()
    page.get_by_role("link", name="Forgot your password?").click()
    submit(page, "recover", name=name, recovery_code="wrong", password="another horse")
    expect(page.locator("#recover-recovery_code-fault")).to_contain_text("wrong")
    submit(page, "recover", recovery_code=code)
    expect(page.locator("#recovery")).to_be_visible()
    expect(page.locator("#recovery")).not_to_contain_text(code)
    assert chat.stored_questions() == ["What is a closure?"]


def test_signing_in_merges_a_guest_and_the_account_can_be_secured(open_chat, name):
    laptop, phone = open_chat(), open_chat()
    laptop.api("POST", "account", {"name": name, "password": PASSWORD})
    as_guest(phone, "What is a generator?")
    page = visit(phone, "#sign-in")
    page.get_by_label("Add this browser's guest history").check()
    submit(page, "sign-in", name=name, password="not the one")
    expect(page.locator("#sign-in-password-fault")).to_contain_text("wrong")
    submit(page, "sign-in", password=PASSWORD)
    expect(phone.box).to_be_visible()
    assert laptop.stored_questions() == ["What is a generator?"]

    visit(phone)
    submit(page, "token", label="<b>editor</b>")
    expect(page.locator("#tokens .secret")).not_to_be_empty()
    bearer = {"Authorization": f"Bearer {page.locator('#tokens .secret').inner_text()}"}
    assert page.request.get(f"{phone.url}/api/me", headers=bearer).ok
    page.reload()
    phone.button("Revoke <b>editor</b>").click()
    expect(page.locator("#tokens .secret")).to_be_empty()
    confirm(page, "Revoke")
    expect(page.locator("#tokens li")).to_have_count(0)
    assert page.request.get(f"{phone.url}/api/me", headers=bearer).status == 401

    submit(page, "change", current_password="not the one", password="another horse")
    expect(page.locator("#change-current_password-fault")).to_contain_text("wrong")
    submit(page, "change", current_password=PASSWORD)
    expect(page.get_by_text("Password changed.")).to_be_visible()
    laptop.api("POST", "account/sign-in", {"name": name, "password": "another horse"})
    phone.button("Sign out everywhere").click()
    confirm(page, "Sign out everywhere")
    expect(page.get_by_text("You are signed out everywhere.")).to_be_visible()
    assert laptop.page.request.get(f"{laptop.url}/api/me").status == 401


def test_a_guest_imports_exports_and_erases(chat):
    page = visit(chat)
    record = {"id": "a", "question": "¿Qué es una tupla?", "answer": "Una secuencia."}
    choose_file(page, json.dumps([record, {"question": "And this?"}]).encode())
    expect(page.locator("#import .fault")).to_contain_text("The answer of exchange 2 is missing")
    choose_file(page, json.dumps([record], ensure_ascii=False).encode("utf-16"))
    expect(page.get_by_text("Imported 1 exchange.")).to_be_visible()
    choose_file(page, json.dumps([record | {"answer": "Otra cosa."}]).encode())
    expect(page.get_by_text("1 exchange had an id of yours but other text")).to_be_visible()

    expect(page.locator("#quota-storage")).to_contain_text("Under 0.1 of 512 MiB")
    assert json.loads(downloaded(page, "Export JSON"))["exchanges"][0]["answer"] == record["answer"]
    assert record["question"] in downloaded(page, "Export Markdown")

    page.evaluate("localStorage.setItem('meno.draft', '\"private\"')")
    submit(page, "erase", word="yes")
    expect(page.locator("#erase-word")).to_have_attribute("aria-invalid", "true")
    submit(page, "erase", word="erase")
    confirm(page, "Erase for good")
    expect(page.get_by_text("Everything of yours has been erased.")).to_be_visible()
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    assert page.request.get(f"{chat.url}/api/me").status == 401


def test_an_import_that_finds_the_server_busy_is_sent_again(chat):
    page = visit(chat)
    page.route(
        "**/api/import?*", lambda route: route.fulfill(status=503, headers={"Retry-After": "1"}), times=1
    )
    choose_file(page, b'{"question": "What is a tuple?", "answer": "A sequence."}')
    expect(page.locator("#import-status")).to_contain_text("busy with other imports")
    expect(page.get_by_text("Imported 1 exchange.")).to_be_visible()


def test_a_learner_at_the_storage_quota_is_told_and_loses_nothing(chat, start_server):
    chat.url = start_server(MENO_LEARNER_STORAGE_MB=1).url
    page = visit(chat)
    file = [{"id": n, "question": "Why?", "answer": "a" * 200_000, "stopped": True} for n in range(8)]
    choose_file(page, json.dumps(file).encode())
    expect(page.locator("#import")).to_contain_text("your storage quota is 1 MiB")
    expect(page.locator("#quota-storage").get_by_text("It is full.")).to_be_visible()
    assert len(json.loads(downloaded(page, "Export JSON"))["exchanges"]) == 6

    page.goto(chat.url)
    chat.send("And now?")
    expect(chat.banner).to_contain_text("Delete conversations or memories to make room.")
    expect(chat.banner).not_to_contain_text("Try again in")
    expect(chat.box).to_have_value("And now?")


def test_a_closed_server_asks_for_its_code_and_states_its_import_limit(chat, start_server):
    chat.url = start_server(MENO_ACCESS_CODE="open sesame", MENO_MAX_IMPORT_MB=1).url
    page = visit(chat)
    submit(page, "guest", access_code="open barley")
    expect(page.locator("#guest-access_code-fault")).to_have_text("That access code is wrong.")
    submit(page, "guest", access_code="open sesame")
    expect(chat.box).to_be_visible()

    visit(chat)
    choose_file(page, b" " * (2**20 + 1))
    expect(page.locator("#import .fault")).to_contain_text("larger than this server's limit of 1 MiB")

    page.context.clear_cookies()
    page.route("**/api/access", lambda route: route.fulfill(json={"guests": False, "access_code": True}))
    page.reload()
    page.get_by_role("link", name="Create account").click()
    expect(page.locator("#entry").get_by_role("link", name="Guest")).to_have_count(0)
    submit(page, "create", name="Grace", password=PASSWORD, access_code="open sesame")
    expect(page.locator("#recovery")).to_be_visible()


def test_a_recovery_code_lost_to_a_reload_can_be_replaced(chat, name):
    page = visit(chat, "#create")
    submit(page, "create", name=name, password=PASSWORD)
    expect(page.locator("#recovery")).to_be_visible()
    page.reload()
    submit(page, "renew", current_password="not the one")
    expect(page.locator("#renew-current_password-fault")).to_contain_text("wrong")
    submit(page, "renew", current_password=PASSWORD)
    expect(page.locator("#recovery")).to_be_visible()
    code = page.locator("#recovery .secret").inner_text()
    chat.button("I have saved it").click()
    expect(page.locator("#security")).to_be_visible()
    assert chat.api("POST", "account/recover", {"name": name, "recovery_code": code, "password": PASSWORD})


def test_an_account_starts_empty_and_merges_or_erases_each_guest_who_waits(chat, name):
    chat.ask("What is a closure?")
    page = visit(chat)
    page.get_by_label("Keep this browser's guest history").uncheck()
    submit(page, "create", name=name, password=PASSWORD)
    chat.button("I have saved it").click()
    expect(chat.welcome).to_be_visible()
    assert chat.stored_questions() == []

    page.context.clear_cookies(name="meno_session")
    chat.reload()
    chat.ask("What is a <b>socket</b>?")
    submit(visit(chat, "#sign-in"), "sign-in", name=name, password=PASSWORD)
    expect(chat.welcome).to_be_visible()
    visit(chat)
    rows = page.locator("#waiting-guests li")
    expect(rows).to_contain_text(["socket", "closure"])
    rows.first.get_by_role("button", name="Erase").click()
    confirm(page, "Erase for good")
    expect(rows).to_have_count(1)
    rows.get_by_role("button", name="Merge").click()
    expect(page.locator("#waiting-guests")).to_be_hidden()
    expect(page.locator("#sidebar")).to_contain_text("What is a closure?")
    assert chat.stored_questions() == ["What is a closure?"]


def test_an_imported_retention_period_is_applied_only_if_the_learner_agrees(chat):
    old = {"question": "What is a tuple?", "answer": "A sequence.", "created_at": "2020-01-01"}
    file = json.dumps({"exchanges": [old], "notes": [{"text": "I use Linux"}], "retention_days": 30}).encode()
    page = visit(chat)
    dialog = page.get_by_role("dialog", name="Delete memories after 30 days?")
    choose_file(page, file)
    expect(dialog).to_contain_text("1 memory would be deleted")
    expect(page.locator("#import-status")).to_contain_text("Imported 1 exchange and 1 note.")
    assert chat.api("GET", "me/retention")["days"] is None
    confirm(page, "Cancel")
    expect(page.locator("#import-status")).to_contain_text("was not applied")
    assert chat.api("GET", "me/retention")["days"] is None

    choose_file(page, file)
    confirm(page, "Keep only 30 days")
    expect(page.locator("#import-status")).to_contain_text("now deleted after 30 days")
    assert chat.api("GET", "me/retention")["days"] == 30
    choose_file(page, file)
    expect(page.get_by_role("button", name="Import a file")).to_be_enabled()
    expect(dialog).to_be_hidden()
