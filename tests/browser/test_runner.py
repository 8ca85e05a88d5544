"""Running code in the browser, and telling the tutor what happened."""

import json
import re
import socket

import pytest
from playwright.sync_api import expect

from meno.web.libraries import NPM_CDN
from meno.web.routes import runner
from tests.browser.chat_page import ChatPage
from tests.browser.scratchpad import Scratchpad
from tests.support.needs import missing

INSTALLED = runner.CHECKOUT / "node_modules" / "pyodide"


@pytest.fixture(autouse=True)
def _pyodide():
    # Without it the page would turn to the real CDN.
    if not (INSTALLED / "package.json").exists():
        missing("Pyodide is not installed: run npm ci")


@pytest.fixture
def plain_http(live_server):
    return live_server.url.replace("127.0.0.1", "meno.test")


def test_a_block_is_run_and_its_real_traceback_reaches_the_tutor(chat, llm):
    code = "def mean(xs):\n    return sum(xs) / len(xs)\n\nprint('<b>```</b>')\nmean([])"
    llm.script(f"Try:\n\n````py\n{code}\n````\n\n```java\nint x;\n```")
    chat.language.select_option("java")
    chat.send("Like this?\n\n```js\nconsole.log([1, {a: 'b'}], new Map([[1, 2]]))\n```")
    chat.button("Keep Java").click()
    expect(chat.saved).to_have_count(1)
    chat.box.fill("half a thought")
    pad, buttons = Scratchpad(chat.page), chat.button("Run the code")
    expect(buttons).to_have_count(2)

    buttons.first.click()
    assert pad.outcome() == ("finished", '[ 1, { a: "b" } ] Map(1) { 1 => 2 }\n')
    pad.button("Close the scratchpad").click()
    buttons.last.click()
    state, output = pad.outcome()
    assert state == "failed"
    assert output.startswith('<b>```</b>\nTraceback (most recent call last):\n  File "main.py", line 5')
    assert "return sum(xs) / len(xs)" in output
    assert output.count("File ") == 2

    pad.ready().code.fill("edited since")
    pad.button("Send to the tutor").click()
    expect(chat.saved).to_have_count(2)
    assert chat.sent[-1]["language"] == "python"
    assert "what really happened" in chat.sent[-1]["message"]
    assert chat.questions.last.locator("pre").all_text_contents() == [code, output.rstrip()]
    expect(chat.box).to_have_value("half a thought")
    pad.expect_code("edited since")


GUESSING = {
    "python": """import random
secret = random.random()
print(secret)
def ask(n):
    return input(f"Word {n}? ")
print([ask(n) for n in (1, 2)], secret)
""",
    "javascript": """const secret = Math.random();
console.log(secret);
const ask = (n) => { try { return prompt(`Word ${n}?`) } catch { console.log("caught") } };
await new Promise((wake) => setTimeout(wake, 5));
console.log([1, 2].map(ask), secret);
""",
}


@pytest.mark.parametrize(
    ("language", "can_suspend"), [("python", True), ("python", False), ("javascript", False)]
)
def test_input_works_over_plain_http(open_chat, plain_http, language, can_suspend):
    page = open_chat(plain_http).page
    assert not page.evaluate("isSecureContext || crossOriginIsolated")
    if not can_suspend:
        older = "for (const name of ['Suspending', 'promising']) delete WebAssembly[name];\n"
        worker = (runner.CHECKOUT / "static/js/runner/inside/worker.js").read_text()
        page.route("**/inside/worker.js", lambda route: route.fulfill(body=older + worker))
    pad = Scratchpad(page).open()
    pad.start(language, GUESSING[language])
    pad.type("één")
    pad.type("two")
    state, output = pad.outcome()
    secret, first, second, last = output.splitlines()
    assert (state, first, second) == ("finished", "Word 1? één", "Word 2? two")
    assert "één" in last
    assert last.endswith(f"] {secret}")


def test_runaway_programs_are_ended_and_each_run_starts_clean(open_chat):
    chat = open_chat(prepare=lambda page: page.clock.install())
    page, pad = chat.page, Scratchpad(chat.page).open()
    pad.start("python", "open('left', 'w'); print(input(), end='!')\nwhile True: pass")
    pad.wait_for_input()
    page.clock.fast_forward(120_000)
    pad.type("late")
    expect(pad.output).to_have_text("late late!")
    page.clock.fast_forward(10_000)
    assert pad.outcome()[0] == "slow"

    state, output = pad.run("python", "import os\nprint(os.listdir())\nwhile True: print('x' * 50)")
    assert (state, len(output), output.split()[0]) == ("loud", 20_000, "['main.py']")
    pad.button("Send to the tutor").click()
    expect(chat.saved).to_have_count(1)
    assert len(chat.sent[-1]["message"]) < 600
    assert "more such lines" in chat.sent[-1]["message"]

    pad.start("javascript", "globalThis.left = 1; console.log('going'); for (;;);")
    expect(pad.output).to_have_text("going")
    pad.button("Stop").click()
    assert pad.outcome()[0] == "stopped"
    assert pad.run("javascript", "setTimeout(() => console.log(typeof left), 99)")[1] == "undefined\n"
    expect(page.locator("iframe")).to_have_count(0)


def test_sleeping_is_not_taken_for_an_endless_loop(open_chat):
    page = open_chat(prepare=lambda page: page.clock.install()).page
    pad = Scratchpad(page).open()
    pad.start("python", "import getpass, time\nprint(len(getpass.getpass()))\ntime.sleep(400)")
    pad.type("secret")
    expect(pad.output).to_have_text("Password: 6")
    page.wait_for_timeout(300)
    page.clock.fast_forward(60_000)
    expect(pad.root).to_have_attribute("data-state", "running")
    page.clock.fast_forward(240_000)
    assert pad.outcome()[0] == "long"


def test_javascript_errors_name_the_learners_line(chat):
    pad = Scratchpad(chat.page).open()
    for code, expected in {
        "function f(x) {\n  return x.y;\n}\nf();": "at f (main.js:2)\n    return x.y;\n  at main.js:4\n",
        "let a = 1;\nlet b = ;\nlet c;": "at main.js:2\n    let b = ;\n",
        "\nPromise.reject(new RangeError('no'))": "Uncaught RangeError: no\n  at main.js:2\n",
        "important = require('fs');\nsetImmediate(() => {});": "{});\nsetImmediate belongs to Node.js",
    }.items():
        state, output = pad.run("javascript", code)
        assert (state, expected in output, "blob:" in output) == ("failed", True, False), output
    output = pad.run("javascript", "import { f } from './gone.js';\nconsole.log('no fault here');")[1]
    assert "Cannot find module './gone.js'" in output and "no fault here" not in output


WAYS_OUT = """
const settled = (thing) => new Promise((resolve, reject) => {
  thing.onopen = thing.onmessage = resolve;
  thing.onerror = reject;
});
const script = (text) => URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
const ways = {
  fetch: (url) => fetch(url, { mode: "no-cors", credentials: "include" }),
  xhr: (url) => { const call = new XMLHttpRequest(); call.open("GET", url, false); call.send(); },
  import: (url) => import(url),
  importScripts: (url) => importScripts(url),
  socket: (url) => settled(new WebSocket(url.replace("http", "ws"))),
  events: (url) => settled(new EventSource(url)),
  font: (url) => new FontFace("f", `url(${url})`).load(),
  worker: (url) => settled(new Worker(url)),
  nested: (url) => settled(new Worker(script(
    `fetch("${url}", { mode: "no-cors" }).then(() => postMessage(1), (error) => reportError(error))`))),
  storage: () => indexedDB.open("meno"),
  caches: () => caches.keys(),
  cookies: () => cookieStore.getAll(),
};
for (const url of TARGETS) {
  for (const [name, attempt] of Object.entries(ways)) {
    try { await attempt(url); console.log("open:", name, url); } catch (error) { error?.preventDefault?.(); }
  }
}
console.log("origin", origin);
"""

PYTHON_WAYS_OUT = """import js
from pyodide.ffi import run_sync
for url in TARGETS:
    for attempt in (js.fetch, js.eval("(url) => import(url)")):
        try:
            run_sync(attempt(url))
            print("open:", url)
        except Exception:
            pass
print("origin", js.origin)
"""


def test_code_reaches_neither_the_app_nor_the_network(browser, start_server):
    server = start_server()
    # Not `open_chat`, for which a refusal by the policy is a failure.
    with socket.create_server(("127.0.0.1", 0)) as listener, browser.new_context() as context:
        pad = Scratchpad(ChatPage(context.new_page(), server.url).page).open()
        targets = [
            f"http://127.0.0.1:{listener.getsockname()[1]}/",
            f"{server.url}/api/export",
            f"{server.url}/static/js/dom.js",
            f"{server.url}/runner/pyodide/{runner.PYODIDE_VERSION}/pyodide.mjs",
        ]
        for language, code in (("javascript", WAYS_OUT), ("python", PYTHON_WAYS_OUT)):
            assert pad.run(language, code.replace("TARGETS", json.dumps(targets))) == (
                "finished",
                "origin null\n",
            )
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert "/api/export" not in server.log

        direct = context.new_page()
        direct.goto(f"{server.url}/runner/sandbox")
        assert direct.evaluate("origin") == "null"


def test_without_an_install_only_unaltered_files_are_taken_from_the_cdn(open_chat, start_server, tmp_path):
    """The CDN is played from disk. At first it alters what it serves."""
    server = start_server(
        prelude=f"from meno.web.routes import runner; runner.CHECKOUT = runner.Path('{tmp_path}')"
    )
    added = [b"\n// altered"]

    def cdn(route):
        path = re.sub(r"@[\d.]+/", "/", route.request.url.removeprefix(NPM_CDN))
        body = (INSTALLED.parent / path).read_bytes() + b"".join(added)
        route.fulfill(body=body, content_type="text/javascript", headers={"Access-Control-Allow-Origin": "*"})

    chat = open_chat(server.url, prepare=lambda page: page.route("https://**/*", cdn))
    pad = Scratchpad(chat.page).open()
    chat.page.keyboard.type("if 1:\nprint(6 * 7)")
    expect(pad.code).to_have_value("if 1:\n    print(6 * 7)")
    pad.button("Run").click()
    assert pad.outcome() == ("unavailable", "")
    expect(pad.root.get_by_role("status")).to_contain_text("Python could not be loaded")
    expect(pad.button("Send to the tutor")).to_be_disabled()
    chat.ask("Does the chat still work?")

    added.clear()
    pad.button("Run").click()
    assert pad.outcome() == ("finished", "42\n")
    chat.reload()
    pad.expect_code("if 1:\n    print(6 * 7)")


def test_the_editor_indents_without_trapping_the_keyboard_and_fits_a_phone(open_chat):
    chat = open_chat(viewport={"width": 375, "height": 667})
    page, pad = chat.page, Scratchpad(chat.page).open()
    page.keyboard.type("if a:\nb\n")
    for key in ("Shift+Tab", "c", "ControlOrMeta+A", "Tab", "Escape", "Tab"):
        page.keyboard.press(key)
    pad.expect_code("    if a:\n        b\n    c")
    expect(pad.button("Run")).to_be_focused()
    expect(pad.button("Send to the tutor")).to_be_in_viewport(ratio=1)
    expect(chat.box).to_be_hidden()
    pad.button("Close the scratchpad").click()
    expect(chat.box).to_be_visible()


def test_any_result_fits_in_one_message_that_the_server_takes(chat):
    pad = Scratchpad(chat.page).open()
    code = f"/* {'`' * 60_000} */ console.log('\\0\\ud800\\r```', '😀'.repeat(9000)); throw 'the end'"
    assert pad.run("javascript", code)[0] == "failed"
    pad.button("Send to the tutor").click()
    expect(chat.saved).to_have_count(1)
    program, output = chat.questions.locator("pre").all_text_contents()
    assert "characters left out" in program
    assert 'Uncaught "the end"' in output
