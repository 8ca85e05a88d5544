"""School sign-in from another site, with a browser's own rules for cookies, frames and forms."""

import json

from playwright.sync_api import expect

from tests.browser.test_accessibility import AXE, VIOLATIONS
from tests.support.lti_platform import INSTRUCTOR, Platform
from tests.support.openid_provider import openid_provider


def test_a_framed_launch_opens_a_window_and_a_provider_returns_to_the_join_link(open_chat, start_server):
    with Platform() as platform, openid_provider() as provider:
        settings = {f"MENO_{name.upper()}": value for name, value in provider.items()}
        url = start_server(MENO_LTI_PLATFORMS=json.dumps(platform.setting()), **settings).url
        chat = open_chat(url)
        page = chat.page
        chat.api("POST", "session")
        chat.api("POST", "notes", {"text": "I use vim"})

        page.goto(platform.course_page(platform.login_url(url, "grace", [INSTRUCTOR], "Grace Hopper")))
        offer = page.frame_locator("iframe").get_by_role("link", name="Open in a new window")
        expect(offer).to_be_visible()
        page.frame("tool").evaluate(AXE.read_text())
        assert page.frame("tool").evaluate(VIOLATIONS) == []
        with page.context.expect_page() as opened:
            offer.click()
        window = opened.value
        expect(window.get_by_role("heading", name="Programming <1>")).to_be_visible()
        code = window.request.get(window.url.replace("/courses/", "/api/courses/")).json()["join_code"]

        window.goto(f"{url}/account")
        expect(window.get_by_role("heading", name="School sign-in")).to_be_visible()
        expect(window.get_by_role("heading", name="Guest history")).to_be_visible()
        expect(window.locator("#password-form")).to_be_hidden()
        window.close()

        page.context.clear_cookies()
        page.goto(f"{url}/account?next=/join/{code}")
        page.get_by_role("link", name="Sign in with your school").click()
        page.get_by_label("Person").fill(json.dumps({"sub": "1", "name": "Ada"}))
        page.get_by_role("button").click()
        expect(page).to_have_url(f"{url}/join/{code}")
        assert page.request.get(f"{url}/api/me").json()["name"] == "Ada"
