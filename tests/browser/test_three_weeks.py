"""From weak to solid in recursion, by checked work alone."""

from playwright.sync_api import expect

from meno.memory.curriculum import Curriculum
from meno.practice.catalogue import Catalogue
from tests.browser.days import let_days_pass
from tests.browser.exercise_page import ExercisePage
from tests.browser.profiles import RUN_CODE

BROKEN = "def digit_sum(n):\n    return n % 10 + digit_sum(n // 10)"
MENDED = "def digit_sum(n):\n    return n and n % 10 + digit_sum(n // 10)"
ENDLESS = "def count_down(n):\n    print(n)\n    count_down(n - 1)\ncount_down(3)"


def test_a_learner_who_is_weak_in_recursion_becomes_solid_with_a_rematch_on_the_way(
    open_chat, start_server, llm
):
    server, catalogue = start_server(), Catalogue(Curriculum.load())
    chat = open_chat(server.url, lambda page: page.add_init_script(RUN_CODE))
    exercise, other = ExercisePage(chat.page), chat.page.context.new_page()
    marks = chat.page.locator(".asked-run .run-mark")
    recursion = other.locator("#mastery [data-concept=recursion]")

    def today():
        for card in chat.api("GET", "cards")["cards"]:
            chat.api("DELETE", f"cards/{card['id']}")
        return [step for step in chat.api("GET", "practice")["steps"] if not step["done"]]

    chat.api("POST", "session")
    error = {"outcome": "error", "error": "RecursionError: maximum recursion depth exceeded"}
    chat.api("POST", "chat", {"message": f"ugh i hate recursion, it never stops\n{ENDLESS}", "run": error})
    asked = chat.api("GET", "exercises?language=python")["exercises"]
    first = next(one for one in asked if one["concepts"][0] == "recursion" and one["kind"] == "predict")
    exercise.open(chat.url, first["id"])
    assert not exercise.check(catalogue.find(first["id"]).wrong[0].answer)
    exercise.give_up()
    chat.tutor.select_option("strict")
    chat.ask(f"recursion hw digit_sum(12) shud be 3 im so lost\n{BROKEN}")
    expect(marks).to_contain_text(["RecursionError"], timeout=90_000)
    chat.ask(MENDED)
    expect(marks.last).to_contain_text("Passes 1 of 1")
    other.goto(f"{chat.url}/progress")
    expect(recursion).to_have_attribute("data-level", "struggling")

    done, model_calls = [], len(llm.requests)
    for days in (3, 6, 6, 6):
        let_days_pass(server, days)
        while steps := today():
            step = steps[0]
            if not done:
                other.goto(f"{chat.url}/practice")
                expect(other.locator("#today [aria-current]")).to_contain_text("Your own bug from")
            exercise.go_on()
            expect(exercise.title).to_have_text(step["title"])
            if step["type"] == "rematch":
                assert not exercise.check(BROKEN)
                expect(exercise.verdict).to_contain_text("digit_sum(12)")
            assert exercise.check(
                MENDED if step["type"] == "rematch" else catalogue.find(step["id"]).reference
            )
            done.append(step["type"])

    assert done.count("rematch") >= 2 and len(llm.requests) == model_calls
    other.goto(f"{chat.url}/practice")
    expect(other.locator("#today")).to_contain_text("That is all for today")
    other.goto(f"{chat.url}/progress")
    expect(recursion).to_have_attribute("data-level", "solid")
    assert chat.api("GET", "progress")["totals"]["reviews"] == 0
    other.close()
