import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.browser.test_composer import PHONE
from tests.support.scripted_llm import Reply


def listed(chat):
    return chat.page.get_by_role("navigation", name="Conversations").get_by_role("link")


def test_conversations_are_opened_searched_renamed_and_deleted_and_each_keeps_its_draft(chat):
    chat.ask("What is a list?")
    chat.box.fill("About lists")
    chat.button("New conversation").click()
    expect(chat.box).to_have_value("")
    chat.ask("What is a set?")
    chat.box.fill("About sets")
    expect(listed(chat)).to_have_text(["What is a set?", "What is a list?"])
    chat.reload()
    expect(chat.box).to_have_value("About sets")

    search = chat.page.get_by_role("searchbox", name="Search conversations")
    search.fill("nothing like it")
    expect(chat.page.locator("#conversation-status")).to_have_text("No conversation matches.")
    search.fill("list")
    expect(listed(chat)).to_have_text(["What is a list?"])
    listed(chat).click()
    expect(chat.box).to_have_value("About lists")
    expect(listed(chat)).to_have_attribute("aria-current", "page")

    listed(chat).press("Tab")
    chat.page.keyboard.press("Enter")
    chat.page.keyboard.type("<b>Lists</b>")
    with chat.page.expect_response(lambda response: response.request.method == "PATCH"):
        chat.page.keyboard.press("Enter")
    chat.reload()
    expect(listed(chat)).to_have_text(["What is a set?", "<b>Lists</b>"])

    listed(chat).last.focus()
    chat.button("Delete <b>Lists</b>").press("Enter")
    expect(chat.page.get_by_role("dialog")).to_contain_text("its memories")
    chat.page.keyboard.press("Escape")
    expect(chat.button("Delete <b>Lists</b>")).to_be_focused()
    chat.page.keyboard.press("Enter")
    chat.button("Delete").click()
    expect(chat.welcome).to_be_visible()
    expect(listed(chat)).to_have_text(["What is a set?"])
    assert chat.stored_questions() == ["What is a set?"]
    assert "About lists" not in chat.web_storage()


def test_a_long_history_is_listed_by_date_in_pages_and_a_link_pages_back_to_its_exchange(chat):
    chat.ask("What is a list?")
    long_ago = datetime(2020, 3, 15, tzinfo=UTC)
    exchanges = [
        {
            "id": f"e&{number}",
            "question": f"Question {number}",
            "answer": "An answer.",
            "conversation_id": "a&b c" if number < 45 else f"c{number}",
            "created_at": (long_ago + timedelta(minutes=number)).isoformat(),
        }
        for number in range(90)
    ]
    chat.api("POST", "import", exchanges)
    chat.page.goto(f"{chat.url}/?{urlencode({'conversation': 'a&b c', 'exchange': 'e&2'})}")
    highlighted = chat.page.locator(".highlighted")
    expect(highlighted).to_contain_text("Question 2")
    expect(highlighted).to_be_in_viewport()
    expect(highlighted).to_be_focused()
    expect(chat.page.locator(".conversation-group h2")).to_have_text(["Today", "March 2020"])
    expect(listed(chat)).to_have_count(40)
    chat.button("Show more").scroll_into_view_if_needed()
    expect(listed(chat)).to_have_count(47)

    listed(chat).nth(1).press("ArrowDown")
    expect(listed(chat).nth(2)).to_be_focused()
    for key in ("ArrowRight", "ArrowRight", "Tab"):
        chat.page.keyboard.press(key)
    expect(chat.page.locator("#account-entry")).to_be_focused()


def test_a_reply_that_ends_during_a_rename_leaves_the_field_alone(chat, llm):
    chat.ask("What is a list?")
    chat.button("New conversation").click()
    llm.script(Reply("A set has no order", hang_after=2))
    chat.send("What is a set?")
    expect(chat.answers).to_contain_text("A set")
    listed(chat).focus()
    chat.button("Rename What is a list?").press("Enter")
    chat.page.keyboard.type("Half")
    with chat.page.expect_response("**/api/conversations?*") as listing:
        chat.api("POST", "chat/stop", {"request_id": chat.sent[-1]["request_id"]})
    listing.value.finished()
    expect(chat.saved).to_have_count(1)
    chat.page.keyboard.type(" and whole")
    expect(chat.page.get_by_role("textbox", name="Title")).to_have_value("Half and whole")
    chat.page.keyboard.press("Enter")
    expect(listed(chat)).to_have_text(["What is a set?", "Half and whole"])


def test_a_conversation_deleted_from_the_sidebar_leaves_the_memory_page(chat):
    exchanges = [
        {"id": n, "conversation_id": n, "question": f"What is a {n}?", "answer": "2**3**2"}
        for n in ("list", "set")
    ]
    chat.api("POST", "session")
    chat.api("POST", "import", exchanges)
    chat.page.goto(f"{chat.url}/memory?open=list#exchanges")
    expect(chat.page.locator("#detail")).to_contain_text("What is a list?")
    chat.button("Delete What is a list?").press("Enter")
    chat.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(chat.page.locator("#detail")).to_be_hidden()
    expect(chat.page.locator("#memories > *")).to_have_text([re.compile(r"What is a set\?\s*2\*\*3\*\*2")])


def test_a_search_of_memories_says_when_it_stops_at_fifty(chat):
    chat.api("POST", "session")
    chat.api(
        "POST", "import", [{"question": f"Why does loop {n} hang?", "answer": f"See {n}."} for n in range(52)]
    )
    chat.page.goto(f"{chat.url}/memory#exchanges")
    chat.page.locator("main").get_by_role("searchbox").fill("loop hang")
    expect(chat.page.locator("#list-status")).to_contain_text("The best 50 matches. There may be more")


def test_on_a_phone_the_sidebar_is_a_drawer_that_takes_and_returns_the_focus(open_chat):
    chat = open_chat(**PHONE)
    chat.ask("What is a list?")
    chat.button("New conversation").tap()
    expect(listed(chat)).to_have_count(0)
    chat.button("Open the sidebar").tap()
    expect(chat.button("Close the sidebar")).to_be_focused()
    for _ in range(14):
        chat.page.keyboard.press("Tab")
        assert chat.page.evaluate("document.activeElement.matches('body, #sidebar *')")
    chat.page.keyboard.press("Escape")
    expect(chat.button("Open the sidebar")).to_be_focused()
    chat.button("Open the sidebar").tap()
    listed(chat).tap()
    expect(chat.questions).to_have_text(["What is a list?"])
    expect(chat.page.locator("#sidebar")).to_be_hidden()
