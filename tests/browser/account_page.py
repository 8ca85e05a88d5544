"""The account page as a learner uses it."""

PASSWORD = "correct horse"


def visit(chat, tab=""):
    chat.page.goto(f"{chat.url}/account{tab}")
    return chat.page


def submit(page, form, **values):
    for field, value in values.items():
        page.locator(f"#{form}-{field}").fill(value)
    page.keyboard.press("Enter")


def confirm(page, action):
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return download.value.path().read_text()


def as_guest(chat, question):
    chat.api("POST", "session")
    chat.api("POST", "memories", {"question": question, "answer": "Like this."})


def choose_file(page, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import a file").press("Enter")
    chooser.value.set_files({"name": "history.json", "mimeType": "application/json", "buffer": content})
