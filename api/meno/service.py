"""Everything that a server runs, opened and closed together."""

from contextlib import ExitStack

from meno import data_directory
from meno.accounts import Accounts
from meno.ledger.opening import open_ledger
from meno.memory.curriculum import Curriculum
from meno.memory.embedding import Embedder, open_embedder
from meno.memory.indexes.chroma import EmbeddedChroma
from meno.memory.system import Memory
from meno.ops.statistics import Statistics
from meno.settings import Settings
from meno.tutor.models.choose import open_model
from meno.tutor.running import RunningTurns
from meno.tutor.turn import Tutor


class Service:
    def __init__(self, settings: Settings, embedder: Embedder | None = None) -> None:
        self.settings = settings
        curriculum = Curriculum.load(settings.curriculum)
        with ExitStack() as stack:
            stack.callback(data_directory.claim(settings.data_dir).release)
            self.ledger = open_ledger(settings)
            stack.callback(self.ledger.close)
            index = EmbeddedChroma(settings.data_dir, settings.open_partitions)
            self.memory = memory = Memory(self.ledger, embedder or open_embedder(settings), index, curriculum)
            stack.callback(memory.close)
            memory.start()
            self.model = open_model(settings)
            stack.callback(self.model.close)
            self.accounts = Accounts(self.ledger)
            running = RunningTurns(settings.max_streams)
            self.tutor = Tutor(self.model, memory, running)
            self.statistics = Statistics(memory)
            self._opened = stack.pop_all()

    def close(self) -> None:
        self._opened.close()
