"""Where Pyodide is served from."""

import json

import pytest

from meno.web.app import create_app
from meno.web.routes import runner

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


def test_the_cdn_and_the_package_are_pinned_to_one_version():
    wanted = json.loads((runner.CHECKOUT / "package.json").read_text())["dependencies"]["pyodide"]
    locked = json.loads((runner.CHECKOUT / "package-lock.json").read_text())["packages"]
    assert wanted == locked["node_modules/pyodide"]["version"] == runner.PYODIDE_VERSION
    assert not any("resolved" in package for package in locked.values())


def test_a_local_install_is_cacheable_and_not_rate_limited(install, open_service):
    client = create_app(open_service(rate_limits=True, address_rate="3/hour")).test_client()
    for _ in range(5):
        with client.get(f"{FILES}pyodide.mjs") as response:
            assert (response.status_code, response.cache_control.public) == (200, True)
    assert client.get(f"{FILES}console.html").status_code == 404
    assert "https:" not in client.get("/").headers["Content-Security-Policy"]


def test_without_the_pinned_install_only_the_chat_page_may_fetch_from_the_cdn(install, app):
    (install / "package.json").write_text('{"version": "0.1.0"}')
    client = app.test_client()
    chat = client.get("/")
    assert f'data-pyodide="{runner.PYODIDE_CDN}"' in chat.text
    assert f"connect-src 'self' {runner.PYODIDE_CDN};" in chat.headers["Content-Security-Policy"]
    for path in ("/memory", "/runner/sandbox"):
        assert "https:" not in client.get(path).headers["Content-Security-Policy"]


def test_a_chosen_directory_never_falls_back_to_the_cdn(install, open_service, tmp_path):
    client = create_app(open_service(pyodide_dir=tmp_path / "mistyped")).test_client()
    assert f'data-pyodide="{FILES}"' in client.get("/").text
    assert client.get(f"{FILES}pyodide.mjs").status_code == 404
