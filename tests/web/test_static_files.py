import re

import pytest
from flask import Flask, url_for

from meno.web.static_files import version_static_files


def serving(folder):
    """A client, and the address that a page gives to the script."""
    app = Flask(__name__, static_folder=folder, static_url_path="/static")
    version_static_files(app)
    with app.test_request_context():
        return app.test_client(), url_for("static", filename="js/main.js")


def scripts(folder, imported):
    (folder / "js").mkdir(parents=True)
    (folder / "js/main.js").write_text("import './other.js'")
    (folder / "js/other.js").write_text(imported)
    return folder


@pytest.mark.sqlite_only
def test_all_that_a_page_names_may_be_kept_but_not_the_page_or_a_plain_address(app):
    client = app.test_client()
    page = client.get("/")
    kept = {client.get(path).headers["Cache-Control"] for path in re.findall(r'"(/static/[^"]+)"', page.text)}
    assert (page.headers["Cache-Control"], kept) == ("no-store", {"public, max-age=31536000, immutable"})
    plain = client.get("/static/js/dom.js")
    assert (plain.status_code, plain.headers["Cache-Control"]) == (200, "no-cache")


def test_replicas_agree_on_an_address_and_another_releases_is_served_but_not_kept(tmp_path):
    _, old = serving(scripts(tmp_path / "old", "1"))
    assert serving(scripts(tmp_path / "replica", "1"))[1] == old
    client, new = serving(scripts(tmp_path / "new", "2"))
    assert new != old
    for address, kept in ((new, True), (old, False)):
        other = client.get(address.replace("main", "other"))
        assert (other.text, other.cache_control.immutable) == ("2", kept)


def test_a_change_under_a_running_server_gives_new_addresses(tmp_path):
    client, before = serving(scripts(tmp_path, "1"))
    (tmp_path / "js/added.js").write_text("2")
    with client.application.test_request_context():
        assert url_for("static", filename="js/main.js") != before
