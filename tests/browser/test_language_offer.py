import pytest
from playwright.sync_api import expect

QUERY = "why no rows\nSELECT name FROM students WHERE grade = NULL;"


def test_one_click_switches_the_language_before_the_message_is_filed(chat):
    chat.send(QUERY)
    expect(chat.button("Switch to SQL and send")).to_be_focused()
    expect(chat.box).to_have_value(QUERY)
    assert chat.sent == []
    chat.button("Switch to SQL and send").click()
    expect(chat.saved).to_have_count(1)
    expect(chat.language).to_have_value("sql")
    assert [exchange["language"] for exchange in chat.api("GET", "export")["exchanges"]] == ["sql"]


@pytest.mark.parametrize("incognito", [False, True])
def test_declining_is_remembered_for_the_conversation(chat, incognito):
    if incognito:
        chat.button("Incognito").click()
    chat.send(QUERY)
    chat.button("Keep Python").click()
    expect(chat.button("Regenerate the reply")).to_be_visible()
    if not incognito:
        chat.reload()
    chat.send("select * from orders;")
    expect(chat.questions).to_have_count(2)
    chat.wait_until(lambda: len(chat.sent) == 2)
    assert [body["language"] for body in chat.sent] == ["python", "python"]
