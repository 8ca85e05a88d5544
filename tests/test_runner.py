"""Where Pyodide and CodeMirror are served from."""

import json
import re
import subprocess

import pytest

from meno.web.app import create_app
from meno.web.libraries import MODULES, NPM_CDN, PYODIDE
from meno.web.routes import runner
from tests.support.needs import missing, program

FILES = f"/runner/pyodide/{runner.PYODIDE_VERSION}/"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """An install in the working directory, and none in the checkout."""
    directory = tmp_path / "node_modules" / "pyodide"
    directory.mkdir(parents=True)
    (directory / "package.json").write_text(json.dumps({"version": runner.PYODIDE_VERSION}))
    for name in ("pyodide.mjs", "console.html"):
        (directory / name).write_text(name)
    monkeypatch.setattr(runner, "CHECKOUT", tmp_path / "elsewhere")
    monkeypatch.chdir(tmp_path)
    return directory


def import_map(page):
    return json.loads(re.search(r'<script type="importmap">(.*?)</script>', page.text)[1])


def test_the_pins_are_those_of_the_lock_file():
    locked = json.loads((runner.CHECKOUT / "package-lock.json").read_text())["packages"]
    needed = {path: package["version"] for path, package in locked.items() if path and not package.get("dev")}
    for library in (PYODIDE, *MODULES):
        assert needed[f"node_modules/{library.name}"] == library.version, "run npm run pin"
    assert all(re.fullmatch(r"[\d.]+", version) for version in locked[""]["dependencies"].values())
    assert not any("resolved" in package for package in locked.values())


def test_the_hashes_are_those_of_the_installed_files():
    if not (runner.CHECKOUT / "node_modules/@codemirror").exists():
        missing("CodeMirror is not installed: run npm ci")
    fresh = subprocess.check_output([program("node"), runner.CHECKOUT / "scripts/pin-libraries.mjs"])
    assert json.loads(fresh) == json.loads((runner.CHECKOUT / "api/meno/web/libraries.json").read_text())


def test_an_installed_module_is_served_and_nothing_else_of_its_package(install, app):
    library = MODULES[0]
    (file,) = library.files
    folder = install.parent / library.name
    (folder / file).parent.mkdir(parents=True)
    (folder / file).write_text("export {}")
    (folder / "package.json").write_text(json.dumps({"version": library.version}))
    client = app.test_client()
    found = import_map(client.get("/"))
    address = found["imports"].pop(library.name)
    with client.get(address) as response:
        assert (response.text, response.mimetype) == ("export {}", "text/javascript")
    assert client.get(address.replace(file, "package.json")).status_code == 404
    assert all(other.startswith(NPM_CDN) and found["integrity"][other] for other in found["imports"].values())


def test_a_local_install_is_cacheable_and_not_rate_limited(install, open_service):
    client = create_app(open_service(rate_limits=True, address_rate="3/hour")).test_client()
    for _ in range(5):
        with client.get(f"{FILES}pyodide.mjs") as response:
            assert (response.status_code, response.cache_control.public) == (200, True)
    assert client.get(f"{FILES}console.html").status_code == 404
    assert f"connect-src 'self' {runner.PACKAGES_CDN};" in client.get("/").headers["Content-Security-Policy"]


def test_without_the_pinned_install_only_the_chat_page_may_fetch_from_the_cdn(install, app):
    (install / "package.json").write_text('{"version": "0.1.0"}')
    client = app.test_client()
    chat = client.get("/")
    assert f'data-pyodide="{runner.PYODIDE_CDN}"' in chat.text
    assert (
        f"connect-src 'self' {runner.PYODIDE_CDN} {runner.PACKAGES_CDN};"
        in chat.headers["Content-Security-Policy"]
    )
    for path in ("/memory", "/runner/sandbox"):
        assert "https:" not in client.get(path).headers["Content-Security-Policy"]


def test_a_chosen_directory_never_falls_back_to_the_cdn(install, open_service, tmp_path):
    client = create_app(open_service(pyodide_dir=tmp_path / "mistyped")).test_client()
    chat = client.get("/")
    assert f'data-pyodide="{FILES}" data-packages="{FILES}"' in chat.text
    assert "https:" not in chat.headers["Content-Security-Policy"]
    assert import_map(chat)["imports"] == {}
    assert client.get(f"{FILES}pyodide.mjs").status_code == 404
