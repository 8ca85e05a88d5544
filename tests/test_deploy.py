"""The Procfile's and the Dockerfile's own commands, in an empty environment with Railway's variables."""

import json
import os
import pwd
import re
import shlex
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import requests
from huggingface_hub.constants import HF_HUB_CACHE

from meno.indexes.chroma.files import ChromaFiles
from meno.ledger.sqlite.files import LEDGER_FILE
from meno.search.embedding import ONNX_REPOSITORY
from tests.support.learner import Learner, events_of
from tests.support.needs import missing
from tests.support.nginx import nginx_in_front_of
from tests.support.scripted_llm import Reply
from tests.support.server import Server, eventually

ROOT = Path(__file__).parents[1]
EDGE = "proxy_set_header Host $http_host;"
ADMIN = {"Authorization": "Bearer the-operators-token"}


def procfile():
    (command,) = re.findall(r"^web: (.+)$", (ROOT / "Procfile").read_text(), re.M)
    return ["/bin/sh", "-c", command], {}


def dockerfile():
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    pairs = (
        pair.split("=", 1) for line in re.findall(r"^ENV (.+)$", text, re.M) for pair in shlex.split(line)
    )
    # Build arguments are left at their default, which is empty.
    variables = {name: value for name, value in pairs if not value.startswith("$")}
    (command,) = re.findall(r"^CMD (.+)$", text, re.M)
    # What only a real image holds: its user, its model cache and its installed package.
    instead = {"MENO_RUN_AS": None, "MENO_CACHE_DIR": None, "HF_HOME": None, "PYTHONPATH": ROOT / "api"}
    return json.loads(command), variables | instead


class Container(Server):
    """Inherits no variable at all. Railway's make it listen on every address; tests use loopback."""

    def __init__(self, folder, llm, recipe, **changes):
        super().__init__(folder, llm)
        self.volume = self.folder / "volume"
        self.volume.mkdir(exist_ok=True)
        self.data_dir = self.volume / "chroma_memory"
        if not (self.folder / "api").exists():
            (self.folder / "api").symlink_to(ROOT / "api")
        command, of_image = recipe()
        given = {
            "PATH": f"{sysconfig.get_path('scripts')}:/usr/bin:/bin",
            "HOME": self.folder,
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "HF_HUB_OFFLINE": 1,
            "RAILWAY_ENVIRONMENT_NAME": "production",
            "RAILWAY_VOLUME_MOUNT_PATH": self.volume,
            "MENO_DATA_DIR": None,
            "MENO_RATE_LIMITS": None,
        }
        variables = self.env | given | of_image | changes
        pairs = [f"{name}={value}" for name, value in variables.items() if value is not None]
        self.command = ["env", "-i", *pairs, *command]

    def refusal(self):
        assert self.launch().wait(60) == 1
        assert "Traceback" not in self.log
        return self.log

    def closed_cleanly(self):
        """The index is sealed, and the ledger, which closes last, has taken in its log."""
        assert self.process.wait(60) == 0
        log = self.data_dir / f"{LEDGER_FILE}-wal"
        return ChromaFiles(self.data_dir).sealed_files() is not None and not (
            log.exists() and log.stat().st_size
        )


@pytest.fixture
def container(tmp_path, llm, embedder):
    """`embedder` has put the model in the cache, as the image's build does."""
    made = []

    def make(recipe=dockerfile, folder=tmp_path, **changes):
        made.append(Container(folder, llm, recipe, **changes))
        return made[-1]

    yield make
    for one in made:
        if one.process:
            one.kill()


@pytest.fixture(scope="module")
def railway(tmp_path_factory, llm_server, embedder):
    settings = {"MENO_SESSION_RATE": "2/hour", "MENO_ADMIN_TOKEN": "the-operators-token"}
    server = Container(tmp_path_factory.mktemp("railway"), llm_server, dockerfile, **settings)
    try:
        with nginx_in_front_of(server.start().port, directives=EDGE) as server.edge:
            yield server
    finally:
        server.kill()


def new_session(url, address, **headers):
    return requests.post(f"{url}/api/session", headers={"X-Real-IP": address} | headers, timeout=30)


def rest_of(response):
    return events_of(response.content.decode())


def test_the_health_check_passes_on_the_given_port_with_railways_host(railway):
    path = json.loads((ROOT / "railway.json").read_text())["deploy"]["healthcheckPath"]
    answer = requests.get(railway.url + path, headers={"Host": "healthcheck.railway.app"}, timeout=30)
    assert answer.status_code == 200
    sockets = psutil.Process(railway.process.pid).net_connections()
    assert [tuple(one.laddr) for one in sockets if one.status == "LISTEN"] == [("0.0.0.0", railway.port)]


def test_on_railway_each_client_has_its_own_limit_and_a_secure_cookie(railway):
    first, second, third = (new_session(railway.edge, "192.0.2.1") for _ in range(3))
    assert (first.status_code, second.status_code, third.status_code) == (200, 200, 429)
    assert new_session(railway.edge, "192.0.2.2").status_code == 200
    assert "; Secure" in first.headers["Set-Cookie"]


def test_a_silent_model_sends_heartbeats_through_nginx(railway, llm):
    llm.script(Reply("First and never second", hang_after=1))
    ada = Learner(railway.edge, new_session(railway.edge, "192.0.2.3").json()["token"])
    with ada.open_stream("What is a loop?", stream=True) as response:
        lines = response.iter_lines(chunk_size=1)
        assert b"event: delta" in lines
        assert b": " in lines and b": " in lines
    eventually(lambda: llm.cancelled)


def test_the_download_of_a_backup_is_logged(railway):
    assert requests.get(f"{railway.edge}/api/admin/backup", headers=ADMIN, timeout=60).ok
    eventually(lambda: "GET /api/admin/backup" in railway.log, 10)


@pytest.mark.parametrize("trusted", [False, True])
def test_elsewhere_a_proxy_is_believed_only_by_setting(start_server, trusted):
    server = start_server(MENO_TRUST_PROXY=trusted, MENO_RATE_LIMITS="on", MENO_SESSION_RATE="1/hour")
    with nginx_in_front_of(server.port, directives=EDGE) as edge:
        assert "; Secure" not in new_session(edge, "192.0.2.1").headers["Set-Cookie"]
        other = new_session(edge, "192.0.2.2", **{"X-Forwarded-Proto": "https"})
        assert other.status_code == (200 if trusted else 429)
        assert not trusted or "; Secure" in other.headers["Set-Cookie"]
        # Trusted or not, whoever comes through a proxy is not at this machine.
        assert requests.get(f"{edge}/metrics", headers={"X-Real-IP": "192.0.2.1"}).status_code == 401


@pytest.mark.parametrize("recipe", [procfile, dockerfile])
def test_without_a_volume_or_a_key_it_names_what_to_set(container, recipe, tmp_path):
    server = container(recipe, RAILWAY_VOLUME_MOUNT_PATH=None, MENO_LLM_BASE_URL=None, MENO_LLM_MODEL=None)
    refusal = server.refusal()
    assert all(fix in refusal for fix in ("Attach a volume", "MENO_DISPOSABLE_DATA", "ANTHROPIC_API_KEY"))
    assert not (tmp_path / "chroma_memory").exists()


def test_a_data_directory_off_the_volume_is_refused(container, tmp_path):
    assert "inside the volume" in container(MENO_DATA_DIR=tmp_path / "elsewhere").refusal()


def test_a_data_directory_that_would_hold_its_own_backups_is_refused(container, tmp_path):
    assert "MENO_BACKUP_DIR" in container(MENO_DATA_DIR=tmp_path / "volume").refusal()


def test_disposable_data_needs_no_volume(container):
    server = container(RAILWAY_VOLUME_MOUNT_PATH=None, MENO_DISPOSABLE_DATA="true").start()
    assert Learner(server.url).chat("What is a loop?")["reply"]


def test_a_redeploy_finishes_one_reply_stops_another_and_keeps_both(container, llm):
    old = container(procfile, MENO_DRAIN_SECONDS=5).start()
    llm.script(Reply("Never finished", hang_after=1), Reply("This one ends in time", delay=0.3))
    with nginx_in_front_of(old.port, directives=EDGE) as edge:
        ada = Learner(edge)
        endless = ada.open_stream("What is a loop?", stream=True)
        eventually(lambda: llm.active)
        brief = ada.open_stream("What is a list?", stream=True)
        # To the first process only, as a platform sends it.
        old.process.terminate()
        assert [rest_of(reply)[-1][1]["stopped"] for reply in (brief, endless)] == [False, True]
    assert old.closed_cleanly()
    assert not (old.folder / "chroma_memory").exists()

    new = container(dockerfile).start()
    kept = {one["answer"].strip(): one["stopped"] for one in Learner(new.url, ada.token).exchanges()}
    assert kept == {"Never": True, "This one ends in time": False}


def test_idle_connections_do_not_hold_up_the_exit(container):
    # Far longer than this test waits for the exit.
    server = container(MENO_DRAIN_SECONDS=900).start()
    with socket.create_connection(("127.0.0.1", server.port)), requests.Session() as kept_alive:
        # Gunicorn parks a connection that has said nothing for five seconds, as a browser's spare one does.
        with pytest.raises(subprocess.TimeoutExpired):
            server.process.wait(6)
        assert kept_alive.get(f"{server.url}/healthz").ok
        server.process.terminate()
        assert server.closed_cleanly()


def test_a_stalled_upload_does_not_cost_the_clean_close(container):
    server = container(MENO_DRAIN_SECONDS=0).start()
    head = (
        f"Host: meno\r\nAuthorization: Bearer {Learner(server.url).token}\r\nContent-Type: application/json"
    )
    with socket.create_connection(("127.0.0.1", server.port)) as stalled:
        stalled.sendall(f"POST /api/import HTTP/1.1\r\n{head}\r\nContent-Length: 99\r\n\r\n{{".encode())
        eventually(server.answers)
        server.process.terminate()
        assert server.closed_cleanly()


def python_open_to(user, path):
    """A Python in root's home is closed to other users, but the system's can run the same packages."""
    for python in (sys.executable, f"/usr/bin/python{sysconfig.get_python_version()}"):
        try:
            # Started as root and then changing user, as the server does.
            probe = f"import os; os.setuid({user.pw_uid}); import sqlite3, meno.settings"
            subprocess.run([python, "-c", probe], env={"PYTHONPATH": path}, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            continue
        return python
    return missing(f"{user.pw_name} can read no Python with these packages")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can hand a mount to another user")
def test_a_root_owned_mount_is_handed_to_the_unprivileged_user(container):
    nobody, path = pwd.getpwnam("nobody"), f"{ROOT / 'api'}:{sysconfig.get_path('purelib')}"
    python = python_open_to(nobody, path)
    with ExitStack() as stack:
        # Pytest's own folders and the model cache are private to root.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        model = f"models--{ONNX_REPOSITORY.replace('/', '--')}"
        shutil.copytree(Path(HF_HUB_CACHE, model, "snapshots"), folder / "hub" / model / "snapshots")
        shutil.copytree(Path(HF_HUB_CACHE, model, "refs"), folder / "hub" / model / "refs")
        subprocess.run(["chown", "-R", "nobody", folder / "hub"], check=True)
        (folder / "meno").write_text(f"#!{python}\nfrom meno.cli import main\nmain()\n")
        (folder / "meno").chmod(0o755)
        image = {"PATH": folder, "PYTHONPATH": path, "HF_HUB_CACHE": folder / "hub", "MENO_RUN_AS": "nobody"}
        server = container(folder=folder, **image)
        (server.volume / "backups").mkdir()
        (server.volume / "backups" / "uploaded.tar.gz").touch(0o600)
        stack.callback(server.kill)

        assert Learner(server.start().url).chat("What is a loop?")["reply"]
        master = psutil.Process(server.process.pid)
        assert {uid for process in (master, *master.children()) for uid in process.uids()} == {nobody.pw_uid}
        server.stop()
        assert server.closed_cleanly()
        assert {file.stat().st_uid for file in server.volume.rglob("*")} == {nobody.pw_uid}
