"""The scratchpad as a learner uses it."""

import re

from playwright.sync_api import expect

_OVER = re.compile("^(?!ready|loading|fetching|running|asking)")
# Python starts in seconds, but many times slower on a busy machine.
_PATIENCE_MS = 70_000


class Scratchpad:
    def __init__(self, page):
        self.page = page
        self.root = page.locator("#scratchpad")
        self.code = self.root.get_by_role("textbox", name="Code", exact=True)
        self.input = self.root.get_by_role("textbox", name="Input for the program")
        self.output = self.root.get_by_role("region", name="Output")
        self.tabs = self.root.get_by_role("group", name="Files").get_by_role("button")
        self.notice = self.root.locator("[data-part=notice]")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def open(self):
        self.page.get_by_role("button", name="Open the scratchpad").click()
        return self.ready()

    def ready(self):
        """Waits until the editor will no longer be exchanged for a better one."""
        expect(self.root.locator("[data-editor=rich], [data-editor=plain]")).to_be_visible()
        return self

    def expect_code(self, code):
        """In CodeMirror."""
        lines = [re.compile(f"^{re.escape(line)}$") for line in code.split("\n")]
        expect(self.code.locator(".cm-line")).to_have_text(lines)

    def write(self, name, code):
        self.button("New file").click()
        self.page.keyboard.insert_text(name)
        self.page.keyboard.press("Enter")
        self.code.fill(code)

    def add(self, files):
        chosen = [
            {
                "name": name,
                "mimeType": "text/plain",
                "buffer": text if isinstance(text, bytes) else text.encode(),
            }
            for name, text in files.items()
        ]
        self.root.locator("input[type=file]").set_input_files(chosen)

    def start(self, language, code):
        self.root.get_by_role("combobox").select_option(language)
        self.code.fill(code)
        self.button("Run").click()

    def wait_for_input(self):
        self.input.wait_for(timeout=_PATIENCE_MS)

    def type(self, line):
        self.wait_for_input()
        self.input.fill(line)
        self.input.press("Enter")

    def outcome(self):
        """How the run ended, and all that it printed."""
        expect(self.root).to_have_attribute("data-state", _OVER, timeout=_PATIENCE_MS)
        return self.root.get_attribute("data-state"), self.output.text_content()

    def run(self, language, code):
        self.start(language, code)
        return self.outcome()
