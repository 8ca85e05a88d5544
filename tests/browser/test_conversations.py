from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage


def test_a_visitor_becomes_a_guest_only_by_asking_and_only_once(chat):
    expect(chat.welcome).to_be_visible()
    assert chat.page.context.cookies() == []
    chat.ask("What is a list?")
    chat.button("New conversation").click()
    expect(chat.welcome).to_be_visible()
    chat.ask("What is a set?")
    assert sorted(chat.stored_questions()) == ["What is a list?", "What is a set?"]


def test_the_conversation_and_the_draft_survive_a_reload(chat):
    chat.ask("What is a list?")
    chat.box.fill("And a tup")
    chat.reload()
    expect(chat.questions).to_have_text(["What is a list?"])
    expect(chat.box).to_have_value("And a tup")
    chat.ask("And a tuple?")
    chat.reload()
    expect(chat.questions).to_have_count(2)


def test_what_is_typed_while_another_conversation_loads_goes_there(chat):
    chat.ask("What is a list?")
    chat.button("New conversation").click()
    expect(chat.welcome).to_be_visible()
    chat.box.fill("A draft to keep")
    held = []
    chat.page.route("**/api/conversations/*", lambda route: held.append(route), times=1)
    chat.page.get_by_role("link", name="What is a list?").first.click()
    chat.wait_until(lambda: held)
    chat.box.press("End")
    chat.box.press_sequentially("And a set?")
    held[0].continue_()
    expect(chat.questions).to_have_text(["What is a list?"])
    expect(chat.box).to_have_value("And a set?")
    chat.button("New conversation").click()
    expect(chat.box).to_have_value("A draft to keep")


def test_a_new_tab_continues_the_latest_conversation_and_then_keeps_its_own(chat):
    chat.ask("What is a list?")
    other = ChatPage(chat.page.context.new_page(), chat.url)
    expect(other.questions).to_have_text(["What is a list?"])
    other.button("New conversation").click()
    expect(other.welcome).to_be_visible()
    other.ask("What is a set?")
    chat.reload()
    expect(chat.questions).to_have_text(["What is a list?"])


def test_changing_the_tutor_visibly_starts_a_new_conversation_with_a_way_back(chat):
    chat.ask("What is a list?")
    chat.tutor.select_option("strict")
    expect(chat.banner).to_contain_text("New conversation with the strict tutor")
    expect(chat.welcome).to_be_visible()
    chat.button("Go back").click()
    expect(chat.questions).to_have_text(["What is a list?"])
    expect(chat.tutor).to_have_value("normal")


def test_language_and_difficulty_change_within_a_conversation(chat):
    chat.ask("What is a list?")
    chat.language.select_option("javascript")
    chat.difficulty.select_option("advanced")
    chat.ask("And an array?")
    chat.reload()
    expect(chat.questions).to_have_count(2)
    expect(chat.language).to_have_value("javascript")


def test_earlier_exchanges_load_on_request_without_moving_the_page(chat):
    chat.ask("Question 0")
    conversation = chat.page.evaluate("history.state.conversation")
    for number in range(1, 23):
        chat.api("POST", "chat", {"message": f"Question {number}", "conversation_id": conversation})
    chat.reload()
    expect(chat.questions).to_have_count(20)
    expect(chat.questions.last).to_be_in_viewport()
    chat.button("Show earlier messages").click()
    expect(chat.questions).to_have_text([f"Question {number}" for number in range(23)])
    expect(chat.questions.nth(3)).to_be_in_viewport()
    expect(chat.button("Show earlier messages")).to_be_hidden()


def test_notices_from_the_server_are_shown_under_the_reply(chat):
    done = {
        "id": "1",
        "noted": [],
        "created_at": "2026-01-05T10:00:00Z",
        "conversation_id": "1",
        "reply": "Hi",
        "reply_html": "<p>Hi</p>",
        "stopped": False,
    }
    chat.answer_once_with(("done", {**done, "recalled": [], "notices": ["Your paste was shortened."]}))
    chat.ask("A very long paste")
    expect(chat.page.locator(".notices")).to_have_text("Your paste was shortened.")
