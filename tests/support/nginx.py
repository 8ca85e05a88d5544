"""Real nginx as a reverse proxy, with its default buffering."""

import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.needs import program
from tests.support.server import eventually, free_port

_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    upstream meno {{ {servers} }}
    server {{
        listen 127.0.0.1:{port};
        location / {{ proxy_pass http://meno; {directives} }}
    }}
}}
"""


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx_in_front_of(*ports, directives=""):
    nginx, port = program("nginx"), free_port()
    servers = " ".join(f"server 127.0.0.1:{upstream};" for upstream in ports)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(
            _CONFIG.format(port=port, servers=servers, directives=directives)
        )
        process = subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])
        try:
            eventually(lambda: listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait()
