"""The page runs the learner's code before it asks, and the tutor's once it has come."""

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import prompt_of
from tests.browser.profiles import RUN_CODE

BROKEN = "def total(xs):\n    s = 0\n    for i in range(1, len(xs)):\n        s += xs[i]\n    return s"
SCRIPT = "function last(xs) {\n  return xs[xs.length];\n}\nlast([1, 2]) should be 2"


def fix(code, language="python"):
    return f"The index is off.\n\n```{language}\n{code}\n```"


@pytest.fixture
def chat(open_chat):
    return open_chat(prepare=lambda page: page.add_init_script(RUN_CODE))


def marks(chat):
    return chat.page.locator(".asked-run .run-mark"), chat.page.locator(".answer .run-mark")


def test_python_is_run_and_a_failed_fix_is_asked_for_once_more(chat, llm):
    own, tutors = marks(chat)
    llm.script(fix("def total(xs):\n    return sum(xs[2:])"), fix("def total(xs):\n    return sum(xs)"))
    chat.ask(f"total([1, 2, 3]) should be 6 and total([]) 0, total([4]) -> 4 why\n{BROKEN}")

    expect(tutors).to_have_text(["Passes 2 of 2 examples"], timeout=90_000)
    expect(own).to_contain_text("Failed 2 of 2 examples")
    expect(own).to_contain_text("return s   # xs=[1, 2, 3], s=5, i=2")
    expect(chat.page.locator(".notices")).to_contain_text("first fix failed")
    assert len(llm.requests) == 2
    assert "should give 6, but gives 5" in prompt_of(llm.requests[1])
    assert "should give 6, but gives 3" in prompt_of(llm.requests[1])

    # By now the interpreter is warm, so the run goes with the message.
    chat.ask(f"mine now\n{BROKEN.replace('1, len', 'len')}")
    expect(own.last).to_contain_text("Passes 2 of 2 examples")
    assert "It passes 2 of 2" in prompt_of(llm.requests[2])
    assert chat.api("GET", "problems")["problems"][0]["outcome"] == "solved"

    chat.ask("new one\n```python\nwhile True:\n    name = input()\n```")
    expect(own.last).to_contain_text("Not run: it waits for input")
    chat.ask("import asyncio\nasync def go():\n    await asyncio.sleep(1)\nasyncio.run(go())")
    expect(own.last).to_contain_text("Not run: it needs a library or a service")
    chat.reload()
    expect(own).to_have_count(4)
    expect(tutors).to_have_text(["Passes 2 of 2 examples"])


def test_a_second_failure_stays_marked_and_there_is_no_third_try(chat, llm):
    own, tutors = marks(chat)
    llm.script(
        fix("function last(xs) {\n  while (true);\n}", "js"),
        fix("function last(xs) {\n  return xs[0];\n}", "js"),
    )
    chat.language.select_option("javascript")
    chat.ask(SCRIPT)
    expect(tutors).to_contain_text(["Failed 1 of 1 example"])
    expect(own).to_contain_text("Gotundefined")
    chat.wait_until(lambda: chat.api("GET", "export")["exchanges"][0]["checks"])

    assert "last([1, 2]) never finishes" in prompt_of(llm.requests[1])
    (stored,) = chat.api("GET", "export")["exchanges"]
    chat.page.goto(f"{chat.url}/memory?open={stored['id']}")
    expect(chat.page.locator(".run-mark")).to_contain_text("Got1")
    assert len(llm.requests) == 2


def test_a_fragment_is_not_called_broken_and_a_usage_block_uses_the_fix_above_it(chat, llm):
    own, tutors = marks(chat)
    usage = "\n\n```js\nconsole.log(last([7, 8]));\n```"
    llm.script(fix("function last(xs) {\n  return xs.at(-1);\n}", "js") + usage)
    chat.language.select_option("javascript")
    chat.ask(SCRIPT)
    expect(tutors).to_have_text(["Passes 1 of 1 example", "Ran with this outputOutput8"])

    chat.ask("what does this line do\nfor (let i = 0; i < 3; i++) {")
    expect(own.last).to_contain_text("Not run: it is part of a longer program")


def test_it_can_be_switched_off_and_the_tutors_code_then_says_that_it_was_not_run(chat, llm):
    own, tutors = marks(chat)
    llm.script(fix("function last(xs) {\n  return xs.at(-1);\n}", "js"))
    switch = chat.page.get_by_role("checkbox", name="Run and check code")
    switch.uncheck()
    chat.reload()
    expect(switch).not_to_be_checked()
    chat.language.select_option("javascript")
    chat.ask(SCRIPT)

    expect(tutors).to_have_text(["Not run"])
    expect(own).to_have_count(0)
    assert "run" not in chat.sent[0]


def test_a_message_does_not_wait_for_an_interpreter_that_never_comes(open_chat, llm):
    def prepare(page):
        page.add_init_script(RUN_CODE)
        page.route("**/pyodide.asm.wasm", lambda route: None)

    chat = open_chat(prepare=prepare)
    chat.ask(BROKEN)
    assert "was run" not in prompt_of(llm.requests[0])
    expect(marks(chat)[0]).to_contain_text("Running")
