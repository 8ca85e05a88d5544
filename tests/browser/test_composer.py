import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}


def test_enter_sends_and_shift_enter_starts_a_line(chat):
    expect(chat.box).to_be_focused()
    chat.page.keyboard.press("Enter")
    chat.page.keyboard.type("one")
    chat.page.keyboard.press("Shift+Enter")
    chat.page.keyboard.type("two")
    chat.page.keyboard.press("Enter")
    expect(chat.saved).to_have_count(1)
    expect(chat.box).to_be_focused()
    assert [body["message"] for body in chat.sent] == ["one\ntwo"]


@pytest.mark.parametrize("key", [{"isComposing": True}, {"keyCode": 229}], ids=["composing", "Safari"])
def test_enter_that_confirms_an_input_method_candidate_does_not_send(chat, key):
    chat.box.fill("変数")
    chat.box.dispatch_event("keydown", {"key": "Enter", **key})
    assert chat.box.input_value() == "変数"
    chat.box.dispatch_event("keydown", {"key": "Enter"})
    expect(chat.questions).to_have_text(["変数"])


def test_on_a_phone_enter_starts_a_line_and_nothing_overflows(open_chat, llm):
    chat = open_chat(**PHONE)
    chat.box.fill("x" * 300)
    chat.box.press("Enter")
    expect(chat.box).to_have_value("x" * 300 + "\n")
    llm.script(f"{'y' * 200}\n\n```python\n{'z = 1; ' * 40}\n```\n\n{'| wide ' * 20}|\n{'|-' * 20}|")
    chat.button("Send").tap()
    expect(chat.saved).to_have_count(1)
    for selector in ("html", "main", "#scroller"):
        assert chat.page.locator(selector).evaluate("box => box.scrollWidth") <= 375
    for control in (chat.tutor, chat.language, chat.difficulty, chat.button("New conversation")):
        expect(control).to_be_in_viewport(ratio=1)


def test_a_message_over_the_limit_is_explained_and_neither_cut_nor_sent(chat):
    chat.box.fill("word " * 10_000 + "x")
    chat.box.press("Enter")
    expect(chat.page.locator("#length-note")).to_contain_text("50,001 of 50,000 characters. That is too long")
    expect(chat.button("Send")).to_be_disabled()
    assert len(chat.box.input_value()) == 50_001
    chat.box.press("Backspace")
    expect(chat.button("Send")).to_be_enabled()
    assert chat.sent == []


def test_a_starter_begins_the_draft_without_sending_or_losing_text(chat):
    chat.box.fill("recursion")
    chat.page.get_by_role("button", name="Practise").click()
    chat.page.get_by_role("button", name="Learn a concept").click()
    expect(chat.box).to_have_value("Help me understand recursion")
    assert chat.sent == []


def test_the_pickers_are_sent_and_remembered_and_take_any_language(chat):
    chat.tutor.select_option("strict")
    chat.difficulty.select_option("advanced")
    chat.language.select_option(label="Other…")
    chat.page.keyboard.type("Gleam")
    chat.page.keyboard.press("Enter")
    chat.reload()
    chat.ask("What is a pipe?")
    choices = [chat.sent[0][field] for field in ("agent_type", "language", "difficulty")]
    assert choices == ["strict", "Gleam", "advanced"]


def test_a_question_carries_the_learners_time_zone(open_chat):
    chat = open_chat(timezone_id="Asia/Tokyo")
    chat.ask("What did I ask yesterday?")
    assert chat.sent[0]["timezone"] == "Asia/Tokyo"
