"""Puts the workspace's files on Pyodide's disk, and finds those that a program wrote."""

import base64

# One more byte than the page takes, so that it is the page that says a file is too large.
_MOST_BYTES = 5_000_001


def lay_out(home, files):
    """Returns the bytes of each file, by its name."""
    given = {}
    for file in files:
        name, text = file["name"], file["text"]
        given[name] = base64.b64decode(text) if file.get("isBinary") else text.encode(errors="replace")
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(given[name])
    return given


def changed(home, given):
    """Yields the name and text of each new or changed file, and whether that text is base64."""
    for path in sorted(home.rglob("*")):
        name = path.relative_to(home).as_posix()
        # Libraries keep their caches in hidden folders.
        if not path.is_file() or "/." in f"/{name}" or "__pycache__" in name:
            continue
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES)
        if content == given.get(name):
            continue
        text = content.decode(errors="replace")
        is_binary = "\0" in text or text.encode() != content
        yield name, base64.b64encode(content).decode() if is_binary else text, is_binary
