"""A page that is out of date never claims to have deleted what lives on under another id."""

from playwright.sync_api import expect

from tests.support.scripted_llm import Reply

QUESTION = "Remember that I'm on Windows. Why do I get IndexError: list index out of range?"


def replace_elsewhere(chat, message=QUESTION):
    [memory] = chat.api("GET", "memories")["results"]
    return chat.api("POST", "chat", {"message": message, "replaces": memory["id"]})


def confirm(chat, action):
    chat.page.get_by_role("dialog").get_by_role("button", name=action).click()


def expect_told(chat, failure):
    expect(chat.page.locator(".toast")).to_contain_text(f"{failure}. It has been changed or deleted")


def test_the_chat_says_that_an_exchange_changed_and_shows_the_new_one(chat, llm):
    llm.script("First.", "Second.", "Third.", "Fourth.", "Fifth.")
    chat.ask(QUESTION)
    chat.box.fill("A draft")
    actions = (
        (
            "Second.",
            "Not forgotten",
            lambda: (chat.button("Forget this exchange").click(), confirm(chat, "Forget")),
        ),
        ("Third.", "Your feedback was not saved", chat.button("Helpful").click),
        ("Fourth.", "No new reply", chat.button("Regenerate the reply").click),
        ("Fifth.", "Not removed", chat.page.locator(".noted button").click),
    )
    for answer, failure, act in actions:
        replace_elsewhere(chat, f"{QUESTION} {answer}")
        act()
        expect_told(chat, failure)
        expect(chat.answers).to_have_text([answer])
    expect(chat.box).to_have_value("A draft")
    chat.button("Forget this exchange").click()
    confirm(chat, "Forget")
    expect(chat.welcome).to_be_visible()
    assert chat.stored_questions() == []


def test_the_memory_page_says_that_a_memory_or_a_note_changed_and_catches_up(chat, llm):
    llm.script("First.", "Second.")
    chat.ask(QUESTION)
    page = chat.page
    page.goto(f"{chat.url}/memory?open={chat.api('GET', 'memories')['results'][0]['id']}")
    expect(page.locator("#detail")).to_contain_text("First.")
    replace_elsewhere(chat)
    page.locator("#detail [data-part=remove]").first.click()
    confirm(chat, "Delete")
    expect_told(chat, "Not deleted")
    expect(page.locator("#memories [data-part=answer]")).to_have_text(["Second."])

    page.goto(f"{chat.url}/memory#notes")
    delete_note = page.get_by_role("button", name="Delete the note")
    delete_note.click()
    replace_elsewhere(chat, "Remember that I'm on Linux.")
    confirm(chat, "Delete")
    expect(page.locator("#notebook")).to_contain_text("Linux")
    expect_told(chat, "Not deleted")


def test_a_card_whose_exchange_was_regenerated_is_not_called_dropped(chat, llm):
    llm.script("Use `second`.")
    chat.api("POST", "session")
    old = {"question": QUESTION, "answer": "Use `first`.", "conversation_id": "c", "created_at": "2020-01-01"}
    chat.api("POST", "memories", old | {"pinned": True})
    chat.page.goto(f"{chat.url}/review")
    chat.page.locator("#card [data-part=drop]").click()
    replace_elsewhere(chat)
    confirm(chat, "Drop the card")
    expect_told(chat, "Not dropped")
    expect(chat.page.locator("#card [data-part=back]")).to_have_text("Use second.")
    expect(chat.page.locator("#outcome")).to_be_empty()


def test_a_conversation_deleted_here_during_a_reply_leaves_only_the_unanswered_question(chat, llm):
    chat.ask("What is a list?")
    llm.script(Reply("Start with the first line and then the rest", hang_after=6))
    chat.send(QUESTION)
    expect(chat.answers.last).to_contain_text("Start with the first")
    chat.page.get_by_role("link", name="What is a list?").hover()
    chat.button("Delete What is a list?").click()
    confirm(chat, "Delete")
    expect(chat.welcome).to_be_visible()
    expect(chat.box).to_have_value(QUESTION)
    chat.box.fill("")
    assert chat.stored_questions() == []
    assert "Windows" not in chat.web_storage()


def test_a_conversation_deleted_elsewhere_during_its_first_reply_gives_the_question_back(chat, llm):
    llm.script(Reply("Start with the first line and then the rest", hang_after=6))
    chat.send(QUESTION)
    expect(chat.answers).to_contain_text("Start with the first")
    conversation = chat.page.evaluate(
        """import(new URL("unanswered.js", document.querySelector("[src$='chat/main.js']").src))
            .then(({unanswered}) => unanswered.get().conversationId)"""
    )
    chat.api("DELETE", f"conversations/{conversation}")
    expect(chat.banner).to_contain_text("has been deleted")
    expect(chat.box).to_have_value(QUESTION)
    assert chat.stored_questions() == []
