"""From an empty server to a class view that names what 30 learners were given to get wrong."""

import pytest
from playwright.sync_api import expect

from tests.browser.account_page import PASSWORD, downloaded, submit, visit
from tests.browser.test_accessibility import VIEWS, faults_of, need_axe
from tests.support.learner import Learner

NOTES = """# Arrays

An array holds values in order. Read one with its index in square brackets, and count them with `length`.

# Loops

A for loop repeats its body. Use one to visit each item of an array, for example to add up a total.
"""
PLANTED = "Off by one: the last index is the length"
# Eleven learners share it, each in their own words. None names it.
WITH_IT = [
    "for (let i = 0; i <= marks.length; i++) { total += marks[i]; }\nwhy is total NaN??",
    "names[names.length] is undefined but i want the last name",
    "my array has 3 things in it, how come index 3 is undefined",
    "it logs all my scores and then one extra undefined at the end of the loop",
    "```js\nlet n = 0;\nwhile (n <= pets.length) {\n  console.log(pets[n].name);\n  n++;\n}\n```\nit crashes, ugh",
    "whats wrong with const last = xs[xs.length];",
    "the last pass of my for loop always gives undefined for the element",
    "for (var k=0; k<=list.length; k++) console.log(list[k])\r\nprints one line too many",
    "I used the array's length as the index to get the last item and got undefined",
    "HELP my loop goes past the end of the array and crashes",
    "return prices[prices.length] should give the final price right?",
]
OTHERS = [
    *[
        "What is a closure?",
        "can you explain closures again",
        "closure vs scope?",
        "when are closures useful",
    ],
    *["How do I loop over an array?", "how do I get the last item of an array", "What does length do?"],
    *["if (x = 5) {\n  go();\n}\nalways runs", "if (lives = 0) {\n  stop();\n}\nnever stops"],
    *["hi", "thanks!", "When is the exam?", "What is JSON?", "how do I sort numbers", "let or const?"],
    "My sister Wilhelmina says I should use TypeScript, should I?",
    "WilhelminaError: I threw it myself, how do I catch it",
    "¿Qué es una función?",
]
CHATTY = ["I'm so confused, my recursion gives RangeError: Maximum call stack size exceeded"] * 12
FAILED = {
    "outcome": "failed",
    "passed": 0,
    "total": 1,
    "call": "sum([1, 2])",
    "expected": "3",
    "actual": "NaN",
}
PASSED = {"outcome": "passed", "passed": 1, "total": 1}


def open_tab(page, name):
    page.get_by_role("navigation", name="This course").get_by_role("link", name=name).click()
    expect(page.locator("#course-tab")).to_be_visible()


def set_up_a_course(chat, allow):
    """Returns the join link."""
    page = visit(chat, "#create")
    submit(page, "create", name="Grace", password=PASSWORD)
    chat.button("I have saved it").click()
    allow("Grace")
    page.goto(f"{chat.url}/courses")
    submit(page, "create", title="Web programming 1")
    expect(page.locator("#share a")).to_contain_text("/join/")
    link = page.locator("#share a").inner_text()

    open_tab(page, "Materials")
    notes = {"name": "week 3.md", "mimeType": "text/markdown", "buffer": NOTES.encode()}
    page.locator("#material-adding input[type=file]").set_input_files(notes)
    expect(page.locator("#material-list").get_by_role("link", name="week 3.md")).to_be_visible()

    open_tab(page, "Assignments")
    page.get_by_role("link", name="New assignment").click()
    page.get_by_label("Title").fill("Lab 3: Sum")
    page.get_by_label("Language").select_option("javascript")
    page.get_by_label("What learners should do").fill("Write `sum(numbers)`, which adds up an array.")
    page.get_by_label("Test 1: Call").fill("sum([1, 2])")
    page.get_by_label("Test 1: Expected").fill("3")
    page.get_by_label("Reference").fill("const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);")
    chat.button("Check and publish").click()
    expect(page.locator("#assignments .rows")).to_contain_text("Open")
    return link


def take_the_course(url, link):
    """Returns the first learner, and the conversation that they send."""
    scripts = [*([message] for message in (*WITH_IT, *OTHERS)), CHATTY]
    assert len(scripts) == 30
    learners = [Learner(url) for _ in scripts]
    for number, (learner, messages) in enumerate(zip(learners, scripts, strict=True), 1):
        course = learner.post("/api/courses/join", code=link.rpartition("/")[2], name=f"Learner {number:02}")
        for message in messages:
            learner.chat(message, course_id=course["id"], language="javascript")
    [assignment] = learners[0].get(f"/api/courses/{course['id']}/assignments")["assignments"]
    for learner, run in zip(learners, [FAILED] * 5 + [PASSED] * 8, strict=False):
        learner.post(f"/api/exercises/{assignment['exercise_id']}/check", answer="const sum = f;", run=run)
    return learners[0], learners[0].exchanges()[0]["conversation_id"]


@pytest.mark.sqlite_only
def test_an_instructor_gets_from_an_empty_server_to_the_planted_misconception(
    open_chat, start_server, command
):
    need_axe()
    server = start_server()
    chat = open_chat(server.url, reduced_motion="reduce")
    page = chat.page
    link = set_up_a_course(chat, lambda name: command("instructor", name))
    open_tab(page, "Class")
    expect(page.get_by_role("heading", name="Nobody has joined yet")).to_be_visible()

    first, conversation = take_the_course(server.url, link)
    page.reload()
    expect(page.locator("#headline h2")).to_contain_text(f"show the same misconception: “{PLANTED}”")
    expect(page.locator("#headline")).to_contain_text("30 of 30 learners active")
    # Two learners share another misconception, and one has a third twelve times.
    expect(page.locator("#misconceptions li")).to_have_count(1)
    expect(page.locator("#concepts li").first).to_contain_text("Indexing and slicing")
    expect(page.locator("#failing_tests li")).to_contain_text(["sum([1, 2]) Lab 3: Sum 5 learners"])
    expect(page.locator("#not_covered")).to_contain_text("Closures")
    expect(page.locator("#not_covered li")).to_have_count(1)
    expect(page.locator("#progress .chart-shares li")).to_have_text(
        ["8 solved", "5 started", "17 not started"]
    )
    page.get_by_text("Each learner's status").click()
    expect(page.get_by_role("row", name="Learner 06")).to_contain_text("Solved")
    sheet = downloaded(page, "Download CSV")
    assert PLANTED in sheet
    assert "Wilhelmina" not in sheet + page.content()
    assert faults_of(page, VIEWS[::-1]) == []

    first.post(f"/api/referrals/{conversation}", note="I still don't see it <b>at all</b>")
    open_tab(page, "Questions")
    page.get_by_role("link", name="Learner 01").click()
    expect(page.locator("#question")).to_contain_text("why is total NaN??")
    expect(page.locator("#question")).to_contain_text("I still don't see it <b>at all</b>")
    assert faults_of(page, VIEWS[::-1]) == []
    page.get_by_label("Your answer").fill("Which index does the last round read?")
    chat.button("Send the answer").click()
    expect(page.locator("#answered")).to_contain_text("Learner 01")

    page.context.add_cookies([{**page.context.cookies()[0], "value": first.token}])
    page.goto(f"{server.url}/?conversation={conversation}")
    expect(page.locator("#referrals")).to_contain_text("Which index does the last round read?")
    chat.button("Send it again").click()
    assert faults_of(page, VIEWS[::-1]) == []
    page.get_by_role("dialog").get_by_role("button", name="Send").click()
    expect(page.locator("#referrals")).to_contain_text("Sent to your instructors")
    chat.button("Withdraw").click()
    expect(page.locator("#referrals article")).to_have_count(1)
