"""What the browser keeps and for whom, and who is let in."""

from playwright.sync_api import expect

ACCOUNT = {"name": "grace", "password": "correct horse battery"}


def test_an_incognito_conversation_carries_its_turns_and_leaves_no_trace(chat, llm):
    chat.ask("What is a list?")
    chat.box.fill("An ordinary draft")
    before = chat.web_storage()
    chat.button("Incognito").click()
    expect(chat.page.get_by_text("Nothing is recalled or saved")).to_be_visible()
    chat.difficulty.select_option("advanced")
    for number in range(12):
        chat.send(f"Secret {number}")
        expect(chat.page.locator(".unsaved:visible")).to_have_count(number + 1)
    assert [turn["question"] for turn in chat.sent[-1]["history"]] == [f"Secret {n}" for n in range(11)]
    llm.script("Once more.")
    chat.button("Regenerate the reply").nth(1).click()
    expect(chat.answers.nth(1)).to_have_text("Once more.")
    assert [turn["question"] for turn in chat.sent[-1]["history"]] == ["Secret 0"]
    chat.box.fill("A secret draft")
    expect(chat.saved).to_have_count(0)
    assert chat.web_storage() == before
    assert chat.stored_questions() == ["What is a list?"]
    chat.reload()
    expect(chat.page.get_by_role("heading", name="Incognito conversation")).to_be_visible()
    expect(chat.box).to_have_value("")
    chat.page.go_back()
    expect(chat.box).to_have_value("An ordinary draft")


def test_the_next_person_at_the_browser_sees_no_draft_or_place_of_the_last(chat):
    chat.ask("What is a list?")
    chat.api("POST", "account", ACCOUNT)
    chat.button("New conversation").click()
    chat.box.fill("Private draft")
    chat.reload()
    expect(chat.page.locator("#account-entry")).to_have_text("grace", use_inner_text=True)
    expect(chat.box).to_have_value("Private draft")
    chat.api("POST", "account/sign-out", {})
    with chat.page.expect_event("load"):
        chat.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(chat.welcome).to_be_visible()
    expect(chat.page.locator("#account-entry")).to_have_text("Guest · Sign in", use_inner_text=True)
    expect(chat.box).to_have_value("")
    assert "own." not in chat.web_storage()


def test_where_guests_are_off_visitors_and_former_guests_go_to_sign_in_with_their_draft_kept(
    open_chat, start_server
):
    server = start_server()
    former_guest = open_chat(server.url)
    former_guest.ask("What is a list?")
    server.stop()
    server.env["MENO_GUESTS"] = "off"
    server.start()
    for name, chat in {"former": former_guest, "visitor": open_chat(server.url)}.items():
        chat.send("What is a set?")
        expect(chat.page).to_have_url(f"{server.url}/account")
        expect(chat.page.locator("#toasts")).to_contain_text("guests")
        chat.api("POST", "account", ACCOUNT | {"name": name})
        chat.page.goto(server.url)
        expect(chat.box).to_have_value("What is a set?")


def test_where_a_code_is_needed_a_visitor_goes_to_the_account_page_with_the_reason(chat):
    access = {"guests": True, "access_code": True}
    chat.page.route("**/api/access", lambda route: route.fulfill(json=access))
    chat.send("What is a set?")
    expect(chat.page.locator("#toasts")).to_contain_text("needs an access code")
    expect(chat.page).to_have_url(f"{chat.url}/account")
    assert chat.page.context.cookies() == []
