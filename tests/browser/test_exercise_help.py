"""From asking for an exercise to asking for help with it."""

from playwright.sync_api import expect

from tests.browser.chat_page import prompt_of
from tests.browser.exercise_page import ExercisePage
from tests.support.scripted_llm import Reply


def test_an_offer_opens_and_its_help_has_a_conversation_of_its_own(chat, llm):
    page, exercise = chat.page, ExercisePage(chat.page)
    chat.language.select_option("javascript")
    chat.ask("quiz me on loops")
    chat.reload()
    title = page.locator(".offer h3").inner_text()
    chat.box.fill("half a thought")
    chat.button(f"Start the exercise: {title}").click()
    expect(exercise.ready().title).to_have_text(title)

    llm.script(Reply(status=401))
    exercise.press("Ask the tutor")
    chat.button("Retry").click()
    expect(page.locator(".rung").last).to_contain_text("Hint 1 of 4")
    expect(chat.tutor).to_have_value("strict")
    exercise.press("Ask the tutor")
    expect(page.locator(".rung").last).to_contain_text("Hint 2 of 4")
    chat.ask("idk")
    assert "exercise_id" not in chat.sent[-1]
    assert title in llm.requests[-1]["messages"][0]["content"]
    assert "quiz me" not in prompt_of(llm.requests[-1])
    assert chat.api("GET", f"exercises/{chat.sent[1]['exercise_id']}")["attempt"]["hints"] == 3

    page.go_back()
    expect(chat.box).to_have_value("half a thought")
    page.locator("#new-conversation").click()
    chat.button("Give me an exercise").click()
    expect(page.locator(".toast")).to_contain_text("You began this one")
