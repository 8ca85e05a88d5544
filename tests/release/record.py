"""Has a release write its fixtures, into a folder here that is named after its commit.

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE/api python -m tests.release.record

It needs `tar`, `initdb` and `pg_dump`. The tests find the new folder by themselves.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import meno
from meno.service import Service
from meno.settings import Settings
from tests.release.history import erase_some, live_through
from tests.release.surface import ADMIN_TOKEN, surface_of
from tests.support.daemons import Postgres
from tests.support.learner import Learner
from tests.support.scripted_llm import ScriptedLLM
from tests.support.server import Server, clean_environment, eventually


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def record_data(out, scratch, llm):
    # Chroma writes out memory that it never filled. This has glibc hand out zeros instead of leftovers.
    server = Server(scratch, llm, MALLOC_PERTURB_=255)
    new_learner = partial(Learner, server.url)
    command = partial(run, sys.executable, "-m", "meno", cwd=scratch, env=clean_environment(**server.env))
    tar = partial(
        run, "tar", "--owner=0", "--group=0", "--numeric-owner", "-C", scratch, "chroma_memory", "-czf"
    )
    try:
        server.start()
        keys = live_through(new_learner, llm)
        eventually(lambda: server.stats()["index"]["backlog"] == 0)
        server.stop()
        tar(out / "directory.tar.gz")
        server.start()
        snapshot = (server.data_dir / "ledger.snapshot").read_bytes()
        erase_some(new_learner, keys)
        eventually(lambda: server.stats()["index"]["backlog"] == 0)
        tar(out / "live.tar.gz")
        if (server.data_dir / "ledger.snapshot").read_bytes() != snapshot:
            sys.exit("The live tar must hold a snapshot from before the erasures. Run this again.")
        command("backup", out / "backup.tar.gz")
        (out / "export.json").write_text(new_learner(keys["session"]).request("GET", "/api/export").text)
    finally:
        server.stop()
    (out / "keys.json").write_text(json.dumps(keys, indent=1) + "\n")
    with Postgres() as postgres:
        command("migrate", "--to", url := postgres.new_database())
        dump = run(postgres.bin / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url)
    # Without psql's own commands, comments and the settings of one version of PostgreSQL.
    left_out = ("\\restrict", "\\unrestrict", "--", "SET ", "SELECT pg_catalog.set_config")
    blocks = (block.strip() for block in dump.split("\n\n"))
    (out / "postgres.sql").write_text(
        "\n\n".join(b for b in blocks if b and not b.startswith(left_out)) + "\n"
    )


def record_surface(out, scratch, llm):
    usual = {"llm_base_url": llm.base_url, "llm_model": "scripted", "rate_limits": False}
    settings = Settings(_env_file=None, data_dir=scratch / "surface", admin_token=ADMIN_TOKEN, **usual)
    with closing(Service(settings)) as service:
        lines = json.dumps(surface_of(service, llm), indent=0)
    (out / "surface.json.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))


if __name__ == "__main__":
    commit = run("git", "rev-parse", "--short=7", "HEAD", cwd=Path(meno.__file__).parent).strip()
    (folder := Path(__file__).absolute().with_name(commit)).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary, ScriptedLLM() as model:
        record_data(folder, Path(temporary), model)
        record_surface(folder, Path(temporary), model)
