"""An exercise beside the chat, as a learner does it."""

from urllib.parse import quote

from playwright.sync_api import expect

# Python starts in seconds, but many times slower on a busy machine.
_PATIENCE_MS = 70_000


class ExercisePage:
    def __init__(self, page):
        self.page = page
        self.root = page.locator("#exercise")
        self.title = self.root.get_by_role("heading", level=2)
        self.code = self.root.get_by_role("textbox", name="Code", exact=True)
        self.prediction = self.root.get_by_role("textbox", name="What it prints")
        self.lines = self.root.get_by_role("option")
        self.output = self.root.get_by_role("region", name="Output")
        self.verdict = self.root.locator(".exercise-verdict")
        self.solution = self.root.locator(".exercise-solution")
        self.trouble = self.root.locator("[data-part=trouble]")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def open(self, url, exercise_id):
        self.page.goto(f"{url}/?exercise={quote(exercise_id)}")
        return self.ready()

    def ready(self):
        """Waits for the exercise, and until its editor will no longer be exchanged for a better one."""
        expect(self.root).to_have_attribute("data-view", "ready")
        expect(self.root.locator("[data-editor=loading]")).to_have_count(0)
        return self

    def order(self):
        return self.lines.evaluate_all("(rows) => rows.map((row) => row.dataset.line)")

    def answer(self, text):
        """In whatever way the exercise takes it. Lines are moved with the keyboard."""
        if self.prediction.is_visible():
            self.prediction.fill(text)
        elif self.code.is_visible():
            self.code.fill(text)
        else:
            for place, line in enumerate(text.split("\n")):
                found = self.order().index(line, place)
                self.lines.nth(found).focus()
                for _ in range(found - place):
                    self.page.keyboard.press("Alt+ArrowUp")

    def press(self, name):
        """One of the buttons that make a request, and waits for its end."""
        self.button(name).click()
        expect(self.root.locator(".exercise-foot [aria-disabled=true]")).to_have_count(
            0, timeout=_PATIENCE_MS
        )

    def check(self, text):
        """Whether this answer is right."""
        self.answer(text)
        self.press("Check")
        assert self.trouble.is_hidden(), self.trouble.text_content()
        return self.verdict.get_attribute("data-outcome") == "passed"

    def give_up(self):
        self.button("Give up").click()
        self.page.get_by_role("button", name="Show the solution").click()
        expect(self.button("Next")).to_be_visible()

    def go_on(self):
        """To today's next step, which has to be an exercise or a rematch."""
        self.press("Next")
        return self.ready()
