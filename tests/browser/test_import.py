"""Bringing another assistant's chats through the account page."""

import io
import zipfile

from playwright.sync_api import expect

from tests.browser.account_page import choose_file, visit
from tests.support.chat_exports import ZIP, as_bytes, chatgpt, claude, zipped


class Unseekable(io.BytesIO):
    """`zipfile` then writes each member's sizes after its bytes."""

    def seek(self, *_):
        raise OSError


def test_only_a_zips_conversations_are_sent_and_those_about_programming_are_ticked(chat, monkeypatch):
    dinner = chatgpt("d", "What goes with soup?", "Bread.", title="<b>Dinner</b>")
    members = {
        "photo.png": b"\x89PNG" + bytes(5000),
        "user.json": {"email": "ada@example.org"},
        "conversations-000.json": [dinner, chatgpt("z", *ZIP)],
        "more.zip": zipped(
            {"inner": [claude("r", "Print?", '```rust\nprintln!("")\n```', title="Printing")]}
        ),
    }
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    with zipfile.ZipFile(file := Unseekable(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(as_bytes(content))
    page = visit(chat)
    page.evaluate("""() => {
        const send = fetch;
        window.fetch = (address, options) => ((window.sent = options?.body ?? window.sent), send(address, options));
    }""")
    choose_file(page, file.getvalue())
    expect(page.get_by_role("heading", name="Found 3 conversations from ChatGPT and Claude")).to_be_focused()
    sent = bytes(page.evaluate("async () => [...new Uint8Array(await sent.arrayBuffer())]"))
    assert zipfile.ZipFile(io.BytesIO(sent)).namelist() == ["conversations-000.json", "inner"]
    expect(page.get_by_role("checkbox", name="<b>Dinner</b>")).not_to_be_checked()
    page.get_by_role("checkbox", name="Printing").uncheck()
    page.get_by_role("button", name="Import 1 conversation").click()
    expect(page.get_by_text("Imported 1 exchange.")).to_be_visible()
    (exchange,) = chat.api("GET", "export")["exchanges"]
    assert (exchange["question"], exchange["answer"], exchange["created_at"][:10]) == (*ZIP, "2025-10-09")

    shards = [{"name": f"{n}.json", "mimeType": "", "buffer": as_bytes([chatgpt(n, *ZIP)])} for n in "yz"]
    page.locator("#import [type=file]").set_input_files(shards)
    expect(page.get_by_text("2 of 2 ticked, with 1 new exchange.")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    choose_file(page, file.getvalue()[:-200])
    expect(page.locator("#import > .fault")).to_contain_text("damaged or incomplete")
    choose_file(page, as_bytes(members["user.json"]))
    expect(page.locator("#import > .fault")).to_contain_text("choose the whole zip")
