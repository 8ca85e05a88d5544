from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.browser.test_composer import PHONE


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
