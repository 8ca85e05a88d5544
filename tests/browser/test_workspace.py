"""The workspace beside the chat: its files, its drafts, stepping through Python, and Pyodide's packages."""

import hashlib
import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from meno.web.routes import runner
from tests.browser.scratchpad import Scratchpad
from tests.browser.test_accessibility import AXE, VIOLATIONS
from tests.support.needs import missing

INSTALLED = runner.CHECKOUT / "node_modules"
ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
STORAGE = """def load():
    return open("tasks.csv").read().split("\\n")

def save(text):
    global file
    file = open("out.txt", "w")
    file.write(text)
"""
MAIN = """import storage
print(storage.load(), open("raw.bin", "rb").read())
storage.save("done")
import turtle
"""


@pytest.fixture(autouse=True)
def _libraries():
    # Without them the page would turn to the real CDN.
    if not (INSTALLED / "@codemirror").exists():
        missing("CodeMirror and Pyodide are not installed: run npm ci")


def test_a_source_file_in_a_code_page_is_read_as_the_chat_reads_it(chat):
    pad = Scratchpad(chat.page).open()
    pad.add({"size.py": "print('Größe, Café')\r\n".encode("cp1252")})
    expect(pad.notice).to_contain_text("size.py: Its encoding was taken for cp1252.")
    expect(pad.code).to_have_text("print('Größe, Café')")


def test_an_attached_program_runs_with_its_files_and_the_learners_draft_is_kept(chat):
    pad = Scratchpad(chat.page).open()
    pad.code.fill("print('mine')")
    pad.add(
        {
            "tasks.csv": "\ufeffé\r\nb",
            "raw.bin": b"\0\xff",
            "bad.py": b"\xff\0\x01",
            "big.csv": b"x" * 5_000_001,
        }
    )
    expect(pad.notice).to_have_text(
        "bad.py: This file holds binary data, not text. big.csv is larger than 5 MB."
    )
    chat.ask(
        f"main.py:\n```py\n{MAIN}```\n\nstorage.py:\n```py\n{STORAGE}```\n\nother.py:\n```py\nx = 1\n```"
    )
    assert chat.box.bounding_box()["x"] + chat.box.bounding_box()["width"] < pad.root.bounding_box()["x"]

    chat.button("Run the code").first.click()
    state, output = pad.outcome()
    assert (state, output.splitlines()[0]) == ("failed", r"['é', 'b'] b'\x00\xff'")
    assert 'File "main_2.py", line 4' in output
    assert "No module named 'turtle'\nturtle needs a window" in output
    names = ["main.py", "tasks.csv", "raw.bin", "main_2.py", "storage.py", "out.txt"]
    expect(pad.tabs).to_have_text(names)
    pad.button("Send to the tutor").click()
    expect(chat.saved).to_have_count(2)
    sent = chat.sent[-1]["message"]
    assert [name for name in names if f"\n{name}:\n" in sent] == ["tasks.csv", "main_2.py", "storage.py"]

    chat.reload()
    expect(pad.tabs).to_have_text(names)
    for name, text in (("out.txt", "done"), ("main.py", "print('mine')")):
        pad.button(name).click()
        pad.expect_code(text)


def test_files_are_named_shared_between_tabs_and_not_kept_from_incognito(chat):
    pad = Scratchpad(chat.page).open()
    pad.write("notes", "first")
    pad.button("Rename this file").click()
    for name, complaint in (
        ("../x.py", "cannot be a file's name"),
        ("main.py", "already a file"),
        ("a.py", ""),
    ):
        chat.page.get_by_role("textbox", name="Name of the file").fill(name)
        chat.page.keyboard.press("Enter")
        expect(pad.notice).to_contain_text(complaint)
    other = Scratchpad(chat.page.context.new_page())
    other.page.goto(chat.url)
    other.open().write("b.txt", "second")
    expect(pad.tabs).to_have_text(["main.py", "a.py", "b.txt"])
    pad.expect_code("first")

    chat.button("Incognito").click()
    expect(chat.page.locator(".incognito-mark")).to_be_visible()
    pad.code.fill("private")
    assert "private" not in chat.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    chat.button("New conversation").click()
    pad.expect_code("first")
    pad.code.press("ControlOrMeta+Z")
    pad.expect_code("first")

    pad.add({"big.txt": "x\n" * 1_100_000})
    expect(pad.notice).to_contain_text("no room to keep big.txt")
    pad.button("Delete this file").click()
    chat.button("Delete").click()
    expect(pad.notice).to_be_empty()


JAVASCRIPT_FILES = {
    "sum.js": "module.exports = { sum: (a, b) => a + b };",
    "lib.js": "export const twice = (n) => 2 * n;\nexport function fail() {\n  null.x;\n}",
    "data.txt": "seven",
}
JAVASCRIPT = {
    'console.log(require("./sum").sum(1, 2), require("fs").readFileSync("data.txt", "utf8"))': "3 seven\n",
    'import { twice, fail } from "./lib.js";\nimport { sum } from "./sum.js";\n'
    "console.log(twice(sum(1, 2)));\nfail();": (
        "6\nUncaught TypeError: Cannot read properties of null (reading 'x')\n"
        "  at fail (lib.js:3)\n    null.x;\n  at main.js:4\n"
    ),
    'import fs from "fs"; import { existsSync } from "node:fs"; fs.writeFileSync("o.txt", "hi");\n'
    'console.log(existsSync("o.txt"))': "true\n",
    'require("express")': "'express' is not available. Code runs in your browser",
    "document.title": "document belongs to a web page",
    "console.table([{ a: 1 }, { b: 'x' }])": '│ 0       │ 1 │     │\n│ 1       │   │ "x" │\n',
    r'for (const part of ["9\r\x1b[2K\x1b[3", "1mred\x1b[0m plain"]) process.stdout.write(part)': "red plain",
}


def test_javascript_files_use_each_other_and_what_is_missing_is_explained(chat):
    pad = Scratchpad(chat.page).open()
    pad.root.get_by_role("combobox").select_option("javascript")
    pad.add(JAVASCRIPT_FILES)
    expect(pad.tabs).to_have_count(4)
    pad.button("main.js").click()
    for code, expected in JAVASCRIPT.items():
        output = pad.run("javascript", code)[1]
        assert expected in output
    assert output == "red plain"
    expect(pad.output.locator("[data-style=red]")).to_have_text("red")


def test_stepping_shows_the_line_the_stack_and_shared_objects_and_asks_the_tutor(chat):
    pad = Scratchpad(chat.page).open()
    pad.write("tools.py", "def add(items):\n    items.append(3)\n    return len(items)")
    pad.button("main.py").click()
    pad.code.fill("from tools import add\na = [1, 2]\nb = a\nc = a[:]\nprint(add(b))\nwhile True: pass")
    pad.button("Step through").click()
    assert pad.outcome()[0] == "traced"
    slider, marked = pad.root.get_by_role("slider"), pad.root.locator(".marked-line")
    expect(marked).to_have_text("from tools import add")
    slider.fill("8")
    pad.button("Next step").click()
    expect(marked).to_have_text("return len(items)")
    expect(pad.root.locator(".frame h3")).to_have_text(["main.py line 5", "add line 3"])
    expect(pad.root.locator(".thing dd")).to_have_text(["1", "2", "3", "1", "2"])
    expect(pad.root.locator(".shared")).to_have_text("Shared by a, b, items in add")
    expect(pad.root.locator(".diagram path")).to_have_count(4)
    expect(pad.output).to_be_empty()
    chat.page.evaluate(AXE.read_text())
    assert chat.page.evaluate(VIOLATIONS) == []

    pad.button("Previous step").click()
    pad.button("Ask about this step").click()
    expect(chat.saved).to_have_count(1)
    assert (
        "Next is line 2 of tools.py: items.append(3)\n"
        "main.py, line 5: add = function add, a = #1, b = #1, c = #2\n"
        "add, line 2: items = #1\n"
        "#1 is list [1, 2] (one object, shared by a, b, items in add)\n"
    ) in chat.sent[-1]["message"]
    slider.press("End")
    expect(pad.output).to_have_text("3")
    pad.code.press("x")
    expect(slider).to_be_hidden()
    expect(marked).to_have_count(0)


def wheel(name, source):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(f"{name}.py", source)
        files.writestr(f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
    return archive.getvalue()


def test_packages_are_fetched_on_import_and_checked_against_the_lock_file(open_chat):
    """The CDN is played, with small wheels that are added to the lock file."""
    chart = f"import meno_runner\nfrom paint import ink\ndef show(): meno_runner.draw('{ONE_PIXEL}')"
    wheels = {"chart": wheel("chart", chart), "paint": wheel("paint", "ink = 'blue'")}
    lock = json.loads((INSTALLED / "pyodide/pyodide-lock.json").read_text())
    for name, content in wheels.items():
        lock["packages"][name] = lock["packages"]["six"] | {
            "name": name,
            "imports": [name],
            "file_name": f"{name}-1-py3-none-any.whl",
            "sha256": hashlib.sha256(content).hexdigest(),
            "depends": ["paint"] if name == "chart" else [],
        }
    asked = []

    def cdn(route):
        asked.append(route.request.url.removeprefix(runner.PACKAGES_CDN).partition("-")[0])
        body = wheels.get(asked[-1]) or wheel("numpy", "print('altered')")
        route.fulfill(body=body, headers={"Access-Control-Allow-Origin": "*"})

    def prepare(page):
        page.route("**/pyodide-lock.json", lambda route: route.fulfill(json=lock))
        page.route("https://**/*", cdn)

    pad = Scratchpad(open_chat(prepare=prepare).page).open()
    state, output = pad.run(
        "python", "import os, chart as c\nprint(c.ink)\nc.show()\nfrom numpy.linalg import det"
    )
    assert (state, output.splitlines()[0]) == ("failed", "blue")
    assert output.endswith("numpy could not be downloaded. Check your connection, then run it again.\n")
    expect(pad.output.get_by_role("img", name="A plot")).to_have_js_property("naturalWidth", 1)
    assert sorted(asked) == ["chart", "numpy", "paint"]
