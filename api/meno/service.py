"""Everything that a server runs, opened and closed together."""

from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from functools import partial

from meno.accounts.logins import Logins
from meno.accounts.metering import MeteredEmbedder
from meno.accounts.quotas import LearnerQuotas
from meno.accounts.sessions import Sessions
from meno.accounts.waiting import WaitingGuests
from meno.courses.courses import Courses
from meno.courses.insights import Insights
from meno.courses.materials.library import Materials
from meno.courses.materials.search import MaterialSearch
from meno.courses.materials.upkeep import Upkeep
from meno.courses.roster import Roster
from meno.indexes.choose import build_index, discard_unused
from meno.learning.casebook import Casebook
from meno.learning.filing import FilingJob
from meno.learning.review import Reviewing
from meno.ledger.opening import open_ledger
from meno.ledger.peers import open_peers
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.llm.background import open_background_model
from meno.llm.choose import open_model
from meno.llm.measured import MeasuredModel
from meno.memory.curriculum import Curriculum
from meno.memory.system import Memory
from meno.ops.maintenance import Maintenance, Schedule
from meno.ops.metrics import StoreCollector
from meno.ops.replicas import join
from meno.ops.restore import apply_staged
from meno.ops.statistics import Statistics
from meno.ops.watchdog import restart_if_replaced
from meno.practice.catalogue import Catalogue
from meno.practice.desk import Practice
from meno.runtime import allocator, data_directory
from meno.runtime.background import Background
from meno.runtime.measurements import Measurements
from meno.search.embedding import Embedder, open_embedder
from meno.settings import Settings
from meno.tutor.active_turns import LISTEN_SECONDS, RunningTurns
from meno.tutor.card_feedback import CardFeedback
from meno.tutor.classroom import Classroom
from meno.tutor.quotas import Quotas
from meno.tutor.reflection.jobs import Jobs
from meno.tutor.reflection.reflector import POLL_SECONDS, Reflector
from meno.tutor.turn import Tutor

_STILL_SECONDS = 0.3


class Service:
    def __init__(self, settings: Settings, embedder: Embedder | None = None) -> None:
        self.settings = settings
        curriculum = Curriculum.load(settings.curriculum)
        catalogue = Catalogue(curriculum, settings.exercises)
        indexes = [build_index(choice) for choice in settings.indexes]
        with ExitStack() as stack:
            if settings.uses_data_dir:
                stack.callback(data_directory.claim(settings.data_dir).release)
                data_directory.wait_until_still(settings.data_dir, _STILL_SECONDS)
            if settings.database_url is None:
                apply_staged(settings)
            self.ledger = open_ledger(settings)
            stack.callback(self.ledger.close)
            peers = open_peers(settings)
            stack.callback(peers.close)
            join(peers, settings)
            embedder = MeteredEmbedder(embedder or open_embedder(settings))
            self.memory = memory = Memory(self.ledger, embedder, indexes, curriculum, peers)
            stack.callback(memory.close)
            memory.start()
            if settings.uses_data_dir:
                discard_unused(settings.data_dir, settings.indexes)
            self.measurements = Measurements()
            self.model = MeasuredModel(chat_model := open_model(settings), self.measurements)
            stack.callback(self.model.close)
            if background := open_background_model(settings, chat_model) if settings.reflects else None:
                stack.callback(background.close)
            self.sessions, self.logins = Sessions(self.ledger), Logins(self.ledger)
            self.waiting_guests = WaitingGuests(self.ledger)
            self.practice = Practice(self.ledger, curriculum, catalogue)
            self.courses, self.roster = Courses(self.ledger), Roster(self.ledger)
            self.material_search = MaterialSearch(memory)
            self.materials = Materials(memory, settings.course_materials_mb << 20)
            self.insights = Insights(memory)
            running = RunningTurns(settings.max_streams, peers)
            daily = (
                (settings.learner_daily_turns, settings.service_daily_turns)
                if settings.rate_limits
                else (0, 0)
            )
            self.learner_quotas = LearnerQuotas(self.ledger, settings)
            quotas = Quotas(self.ledger, *daily, self.learner_quotas)
            quiet = timedelta(seconds=settings.reflection_quiet_seconds) if background else None
            self.tutor = Tutor(
                self.model,
                memory,
                self.practice,
                Classroom(memory, self.practice, self.material_search, self.insights),
                running,
                quotas,
                self.measurements,
                settings.strict_only,
                quiet,
            )
            self.reflector = Reflector(
                background, Jobs(memory, quotas), curriculum, self.measurements, running.idle_seconds
            )
            self.casebook = Casebook(memory)
            self.reviewing = Reviewing(memory)
            self.card_feedback = CardFeedback(
                chat_model, running, quotas, self.measurements, settings.strict_only
            )
            self.statistics = Statistics(settings, memory, self.tutor, self.measurements, self.reflector)
            self.measurements.registry.register(StoreCollector(self.statistics))
            self._opened = stack.pop_all()
        if settings.database_url:
            self._keep_doing("stops", running.listen, LISTEN_SECONDS)

    def _keep_doing(
        self, name: str, step: Callable[[], bool], rest_seconds: float = 0.5, patience: float = 20
    ) -> None:
        background = Background(name, step, rest_seconds)
        background.start()
        self._opened.callback(background.stop, patience)

    def start_upkeep(self) -> None:
        """For a process that is a server, and may be restarted."""
        maintenance = Maintenance(self.settings, self.ledger)
        full_pass = Schedule(maintenance.full_pass, first_in=2)
        self._keep_doing("filing", FilingJob(self.memory).step, rest_seconds=5)
        self._keep_doing("materials", Upkeep(self.memory).step, rest_seconds=10)
        for _ in range(self.reflector.calls_at_once):
            self._keep_doing("reflection", self.reflector.step, POLL_SECONDS)
        self._opened.callback(self.reflector.stop)
        self._keep_doing("allocator", allocator.give_back)
        # A stop does not wait for a backup to be checked and packed, which can take minutes.
        self._keep_doing("maintenance", lambda: self.memory.indexing.leads() and full_pass.step(), patience=1)
        if isinstance(self.ledger, SqliteLedger):
            self._keep_doing("watchdog", partial(restart_if_replaced, self.ledger))
            self._keep_doing("snapshot", Schedule(maintenance.snapshot, first_in=5).step)
            self._opened.callback(self.ledger.hurry)

    def close(self) -> None:
        self._opened.close()
