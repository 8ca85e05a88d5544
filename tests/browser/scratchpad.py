"""The scratchpad as a learner uses it."""

import re

from playwright.sync_api import expect

_OVER = re.compile("^(?!ready|loading|running|asking)")
# Python starts in seconds, but many times slower on a busy machine.
_PATIENCE_MS = 70_000


class Scratchpad:
    def __init__(self, page):
        self.page = page
        self.dialog = page.locator("#scratchpad")
        self.code = self.dialog.get_by_role("textbox", name="Code", exact=True)
        self.input = self.dialog.get_by_role("textbox", name="Input for the program")
        self.output = self.dialog.get_by_role("region", name="Output")

    def button(self, name):
        return self.dialog.get_by_role("button", name=name, exact=True)

    def open(self):
        self.page.get_by_role("button", name="Open the scratchpad").click()
        return self

    def start(self, language, code):
        self.dialog.get_by_role("combobox").select_option(language)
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
        expect(self.dialog).to_have_attribute("data-state", _OVER, timeout=_PATIENCE_MS)
        return self.dialog.get_attribute("data-state"), self.output.text_content()

    def run(self, language, code):
        self.start(language, code)
        return self.outcome()
