"""The parts of memory, wired together."""

import logging

from meno.background import Background
from meno.ledger import encodings
from meno.ledger.database import Ledger
from meno.memory.curriculum import Curriculum
from meno.memory.embedding import Embedder
from meno.memory.follower import Follower
from meno.memory.history import History
from meno.memory.indexes.protocol import Index
from meno.memory.library import Library
from meno.memory.notebook import Notebook
from meno.memory.recall import Recall
from meno.memory.small_talk import SmallTalk
from meno.memory.store import Store

log = logging.getLogger(__name__)


class Memory:
    """Complete as soon as it is built. `start` sets the index following the ledger in the background."""

    def __init__(self, ledger: Ledger, embedder: Embedder, index: Index, curriculum: Curriculum) -> None:
        small_talk = SmallTalk(embedder)
        self.ledger = ledger
        self.embedder = embedder
        self.curriculum = curriculum
        self.follower = Follower(ledger, index, embedder.model)
        self._background = Background("index", self._step, rest_seconds=1)
        self.store = Store(ledger, embedder, small_talk, curriculum, self._background.wake)
        self.recall = Recall(ledger, embedder, self.follower, small_talk)
        self.history = History(ledger)
        self.library = Library(ledger, self.recall)
        self.notebook = Notebook(ledger)
        with ledger.read() as connection:
            self.reembedding = bool(encodings.made_by_other_models(connection, embedder.model, 1))
        if self.reembedding:
            log.warning("The embedding model is now %s; embedding older exchanges again", embedder.model)

    @property
    def healthy(self) -> bool:
        return self.follower.healthy and not self.reembedding

    def _step(self) -> bool:
        if self.reembedding:
            self.reembedding = self.store.reembed_some()
        return self.follower.step() or self.reembedding

    def catch_up(self) -> None:
        while self._step():
            pass

    def start(self) -> None:
        self.follower.step()
        self._background.start()

    def close(self) -> None:
        self._background.stop()
        self.follower.index.close()
