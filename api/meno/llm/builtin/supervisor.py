"""Gets the built-in model ready in the background, and keeps it running."""

import logging
import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from meno.llm.builtin import choice
from meno.llm.builtin.child import Child
from meno.llm.builtin.connection import Connection, EngineError
from meno.llm.builtin.library import why_unloadable
from meno.llm.builtin.source import Source
from meno.llm.protocol import Budget, Message, ModelError, ModelStatus, Text
from meno.llm.streaming import CLOSE_SECONDS, Streamer
from meno.settings.models import ModelSettings

log = logging.getLogger(__name__)

# A damaged or unsupported model gives noise, and even the 135M model gets this right.
TRIAL_QUESTION, TRIAL_ANSWER = "What is the capital of France? Answer in one word.", "paris"
TRIAL_CHARACTERS = 200

# Room for the chat template, and for a prompt that was sized by estimate while the model was starting.
SPARE_CONTEXT_TOKENS = 256
# Lets a conversation grow for ten turns or so before it is read again. A token of context costs SmolLM3
# 74 kB; SmolLM2, which is for machines that are short of memory, would pay 200 kB.
TRANSCRIPT_TOKENS = 3072

FIRST_RESTART_SECONDS, LONGEST_RESTART_SECONDS = 0.25, 30.0
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 5.0, 600.0
# The choice of a model is for good, so one dropped connection must not settle it on a lesser one.
DOWNLOAD_TRIES = 3
# A process that lasted this long is not in a crash loop.
STEADY_SECONDS = 60.0
LOGGED_PROGRESS_STEPS = 10


class _UnusableError(Exception):
    """A model cannot be had or run. The message is for the operator."""


class _BrokeOffError(_UnusableError):
    """A download had begun, so the model is there to be had."""


class Supervisor:
    def __init__(self, settings: ModelSettings, budget: Budget, streamer: Streamer) -> None:
        self._settings, self._budget, self._streamer = settings, budget, streamer
        chosen = choice.chosen(settings)
        self._is_chosen = chosen is not None
        self._candidates = [chosen] if chosen else choice.candidates(settings)
        self._advice = choice.advice(chosen, settings) if chosen else ""
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._last_logged: object = None
        self.closed = threading.Event()
        self.connection: Connection | None = None
        first = chosen or choice.first_to_try(settings)
        self._announce(first, "downloading" if _needs_fetching(first) else "starting")
        self._thread = threading.Thread(target=self._run, name="model-supervisor", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self._lock:
            self.closed.set()
            if self._child:
                self._child.kill()
        self._thread.join(CLOSE_SECONDS)

    def restart(self, hung: Connection) -> None:
        with self._lock:
            if self.connection is hung and self._child:
                log.warning("llama.cpp has stopped answering")
                self._child.kill()

    def _run(self) -> None:
        pause = FIRST_RETRY_SECONDS
        if self._advice:
            log.warning("%s", self._advice)
        while not self.closed.is_set():
            for source in list(self._candidates):
                try:
                    if not self._is_chosen and (lacking := choice.shortage(source)):
                        self._advice = f"{source.name} needs {lacking}, so a smaller model is used."
                        raise _UnusableError(f"it needs {lacking}")
                    self._fetch(source)
                    self._keep_running(source)
                except (_UnusableError, EngineError, OSError) as error:
                    if not self.closed.is_set():
                        log.warning("%s cannot be used: %s", source.repo or source.name, error)
                except Exception:
                    log.exception("%s cannot be used", source.name)
                if self._is_chosen or self.closed.is_set():
                    break
            if not self.closed.is_set():
                self._announce(source, "failed")
                log.warning(
                    "Trying again in %d s. OPENAI_API_KEY or ANTHROPIC_API_KEY needs no local model.", pause
                )
                self.closed.wait(pause)
                pause = min(pause * 2, LONGEST_RETRY_SECONDS)

    def _fetch(self, source: Source) -> None:
        if _needs_fetching(source) and (fault := why_unloadable()):
            raise _UnusableError(fault)
        for _ in range(DOWNLOAD_TRIES - 1):
            try:
                return self._fetch_once(source)
            except _BrokeOffError as error:
                if self.closed.wait(FIRST_RETRY_SECONDS):
                    raise
                log.warning("The download of %s broke off, and is tried again: %s", source.name, error)
        return self._fetch_once(source)

    def _fetch_once(self, source: Source) -> None:
        if not _needs_fetching(source):
            return
        self._announce(source, "downloading")
        reason = "the download or conversion was interrupted"
        with self._spawn("fetch", repo=source.repo, file=source.file, target=str(source.path)) as child:
            for report in child.reports():
                if "error" in report:
                    reason = report["error"]
                elif "warning" in report:
                    log.warning("%s", report["warning"])
                else:
                    self._announce(source, report["state"], report["progress"])
        if not source.path.exists():
            had_begun = self.status.state == "downloading" and self.status.progress is not None
            raise (_BrokeOffError if had_begun else _UnusableError)(reason)

    def _keep_running(self, source: Source) -> None:
        pause = FIRST_RESTART_SECONDS
        self._announce(source, "starting")
        while True:
            started = time.monotonic()
            exit_status = self._run_engine(source)
            if self.closed.is_set():
                return
            if time.monotonic() - started > STEADY_SECONDS:
                pause = FIRST_RESTART_SECONDS
            log.warning("llama.cpp ended with status %d; restarting it in %g s", exit_status, pause)
            if self.closed.wait(pause):
                return
            pause = min(pause * 2, LONGEST_RESTART_SECONDS)

    def _run_engine(self, source: Source) -> int:
        """Returns the exit status of a process that was serving."""
        key = secrets.token_urlsafe(32)
        # A second attempt reads the first one, and writes another.
        context = self._budget.prompt + 2 * self._budget.reply + SPARE_CONTEXT_TOKENS
        context += TRANSCRIPT_TOKENS if source.is_best else 0
        threads = self._settings.builtin_threads
        with self._spawn("engine", path=str(source.path), key=key, context=context, threads=threads) as child:
            report = next(child.reports(), None)
            if report is None:
                raise _UnusableError(
                    why_unloadable()
                    or f"llama.cpp could not load {source.path} (status {child.wait()}); "
                    "the file is damaged or unsupported, or memory ran out"
                )
            connection = Connection(
                report["address"], key, self._budget.reply, self._settings.llm_connect_timeout
            )
            try:
                if not self._is_chosen:
                    self._put_on_trial(connection)
                    self._choose(source)
                self.connection = connection
                self._announce(source, "ready")
                exit_status = child.wait()
                self._announce(source, "starting")
                return exit_status
            finally:
                self.connection = None
                self._streamer.release(connection.provider)

    def _put_on_trial(self, connection: Connection) -> None:
        reply = ""
        question = connection.prepare([Message("user", TRIAL_QUESTION)])
        events = self._streamer.stream(connection.provider.with_options(temperature=0), question)
        with suppress(ModelError):
            for event in events:
                reply += event.text if isinstance(event, Text) else ""
                if TRIAL_ANSWER in reply.lower() or len(reply) > TRIAL_CHARACTERS:
                    events.close()
        if TRIAL_ANSWER not in reply.lower():
            raise _UnusableError("it failed a trial question")

    def _choose(self, source: Source) -> None:
        for failed in self._candidates[: self._candidates.index(source)]:
            # A download that broke off may have left gigabytes.
            shutil.rmtree(failed.path.parent / "unfinished", ignore_errors=True)
        self._is_chosen, self._candidates = True, [source]
        self._advice = choice.advice(source, self._settings)
        if self._advice:
            log.warning("%s", self._advice)
        try:
            choice.choice_file(self._settings).write_text(source.spec)
        except OSError as error:
            log.warning("The choice of model cannot be saved, so the next start repeats it: %s", error)

    @contextmanager
    def _spawn(self, program: str, **orders: object) -> Iterator[Child]:
        with self._lock:
            if self.closed.is_set():
                raise _UnusableError("the server is stopping")
            child = self._child = Child(f"{__package__}.{program}", **orders)
        try:
            yield child
        finally:
            child.kill()
            child.wait()

    def _announce(
        self,
        source: Source,
        state: Literal["ready", "downloading", "converting", "starting", "failed"],
        progress: float | None = None,
    ) -> None:
        share = "" if progress is None else f" ({int(progress * 100)}%)"
        detail = {
            "downloading": f"Downloading {source.name}{share}, which happens only once.",
            "converting": f"Converting {source.name}{share}, which happens only once.",
            "starting": f"Starting {source.name}.",
            "ready": f"{source.name} is ready.",
            "failed": "The built-in model could not be started; the server's log says why.",
        }[state]
        self.status = ModelStatus(
            source.name, built_in=True, state=state, detail=detail, progress=progress, advice=self._advice
        )
        step = (source, state, int((progress or 0) * LOGGED_PROGRESS_STEPS))
        if step != self._last_logged and state != "failed" and not self.closed.is_set():
            log.info("%s", detail)
        self._last_logged = step


def _needs_fetching(source: Source) -> bool:
    return source.repo is not None and not source.is_there
