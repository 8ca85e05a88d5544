"""From the settings to an index. An engine's package is imported only if it is chosen."""

from collections.abc import Sequence
from pathlib import Path

from meno.core.errors import SetupError
from meno.indexes.chroma.files import ChromaFiles
from meno.indexes.local_files import FOLDERS, remove
from meno.indexes.protocol import Index
from meno.runtime.extras import how_to_install
from meno.settings.stores import IndexChoice, IndexKind

_NEEDS_URL: dict[IndexKind, str] = {
    "pgvector": "postgresql://user:password@host/meno, or set MENO_DATABASE_URL",
    "dashvector": "the cluster's endpoint",
}
_NEEDS_KEY = ("chroma-cloud", "dashvector")
_EXTRAS = ("pgvector", "sqlite-vec", "qdrant", "dashvector")


def _check(choice: IndexChoice) -> None:
    setting, kind = choice.setting, choice.kind
    if not choice.url and kind in _NEEDS_URL:
        raise SetupError(f"{setting}_URL: {kind} needs one. Set it to {_NEEDS_URL[kind]}.")
    if choice.url and kind == "sqlite-vec":
        raise SetupError(
            f"{setting}_URL: sqlite-vec is a file in the data directory, and has none. Unset it."
        )
    if not choice.key and kind in _NEEDS_KEY:
        raise SetupError(f"{setting}_KEY: {kind} needs one. Set it to your API key.")
    if choice.key and kind == "pgvector":
        raise SetupError(f"{setting}_KEY: pgvector takes its password in {setting}_URL. Unset the key.")
    if choice.key and choice.local:
        server = "" if kind == "sqlite-vec" else f", or set {setting}_URL to use a server"
        raise SetupError(f"{setting}_KEY: {kind} in the data directory needs no key. Unset it{server}.")
    # An HTTP library would refuse such a header, and quote it.
    if choice.key and not (choice.key.isascii() and choice.key.isprintable()):
        raise SetupError(f"{setting}_KEY: it holds a character that no key has. Copy it again.")


def _construct(choice: IndexChoice) -> Index:
    match choice.kind:
        case "chroma" if choice.local:
            from meno.indexes.chroma.embedded import EmbeddedChroma

            return EmbeddedChroma(choice.directory, choice.open_partitions)
        case "chroma":
            from meno.indexes.chroma.server import ChromaServer

            return ChromaServer(choice)
        case "chroma-cloud":
            from meno.indexes.chroma.cloud import ChromaCloud

            return ChromaCloud(choice)
        case "pgvector":
            from meno.indexes.pgvector.index import Pgvector

            return Pgvector(choice)
        case "sqlite-vec":
            from meno.indexes.sqlite_vec import SqliteVec

            return SqliteVec(choice)
        case "qdrant" if choice.local:
            from meno.indexes.qdrant.local import QdrantLocal

            return QdrantLocal(choice)
        case "qdrant":
            from meno.indexes.qdrant.server import QdrantServer

            return QdrantServer(choice)
        case "dashvector":
            from meno.indexes.dashvector.index import DashVector

            return DashVector(choice)


def build_index(choice: IndexChoice) -> Index:
    """Not yet open, and without a call to any server. Raises `SetupError` for a setting that cannot work."""
    _check(choice)
    try:
        return _construct(choice)
    except ModuleNotFoundError as error:
        if choice.kind not in _EXTRAS:
            raise
        raise SetupError(
            f"{choice.setting}: {choice.kind} needs the package {error.name}, which is not installed. "
            f"Run: {how_to_install(choice.kind)}"
        ) from None


def discard_unused(directory: Path, choices: Sequence[IndexChoice]) -> None:
    """An index that follows the ledger no more would keep the vectors of exchanges deleted later."""
    if not directory.is_dir():
        return
    kept = {choice.kind for choice in choices if choice.local}
    if "chroma" not in kept:
        files = ChromaFiles(directory)
        files.set_aside()
        files.discard_set_aside()
    for kind, folder in FOLDERS.items():
        if kind not in kept:
            remove(directory / folder)
