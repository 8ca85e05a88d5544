"""The chat page as a learner uses it."""

import json
import time

from playwright.sync_api import expect


class ChatPage:
    def __init__(self, page, url):
        self.page = page
        self.url = url.partition("/?")[0]
        self.box = page.get_by_role("textbox", name="Your message")
        self.welcome = page.get_by_role("heading", name="What are you working on?")
        self.banner = page.locator("#banner")
        self.questions = page.locator(".question-text")
        self.answers = page.locator(".answer")
        self.saved = page.locator(".saved:visible")
        self.tutor = page.get_by_role("combobox", name="Tutor")
        self.language = page.get_by_role("combobox", name="Programming language")
        self.difficulty = page.get_by_role("combobox", name="Difficulty")
        # The body of every POST /api/chat.
        self.sent = []
        page.on("request", self._note)
        page.goto(url)
        self._wait_for_load()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def send(self, message):
        self.box.fill(message)
        self.button("Send").click()

    def ask(self, message):
        """Send, and wait until the exchange is stored."""
        before = self.saved.count()
        self.send(message)
        expect(self.saved).to_have_count(before + 1)

    def reload(self):
        self.page.reload()
        self._wait_for_load()

    def api(self, method, path, body=None):
        """Call the API as this learner."""
        response = self.page.request.fetch(f"{self.url}/api/{path}", method=method, data=body)
        assert response.ok, response.text()
        return response.json() if response.body() else None

    def stored_questions(self):
        return [exchange["question"] for exchange in self.api("GET", "export")["exchanges"]]

    def web_storage(self):
        """All that the page keeps in this browser, as text."""
        return self.page.evaluate(
            "JSON.stringify([localStorage, sessionStorage].map(area => Object.entries(area).sort()))"
        )

    def clipboard(self):
        self.box.fill("")
        self.box.press("ControlOrMeta+V")
        return self.box.input_value()

    def answer_once_with(self, *events):
        """Stand in for the server's next stream, for states that a test server does not get into."""
        body = "".join(f"event: {name}\ndata: {json.dumps(data)}\n\n" for name, data in events)
        self.page.route(
            "**/api/chat", lambda route: route.fulfill(content_type="text/event-stream", body=body), times=1
        )

    def wait_until(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(25)

    def _wait_for_load(self):
        expect(self.page.locator("#chat")).not_to_have_attribute("data-view", "loading")

    def _note(self, request):
        if request.url.endswith("/api/chat"):
            self.sent.append(request.post_data_json)


def prompt_of(request):
    """All that a model was told in one request."""
    return "\n".join(message["content"] for message in request["messages"])
