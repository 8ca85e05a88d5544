"""The installed product, used from outside the checkout."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement

from tests.support.attachments import attached, pdf_of
from tests.support.chat_exports import chatgpt, zipped
from tests.support.learner import Learner
from tests.support.needs import program
from tests.support.server import Server

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    subprocess.run([str(part) for part in command], check=True, **options)


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    git, source = program("git"), folder / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "chroma_memory", "backups", "node_modules", "__pycache__"),
    )
    run(git, "init", "-q", cwd=source)
    run(git, "add", ".", cwd=source)
    run(git, "-c", "user.name=Meno", "-c", "user.email=meno@example.org", "commit", "-qm", "Copy", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_serves_the_page_reads_files_and_chats(source, tmp_path, llm):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source(tmp_path))
    assert (site / "meno/pages/templates/chat.html").exists()
    server = Server(tmp_path, llm, command=[site / "bin/meno", "serve"], PYTHONPATH=site).start()
    try:
        page = requests.get(server.url, timeout=30).text
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert assets and all(requests.get(server.url + asset, timeout=30).ok for asset in assets)
        ada = Learner(server.url)
        llm.script("It takes $n^2$ steps.")
        said = ada.chat(attached(ada, "task.pdf", pdf_of("Sort the list."))["text"])
        assert "Sort the list." in llm.requests[-1]["messages"][-1]["content"]
        assert (
            "<msup>"
            in ada.get(f"/api/conversations/{said['conversation_id']}")["exchanges"][0]["answer_html"]
        )
        export = zipped({"conversations.json": [chatgpt("a", "What does zip do?", "It pairs up items.")]})
        assert ada.request("POST", "/api/import/preview", data=export).ok
        assert ada.request("POST", "/api/import", data=export).json()["imported"] == 1
    finally:
        server.stop()


def test_requirements_pin_every_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "requirements.txt").read_text(), re.M))
    for line in project["dependencies"] + project["optional-dependencies"]["sentence-transformers"]:
        wanted = Requirement(line)
        assert pins[wanted.name] in wanted.specifier
    assert not [name for name in pins if name.startswith("nvidia")]
