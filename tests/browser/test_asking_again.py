"""Editing, regenerating and resending lose nothing, and store nothing twice."""

import pytest
from playwright.sync_api import expect

from tests.support.scripted_llm import Reply

LIST, TUPLE, SET = "What is a list?", "What is a tuple?", "What is a set?"
UNFINISHED = Reply("Start with the first line and then the rest", hang_after=6)
# `cutConnection()` breaks the latest reply's stream, as a network would.
CUTTABLE = """
    const realFetch = fetch;
    window.fetch = (url, options) => {
        if (url !== "/api/chat") return realFetch(url, options);
        const connection = new AbortController();
        window.cutConnection = () => connection.abort();
        return realFetch(url, {...options, signal: connection.signal});
    };
"""


@pytest.fixture
def chat(open_chat):
    return open_chat(prepare=lambda page: page.add_init_script(CUTTABLE))


def editor(chat):
    return chat.page.get_by_role("textbox", name="Your question")


def begin_edit(chat, llm):
    llm.script(UNFINISHED)
    chat.button("Edit the question").first.click()
    editor(chat).fill(TUPLE)
    chat.button("Resend").click()
    expect(chat.answers.filter(has_text="Start with the first")).to_be_visible()


def lose_next_reply(chat):
    """The server finishes and stores it, but nothing reaches the page."""
    chat.page.route("**/api/chat", lambda route: (route.fetch(), route.abort()), times=1)


def send_and_cut(chat, llm, message, when):
    if when == "mid-reply":
        llm.script(UNFINISHED)
        chat.send(message)
        expect(chat.answers.last).to_contain_text("Start with the first")
        chat.page.evaluate("cutConnection()")
    else:
        lose_next_reply(chat)
        chat.send(message)
    expect(chat.box).to_have_value(message)
    chat.wait_until(lambda: message in chat.stored_questions())


def expect_once(chat, questions):
    expect(chat.page.locator("[aria-busy=true].exchange")).to_have_count(0)
    expect(chat.saved).to_have_count(len(questions))
    expect(chat.questions).to_have_text(questions)
    expect(chat.page.locator(".badge:visible")).to_have_count(0)
    assert chat.stored_questions() == questions


def test_new_wording_outlasts_a_reload_a_stop_and_leaving_until_it_is_answered(chat, llm):
    chat.ask(LIST)
    address = chat.page.url
    interruptions = (
        chat.reload,
        lambda: (chat.button("Stop").click(), expect(editor(chat)).to_be_visible(), chat.reload()),
        lambda: (
            chat.button("New conversation").click(),
            expect(chat.welcome).to_be_visible(),
            chat.page.go_back(),
        ),
        lambda: (chat.page.goto(f"{chat.url}/memory"), chat.page.goto(address)),
    )
    for interrupt in interruptions:
        begin_edit(chat, llm)
        interrupt()
        expect(editor(chat)).to_have_value(TUPLE)
        assert chat.stored_questions() == [LIST]
        chat.button("Cancel").click()
        assert TUPLE not in chat.web_storage()

    begin_edit(chat, llm)
    chat.reload()
    chat.button("Resend").click()
    expect_once(chat, [TUPLE])
    assert TUPLE not in chat.web_storage()


def test_new_wording_follows_an_exchange_that_was_replaced_or_deleted_elsewhere(chat):
    chat.ask(LIST)
    chat.button("Edit the question").click()
    editor(chat).fill(TUPLE)
    new = chat.api(
        "POST", "chat", {"message": SET, "replaces": chat.api("GET", "memories")["results"][0]["id"]}
    )
    chat.button("Resend").click()
    expect(chat.page.locator(".toast")).to_contain_text("changed or deleted")
    expect(chat.questions).to_have_text([SET])
    expect(editor(chat)).to_have_value(TUPLE)

    chat.api("DELETE", f"memories/{new['id']}")
    chat.button("Resend").click()
    expect(chat.box).to_have_value(TUPLE)


def test_an_edit_that_finished_unseen_is_not_offered_again(chat):
    chat.ask(LIST)
    lose_next_reply(chat)
    chat.button("Edit the question").click()
    editor(chat).fill(TUPLE)
    chat.button("Resend").click()
    expect(chat.banner).to_be_visible()
    chat.reload()
    expect_once(chat, [TUPLE])
    expect(editor(chat)).to_have_count(0)


@pytest.mark.parametrize("incognito", [False, True])
def test_a_replacement_keeps_its_language_and_difficulty(chat, llm, incognito):
    llm.script("First.", "Again.", "Edited.")
    if incognito:
        chat.page.locator("#incognito").click()
    chat.send(LIST)
    expect(chat.button("Regenerate the reply")).to_be_visible()
    chat.language.select_option("java")
    chat.difficulty.select_option("advanced")
    chat.button("Regenerate the reply").click()
    expect(chat.answers).to_have_text(["Again."])
    chat.button("Edit the question").click()
    editor(chat).fill(TUPLE)
    chat.button("Resend").click()
    expect(chat.answers).to_have_text(["Edited."])
    filed = chat.sent if incognito else chat.api("GET", "export")["exchanges"]
    assert {(one["language"], one["difficulty"]) for one in filed} == {("python", "beginner")}


@pytest.mark.parametrize("when", ["mid-reply", "after the reply"])
def test_typing_after_a_cut_and_then_sending_leaves_one_exchange(chat, llm, when):
    send_and_cut(chat, llm, LIST, when)
    chat.box.fill("What are lists?")
    chat.button("Retry").click()
    expect_once(chat, ["What are lists?"])

    send_and_cut(chat, llm, TUPLE, when)
    chat.page.context.set_offline(True)
    chat.send(f"{TUPLE} And why?")
    expect(chat.banner).to_contain_text("You are offline")
    chat.page.context.set_offline(False)
    chat.box.press("Enter")
    expect_once(chat, ["What are lists?", f"{TUPLE} And why?"])


@pytest.mark.parametrize("when", ["mid-reply", "after the reply"])
def test_resending_after_a_cut_and_a_reload_shows_the_question_once(chat, llm, when):
    chat.ask(LIST)
    asked = [LIST]
    for question, resent in ((TUPLE, TUPLE), (SET, f"{SET} And why?")):
        send_and_cut(chat, llm, question, when)
        chat.reload()
        expect(chat.box).to_have_value(question)
        with chat.page.expect_response("**/api/chat"):
            chat.send(resent)
        asked.append(resent)
        expect_once(chat, asked)


def test_a_whole_reply_that_was_never_seen_is_shown_if_the_learner_moves_on(chat, llm):
    chat.ask(LIST)
    send_and_cut(chat, llm, TUPLE, "after the reply")
    chat.send(SET)
    expect_once(chat, [LIST, TUPLE, SET])


def test_a_cut_reply_that_the_learner_may_have_seen_outlasts_another_question(chat, llm):
    send_and_cut(chat, llm, LIST, "mid-reply")
    chat.reload()
    chat.ask(SET)
    assert chat.stored_questions() == [LIST, SET]
