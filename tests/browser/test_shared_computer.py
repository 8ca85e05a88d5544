"""Several tabs of one browser. All of them stay visible, as windows side by side do."""

import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.account_page import PASSWORD, confirm, submit, visit
from tests.browser.scratchpad import Scratchpad
from tests.support.scripted_llm import Reply

SECRET = "zebraquux"
EVERYTHING = """() => [
  document.documentElement.outerHTML,
  ...[...document.querySelectorAll("input, textarea")].map((field) => field.value),
  JSON.stringify([localStorage, sessionStorage]),
].join()"""


def new_account(chat):
    login = {"name": f"Ada {uuid.uuid4().hex[:8]}", "password": PASSWORD}
    chat.api("POST", "account", login)
    return login


@pytest.fixture
def login(chat):
    """The browser is signed in, and its learner has a conversation and a note."""
    login = new_account(chat)
    chat.reload()
    chat.ask(f"Remember that my project is {SECRET}. What is a tuple?")
    return login


def open_tab(chat, path, unaware=False):
    """An unaware tab hears nothing from the others and never checks, so that only the server protects it."""
    tab = chat.page.context.new_page()
    if unaware:
        tab.add_init_script(
            "window.BroadcastChannel = class extends EventTarget { postMessage() {} };"
            "window.setInterval = () => 0;"
            "addEventListener('focus', (event) => event.stopImmediatePropagation());"
        )
    tab.goto(chat.url + path)
    expect(tab.locator("#sidebar")).to_contain_text(SECRET)
    return tab


def expect_cleared(tab, now="Guest", secrets=()):
    expect(tab.locator("#account-entry")).to_contain_text(now)
    expect(tab.locator("#main")).to_be_visible()
    left = tab.evaluate(EVERYTHING)
    assert [secret for secret in (SECRET, *secrets) if secret in left] == []


def test_signing_out_clears_every_page_with_its_drafts_and_secrets(chat, login):
    chat.page.locator("#file-chooser").set_input_files(
        {"name": f"{SECRET}.py", "mimeType": "text/plain", "buffer": b"x = 1"}
    )
    expect(chat.page.locator("#attachments summary")).to_contain_text(SECRET)
    chat.box.fill(f"A draft about {SECRET}")
    Scratchpad(chat.page).open().code.fill(f"print('{SECRET}')")
    memory, review, progress, tokens, recovery, leaving = (
        open_tab(chat, path) for path in ("/memory#notes", "/review", "/progress", *["/account"] * 3)
    )
    memory.get_by_role("form", name="Add a note").get_by_role("textbox").fill(f"A note about {SECRET}")
    submit(tokens, "token", label="editor")
    submit(recovery, "renew", current_password=PASSWORD)
    shown = [tokens.locator("#tokens .secret"), recovery.locator("#recovery .secret")]
    for secret in shown:
        expect(secret).not_to_be_empty()
    secrets = [login["name"], *(secret.inner_text() for secret in shown)]
    leaving.get_by_role("button", name="Sign out", exact=True).click()
    for tab in (leaving, chat.page, memory, review, progress, tokens, recovery):
        expect_cleared(tab, secrets=secrets)
    assert chat.page.context.cookies() == []


def test_erasing_clears_a_tab_in_the_middle_of_a_reply(chat, llm):
    llm.script(Reply(f"About {SECRET} " * 200, delay=0.05))
    chat.send(f"What is {SECRET}?")
    expect(chat.answers).to_contain_text(SECRET)
    other = chat.page.context.new_page()
    other.goto(f"{chat.url}/account")
    submit(other, "erase", word="erase")
    with chat.page.expect_event("load"):
        confirm(other, "Erase for good")
    expect(chat.welcome).to_be_visible()
    expect_cleared(chat.page)


def test_another_person_signing_in_clears_a_guests_tab(chat, open_chat):
    login = new_account(open_chat())
    chat.ask(f"What is {SECRET}?")
    chat.box.fill(f"A draft about {SECRET}")
    submit(open_tab(chat, "/account#sign-in"), "sign-in", **login)
    expect_cleared(chat.page, now=login["name"])


def test_a_session_ended_from_another_device_clears_an_untouched_tab(chat, open_chat, login):
    chat.page.clock.install()
    chat.reload()
    chat.box.fill(f"A draft about {SECRET}")
    phone = open_chat()
    phone.api("POST", "account/sign-in", login)
    phone.api("POST", "account/sign-out", {"everywhere": True})
    chat.page.clock.fast_forward(10_000)
    expect_cleared(chat.page)


def test_a_stale_tab_neither_erases_nor_exports_the_next_person(chat, open_chat, login):
    other = new_account(open_chat())
    stale = open_tab(chat, "/account", unaware=True)
    export = stale.get_by_role("link", name="Export JSON").get_attribute("href")
    assert stale.request.get(export).ok
    submit(stale, "erase", word="erase")
    expect(stale.get_by_role("dialog")).to_contain_text(login["name"])
    chat.api("POST", "account/sign-in", other)
    assert stale.request.get(export).status == 409
    confirm(stale, "Erase for good")
    expect_cleared(stale, now=other["name"])
    assert chat.api("GET", "me")["name"] == other["name"]


def test_a_stale_tab_makes_no_guest_to_write_to(chat, login):
    notes, asking = (open_tab(chat, path, unaware=True) for path in ("/memory#notes", "/?new"))
    chat.api("POST", "account/sign-out", {})
    for tab, box in (
        (notes, notes.get_by_role("form", name="Add a note").get_by_role("textbox")),
        (asking, asking.get_by_role("textbox", name="Your message")),
    ):
        box.fill(f"More about {SECRET}")
        box.press("Enter")
        expect_cleared(tab)
    assert chat.page.context.cookies() == []


def test_back_brings_neither_a_page_nor_what_was_typed_into_it(chat, login):
    page = chat.page
    chat.box.fill(f"A draft about {SECRET}")
    for path in ("/review", "/memory#notes"):
        page.goto(chat.url + path)
        expect(page.locator("#sidebar")).to_contain_text(SECRET)
        page.locator("textarea, input:not([type]), input[type=search], input[type=text]").evaluate_all(
            "(fields, text) => fields.forEach((field) => { field.focus(); field.value = text; })", SECRET
        )
    visit(chat)
    chat.button("Sign out").click()
    expect(page.get_by_text("You are signed out.")).to_be_visible()
    for _ in range(3):
        page.go_back()
        expect_cleared(page)


def test_signing_up_keeps_the_guests_other_tabs_and_the_recovery_code(chat):
    chat.ask(f"What is {SECRET}?")
    chat.box.fill("A draft")
    name = f"Ada {uuid.uuid4().hex[:8]}"
    signing_up, other = open_tab(chat, "/account"), open_tab(chat, "/account")
    submit(signing_up, "create", name=f" {name} ", password=PASSWORD)
    expect(other.locator("#security")).to_be_visible()
    expect(chat.page.locator("#account-entry")).to_contain_text(name)
    expect(chat.box).to_have_value("A draft")
    expect(signing_up.locator("#recovery")).to_be_visible()
