"""The parts of memory, wired together."""

import logging
import math
import time
from collections.abc import Sequence

from meno.indexes.protocol import Index
from meno.indexes.sync.indexing import Indexing
from meno.ledger.database import Ledger
from meno.ledger.peers import NoPeers, Peers
from meno.ledger.queries import encodings
from meno.memory.curriculum import Curriculum
from meno.memory.history import History
from meno.memory.library import Library
from meno.memory.notes.notebook import Notebook
from meno.memory.recall.search import Recall
from meno.memory.store import Store
from meno.memory.wording.small_talk import SmallTalk
from meno.runtime.background import Background
from meno.search.embedding import Embedder

log = logging.getLogger(__name__)

# A pass over the outbox costs about 7 ms, for one exchange or for ten. Recall does not wait for it.
_SECONDS_BETWEEN_WAKINGS = 1.0


class Memory:
    """Complete as soon as it is built. `start` sets the indexes following the ledger in the background."""

    def __init__(
        self,
        ledger: Ledger,
        embedder: Embedder,
        indexes: Sequence[Index],
        curriculum: Curriculum,
        peers: Peers | None = None,
    ) -> None:
        """`indexes` are the primary, then any mirror."""
        small_talk = SmallTalk(embedder)
        self.ledger = ledger
        self.embedder = embedder
        self.curriculum = curriculum
        self.indexing = Indexing(ledger, indexes, embedder.model, peers or NoPeers())
        self._woken_at = -math.inf
        self.store = Store(ledger, embedder, small_talk, curriculum, self._changed)
        self.recall = Recall(ledger, embedder, self.indexing.followers, small_talk)
        self.history = History(ledger)
        self.library = Library(ledger, self.recall)
        self.notebook = Notebook(ledger)
        self._background = Background("reembedding", self._reembed, rest_seconds=10)
        self.reembedding = self._has_other_vectors()
        if self.reembedding:
            log.warning("The embedding model is now %s; embedding older exchanges again", embedder.model)

    @property
    def healthy(self) -> bool:
        return self.indexing.followers[0].state == "ready" and not self.reembedding

    def _changed(self) -> None:
        """Changes in quick succession are left to the indexes' next regular pass, which takes them together."""
        if (moment := time.monotonic()) - self._woken_at >= _SECONDS_BETWEEN_WAKINGS:
            self._woken_at = moment
            self.indexing.wake()

    def _has_other_vectors(self) -> bool:
        with self.ledger.read() as connection:
            return bool(encodings.made_by_other_models(connection, self.embedder.model, 1))

    def _reembed(self) -> bool:
        if not self.reembedding:
            return False
        leading = self.indexing.leads()
        self.reembedding = self.store.reembed_some() if leading else self._has_other_vectors()
        return leading and self.reembedding

    def catch_up(self) -> None:
        while self._reembed() | self.indexing.step():
            pass

    def start(self) -> None:
        self.indexing.start()
        if self.reembedding:
            self._background.start()

    def close(self) -> None:
        self._background.stop()
        self.indexing.close()
