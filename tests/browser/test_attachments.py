import base64

from playwright.sync_api import expect

from tests.browser.chat_page import prompt_of
from tests.support.attachments import pdf_of, screenshot

SOURCE = "name = 'Zoë, Café'\r\nprint(name)\r\n"
TRANSFER = """([type, name, data, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))], name));
    if (text) transfer.setData("text/plain", text);
    const options = {dataTransfer: transfer, clipboardData: transfer, bubbles: true, cancelable: true};
    const event = type === "drop" ? new DragEvent(type, options) : new ClipboardEvent(type, options);
    return document.querySelector("#message").dispatchEvent(event);
}"""
HAS_LOADED = "image => image.decode().then(() => image.naturalWidth)"


def attach(chat, files):
    with chat.page.expect_file_chooser() as chooser:
        chat.button("Attach files").click()
    chooser.value.set_files(
        [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    )


def transfer(chat, how, name, content, text=""):
    """Drop or paste. Returns whether it was left to the browser."""
    return chat.page.evaluate(TRANSFER, [how, name, base64.b64encode(content).decode(), text])


def chips(chat, within="#attachments"):
    return chat.page.locator(f"{within} summary .attachment-name")


def test_files_become_chips_that_outlast_a_reload_and_an_edit(chat, llm):
    attach(chat, {"my a.py": SOURCE.encode("cp1252"), "b.py": SOURCE.encode("utf-16")})
    transfer(chat, "drop", "README.md", b"```sh\nls\n```")
    names = ["my a.py", "b.py", "README.md"]
    expect(chips(chat)).to_have_text(names)
    chat.box.fill("Why?")
    chat.reload()
    expect(chips(chat)).to_have_text(names)
    expect(chat.box).to_have_value("Why?")
    chips(chat).first.click()
    expect(chat.page.locator("#attachments pre:visible")).to_have_text("name = 'Zoë, Café' print(name)")
    chat.button("Remove b.py").click()
    chat.ask("Why?")
    expect(chips(chat)).to_have_count(0)
    assert prompt_of(llm.requests[-1]).count("name = 'Zoë, Café'\nprint(name)") == 1
    chat.reload()
    expect(chat.questions).to_have_text("Why?")
    expect(chips(chat, ".question")).to_have_text(["my a.py", "README.md"])
    chat.button("Edit the question").click()
    expect(chat.page.get_by_role("textbox", name="Your question")).to_have_value("Why?")
    chat.button("Remove README.md").click()
    chat.button("Resend").click()
    expect(chips(chat, ".question")).to_have_text(["my a.py"])


def test_a_file_that_cannot_be_used_gets_its_reason_and_the_others_stay(chat):
    attach(chat, {"b.py": b"", "shot.png": screenshot(), "d.c": b"int x;"})
    expect(chips(chat)).to_have_text(["d.c"])
    for reason in ("b.py: This file has no text", "shot.png: This server's model cannot see pictures. Paste"):
        expect(chat.banner).to_contain_text(reason)


def test_pages_can_be_chosen_and_a_message_may_be_only_a_file(chat, llm):
    attach(chat, {"hw.pdf": pdf_of("The first task is about sorting.", "The second task is about primes.")})
    chips(chat).click()
    chat.page.get_by_label("First page").fill("2")
    chat.page.keyboard.press("Enter")
    expect(chat.page.locator("#attachments summary")).to_have_text("hw.pdf PDF, page 2 of 2")
    chat.ask("")
    assert "[page 2]\nThe second task" in prompt_of(llm.requests[-1])
    assert "sorting" not in prompt_of(llm.requests[-1])


def test_a_memory_is_reworded_around_its_chips(chat):
    attach(chat, {"a.py": b"x = 1", "b.py": b"y = 2"})
    expect(chips(chat)).to_have_count(2)
    chat.ask("Why?")
    [stored] = chat.api("GET", "export")["exchanges"]
    chat.page.goto(f"{chat.url}/memory?open={stored['id']}")
    chat.button("Reword").click()
    expect(chat.page.get_by_label("Your question")).to_have_value("Why?")
    chat.page.get_by_label("Your question").fill("How?")
    chat.button("Remove a.py").click()
    chat.button("Save").click()
    expect(chips(chat, ".detail-question")).to_have_text(["b.py"])
    assert chat.stored_questions() == ["How?\n\nb.py:\n```py attached: 1 line\ny = 2\n```"]


def test_a_pasted_screenshot_outlasts_a_failure_and_a_reload_and_leaves_the_browser_once_stored(
    open_chat, start_server, llm
):
    chat = open_chat(start_server(MENO_LLM_SEES_PICTURES="true").url)
    assert transfer(chat, "paste", "image.png", screenshot(), text="1\t2")
    assert not transfer(chat, "paste", "image.png", screenshot())
    expect(chips(chat)).to_have_text(["image.png"])
    chat.page.route("**/api/chat", lambda route: route.abort(), times=1)
    chat.send("What is this?")
    expect(chat.banner).to_contain_text("your draft is kept")
    chat.reload()
    expect(chips(chat)).to_have_text(["image.png"])
    chat.ask("What is this?")
    assert [media_type for media_type, _ in llm.pictures[-1]] == ["image/png"]
    chat.reload()
    assert chat.page.locator(".question summary img").evaluate(HAS_LOADED) == 64
    assert "iVBOR" not in chat.web_storage()

    chat.button("Incognito").click()
    expect(chat.questions).to_have_count(0)
    transfer(chat, "paste", "image.png", screenshot(colour="red"))
    expect(chips(chat)).to_have_count(1)
    for count, words in enumerate(("", "And now?"), 1):
        assert "iVBOR" not in chat.web_storage()
        chat.send(words)
        expect(chat.page.locator(".unsaved:visible")).to_have_count(count)
        assert len(llm.pictures[-1]) == 1
    assert chat.page.locator(".question summary img").evaluate(HAS_LOADED) == 64
