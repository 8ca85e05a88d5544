"""Everything that a server runs, opened and closed together."""

from contextlib import ExitStack
from functools import partial

from meno import allocator, data_directory
from meno.accounts.logins import Logins
from meno.accounts.sessions import Sessions
from meno.background import Background
from meno.learning.review import Reviewing
from meno.ledger.opening import open_ledger
from meno.measurements import Measurements
from meno.memory.curriculum import Curriculum
from meno.memory.embedding import Embedder, open_embedder
from meno.memory.indexes.chroma import EmbeddedChroma
from meno.memory.system import Memory
from meno.ops.maintenance import Maintenance, Schedule
from meno.ops.metrics import StoreCollector
from meno.ops.restore import apply_staged
from meno.ops.statistics import Statistics
from meno.ops.watchdog import restart_if_replaced
from meno.settings import Settings
from meno.tutor.models.choose import open_model
from meno.tutor.models.measured import MeasuredModel
from meno.tutor.quotas import Quotas
from meno.tutor.running import RunningTurns
from meno.tutor.turn import Tutor

_STILL_SECONDS = 0.3


class Service:
    def __init__(self, settings: Settings, embedder: Embedder | None = None) -> None:
        self.settings = settings
        curriculum = Curriculum.load(settings.curriculum)
        with ExitStack() as stack:
            stack.callback(data_directory.claim(settings.data_dir).release)
            data_directory.wait_until_still(settings.data_dir, _STILL_SECONDS)
            apply_staged(settings)
            self.ledger = open_ledger(settings)
            stack.callback(self.ledger.close)
            index = EmbeddedChroma(settings.data_dir, settings.open_partitions)
            self.memory = memory = Memory(
                self.ledger, embedder or open_embedder(settings), [index], curriculum
            )
            stack.callback(memory.close)
            memory.start()
            self.measurements = Measurements()
            self.model = MeasuredModel(open_model(settings), self.measurements)
            stack.callback(self.model.close)
            self.sessions, self.logins = Sessions(self.ledger), Logins(self.ledger)
            running = RunningTurns(settings.max_streams)
            daily = (
                (settings.learner_daily_turns, settings.service_daily_turns)
                if settings.rate_limits
                else (0, 0)
            )
            quotas = Quotas(self.ledger, *daily)
            self.tutor = Tutor(self.model, memory, running, quotas, self.measurements, settings.strict_only)
            self.reviewing = Reviewing(self.ledger)
            self.statistics = Statistics(settings, memory, self.tutor, self.measurements)
            self.measurements.registry.register(StoreCollector(self.statistics))
            self._opened = stack.pop_all()

    def start_upkeep(self) -> None:
        """For a process that is a server, and may be restarted."""
        maintenance = Maintenance(self.settings, self.ledger)
        for name, step in (
            ("watchdog", partial(restart_if_replaced, self.ledger)),
            ("allocator", allocator.give_back),
            ("snapshot", Schedule(maintenance.snapshot, first_in=5).step),
            ("maintenance", Schedule(maintenance.full_pass, first_in=2).step),
        ):
            background = Background(name, step, rest_seconds=0.5)
            background.start()
            self._opened.callback(background.stop)

    def close(self) -> None:
        self._opened.close()
