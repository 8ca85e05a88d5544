"""Doing an exercise beside the chat. The exercises are an operator's, so that the built-in ones may change."""

import pytest
from playwright.sync_api import expect

from tests.browser.exercise_page import ExercisePage
from tests.browser.scratchpad import Scratchpad
from tests.browser.test_accessibility import AXE, faults_as_shown
from tests.browser.test_composer import PHONE
from tests.support.needs import missing

FROM_ZERO = "def coldest(nights):\n    return min([0, *nights]) + drift"
COLDEST = FROM_ZERO.replace("[0, *nights]", "nights")
LINES = ["let total = 0;", "for (const price of prices) {", "  total += price;", "}", "console.log(total);"]
TILL = "\n".join(LINES)
EXERCISES = {
    "python": f"""
[cold]
kind = "write"
title = "The coldest night"
level = "beginner"
concepts = ["loops"]
story = "Give the lowest of the `nights`, plus the sensor's `drift`."
starter = "def coldest(nights):\\n    pass"
reference = '''{COLDEST}'''
explanation = "No night has to be below zero."
tests = [
  {{ before = "drift = 0", call = "coldest([4, -2])", gives = "-2" }},
  {{ before = "drift = 1", call = "week = [3, 5]; coldest(week)", gives = "4" }},
]
[[cold.wrong]]
misconception = "A minimum starts at zero"
hint = "What is `3` compared with?"
answer = '''{FROM_ZERO}'''
test = 2
got = "1"
""",
    "javascript": f"""
[till]
kind = "order"
title = "The till"
level = "beginner"
concepts = ["loops"]
story = "Print the total of the `prices`."
reference = '''{TILL}'''
explanation = "Print after the loop."
tests = [{{ before = "const prices = [2, 3];", prints = "5" }}]

[sum]
kind = "predict"
title = "One and one"
level = "beginner"
concepts = ["data-types"]
story = "What does it print?"
starter = 'console.log("1" + 1);'
reference = "11"
explanation = "Beside text, plus joins."
wrong = [{{ misconception = "Text adds up", hint = "Is the first a number?", answer = "2" }}]
""",
}


@pytest.fixture
def url(start_server, tmp_path):
    if not AXE.exists():
        missing("axe-core, CodeMirror and Pyodide are not installed: run npm ci")
    for language, text in EXERCISES.items():
        (folder := tmp_path / "exercises" / language).mkdir(parents=True)
        (folder / "own.toml").write_text(text)
    return start_server(MENO_EXERCISES=tmp_path / "exercises").url


def test_a_visitor_writes_steps_through_and_checks_python_and_loses_nothing(open_chat, url):
    chat = open_chat(f"{url}/?exercise=cold")
    page, exercise = chat.page, ExercisePage(chat.page).ready()
    exercise.answer(FROM_ZERO)
    pad = Scratchpad(page).open()
    pad.code.fill("print('mine')")
    chat.ask("What is a loop?")
    chat.reload()
    chat.button("Back to the exercise").click()
    expect(exercise.ready().code).to_contain_text("min([0, *nights])")

    page.route("**/check", lambda route: route.abort(), times=1)
    exercise.press("Check")
    expect(exercise.trouble).to_contain_text("Not checked The server can't be reached.")
    assert not exercise.check(FROM_ZERO)
    expect(exercise.verdict.locator("dd")).to_have_text(["drift = 1 week = [3, 5]; coldest(week)", "4", "1"])
    expect(exercise.verdict).to_contain_text("A minimum starts at zeroWhat is 3 compared with?")
    expect(exercise.solution).to_be_hidden()

    # It is the failing test that is stepped through, and none of the lines that start it.
    exercise.answer(FROM_ZERO.replace("drift", "drift[0]"))
    exercise.button("Step through").click()
    exercise.root.get_by_role("slider").fill("3", timeout=70_000)
    expect(exercise.root.locator(".marked-line")).to_contain_text("return min")
    expect(exercise.root.locator(".shared")).to_have_text("Shared by week, nights in coldest")
    exercise.root.get_by_role("slider").press("End")
    expect(exercise.output).to_contain_text('File "main.py", line 2, in coldest')
    expect(exercise.output).not_to_contain_text("__test__")
    assert faults_as_shown(page) == []

    assert exercise.check(COLDEST)
    expect(exercise.verdict).to_contain_text("Solved, after 1 miss")
    expect(exercise.solution).to_contain_text("No night has to be below zero.")
    assert "nights" not in chat.web_storage()
    pad.open().expect_code("print('mine')")
    expect(pad.tabs).to_have_text(["main.py"])


def test_on_a_phone_lines_are_dragged_the_tutor_is_asked_and_a_prediction_is_given_up(open_chat, url):
    def without_code_mirror(page):
        page.route("**/runner/modules/**", lambda route: route.abort())

    options = {**PHONE, "color_scheme": "dark", "reduced_motion": "reduce"}
    chat = open_chat(f"{url}/?exercise=gone", without_code_mirror, **options)
    page, exercise = chat.page, ExercisePage(chat.page)
    expect(exercise.title).to_have_text("No such exercise")

    exercise.open(url, "till").answer("\n".join([*LINES[1:], LINES[0]]))
    expect(page.locator("#announcer")).to_contain_text(" of 5.")
    grip, top = exercise.lines.last.locator("svg").bounding_box(), exercise.lines.first.bounding_box()
    finger = page.context.new_cdp_session(page)
    for kind, heights in (("Start", [grip["y"]]), ("Move", [top["y"]]), ("End", [])):
        points = [{"x": grip["x"], "y": y} for y in heights]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(exercise.lines.first).to_have_text(LINES[0])
    exercise.button("Move the line down").click()
    chat.reload()
    assert exercise.ready().order() == [LINES[1], LINES[0], *LINES[2:]]

    exercise.press("Ask the tutor")
    expect(chat.saved).to_be_visible()
    assert chat.sent[-1]["exercise_id"] == "till"
    chat.button("Back to the exercise").click()
    assert exercise.check(TILL)
    expect(exercise.verdict).to_contain_text("Solved, after 1 hint")
    assert faults_as_shown(page) == []
    steps = chat.api("GET", "practice?language=javascript")["steps"]
    expect(exercise.go_on().title).to_have_text(next(step["title"] for step in steps if not step["done"]))

    assert not exercise.open(url, "sum").check("2")
    expect(exercise.verdict).to_contain_text("Text adds up")
    expect(exercise.button("Run")).to_be_hidden()
    assert faults_as_shown(page) == []
    exercise.give_up()
    expect(exercise.solution).to_contain_text("11")
    exercise.code.fill('console.log("1" - 1);')
    exercise.button("Run").click()
    expect(exercise.output).to_have_text("0")
