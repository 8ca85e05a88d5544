"""A setting that cannot work is named before any server is called."""

import subprocess
import sys
from pathlib import Path

import pytest

from meno.core.errors import SetupError
from meno.indexes import choose
from meno.indexes.qdrant import local as qdrant_local
from meno.settings.stores import IndexChoice

HTTP, POSTGRES = "http://127.0.0.1:1", "postgresql://127.0.0.1:1/meno"


def build(kind, url=None, key=None):
    return choose.build_index(
        IndexChoice(kind=kind, directory=Path(), url=url, key=key, setting="MENO_MIRROR")
    )


@pytest.mark.parametrize(
    ("kind", "url", "key", "setting"),
    [
        ("pgvector", None, None, "URL"),
        ("pgvector", HTTP, None, "URL"),
        ("pgvector", "postgresql://meno:secret@secret@127.0.0.1/meno", None, "URL"),
        ("pgvector", "postgresql://meno:secret/secret@127.0.0.1/meno", None, "URL"),
        ("pgvector", f"{POSTGRES}?secret=1", None, "URL"),
        ("pgvector", POSTGRES, "secret", "KEY"),
        ("sqlite-vec", HTTP, None, "URL"),
        ("sqlite-vec", None, "secret", "KEY"),
        ("chroma", None, "secret", "KEY"),
        ("chroma", "127.0.0.1:1", None, "URL"),
        ("chroma", "http://meno:1/secret@127.0.0.1/a", None, "URL"),
        ("chroma", f"{HTTP}/tenant", None, "URL"),
        ("chroma", "http://[::1", None, "URL"),
        ("chroma-cloud", None, None, "KEY"),
        ("chroma-cloud", None, "secret\nsecret", "KEY"),
        ("qdrant", None, "secret", "KEY"),
        ("qdrant", f"{HTTP}?api-key=secret", None, "URL"),
        ("qdrant", "http://127.0.0.1:secret", None, "URL"),
        ("dashvector", None, "secret", "URL"),
        ("dashvector", HTTP, None, "KEY"),
        ("dashvector", POSTGRES, "secret", "URL"),
    ],
)
def test_a_missing_malformed_or_needless_setting_is_named(kind, url, key, setting):
    with pytest.raises(SetupError, match=f"^MENO_MIRROR_{setting}: ") as refusal:
        build(kind, url, key)
    assert "secret" not in str(refusal.value)


def test_hosted_services_need_only_what_their_consoles_show():
    assert build("chroma-cloud", key="secret").place == "https://api.trychroma.com"
    assert build("dashvector", "cluster.example", "secret").place == "https://cluster.example"


@pytest.mark.parametrize(
    ("kind", "url", "key", "package"),
    [
        ("pgvector", POSTGRES, None, "pgvector"),
        ("sqlite-vec", None, None, "apsw"),
        ("qdrant", None, None, "qdrant_client"),
        ("qdrant", HTTP, None, "qdrant_client"),
        ("dashvector", HTTP, "secret", "httpx"),
    ],
)
def test_a_missing_extra_is_named_with_its_command(kind, url, key, package, monkeypatch):
    for name in list(sys.modules):
        if name.startswith("meno.indexes."):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(SetupError, match=f"^MENO_MIRROR: .*make install EXTRAS={kind}$"):
        build(kind, url, key)
    monkeypatch.setattr("meno.runtime.extras.__file__", "/venv/lib/site-packages/meno/runtime/extras.py")
    with pytest.raises(SetupError, match=rf"pip install 'meno-tutor\[{kind}\]'$"):
        build(kind, url, key)


def test_a_qdrant_client_that_unpickles_anything_is_refused(monkeypatch):
    monkeypatch.setattr(qdrant_local, "version", lambda _: "1.18.0")
    with pytest.raises(SetupError, match=r"qdrant-client>=1\.21"):
        build("qdrant")


def test_choosing_imports_no_engine():
    code = "import sys, meno.indexes.choose; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"chromadb", "apsw", "qdrant_client", "pgvector", "httpx"} & set(loaded.split())
