"""What a learner can do with an exchange, and with what its reply drew on."""

import re

from playwright.sync_api import expect

from tests.support.scripted_llm import Reply

INDEX_ERROR = "Why do I get IndexError: list index out of range?"


def test_an_exchange_is_edited_regenerated_and_rated_in_its_place(chat, llm):
    llm.script("First.", "Second.", "Edited.", "Again.")
    chat.ask("What is a list?")
    chat.ask("What is a set?")
    chat.button("Edit the question").first.press("Enter")
    editor = chat.page.get_by_role("textbox", name="Your question")
    expect(editor).to_have_value("What is a list?")
    editor.fill("What is a tuple?")
    editor.press("Enter")
    expect(chat.answers).to_have_text(["Edited.", "Second."])
    chat.button("Regenerate the reply").last.click()
    expect(chat.answers).to_have_text(["Edited.", "Again."])
    with chat.page.expect_response("**/feedback"):
        chat.button("Not helpful").last.click()
    chat.reload()
    expect(chat.questions).to_have_text(["What is a tuple?", "What is a set?"])
    expect(chat.button("Not helpful").last).to_have_attribute("aria-pressed", "true")
    with chat.page.expect_response("**/feedback"):
        chat.button("Not helpful").last.click()
    assert [exchange["helpful"] for exchange in chat.api("GET", "export")["exchanges"]] == [None, None]


def test_a_stopped_or_failed_replacement_leaves_the_old_exchange_and_the_edit(chat, llm):
    llm.script("Old.", Reply("slow " * 500, delay=0.05), Reply("Half of a reply", fail_after=2), "New.")
    chat.ask("What is a list?")
    chat.button("Regenerate the reply").click()
    expect(chat.answers.last).to_contain_text("slow")
    chat.page.keyboard.press("Escape")
    expect(chat.answers).to_have_text(["Old."])
    expect(chat.answers).to_be_visible()

    chat.button("Edit the question").click()
    editor = chat.page.get_by_role("textbox", name="Your question")
    editor.fill("What is a tuple?")
    chat.button("Resend").click()
    expect(chat.banner).to_contain_text("the earlier one is kept")
    expect(editor).to_have_value("What is a tuple?")
    assert chat.stored_questions() == ["What is a list?"]
    chat.button("Retry").click()
    expect(chat.answers).to_have_text(["New."])
    assert chat.stored_questions() == ["What is a tuple?"]


def test_a_recalled_memory_says_why_and_is_opened_and_forgotten(chat):
    chat.ask(f"{INDEX_ERROR} See `items`.\n```python\nitems[3]\n```")
    question = "What causes IndexError: list index out of range?"
    chat.api("POST", "memories", {"id": "a&b", "question": question, "answer": "Len."})
    chat.button("New conversation").click()
    chat.ask("I get IndexError: list index out of range again")
    chat.page.locator(".recalled > summary").click()
    memories = chat.page.locator(".recalled li")
    from_chat, from_api = memories.filter(has_text="items[3]"), memories.filter(has_text="What causes")
    expect(from_chat.locator(".memory-why")).to_contain_text(re.compile(r"Similar meaning.* \d+% alike"))
    expect(from_chat).not_to_contain_text("```")
    titles = [problem["title"] for problem in chat.api("GET", "problems")["problems"]]
    expect(from_chat.locator(".memory-gist")).to_have_text(titles[-1])
    expect(from_api.get_by_role("link")).to_have_attribute("href", "/memory?open=a%26b")
    from_api.get_by_role("button", name="Forget this memory").click()
    chat.button("Forget").click()
    expect(chat.page.locator(".recalled > summary")).to_have_text("Drew on 1 earlier exchange")

    from_chat.get_by_role("link").click()
    expect(chat.page.locator(".highlighted")).to_contain_text(INDEX_ERROR)
    chat.button("Forget this exchange").click()
    chat.button("Forget").click()
    expect(chat.welcome).to_be_visible()
    chat.page.go_back()
    expect(chat.questions).to_contain_text(["again"])
    expect(memories).to_have_count(0)
    assert len(chat.stored_questions()) == 1


def test_a_note_that_was_taken_is_shown_and_can_be_removed(chat):
    chat.ask("Remember that I use Python 3.9.")
    note = chat.page.locator(".noted li")
    expect(note).to_contain_text("Python 3.9")
    note.get_by_role("button").click()
    expect(note).to_have_count(0)
    assert chat.api("GET", "export")["notes"] == []
