import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.chat_page import ChatPage
from tests.browser.profiles import Profiles
from tests.support.needs import program

PATIENCE_MS = 20_000
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    # Pages and programs end before optimised code would repay its compiling.
    "--js-flags=--liftoff-only --max-optimized-bytecode-size=0",
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    "--no-proxy-server",
    # Browsers trust loopback as they do HTTPS; under this name it is ordinary plain HTTP.
    "--host-resolver-rules=MAP meno.test 127.0.0.1",
]


# Not session-wide: Playwright keeps an event loop running in this thread, which other tests would trip over.
@pytest.fixture(scope="package")
def browser():
    # The same engine without the windows, which cost the full browser seconds for each profile.
    executable = shutil.which("chromium-headless-shell") or program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="package")
def profiles(browser, live_server):
    return Profiles(browser, live_server.url)


@pytest.fixture
def open_chat(profiles, live_server, llm):
    """Opens the page in an empty profile. A script error or a breach of the CSP fails the test."""
    faults = []

    def note_error(event):
        faults.append(event.error)

    def note_breach(message):
        # Chromium itself, from no line of ours, tries to colour what is typed over a word in CodeMirror.
        is_browsers = message.text.startswith("Applying inline style") and not message.location["lineNumber"]
        if "Content Security Policy" in message.text and not is_browsers:
            faults.append(message.text)

    def open_chat(url=live_server.url, prepare=None, **options):
        page = undo.enter_context(profiles.page(url, options))
        page.context.set_default_timeout(PATIENCE_MS)
        for event, listener in (("weberror", note_error), ("console", note_breach)):
            page.context.on(event, listener)
            listeners.callback(page.context.remove_listener, event, listener)
        if prepare:
            prepare(page)
        return ChatPage(page, url)

    with ExitStack() as listeners, ExitStack() as undo:
        yield open_chat
    assert faults == []


@pytest.fixture
def chat(open_chat):
    return open_chat()
