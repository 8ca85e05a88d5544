import shutil

import pytest
from playwright.sync_api import expect

from tests.support.scripted_llm import Reply

QUESTION = "Why is my list empty?"


def expect_draft_kept(chat, reason):
    expect(chat.banner).to_contain_text(reason)
    expect(chat.box).to_have_value(QUESTION)


def test_offline_the_draft_stays_with_the_reason_and_a_retry(chat):
    chat.page.context.set_offline(True)
    chat.send(QUESTION)
    expect_draft_kept(chat, "You are offline")
    expect(chat.questions).to_have_count(0)
    chat.page.context.set_offline(False)
    chat.button("Retry").click()
    expect(chat.saved).to_have_count(1)
    expect(chat.banner).to_be_hidden()
    expect(chat.box).to_have_value("")


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (
            {"status": 429, "headers": {"Retry-After": "30"}, "json": {"detail": "Too many messages."}},
            "Too many messages. Try again in 30 seconds.",
        ),
        ({"status": 502, "body": "<h1>Bad Gateway</h1>"}, "error 502"),
    ],
    ids=["rate limit", "proxy error page"],
)
def test_a_refused_message_stays_with_the_reason_and_a_retry(chat, response, reason):
    chat.page.route("**/api/chat", lambda route: route.fulfill(**response), times=1)
    chat.send(QUESTION)
    expect_draft_kept(chat, reason)
    chat.button("Retry").click()
    expect(chat.saved).to_have_count(1)


def test_signed_out_the_draft_stays_and_a_retry_starts_as_a_new_guest(chat):
    chat.ask("What is a list?")
    chat.page.context.clear_cookies()
    chat.send(QUESTION)
    expect_draft_kept(chat, "Your session has ended")
    chat.button("Retry").click()
    expect(chat.questions).to_have_text([QUESTION])
    expect(chat.saved).to_have_count(1)
    assert chat.stored_questions() == [QUESTION]


def test_a_model_failure_is_an_error_with_a_retry_and_never_an_answer(chat, llm):
    llm.script(Reply("Half of an answer that fails", fail_after=4), "A whole answer.")
    chat.send(QUESTION)
    expect_draft_kept(chat, "No reply")
    expect(chat.answers).to_have_count(0)
    assert chat.stored_questions() == []
    chat.button("Retry").click()
    expect(chat.answers).to_have_text(["A whole answer."])


def test_a_retry_after_a_lost_reply_stores_nothing_twice(chat):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    chat.page.route("**/api/chat", lose_the_reply, times=1)
    chat.send(QUESTION)
    expect_draft_kept(chat, "can't be reached")
    chat.reload()
    chat.button("Send").click()
    expect(chat.saved).to_have_count(1)
    assert chat.stored_questions() == [QUESTION]


def test_a_stream_that_just_ends_is_a_failure_and_a_changed_question_is_a_new_request(chat):
    chat.answer_once_with(("delta", {"text": "Half", "keep": 0, "blocks": ["<p>Half</p>"]}))
    chat.send(QUESTION)
    expect_draft_kept(chat, "The connection broke")
    chat.difficulty.select_option("advanced")
    chat.button("Retry").click()
    expect(chat.saved).to_have_count(1)
    assert chat.sent[0]["request_id"] != chat.sent[1]["request_id"]


def test_a_failure_keeps_what_was_typed_meanwhile(chat):
    held = []
    chat.page.route("**/api/chat", lambda route: held.append(route))
    chat.send(QUESTION)
    chat.box.fill("Also this")
    chat.wait_until(lambda: held)
    held[0].abort()
    expect(chat.box).to_have_value(f"{QUESTION}\n\nAlso this")


def test_a_conversation_that_failed_to_load_is_not_forgotten(chat):
    chat.ask(QUESTION)
    chat.page.route("**/api/conversations/*", lambda route: route.abort(), times=1)
    chat.reload()
    expect(chat.banner).to_contain_text("could not be loaded")
    chat.button("Retry").click()
    expect(chat.questions).to_have_text([QUESTION])


def test_an_old_cookie_gets_a_fresh_start_after_the_data_was_deleted(open_chat, start_server):
    server = start_server()
    chat = open_chat(server.url)
    chat.ask("What is a list?")
    server.stop()
    shutil.rmtree(server.data_dir)
    server.start()
    chat.reload()
    expect(chat.welcome).to_be_visible()
    expect(chat.banner).to_be_hidden()
    chat.ask(QUESTION)
    assert chat.stored_questions() == [QUESTION]


# While `window.silent` is set, what the server sends is lost on the way, and the connection stays open.
LOSSY_NETWORK = """{
  const real = fetch;
  window.heard = 0;
  window.fetch = async (...given) => {
    const response = await real(...given);
    if (given[0] !== "/api/chat") return response;
    const transform = (bytes, out) => window.silent || (window.heard++, out.enqueue(bytes));
    return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
  };
}"""


def test_a_silent_connection_gets_a_retry_but_a_slow_model_or_a_sleep_does_not(open_chat, llm):
    chat = open_chat(prepare=lambda page: (page.clock.install(), page.add_init_script(LOSSY_NETWORK)))
    page = chat.page
    llm.script(Reply("Half of an answer", hang_after=2), "A whole answer.")
    chat.send(QUESTION)
    expect(chat.answers).to_contain_text("Half")
    for milliseconds in (3_600_000, 25_000):
        page.clock.fast_forward(milliseconds)
        heard = page.evaluate("window.heard")
        chat.wait_until(lambda heard=heard: page.evaluate("window.heard") > heard)
    expect(chat.banner).to_be_hidden()

    page.evaluate("window.silent = true")
    page.clock.run_for(31_000)
    expect_draft_kept(chat, "The connection went silent")
    page.evaluate("window.silent = false")
    chat.button("Retry").click()
    expect(chat.saved).to_have_count(1)
    assert [one["answer"] for one in chat.api("GET", "export")["exchanges"]] == ["A whole answer."]


def test_a_request_that_is_never_answered_gets_a_retry_after_a_minute(open_chat):
    chat = open_chat(prepare=lambda page: page.clock.install())
    held = []
    chat.page.route("**/api/chat", lambda route: held.append(route))
    chat.send(QUESTION)
    chat.wait_until(lambda: held)
    chat.page.clock.fast_forward(35_000)
    expect(chat.banner).to_be_hidden()
    chat.page.clock.run_for(26_000)
    expect_draft_kept(chat, "The connection went silent")
    chat.page.unroute("**/api/chat")
    chat.button("Retry").click()
    expect(chat.saved).to_have_count(1)


def test_full_storage_is_known_by_its_field_and_promises_no_wait(chat):
    refusal = {"detail": "No room.", "code": "quota", "quota": "storage"}
    chat.page.route(
        "**/api/chat", lambda route: route.fulfill(status=429, headers={"Retry-After": "60"}, json=refusal)
    )
    chat.send(QUESTION)
    expect(chat.banner.locator("[data-part=detail]")).to_have_text("No room.")
