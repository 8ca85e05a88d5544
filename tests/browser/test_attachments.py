from playwright.sync_api import expect

SOURCE = "name = 'Zoë'\r\nprint(name)\r\n"
DROP = """() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["```sh\\nls\\n```"], "README.md"));
    document.querySelector("#scroller").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def attach(chat, files):
    with chat.page.expect_file_chooser() as chooser:
        chat.button("Attach source files").click()
    chooser.value.set_files(
        [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    )


def test_chosen_and_dropped_files_become_named_fenced_blocks_whatever_their_encoding(chat):
    encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
    chat.box.fill("Why?")
    attach(chat, {f"{encoding}.py": SOURCE.encode(encoding) for encoding in encodings})
    blocks = [f"{encoding}.py:\n```py\nname = 'Zoë'\nprint(name)\n```" for encoding in encodings]
    expect(chat.box).to_have_value("\n\n".join(["Why?", *blocks]) + "\n")
    chat.box.fill("")
    chat.page.evaluate(DROP)
    expect(chat.box).to_have_value("README.md:\n````md\n```sh\nls\n```\n````\n")


def test_binary_empty_and_oversized_files_are_refused_with_the_reason(chat):
    files = {"a.png": b"\x89PNG\r\n\x1a\n\0", "zeros": bytes(64), "b.py": b"", "c.log": b"x" * 50_000}
    attach(chat, files | {"d.c": b"int x;"})
    for reason in ("a.png is not a text", "zeros is not a text", "b.py is empty", "c.log would take"):
        expect(chat.banner).to_contain_text(reason)
    expect(chat.box).to_have_value("d.c:\n```c\nint x;\n```\n")
