"""The Compose file, as far as it can be checked without a Docker engine."""

import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from meno.ops.deployment import require_fit_to_serve
from meno.settings import Settings
from tests.support.needs import program
from tests.support.server import free_port

ROOT = Path(__file__).parent.parent
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


def test_its_settings_are_fit_for_several_processes_and_name_its_own_services(monkeypatch):
    for name, value in SERVICES["meno"]["environment"].items():
        monkeypatch.setenv(name, re.sub(r"\$\{.*?\}", "0123abcd", value))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    settings = Settings(_env_file=None, workers=2)
    require_fit_to_serve(settings)
    urls = (settings.database_url, settings.index_url, settings.redis_url)
    assert {urlsplit(url.get_secret_value()).hostname for url in urls} == set(SERVICES["meno"]["depends_on"])


def test_only_nginx_can_be_reached_from_outside():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["nginx"]


def test_the_chroma_server_is_of_the_clients_version():
    assert (
        f"chromadb=={SERVICES['chroma']['image'].split(':')[1]}\n" in (ROOT / "requirements.txt").read_text()
    )


def test_nginx_accepts_its_configuration(tmp_path):
    site = (ROOT / "deploy/nginx.conf").read_text().replace("listen 80", f"listen 127.0.0.1:{free_port()}")
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(f"pid pid; events {{}} http {{ access_log off; {folders}\n{site} }}")
    command = [program("nginx"), "-t", "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
