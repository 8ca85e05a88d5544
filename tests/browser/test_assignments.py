"""An instructor writes an assignment in the form, and a learner solves it."""

import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.exercise_page import ExercisePage
from tests.browser.test_accessibility import faults_as_shown, need_axe
from tests.support.courses import PASSWORD

REFERENCE = "function fare(age) { return age < 12 ? 1 : 3; }"
WRONG = REFERENCE.replace("<", "<=")


@pytest.mark.sqlite_only
def test_a_reference_must_pass_and_a_mistake_is_known_by_running_it(open_chat, live_server, command):
    need_axe()
    chat = open_chat(timezone_id="Asia/Tokyo", reduced_motion="reduce")
    page, name = chat.page, uuid.uuid4().hex
    chat.api("POST", "account", {"name": name, "password": PASSWORD})
    assert command("instructor", name, MENO_DATA_DIR=str(live_server.data_dir)).exit_code == 0
    course = chat.api("POST", "courses", {"title": "Web 1", "language": "javascript"})

    page.goto(f"{chat.url}/courses/{course['id']}/assignments#new")
    page.get_by_label("Title").fill("The bus fare")
    page.get_by_label("Due date").fill("2099-01-31")
    page.get_by_label("What learners should do").fill(
        "Children under 12 pay 1, and others 3. Write `fare(age)`."
    )
    page.get_by_label("Reference").fill(WRONG)
    for number, (call, expected) in enumerate([("fare(12)", "3"), ("fare(5)", "1")], 1):
        page.get_by_label(f"Test {number}: Call").fill(call)
        page.get_by_label(f"Test {number}: Expected").fill(expected)
        chat.button("Add a test").click()
    chat.button("Check and publish").click()
    expect(page.locator("[data-part=tests] .finding")).to_have_text(
        ["The reference fails this test. You expect 3, and it gives 1.", "The reference passes."]
    )
    assert chat.api("GET", f"courses/{course['id']}/assignments") == {"assignments": []}

    chat.button("Add a mistake").click()
    page.get_by_label("Mistake 1: What").fill("Under includes the limit")
    page.get_by_label("Mistake 1: Hint").fill("What does someone of 12 pay?")
    page.get_by_label("Mistake 1: Code").fill(WRONG)
    assert faults_as_shown(page) == []
    page.reload()
    page.get_by_label("Reference").fill(REFERENCE)
    chat.button("Check and publish").click()
    expect(page.locator("#assignments .rows")).to_contain_text("Open · Due Sat, Jan 31, 2099, 11:59 PM GMT+9")
    assert faults_as_shown(page) == []

    chat.api("POST", "session")
    chat.api("POST", "courses/join", {"code": course["join_code"]})
    page.goto(f"{chat.url}/practice")
    page.locator("#assigned").get_by_role("link", name="The bus fare").click()
    exercise = ExercisePage(page).ready()
    expect(exercise.button("Give up")).to_be_hidden()
    assert not exercise.check("const fare = (age) => (age > 12 ? 3 : 1);")
    expect(exercise.verdict).to_contain_text("Under includes the limit")
    assert exercise.check("const fare = (age) => (age > 11 ? 3 : 1);")
    expect(exercise.solution).to_be_hidden()
    exercise.button("Next").click()
    expect(page.locator("#assignments .rows")).to_contain_text("Solved · Due")
