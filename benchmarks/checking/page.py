"""The real chat page of a real server."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.browser.chat_page import ChatPage
from tests.support.server import COLD_START, Server


@contextmanager
def chat_page(llm: object = None, **settings: object) -> Iterator[ChatPage]:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(folder, llm, COLD_START, **settings).start()
        try:
            executable = shutil.which("chromium-headless-shell") or shutil.which("chromium")
            # The page's own animations would take a core's time from the model.
            browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
            yield ChatPage(browser.new_page(reduced_motion="reduce"), server.url)
        finally:
            server.stop()
