"""Saving, replacing, restoring and deleting notes, in the chat and on the memory page."""

from playwright.sync_api import expect

from tests.browser.account_page import confirm


def texts(chat):
    return [note["text"] for note in chat.api("GET", "notes")["notes"]]


def test_the_chat_saves_either_message_and_offers_to_forget_a_removed_notes_source(chat, llm):
    llm.script("Use <b>a slice</b>.")
    chat.ask("How do I reverse a list?")
    for count, name in enumerate(("Keep your message as a note", "Keep the reply as a note"), 1):
        chat.button(name).click()
        expect(chat.page.locator(".noted li")).to_have_count(count)
    assert sorted(texts(chat)) == ["How do I reverse a list?", "Meno said:\nUse <b>a slice</b>."]
    chat.page.locator(".noted button").first.click()
    chat.button("Forget it too").click()
    confirm(chat.page, "Forget")
    expect(chat.welcome).to_be_visible()
    assert texts(chat) == []


def test_a_replaced_note_is_named_and_brought_back_in_both_places(chat):
    page = chat.page
    chat.ask("I use Python 3.9")
    chat.ask("I moved to 3.13")
    expect(page.locator(".noted span")).to_have_text(["I moved to Python 3.13."])
    chat.button("Bring back the note: I use Python 3.9.").click()
    expect(page.locator(".replaced-notes li")).to_have_count(0)
    assert texts(chat) == ["I use Python 3.9.", "I moved to Python 3.13."]

    page.goto(f"{chat.url}/memory#notes")
    page.get_by_label("New note").fill("I use Python 3.14")
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("in place of “I use Python 3.9.”")
    chat.button("Bring back the note: I use Python 3.9.").click()
    chat.button("Delete the note: I use Python 3.9.").click()
    page.get_by_label("Also delete the exchange").check()
    confirm(page, "Delete")
    expect(page.locator(".toast")).to_contain_text("with where it came from")
    assert (texts(chat), chat.stored_questions()) == (["I use Python 3.14"], ["I moved to 3.13"])
