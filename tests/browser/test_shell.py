from playwright.sync_api import expect


def is_dark(page):
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    return int(colour.removeprefix("rgb(").split(",")[0]) < 128


def test_the_theme_follows_the_system_until_the_learner_chooses(open_chat):
    chat = open_chat(color_scheme="dark")
    assert is_dark(chat.page)
    chat.button("Switch to the light theme").click()
    chat.reload()
    assert not is_dark(chat.page)


def test_a_hosted_model_is_named_and_not_called_small(chat):
    note = chat.page.locator("#model-note")
    expect(note).to_contain_text(chat.api("GET", "model")["name"])
    expect(note).not_to_contain_text("built-in")


def test_a_built_in_model_shows_its_progress_and_a_warning(open_chat):
    model = {"name": "Tiny", "built_in": True, "state": "downloading", "detail": "", "progress": 0.4}
    chat = open_chat(prepare=lambda page: page.route("**/api/model", lambda route: route.fulfill(json=model)))
    progress = chat.page.get_by_role("progressbar", name="Downloading the model")
    expect(progress).to_have_js_property("value", 0.4)
    expect(chat.page.locator("#model-note")).to_contain_text(
        "Tiny is a small built-in model and makes mistakes"
    )
    better = chat.page.get_by_text("There is a better built-in model")
    expect(better).to_have_count(0)
    model.update(state="ready", progress=None, advice="Big needs <more> memory.")
    expect(chat.page.locator("#model-banner")).to_be_hidden()
    better.click()
    expect(chat.page.get_by_text("Big needs <more> memory.")).to_be_visible()


def test_the_page_works_when_storage_is_blocked(open_chat):
    blocked = """
        for (const area of ["localStorage", "sessionStorage"])
            Object.defineProperty(window, area, {get() { throw new DOMException("", "SecurityError"); }});
    """
    chat = open_chat(prepare=lambda page: page.add_init_script(blocked))
    chat.ask("What is a list?")
    chat.reload()
    expect(chat.questions).to_have_count(1)


def test_every_control_is_reached_with_the_tab_key(chat, llm):
    llm.script("```python\nprint(1)\n```")
    chat.ask("How do I print?")
    chat.box.fill("Thanks")
    reached = set()
    for _ in range(40):
        chat.page.keyboard.press("Tab")
        reached.add(
            chat.page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText")
        )
    composer = {"Your message", "Tutor", "Programming language", "Difficulty", "Send"}
    assert reached >= composer | {"New conversation", "Conversation", "Copy the code", "Copy the reply"}


def test_a_wrong_address_gets_a_page_that_leads_back(chat):
    assert chat.page.goto(f"{chat.url}/nowhere").status == 404
    chat.page.get_by_role("link", name="Back to the tutor").click()
    expect(chat.welcome).to_be_visible()
