"""A learner over weeks: hints, reminders, review and progress."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from meno.web.routes.runner import CHECKOUT
from tests.browser.days import let_days_pass
from tests.browser.scratchpad import Scratchpad
from tests.support.needs import missing

SCORES = "```python\nscores = [7, 9, 4]\nfor i in range(4):\n    print(scores[i])\n```"
NAMES = '```python\nnames = ["Ada", "Alan"]\nprint(names[len(names)])\n```'
FOUND = "I figured it out: the last index is the length minus one"
HINTS = [
    "What do you expect it to print?",
    "Which values does i take?",
    "Positions in a list start at zero.",
    "Look at where your range ends.",
]


def link(chat, name):
    return chat.page.get_by_role("link", name=name)


def with_cards(chat, *questions, **more):
    asked = (datetime.now(UTC) - timedelta(days=9)).isoformat()
    answered = {"answer": "A function calls itself.", "helpful": True, "created_at": asked}
    exchanges = [{"id": f"e{n}", "question": question, **answered} for n, question in enumerate(questions)]
    chat.api("POST", "session")
    chat.api("POST", "import", {"exchanges": exchanges, **more})


def run_and_send(chat):
    """Runs the code in the first question, and sends the tutor what came of it."""
    pad = Scratchpad(chat.page)
    chat.button("Run the code").click()
    assert pad.outcome()[0] == "failed"
    pad.button("Send to the tutor").click()
    expect(chat.saved).to_have_count(2)


def review_the_card(chat, answer, key):
    chat.page.get_by_label("Answer in your own words").fill(answer)
    chat.page.keyboard.press("Control+Enter")
    expect(chat.page.locator(".comparison")).to_contain_text(answer)
    chat.page.keyboard.press(key)
    expect(chat.page.locator("#outcome")).to_contain_text(re.compile(r"comes back in \d+ days"))


def test_a_learner_is_hinted_to_a_fix_reminded_of_it_and_reviews_it(open_chat, start_server, llm):
    # Without it the page would turn to the real CDN.
    if not (CHECKOUT / "node_modules/pyodide/package.json").exists():
        missing("Pyodide is not installed: run npm ci")
    server = start_server()
    chat = open_chat(server.url)
    page, rung = chat.page, chat.page.locator(".rung").last
    loops = page.locator("#mastery .measures > li", has_text="Loops")

    llm.script(*HINTS)
    chat.tutor.select_option("strict")
    chat.ask(f"Why does my for loop crash?\n\n{SCORES}")
    run_and_send(chat)
    assert "IndexError: list index out of range" in chat.sent[-1]["message"]
    expect(rung).to_contain_text("Hint 1 of 4: A guiding question")
    chat.box.fill("Half a thought")
    for name in ("Hint 2 of 4: The concept", "Hint 3 of 4: Where the fault is"):
        chat.button("I'm stuck").click()
        expect(rung).to_contain_text(name)
    expect(chat.box).to_have_value("Half a thought")
    chat.ask(FOUND)
    expect(page.locator(".reminder")).to_have_count(0)
    link(chat, "Progress").click()
    expect(loops).to_have_attribute("data-level", "met")
    expect(page.locator("#gains")).to_contain_text("Loops 1 solved")
    expect(page.locator("#mistakes li")).to_have_count(0)

    let_days_pass(server, 7)
    chat.button("New conversation").click()
    expect(link(chat, "1 to review")).to_be_visible()
    expect(link(chat, "Review 1 due")).to_be_visible()
    llm.script("Run it and see.", "The last position is `len(names) - 1`.")
    chat.ask(f"How do I print the last name?\n\n{NAMES}")
    run_and_send(chat)
    expect(page.locator(".reminder")).to_contain_text("IndexError has come back.")
    chat.ask("works now")
    chat.reload()
    link(chat, "See how you solved it").click()
    expect(page.locator(".highlighted")).to_contain_text(FOUND)

    link(chat, "Review 1 due").click()
    expect(page.locator("#card-front")).to_contain_text("Why does my for loop crash?")
    expect(page.get_by_text(HINTS[-1])).to_be_hidden()
    review_the_card(chat, "Three items have the indexes 0 to 2", "3")
    expect(page.locator("#rest")).to_contain_text("You reviewed 1 card. Your next card is due in")
    expect(page.locator("#due-badge")).to_be_hidden()
    link(chat, "See your progress").click()
    expect(page.locator("#mistakes li")).to_contain_text(["IndexError 2 times"])

    let_days_pass(server, 14)
    link(chat, re.compile("^Review")).click()
    expect(page.locator("#card-title")).to_have_text("2 to review")
    review_the_card(chat, "The range went one too far", "4")
    expect(page.locator("#card-front")).to_contain_text("How do I print the last name?")
    link(chat, "Progress").click()
    expect(loops).to_have_attribute("data-level", "met")
    loops.locator("summary").click()
    expect(loops.get_by_role("link")).to_contain_text(["easy", "good", "Solved a problem", "Struggled"])
    link(chat, "Where you solved it").click()
    expect(page.locator("#detail")).to_contain_text(FOUND)


def test_a_card_is_reworded_without_losing_the_answer_and_dropped_without_its_exchange(chat, llm):
    with_cards(chat, *(f"What is recursion, part {n}?" for n in range(7)))
    page = chat.page
    llm.script('{"feedback": "<i>Nearly</i>.", "rating": "hard"}')
    page.goto(f"{chat.url}/review")
    page.get_by_label("Answer in your own words").fill("<b>Itself</b>")
    chat.button("Turn the card over").click()
    expect(page.locator(".feedback")).to_have_text("<i>Nearly</i>. Suggested rating: hard.")
    expect(page.locator(".suggested")).to_contain_text("Hard")
    chat.button("Edit").click()
    page.get_by_label("Front", exact=True).fill("Recursion in ")
    page.keyboard.type("3 words?")
    chat.button("Save").click()
    expect(page.locator("#card-front")).to_have_text("Recursion in 3 words?")
    expect(page.locator(".comparison")).to_contain_text("<b>Itself</b>")

    for left in range(5, 0, -1):
        expect(page.locator("#card-title")).to_have_text(f"{left} to review")
        expect(link(chat, f"Review {left} due")).to_be_visible()
        chat.button("Drop").click()
        chat.button("Drop the card").click()
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_focused()
    assert len(chat.stored_questions()) == 7


def test_a_rating_that_fails_keeps_the_card_and_the_answer_and_none_waits_for_feedback(chat):
    with_cards(chat, "What is recursion?")
    page = chat.page
    page.goto(f"{chat.url}/review")
    page.route("**/api/cards/*/review", lambda route: route.abort(), times=1)
    page.route("**/api/cards/*/feedback", lambda route: None)
    page.get_by_label("Answer in your own words").fill("It calls itself")
    chat.button("Turn the card over").click()
    page.keyboard.press("3")
    expect(page.locator("#toasts")).to_contain_text("Not rated.")
    page.keyboard.press("2")
    expect(page.get_by_role("heading", name="All done for now")).to_be_visible()
    [review] = chat.api("GET", "export")["cards"][0]["reviews"]
    assert (review["rating"], review["answer"]) == ("hard", "It calls itself")


def test_a_visitor_sees_empty_pages_and_is_not_made_a_guest(chat):
    for path, heading in (("review", "Nothing to review"), ("progress", "It starts with a question")):
        chat.page.goto(f"{chat.url}/{path}")
        expect(chat.page.get_by_role("heading", name=heading)).to_be_visible()
    assert chat.page.context.cookies() == []


def test_a_next_step_becomes_a_draft_in_its_language_and_the_suggested_difficulty_is_one_click(chat):
    shaky = {"language": "python", "stance": "shaky", "created_at": datetime.now(UTC).isoformat()}
    with_cards(
        chat, "What is recursion?", disputes=[shaky | {"concept": name} for name in ("loops", "recursion")]
    )
    chat.reload()
    chat.difficulty.select_option("advanced")
    chat.button("Suggested: switch to beginner").click()
    expect(chat.difficulty).to_have_value("beginner")
    expect(chat.button("Suggested: switch to beginner")).to_be_hidden()

    chat.box.fill("Half a thought")
    link(chat, "Progress").click()
    recursion = chat.page.locator('#mastery [data-concept="recursion"]')
    expect(recursion).to_have_attribute("data-level", "struggling")
    recursion.locator("summary").click()
    expect(recursion.get_by_role("link")).to_have_attribute(
        "href", "/practice?language=python&concept=recursion"
    )
    for button, level in (("Withdraw what I said", "met"), ("I know this", "learning")):
        recursion.get_by_role("button", name=button).click()
        expect(recursion).to_have_attribute("data-level", level)
        expect(recursion.locator("summary")).to_be_focused()
    chat.language.select_option("java")
    expect(chat.page.get_by_text("No concepts in this language yet.")).to_be_visible()
    chat.page.locator("#next button").first.click()
    expect(chat.box).to_have_value(re.compile(r"^Help me understand this topic: .+\n\nHalf a thought$"))
    expect(chat.language).to_have_value("java")
    assert chat.sent == []


def test_a_strict_only_server_offers_no_other_tutor_whatever_was_remembered(open_chat, start_server):
    remembered = """localStorage.setItem("meno.choices", '{"agent_type": "normal"}')"""
    chat = open_chat(start_server(MENO_STRICT_ONLY="true").url, lambda page: page.add_init_script(remembered))
    expect(chat.tutor.locator("option")).to_have_text(["Strict tutor"])
    expect(chat.page.get_by_text("has made it the only one")).to_be_visible()
    chat.ask("What is recursion?")
    expect(chat.page.locator(".rung")).to_contain_text("Hint 1 of 4")
