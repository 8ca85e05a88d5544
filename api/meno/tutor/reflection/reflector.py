"""One reflection: claim a job, ask the model, check what it says, and write that down."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from datetime import timedelta

from meno.core.errors import ConflictError, StorageError
from meno.llm.background import BackgroundModel
from meno.llm.protocol import Finished, GaveWayError, Message, ModelError, Retract, Text
from meno.memory.curriculum import Curriculum
from meno.runtime.measurements import Measurements, ReflectionResult
from meno.tutor.reflection import jobs
from meno.tutor.reflection.checking import notes_from, summary_from
from meno.tutor.reflection.jobs import Job, Jobs
from meno.tutor.reflection.prompt import reading_of
from meno.tutor.reflection.proposal import SCHEMA, proposal_in

log = logging.getLogger(__name__)

POLL_SECONDS = 2
# Calls at once in one process, so that a class that solves an exercise together is not served one by one.
HOSTED_CALLS = 3
# How long the built-in model must have been idle. A reflection takes the place of the prompt in its cache.
CALM_SECONDS = 5.0
_RENEWALS_PER_LEASE = 4


class _OutdatedError(Exception):
    """What the model is reading has been deleted or changed."""


class Reflector:
    def __init__(
        self,
        model: BackgroundModel | None,
        waiting: Jobs,
        curriculum: Curriculum,
        measurements: Measurements,
        idle_seconds: Callable[[], float],
    ) -> None:
        """With no model, reflection is off."""
        self.model, self.jobs = model, waiting
        self._curriculum, self._measurements, self._idle_seconds = curriculum, measurements, idle_seconds
        self._shares_model = model is not None and model.model.status().built_in
        self._stopping = threading.Event()

    @property
    def calls_at_once(self) -> int:
        return 0 if self.model is None else 1 if self._shares_model else HOSTED_CALLS

    def ask(self, learner: str, problem_id: str) -> None:
        if self.model is None:
            raise ConflictError("Summaries by the model are turned off on this server.")
        self.jobs.ask(learner, problem_id)

    def stop(self) -> None:
        """A call under way is cancelled, and its job put back."""
        self._stopping.set()

    def step(self) -> bool:
        """True if there was a job."""
        if self.model is None or self._must_give_way() or self.model.model.status().state != "ready":
            return False
        with suppress(StorageError):
            if job := self.jobs.claim():
                self._measurements.reflected(self._attempt(self.model, job))
                return True
        return False

    def _must_give_way(self) -> bool:
        # From the start of a turn, since its recall needs the cores that the built-in model would be using.
        return self._stopping.is_set() or (self._shares_model and self._idle_seconds() < CALM_SECONDS)

    def _attempt(self, model: BackgroundModel, job: Job) -> ReflectionResult:
        try:
            return self._reflect(model, job)
        except _OutdatedError:
            self.jobs.put_back(job, refund=False)
            return "outdated"
        except GaveWayError:
            self.jobs.put_back(job, refund=True)
            return "yielded"
        except ModelError as error:
            self.jobs.fail(job, at_least=timedelta(seconds=error.retry_after or 0))
            return "failed"

    def _reflect(self, model: BackgroundModel, job: Job) -> ReflectionResult:
        problem, members = job.problem, list(job.members.values())
        reading = reading_of(
            problem, members, self._curriculum, model.model.budget.prompt, model.model.count_tokens
        )
        proposal = proposal_in(self._reply(model, job, reading.messages))
        if not (proposal and (summary := summary_from(proposal, problem, members, self._curriculum))):
            log.warning("A reflection was dropped, because the model's reply was not a usable summary")
            self.jobs.drop(job)
            return "dropped"
        noted = self.jobs.finish(job, reading.shown, summary, notes_from(proposal, problem, reading.shown))
        if noted is None:
            raise _OutdatedError
        self._measurements.reflection_noted(noted)
        return "written"

    def _reply(self, model: BackgroundModel, job: Job, messages: Sequence[Message]) -> str:
        reply, renewed = "", -math.inf
        with closing(model.stream(messages, SCHEMA)) as events:
            for event in events:
                if isinstance(event, Finished):
                    count = model.model.count_tokens
                    read = event.prompt_tokens or sum(count(message.content) for message in messages)
                    self._measurements.reflection_spent(read, event.reply_tokens or count(reply))
                    self._measurements.used_cache(event.cached_tokens, event.cache_write_tokens)
                    break
                if self._must_give_way():
                    raise GaveWayError
                if time.monotonic() - renewed > jobs.LEASE.total_seconds() / _RENEWALS_PER_LEASE:
                    if not self.jobs.renew(job):
                        raise _OutdatedError
                    renewed = time.monotonic()
                if isinstance(event, Text | Retract):
                    reply = reply + event.text if isinstance(event, Text) else ""
        return reply
