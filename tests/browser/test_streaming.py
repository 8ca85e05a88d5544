from playwright.sync_api import expect

from tests.browser.chat_page import prompt_of
from tests.support.nginx import nginx_in_front_of
from tests.support.scripted_llm import Reply

UNFINISHED = Reply("Start with the first line and then the rest", hang_after=6)
ENDLESS = Reply(chunks=[f"Point {n}.\n\nAnd more.\n\n" for n in range(2000)], delay=0.05, hang_after=1999)
FROM_END = "box => box.scrollHeight - box.scrollTop - box.clientHeight"


def test_the_reply_streams_behind_nginx_with_default_buffering(open_chat, live_server, llm):
    with nginx_in_front_of(live_server.port) as url:
        chat = open_chat(url)
        llm.script(UNFINISHED)
        chat.send("Where do I start?")
        expect(chat.answers).to_contain_text("Start with the first")
        chat.button("Stop").click()
        expect(chat.saved).to_have_count(1)


def test_sending_at_once_after_stop_keeps_the_context_and_marks_the_stopped_reply(chat, llm):
    llm.script(UNFINISHED, "Second answer.")
    chat.send("My parser drops the last token")
    expect(chat.answers).to_contain_text("Start with the first")
    chat.box.fill("Never mind, what is a lexer?")
    chat.page.evaluate("document.getElementById('stop').click(); document.getElementById('send').click()")
    expect(chat.saved).to_have_count(2)
    assert "My parser drops the last token" in prompt_of(llm.requests[-1])
    chat.wait_until(lambda: llm.cancelled == 1)
    for _ in ("as streamed", "as stored"):
        expect(chat.answers).to_contain_text(["Start with the first", "Second answer."])
        expect(chat.page.locator(".badge").first).to_be_visible()
        expect(chat.page.locator(".badge").last).to_be_hidden()
        chat.reload()


def test_stopping_before_the_first_word_loses_no_question(chat, llm):
    llm.script(Reply("Too late", hang_after=0))
    chat.send("What is a closure?")
    chat.wait_until(lambda: llm.requests)
    chat.box.press("Escape")
    expect(chat.page.locator(".activity")).to_have_text("Stopped before the tutor had written anything.")
    assert chat.stored_questions() == ["What is a closure?"]
    expect(chat.banner).to_be_hidden()
    chat.ask("What is a decorator?")


def test_a_reload_during_the_first_reply_shows_it_as_stopped(chat, llm):
    llm.script(UNFINISHED)
    chat.send("Where do I start?")
    expect(chat.answers).to_contain_text("Start with the first")
    chat.reload()
    expect(chat.answers).to_contain_text("Start with the first")
    expect(chat.page.locator(".badge")).to_be_visible()
    expect(chat.box).to_have_value("")


def test_closing_the_tab_cancels_the_model(chat, llm):
    llm.script(UNFINISHED)
    chat.send("Where do I start?")
    expect(chat.answers).to_contain_text("Start with the first")
    chat.page, closing = chat.page.context.new_page(), chat.page
    closing.close()
    chat.wait_until(lambda: llm.cancelled == 1)


def test_a_new_conversation_during_a_reply_stops_it_and_starts_clean(chat, llm):
    llm.script(UNFINISHED)
    chat.send("Where do I start?")
    expect(chat.answers).to_contain_text("Start with the first")
    chat.button("New conversation").click()
    expect(chat.welcome).to_be_visible()
    chat.ask("What is a tuple?")
    assert "conversation_id" not in chat.sent[-1]


def test_the_page_follows_a_reply_until_the_reader_scrolls_up(chat, llm):
    llm.script(ENDLESS)
    chat.send("Tell me everything")
    scroller = chat.page.locator("#scroller")
    chat.wait_until(lambda: scroller.evaluate("box => box.scrollTop") > 200)
    scroller.hover()
    chat.page.mouse.wheel(0, -100_000)
    expect(chat.button("Jump to the latest message")).to_be_visible()
    length = chat.answers.locator("p").count()
    chat.wait_until(lambda: chat.answers.locator("p").count() > length + 10)
    assert scroller.evaluate("box => box.scrollTop") == 0
    chat.button("Jump to the latest message").click()
    chat.button("Stop").click()
    expect(chat.saved).to_be_in_viewport()
    assert scroller.evaluate(FROM_END) < 2


def test_the_page_lets_go_as_the_wheel_turns_before_the_browser_has_scrolled(chat, llm):
    llm.script(ENDLESS)
    chat.send("Tell me everything")
    scroller = chat.page.locator("#scroller")
    chat.wait_until(lambda: scroller.evaluate("box => box.scrollTop") > 200)
    # An event made by a script scrolls nothing.
    top = scroller.evaluate(
        "box => box.dispatchEvent(new WheelEvent('wheel', {deltaY: -100})) && box.scrollTop"
    )
    expect(chat.button("Jump to the latest message")).to_be_visible()
    assert scroller.evaluate("box => box.scrollTop") == top


def test_waiting_behind_others_and_reading_are_shown(open_chat):
    # Only the built-in model has a queue, so this stream is fed from inside the page.
    queued = """
        const realFetch = fetch;
        const start = (stream) => {
            window.feed = (name, data) => stream.enqueue(
                new TextEncoder().encode(`event: ${name}\\ndata: ${JSON.stringify(data)}\\n\\n`));
            feed("waiting", {ahead: 2});
        };
        window.fetch = async (url, options) => url !== "/api/chat" ? realFetch(url, options)
            : new Response(new ReadableStream({start}));
    """
    chat = open_chat(prepare=lambda page: page.add_init_script(queued))
    chat.send("Is anyone there?")
    expect(chat.page.locator(".activity")).to_have_text("Waiting behind 2 other questions…")
    for share, said in ((0, "Reading…"), (0.42, "Reading… 42%"), (1, "Thinking…")):
        chat.page.evaluate("share => feed('reading', {share})", share)
        expect(chat.page.locator(".activity")).to_have_text(said)


def test_a_screen_reader_is_given_the_finished_reply(chat, llm):
    llm.script("Count from zero.")
    chat.send("Where do indexes start?")
    expect(chat.page.locator("[aria-live=polite]")).to_contain_text("Meno replied: Count from zero.")
