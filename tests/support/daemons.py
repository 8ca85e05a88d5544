"""Real PostgreSQL, Redis and Chroma servers, each on a loopback port of its own."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import requests

from tests.support.needs import missing, program
from tests.support.nginx import listening
from tests.support.server import eventually, free_port


def _is_still(process):
    with suppress(psutil.NoSuchProcess):
        threads = (psutil.Process(thread.id).status() for thread in process.threads())
        return all(status in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE) for status in threads)
    return True


class Daemon:
    """A context manager. Between `kill` and `start`, its port and its files stay the same."""

    user = None

    def __init__(self):
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="meno-daemon-"))
        try:
            self.prepare()
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def prepare(self):
        pass

    def ready(self):
        return listening(self.port)

    def run(self, command):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, user=self.user)

    def start(self):
        self.process = self.run(self.command())
        eventually(lambda: self.process.poll() is not None or self.ready(), 120)
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def signal(self, number):
        """To it and its children: SIGSTOP makes a server that accepts connections and never answers."""
        if self.process is None or self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        family = [parent, *parent.children(recursive=True)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)
        if number == signal.SIGSTOP:
            # Each thread stops in its own time, and could answer one more request before it does.
            eventually(lambda: all(map(_is_still, family)))
        return family

    def kill(self):
        if family := self.signal(signal.SIGKILL):
            self.process.wait()
            psutil.wait_procs(family[1:], timeout=1)


class Postgres(Daemon):
    def prepare(self):
        self.bin = Path(program("initdb")).resolve().parent
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            self.user = pwd.getpwnam("nobody").pw_uid
            os.chown(self.folder, self.user, -1)
        options = ["--username=meno", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        # A linguistic order, as hosted databases have, and unlike SQLite's.
        order = ["--locale-provider=icu", "--icu-locale=en-US"]
        made = self.run([self.bin / "initdb", "data", *options, *order]).wait()
        assert made == 0, (self.folder / "log").read_text()

    def command(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        # Killing a process leaves the kernel's cache intact, so no test needs the disk to be waited for.
        options = ["--dynamic_shared_memory_type=mmap", "--fsync=off", "--full_page_writes=off"]
        return [self.bin / "postgres", "-D", "data", *where, *options]

    def url_of(self, database):
        return f"postgresql://meno@127.0.0.1:{self.port}/{database}"

    def ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url_of("postgres")):
            return True

    def new_database(self, *, pgvector=False):
        """The URL of an empty one. With `pgvector`, the extension must be there to be created."""
        name = f"meno_{secrets.token_hex(6)}"
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            offered = connection.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")
            if pgvector and not offered.fetchone():
                missing("this PostgreSQL has no pgvector")
            connection.execute(f"CREATE DATABASE {name}")
        return self.url_of(name)

    def copy_of(self, url):
        name = f"meno_{secrets.token_hex(6)}"
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {url.rpartition('/')[2]}")
        return self.url_of(name)

    def drop(self, url):
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


class Redis(Daemon):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class ChromaServer(Daemon):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def command(self):
        chroma = Path(sys.executable).with_name("chroma")
        return [chroma, "run", "--path", "data", "--host", "127.0.0.1", "--port", str(self.port)]

    def ready(self):
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/api/v2/heartbeat", timeout=2).ok
