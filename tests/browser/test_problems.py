"""Problems and the brief, on the memory page, in the sidebar and in the chat."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import prompt_of
from tests.browser.test_memory import HOSTILE, confirm, remembered
from tests.browser.test_sidebar import listed

ERROR = "def last(xs):\n    return xs[len(xs)]\nIndexError: list index out of range"
TITLE = "IndexError in last()"
JOINS = "How do I join two tables in SQL?"


@pytest.fixture
def page(chat):
    """With a solved problem of three exchanges, and then an open one, in one strict conversation."""
    turns = {
        "task": (ERROR, "What is the first position of a list?"),
        "fix": ("1?", "Python counts from zero.\n```python\nreturn xs[-1]\n```"),
        "thanks": ("Thanks, it works now", "Well done."),
        "joins": (JOINS, "What do they share?"),
    }
    exchanges = [
        remembered(question, 2 - place / 1000, answer, id=name, conversation_id="c", agent_type="strict")
        for place, (name, (question, answer)) in enumerate(turns.items())
    ]
    chat.api("POST", "session")
    chat.api("POST", "import", exchanges)
    return chat.page


def titles(page):
    return page.locator(".problem-card [data-part=title]")


def marks(page):
    return page.locator("#sidebar .outcome[data-outcome]")


def test_problems_come_first_and_are_searched_filtered_opened_and_deleted(chat, page):
    page.goto(f"{chat.url}/memory")
    expect(titles(page)).to_have_text([JOINS, TITLE])
    expect(page.locator(".problem-card .outcome")).to_have_text(["Open", "Solved"])
    expect(page.locator(".problem-card").last).to_contain_text("Indexing and slicing")
    page.get_by_label("Search your memories").fill("combine database tables")
    expect(titles(page)).to_have_text([JOINS])
    page.locator("#filter-toggle").click()
    page.get_by_label("Outcome").select_option("solved")
    expect(page.get_by_role("heading", name="No problem matches")).to_be_visible()
    page.get_by_label("Search your memories").fill("")
    expect(titles(page)).to_have_text([TITLE])

    card = page.locator(".problem-card a")
    card.press("Enter")
    expect(page.get_by_role("heading", name=TITLE)).to_be_focused()
    expect(page.locator("#problem [data-part=task] pre")).to_contain_text("return xs[len(xs)]")
    expect(page.get_by_role("link", name="Where you solved it")).to_have_attribute(
        "href", "/?conversation=c&exchange=fix"
    )
    page.get_by_role("link", name="1?").click()
    page.get_by_role("link", name="See its problem").click()
    chat.button("All problems").click()
    expect(card).to_be_focused()

    card.press("Enter")
    chat.button("Delete").click()
    confirm(page, "Delete")
    expect(titles(page)).to_have_count(0)
    expect(listed(chat)).to_have_text([JOINS])
    assert chat.stored_questions() == [JOINS]
    page.goto(f"{chat.url}/memory?problem=task")
    expect(page.get_by_role("heading", name="This problem could not be opened")).to_be_visible()


def test_a_correction_stays_text_and_the_list_and_the_sidebar_follow_it(chat, page):
    page.goto(f"{chat.url}/memory?problem=task")
    expect(listed(chat)).to_have_text([TITLE, JOINS])
    chat.button("Mark as open").click()
    expect(marks(page).first).to_have_accessible_name("Open")

    chat.button("Correct").click()
    for label in ("Title", "The cause", "The fix", "Kind of mistake"):
        page.get_by_role("textbox", name=label, exact=True).fill(HOSTILE)
    chat.button("Remove the concept Indexing and slicing").click()
    page.get_by_role("combobox", name="Concepts").select_option(label="Recursion")
    steps = page.get_by_role("textbox", name="Left to do")
    steps.fill("a step\n" * 21)
    chat.button("Save").click()
    expect(page.locator("#correct-to_do-fault")).to_contain_text("At most 20 lines")
    steps.fill(f"Test `last`\n\n{HOSTILE}")
    chat.button("Save").click()

    expect(page.locator(".summary li")).to_have_text(["Test last", HOSTILE])
    expect(page.locator("#problem [data-part=fix]")).to_have_text(HOSTILE)
    expect(chat.button("Summarise with the model")).to_be_hidden()
    expect(page.locator(".summary")).to_contain_text("You corrected the cause")
    expect(listed(chat)).to_have_text([HOSTILE, JOINS])
    stored = chat.api("GET", "problems/task")
    assert stored["corrected"] == ["cause", "concepts", "fix", "mistake", "outcome", "title", "to_do"]
    assert "recursion" in stored["concepts"]
    assert "indexing" not in stored["concepts"]
    chat.button("All problems").click()
    expect(titles(page)).to_have_text([JOINS, HOSTILE])
    expect(page.locator(":is(main, .conversations) :is(img, script)")).to_have_count(0)


def test_the_chat_names_what_it_drew_on_opens_the_fix_and_marks_its_problem(chat, page):
    chat.reload()
    chat.ask("Why does marks[10] give IndexError: list index out of range")
    line = page.locator(".problem-line:visible")
    chat.button("Mark as solved").press("Enter")
    expect(chat.button("Mark as open")).to_be_focused()
    expect(marks(page).first).to_have_accessible_name("Solved")
    chat.reload()
    expect(line).to_contain_text("Solved")

    page.get_by_role("link", name="See how you solved it").click()
    expect(page.locator(".highlighted")).to_contain_text("Python counts from zero")
    expect(chat.tutor).to_have_value("strict")
    expect(line).to_contain_text(JOINS)
    chat.button("Helpful").last.click()
    expect(line).to_contain_text("Solved")

    chat.button("New conversation").click()
    chat.ask(f"Again:\n{ERROR}")
    expect(page.locator(".memory-gist")).to_have_text([TITLE])


def test_the_brief_shows_what_the_tutor_is_told_and_the_home_page_offers_to_resume(chat, page, llm):
    chat.api("POST", "notes", {"text": HOSTILE})
    chat.api("PATCH", "problems/joins", {"to_do": ["Try a `LEFT JOIN`"]})
    page.route("**/api/brief?*", lambda route: route.fulfill(status=500, json={}), times=1)
    page.goto(f"{chat.url}/memory#brief")
    page.locator("#brief-failure").get_by_role("button", name="Try again").click()
    expect(page.locator(".brief-part", has_text="What you have told it")).to_contain_text(HOSTILE)
    expect(page.locator(".brief-part", has_text="Unsolved problems")).to_contain_text(JOINS)
    told = page.locator(".verbatim pre").text_content()
    chat.api("POST", "chat", {"message": "hi"})
    assert told in prompt_of(llm.requests[-1])

    page.goto(f"{chat.url}/?new")
    expect(page.locator("#resume")).to_contain_text(JOINS)
    expect(page.locator("#resume li")).to_have_text(["Try a LEFT JOIN"])
    page.get_by_role("link", name="Resume").click()
    chat.button("Mark as solved").click()
    expect(chat.button("Mark as open")).to_be_visible()
    with page.expect_response("**/api/brief"):
        chat.button("New conversation").click()
    expect(page.locator("#resume")).to_be_hidden()


def test_a_summary_is_asked_of_the_model_and_said_to_be_its_work(open_chat, start_server, llm):
    chat = open_chat(start_server(MENO_REFLECTION=None).url)
    chat.api("POST", "session")
    chat.api("POST", "import", [remembered(ERROR, 2, id="a", conversation_id="c")])
    summary = {
        "title": "Past the end of a list",
        "task": "Get the last item.",
        "cause": "The index is too big.",
    }
    llm.script(json.dumps(summary | {"fix": ""}))
    chat.page.goto(f"{chat.url}/memory?problem=a")
    expect(chat.page.locator(".summary")).to_contain_text("taken from the exchanges")
    chat.button("Summarise with the model").click()
    expect(chat.page.locator(".summary")).to_contain_text("A language model wrote this summary")
    expect(listed(chat)).to_have_text([summary["title"]])


def test_the_sidebar_catches_up_with_a_title_that_changed_in_the_background(chat, page):
    chat.reload()
    expect(listed(chat)).to_have_text([TITLE, JOINS])
    chat.api("PATCH", "problems/task", {"title": "Past the end"})
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(listed(chat)).to_have_text(["Past the end", JOINS])
    listed(chat).last.click()
    expect(page.locator(".highlighted")).to_contain_text(JOINS)
