"""A throwaway Meno store for a benchmark."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from meno.accounts.sessions import Sessions
from meno.indexes.chroma.embedded import EmbeddedChroma
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.memory.curriculum import Curriculum
from meno.memory.system import Memory
from meno.search.embedding import Embedder
from meno.settings.stores import default_open_partitions
from meno.transfer.importing import import_file
from meno.transfer.records import ImportFile


@contextmanager
def open_memory(embedder: Embedder, directory: Path | None = None) -> Iterator[Memory]:
    with ExitStack() as stack:
        directory = directory or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        directory.mkdir(parents=True, exist_ok=True)
        ledger = SqliteLedger(directory, keep=directory)
        stack.callback(ledger.close)
        index = EmbeddedChroma(directory, default_open_partitions())
        memory = Memory(ledger, embedder, [index], Curriculum.load())
        stack.callback(memory.close)
        yield memory


def learner_with(memory: Memory, records: Sequence[dict[str, Any]]) -> str:
    learner = Sessions(memory.ledger).new_guest().learner_id
    for _ in import_file(memory.store, learner, ImportFile.model_validate({"exchanges": records})):
        pass
    return learner
