import re

import pytest
from playwright.sync_api import expect

from tests.support.learner import Learner
from tests.support.server import Server

TOKEN = "the-operators-token"


@pytest.fixture(scope="module")
def guarded_server(tmp_path_factory, llm_server):
    server = Server(tmp_path_factory.mktemp("guarded"), llm_server, MENO_ADMIN_TOKEN=TOKEN).start()
    yield server
    server.kill()


@pytest.fixture
def page(browser):
    """A script error or a breach of the CSP fails the test."""
    context, faults = browser.new_context(locale="en-GB", viewport={"width": 375, "height": 700}), []
    context.on("weberror", lambda event: faults.append(event.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield context.new_page()
    context.close()
    assert faults == []


def part(page, name):
    return page.locator(f"[data-part={name}]")


def on_poll(page, answer):
    page.route(
        "**/stats", lambda route: route.fallback() if route.request.is_navigation_request() else answer(route)
    )


def unlock(page, token):
    page.get_by_label("Admin token").fill(token)
    page.get_by_role("button", name="Unlock").click()


def test_an_empty_dashboard_fills_as_learners_chat(page, start_server):
    server = start_server()
    page.goto(f"{server.url}/stats")
    expect(page.get_by_text("No exchanges in the last 30 days")).to_be_visible()
    expect(page.get_by_text("Nothing timed yet")).to_have_count(3)
    expect(page.get_by_label("Admin token")).to_be_hidden()
    expect(part(page, "reflectionModel")).to_have_text("Off")

    ada = Learner(server.url)
    ada.chat("Why does my vector iterator become invalid?", language="cpp")
    ada.chat("How do I loop over a list?", language="a language of my own")

    expect(part(page, "total")).to_have_text("2")
    expect(part(page, "languages").get_by_role("listitem")).to_have_text(["C++1", "Other1"])
    expect(page.get_by_role("img", name=re.compile("Exchanges per day. Highest: [12]"))).to_be_visible()
    expect(page.get_by_text("95th percentile")).to_have_count(3)
    assert not re.search("undefined|NaN|null", page.inner_text("main"))
    assert page.evaluate("document.querySelector('main').scrollWidth") <= 375

    page.get_by_text("Show as a table").click()
    ada.chat("What is a pointer?")
    expect(part(page, "total")).to_have_text("3")
    expect(page.get_by_role("row")).to_have_count(30)
    expect(page.get_by_text("Show as a table")).to_be_focused()


def test_the_token_unlocks_this_tab_and_is_never_in_an_address(page, guarded_server):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{guarded_server.url}/stats")
    expect(part(page, "total")).to_have_text("0")
    expect(part(page, "learners")).to_be_hidden()
    expect(page.get_by_role("button", name="Unlock")).to_be_in_viewport(ratio=1)

    unlock(page, TOKEN)
    expect(part(page, "full")).to_be_visible()
    page.reload()
    expect(part(page, "full")).to_be_visible()
    assert TOKEN not in " ".join(addresses) + page.evaluate("JSON.stringify(localStorage) + document.cookie")

    page.get_by_role("button", name="Forget token").click()
    expect(page.get_by_label("Admin token")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


@pytest.mark.parametrize("token", ["mistaken", "пароль"])
def test_a_wrong_token_is_refused_and_not_kept(page, guarded_server, token):
    page.goto(f"{guarded_server.url}/stats")
    unlock(page, token)
    expect(page.get_by_role("alert")).to_contain_text("not this server's admin token")
    expect(page.get_by_role("status")).to_have_text("Operational")
    assert page.evaluate("sessionStorage.length") == 0


def test_the_last_figures_stay_while_offline_and_it_recovers(page, guarded_server):
    page.goto(f"{guarded_server.url}/stats")
    expect(page.get_by_role("status")).to_have_text("Operational")
    page.context.set_offline(True)
    expect(page.get_by_text("These figures are from")).to_be_visible()
    expect(part(page, "total")).to_have_text("0")
    page.context.set_offline(False)
    expect(page.get_by_role("status")).to_have_text("Operational")
    expect(part(page, "offline")).to_be_hidden()


def test_it_is_loading_until_a_proxys_error_page_arrives(page, guarded_server):
    held = []
    on_poll(page, lambda route: held.append(route))
    with page.expect_request(lambda request: request.resource_type == "fetch"):
        page.goto(f"{guarded_server.url}/stats")
    expect(page.get_by_role("status")).to_have_text("Loading")
    held[0].fulfill(status=502, body="<h1>Bad Gateway</h1>")
    expect(page.get_by_text("The server answered with error 502.")).to_be_visible()


def test_a_degraded_index_is_explained(page, guarded_server):
    on_poll(
        page,
        lambda route: route.fulfill(json={"memory_store": {"total_memories": 1200, "status": "degraded"}}),
    )
    page.goto(f"{guarded_server.url}/stats")
    expect(page.get_by_role("status")).to_have_text("Degraded")
    expect(page.get_by_text("Recall is working without its primary index.")).to_be_visible()
    expect(part(page, "total")).to_have_text("1,200")
