"""Every page, in light and dark, on a desktop and a phone. A new page needs one function in PAGES."""

import uuid
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.needs import missing

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
VIEWS = [("light", 1280), ("dark", 375)]
EXCHANGE = {
    "id": "a",
    "question": f"I'm so confused by this KeyError in {'a_very_long_name_' * 8}",
    "answer": f"Use [get](https://docs.python.org):\n\n```python\nprices.get({'key, ' * 30})\n```",
    "tags": ["exam"],
}

VIOLATIONS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .flatMap(({id, nodes}) => nodes.map(({target}) => `${id}: ${target}`))"""
# Code and tables may scroll within their own box.
SIDEWAYS = """() => [...document.querySelectorAll("html, body, body *:not(pre, .table-scroll, textarea)")]
    .filter((box) => box.matches("html, body") || /auto|scroll/.test(getComputedStyle(box).overflowX))
    .filter((box) => box.scrollWidth > box.clientWidth)
    .map((box) => `scrolls sideways: ${box.tagName}#${box.id}.${box.className}`)"""


def visit(chat, path, ready):
    chat.page.goto(chat.url + path)
    expect(chat.page.locator(ready).first).to_be_visible()


def with_history(chat):
    chat.api("POST", "session")
    chat.api("POST", "import", {"exchanges": [EXCHANGE], "notes": [{"text": "I use vim", "source_id": "a"}]})


def empty_chat(chat):
    expect(chat.welcome).to_be_visible()


def conversation(chat):
    chat.ask("What is a closure?")


def memories(chat):
    with_history(chat)
    visit(chat, "/memory#exchanges", ".memory-card")
    chat.page.locator("#filter-toggle").click()


def problems(chat):
    with_history(chat)
    visit(chat, "/memory", ".problem-card")


def one_problem(chat):
    with_history(chat)
    chat.api("PATCH", "problems/a", {"outcome": "solved", "fix": "x = prices.get(key)", "to_do": ["Test it"]})
    visit(chat, "/memory?problem=a", ".summary")


def correcting_a_problem(chat):
    one_problem(chat)
    chat.button("Correct").click()


def brief(chat):
    with_history(chat)
    visit(chat, "/memory#brief", ".brief-part")
    chat.page.get_by_text("Word for word").click()


def offer_to_resume(chat):
    chat.ask(EXCHANGE["question"])
    chat.api("PATCH", f"problems/{chat.api('GET', 'problems')['problems'][0]['id']}", {"outcome": "open"})
    visit(chat, "/?new", "#resume")


def one_memory(chat):
    with_history(chat)
    visit(chat, "/memory?open=a", ".code-block")


def notes(chat):
    with_history(chat)
    visit(chat, "/memory#notes", "#notebook li")


def forgetting(chat):
    visit(chat, "/memory#forgetting", "#tidy")
    chat.button("See what would go").click()
    expect(chat.button("Close")).to_be_visible()


def guest_account(chat):
    with_history(chat)
    visit(chat, "/account#sign-in", "#sign-in-form")


def account(chat):
    chat.api("POST", "account", {"name": uuid.uuid4().hex, "password": "correct horse"})
    chat.api("POST", "account/tokens", {"label": "Editor"})
    visit(chat, "/account", "#tokens li")


def with_a_card(chat):
    chat.api("POST", "session")
    chat.api("POST", "import", {"exchanges": [EXCHANGE | {"created_at": "2024-01-01", "helpful": True}]})


def hint_and_reminder(chat):
    chat.tutor.select_option("strict")
    for question in ("A KeyError in my shop", "Why does deleting a user give KeyError?"):
        chat.page.goto(f"{chat.url}/?new")
        chat.ask(question)
    expect(chat.page.locator(".reminder")).to_be_visible()


def review(chat):
    with_a_card(chat)
    visit(chat, "/review", "#card")
    chat.button("Turn the card over").click()


def progress(chat):
    with_a_card(chat)
    chat.api("POST", "cards/a/review", {"rating": "again"})
    visit(chat, "/progress", "#report")
    chat.page.locator("#mastery summary").first.click()


def practice(chat):
    chat.api("POST", "session")
    visit(chat, "/practice?concept=recursion", "#library .practice-row")


def error_page(chat):
    visit(chat, "/nowhere", "h1")


PAGES = [
    empty_chat,
    conversation,
    memories,
    problems,
    one_problem,
    correcting_a_problem,
    brief,
    offer_to_resume,
    one_memory,
    notes,
    forgetting,
    guest_account,
    account,
    hint_and_reminder,
    review,
    progress,
    practice,
    error_page,
]


def need_axe():
    if not AXE.exists():
        missing("axe-core is not installed; run npm ci")


def load_axe(page):
    need_axe()
    page.evaluate(AXE.read_text(encoding="utf-8"))


def faults_as_shown(page):
    load_axe(page)
    return page.evaluate(VIOLATIONS) + page.evaluate(SIDEWAYS)


def faults_of(page, views=VIEWS):
    load_axe(page)
    faults = []
    for scheme, width in views:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        found = page.evaluate(VIOLATIONS) + page.evaluate(SIDEWAYS)
        faults += [f"{scheme}, {width} px: {fault}" for fault in found]
    return faults


@pytest.mark.parametrize("reach", PAGES)
def test_a_page_has_no_serious_violation_and_does_not_scroll_sideways(open_chat, reach):
    # A colour caught halfway through a transition would be judged for its contrast.
    chat = open_chat(reduced_motion="reduce")
    reach(chat)
    assert faults_of(chat.page) == []
