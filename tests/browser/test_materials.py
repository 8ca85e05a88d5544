"""An instructor adds materials in their tab, and a learner follows a search to the page."""

import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import faults_as_shown, need_axe
from tests.documents.files import pdf, shown, zipped
from tests.support.courses import PASSWORD

BOOK = pdf(shown(50, 700, "Preface"), shown(50, 700, "Recursion needs a <b>base case</b>."))


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


@pytest.mark.sqlite_only
def test_from_a_zip_to_the_cited_page(open_chat, live_server, command):
    need_axe()
    chat = open_chat(timezone_id="Asia/Tokyo", reduced_motion="reduce")
    page, name = chat.page, uuid.uuid4().hex
    chat.api("POST", "account", {"name": name, "password": PASSWORD})
    assert command("instructor", name, MENO_DATA_DIR=str(live_server.data_dir)).exit_code == 0
    course = chat.api("POST", "courses", {"title": "Programming 1"})
    tab, rows = f"{chat.url}/courses/{course['id']}/materials", page.locator(".material a")

    page.goto(tab)
    files = {
        "book.pdf": BOOK,
        "exam.md": "# Exam",
        "old.md": "# Old",
        "bad.ipynb": '{"cells": [{"cell_type":',
    }
    with page.expect_file_chooser() as chooser:
        chat.button("Choose files").click()
    chooser.value.set_files(file("week 1.zip", zipped(files)))
    expect(rows).to_have_text(["book.pdf", "exam.md", "old.md"])
    expect(page.locator(".material-upload")).to_contain_text("bad.ipynb: This notebook is damaged")
    chat.button("Edit exam.md").click()
    page.get_by_label("Release on").fill("2099-01-31T09:00")
    assert faults_as_shown(page) == []
    chat.button("Save").click()
    expect(page.get_by_text("Hidden until Jan 31, 2099, 9:00 AM")).to_be_visible()
    assert (
        chat.api("GET", f"courses/{course['id']}/materials")["materials"][1]["release_at"]
        == "2099-01-31T00:00:00Z"
    )
    chat.button("Delete old.md").click()
    chat.button("Delete").click()
    expect(rows).to_have_count(2)

    chat.api("POST", "session")
    chat.api("POST", "courses/join", {"code": course["join_code"]})
    page.goto(tab)
    expect(rows).to_have_text(["book.pdf"])
    expect(chat.button("Choose files")).to_be_hidden()
    page.get_by_role("searchbox", name="A question").fill("when does recursion stop?")
    chat.button("Search").click()
    page.locator(".material-result a").first.click()
    expect(page.locator("#cited")).to_contain_text("Recursion needs a <b>base case</b>.")
    expect(page.locator("#cited")).to_be_focused()
    assert page.locator("#cited a").get_attribute("href").endswith("/file#page=2")
    assert faults_as_shown(page) == []
