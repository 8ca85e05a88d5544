"""Checks an installation, and says what to fix. It may run beside a server."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from meno.core.errors import SetupError, StorageError
from meno.core.fields import now
from meno.indexes.choose import build_index
from meno.indexes.chroma.files import DATABASE, ChromaFiles
from meno.ledger.database import Ledger
from meno.ledger.opening import left_behind, open_ledger, require_own_directory, require_own_index
from meno.ledger.queries import counts, outbox
from meno.ledger.schema import known_formats, require_known_format
from meno.ledger.sqlite.files import LEDGER_FILE, format_of, holds_learners
from meno.ledger.sqlite.seal import ask_for_check
from meno.ledger.sqlite.soundness import fault_in
from meno.ledger.sqlite.write_ahead_log import log_is_foreign
from meno.llm.builtin import choice as built_in
from meno.llm.builtin.library import why_unloadable
from meno.llm.builtin.source import SMALLER
from meno.llm.choose import open_model
from meno.llm.diagnosis import in_full
from meno.llm.protocol import Message, ModelError
from meno.memory.curriculum import Curriculum
from meno.ops.backup import backup_age
from meno.ops.clock_watch import last_belief, warning_about
from meno.ops.deployment import require_fit_to_serve
from meno.ops.overview import open_door_warning, who_can_get_in
from meno.ops.server_checks import Result, Verdict, redis_server, remote_index
from meno.ops.statistics import bytes_in
from meno.practice.catalogue import Catalogue
from meno.runtime import data_directory
from meno.school.handshake import SignInError
from meno.school.setup import require_extras
from meno.search.embedding import open_embedder
from meno.settings import Settings
from meno.settings.stores import IndexChoice

_LEAST_FREE_BYTES = 100 << 20
_BACKLOG_OF_NOTE = 1000
_BACKUP_OF_NOTE = timedelta(days=7)


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    text: str


def _settings(settings: Settings, unknown: Sequence[str]) -> Result:
    try:
        require_fit_to_serve(settings)
        Catalogue(Curriculum.load(settings.curriculum), settings.exercises)
    except SetupError as error:
        return "problem", " ".join([str(error), *unknown])
    warnings = list(unknown)
    if not settings.loopback_only and not settings.admin_token:
        warnings.append("Set MENO_ADMIN_TOKEN to see the full statistics and download backups.")
    return ("warning", " ".join(warnings)) if warnings else ("ok", "They are valid.")


def _access(settings: Settings) -> Result:
    warning = open_door_warning(settings)
    return ("warning", warning) if warning else ("ok", who_can_get_in(settings))


def _school(settings: Settings) -> Result:
    require_extras(settings)
    answering = []
    try:
        for platform in settings.lti_platforms:
            from meno.school.lti import key_set

            variable = "MENO_LTI_PLATFORMS"
            key_set(platform)
            answering.append(f"{platform.key_set_url} has the platform's keys.")
        if settings.oidc_issuer:
            from meno.school.oidc import Provider

            variable = "MENO_OIDC_ISSUER"
            Provider(settings)
            answering.append(f"{settings.oidc_issuer} is an OpenID provider.")
    except SignInError as error:
        return (
            "problem",
            f"{variable}: {error} Check the address. ({type(error.__cause__ or error).__name__})",
        )
    if not (settings.trust_proxy or settings.loopback_only):
        return "warning", "Schools need HTTPS. Behind a proxy that gives it, set MENO_TRUST_PROXY=true."
    return "ok", " ".join(answering)


def _directory(settings: Settings) -> Result:
    directory = settings.data_dir.absolute()
    nearest = next(path for path in (directory, *directory.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        return (
            "problem",
            f"{nearest} is not a directory that this user can write to. Fix it, or set MENO_DATA_DIR.",
        )
    if settings.database_url is None:
        require_own_directory(directory)
    return "ok", str(directory) if nearest == directory else f"{directory} will be created at first start."


def _disk(settings: Settings) -> Result:
    directory = settings.data_dir.absolute()
    free = shutil.disk_usage(next(path for path in (directory, *directory.parents) if path.exists())).free
    used = bytes_in(directory)
    sizes = f"{free / 1e6:,.0f} MB free, {used / 1e6:,.0f} MB of data."
    if free < _LEAST_FREE_BYTES:
        return "problem", f"{sizes} Grow the volume, or delete old backups in {settings.backups}."
    return (
        ("warning", f"{sizes} A backup may not fit; grow the volume.") if free < 3 * used else ("ok", sizes)
    )


def _contents(ledger: Ledger, condition: str) -> Result:
    with ledger.read() as connection:
        total, backlog = counts.total_exchanges(connection), outbox.backlog(connection)
        age, belief = backup_age(connection), last_belief(connection, now()).after(now())
    if jump := warning_about(belief):
        return "warning", f"{total:,} exchanges, {condition}. {jump}"
    if backlog > _BACKLOG_OF_NOTE:
        return (
            "warning",
            f"{backlog:,} changes wait for the index. If that does not fall, see the server's log.",
        )
    if total and (age is None or age > _BACKUP_OF_NOTE):
        return (
            "warning",
            f"{total:,} exchanges, {condition}, but no backup this week. Run `meno backup FILE`.",
        )
    return "ok", f"{total:,} exchanges, {condition}."


def _postgres(settings: Settings, url: str) -> Result:
    from meno.ledger.postgres.ledger import PostgresLedger
    from meno.ledger.postgres.opening import inspect

    with closing(PostgresLedger(url)) as ledger:
        if (found := inspect(ledger, url, left_behind(settings))) is None:
            return "ok", "PostgreSQL answers, and gets its tables at first start."
        if found != known_formats()[0]:
            return "ok", "PostgreSQL answers, and its tables are backed up and upgraded at the next start."
        if settings.uses_data_dir:
            require_own_index(settings.data_dir, ledger)
        verdict, text = _contents(ledger, "in PostgreSQL")
    if holds_learners(unused := settings.data_dir / LEDGER_FILE):
        return "warning", f"{text} No erasure reaches the unused {unused}: delete the ledger.* files there."
    return verdict, text


def _sqlite(settings: Settings, *, serving: bool) -> Result:
    path = settings.data_dir / LEDGER_FILE
    if not path.exists():
        return "ok", "There is none yet."
    require_known_format(found := format_of(path), str(settings.data_dir))
    if not serving and log_is_foreign(path):
        return "warning", "A backup was untarred over a crashed directory. The next start puts that in order."
    if fault := fault_in(path):
        ask_for_check(settings.data_dir)
        return (
            "problem",
            f"It is damaged ({fault}). Restart to recover from the snapshot, or use `meno restore`.",
        )
    if found not in (None, known_formats()[0]):
        return "ok", "It is sound, and is backed up and upgraded at the next start."
    with closing(open_ledger(settings)) as ledger:
        return _contents(ledger, "all sound")


def _index(settings: Settings, choice: IndexChoice, *, serving: bool) -> Result:
    if not choice.local:
        return remote_index(choice)
    if choice.kind != "chroma":
        return "ok", f"{build_index(choice).name} is installed. A server checks its files against the ledger."
    files = ChromaFiles(settings.data_dir)
    if not (settings.data_dir / (DATABASE if settings.database_url else LEDGER_FILE)).exists():
        return "ok", "There is none yet."
    if serving and files.look_whole():
        return "ok", "The running server checks it against the ledger; /stats shows its state."
    if not serving and files.sealed_files() is not None:
        return "ok", "Its files are as the last clean stop left them."
    return (
        "warning",
        "Its files are missing, damaged or not from a clean stop. A server rebuilds them, as does `meno reindex`.",
    )


def _embedding(settings: Settings) -> Result:
    embedder = open_embedder(settings)
    return "ok", f"{embedder.model} gives vectors of {embedder.embed(['test']).shape[1]} dimensions."


def _model(settings: Settings) -> Result:
    if not settings.has_hosted_model:
        return _built_in_model(settings)
    return _hosted_model(settings, "MENO_LLM_MODEL")


def _built_in_model(settings: Settings) -> Result:
    if fault := why_unloadable():
        return "problem", fault
    source = built_in.chosen(settings)
    if source and source.is_there:
        if advice := built_in.advice(source, settings):
            return "warning", advice
        if lacking := built_in.shortage(source):
            return "warning", f"{source.name} needs {lacking}. Set MENO_BUILTIN_MODEL={SMALLER}."
        return "ok", f"The built-in model, {source.name}, is downloaded. `meno prepare --built-in` tries it."
    best = source or built_in.candidates(settings)[0]
    source, lacking = source or built_in.first_to_try(settings), built_in.shortage(best)
    why = f" {best.name} needs {lacking}, and there is less." if lacking else ""
    return "warning", f"No key is set, so the first start downloads {source.name}.{why} See docs/models.md."


def _hosted_model(settings: Settings, variable: str) -> Result:
    with closing(open_model(settings)) as model:
        try:
            list(model.stream([Message("user", "Reply with the word OK.")]))
        except ModelError as error:
            return "problem", f"{in_full(error, settings)} ({error.kind}; the model is named in {variable})"
        return "ok", f"{model.status().name} answers."


def _checks(settings: Settings, unknown: Sequence[str]) -> Iterator[tuple[str, Callable[[], Result]]]:
    serving = data_directory.in_use(settings.data_dir)
    yield "settings", partial(_settings, settings, unknown)
    yield "access", partial(_access, settings)
    if settings.lti_platforms or settings.oidc_issuer:
        yield "school", partial(_school, settings)
    if settings.uses_data_dir:
        yield "directory", partial(_directory, settings)
        yield "disk", partial(_disk, settings)
    if settings.database_url is None:
        yield "ledger", partial(_sqlite, settings, serving=serving)
    else:
        yield "ledger", partial(_postgres, settings, settings.database_url.get_secret_value())
    for subject, choice in zip(("index", "mirror"), settings.indexes, strict=False):
        yield subject, partial(_index, settings, choice, serving=serving)
    if settings.redis_url is not None:
        yield "redis", partial(redis_server, settings.redis_url.get_secret_value())
    yield "embedding", partial(_embedding, settings)
    yield "model", partial(_model, settings)
    if settings.reflects and settings.llm_background_model:
        background = settings.model_copy(update={"llm_model": settings.llm_background_model})
        yield "reflection", partial(_hosted_model, background, "MENO_LLM_BACKGROUND_MODEL")


def examine(settings: Settings, unknown: Sequence[str] = ()) -> Iterator[Finding]:
    """`unknown` has a sentence for each variable that is no setting."""
    for subject, check in _checks(settings, unknown):
        try:
            yield Finding(subject, *check())
        except (SetupError, StorageError, OSError) as error:
            yield Finding(subject, "problem", str(error))
