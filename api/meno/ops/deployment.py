"""What a deployment needs: refusals that save its data, and an unprivileged user."""

import os
import pwd
from contextlib import suppress

from meno.core.errors import SetupError
from meno.school.setup import require_extras
from meno.settings import Settings


def _require_fit_for_workers(settings: Settings) -> None:
    faults = [
        f"{choice.setting} is an index in the data directory, which one process alone can use. "
        f"Set {choice.setting}_URL to a server, or {choice.setting}=pgvector."
        for choice in settings.indexes
        if choice.local
    ]
    if settings.database_url is None:
        faults.append(
            "One process must own the SQLite ledger. Run `meno migrate`, and set MENO_DATABASE_URL."
        )
    if settings.rate_limits and settings.redis_url is None:
        faults.append("Each worker would allow the whole of every rate limit. Set MENO_REDIS_URL.")
    if not settings.has_hosted_model:
        faults.append("Each worker would load its own built-in model. Set MENO_LLM_BASE_URL or an API key.")
    if faults:
        raise SetupError("\n".join([f"MENO_WORKERS: {settings.workers} workers are unsafe here.", *faults]))


def require_fit_to_serve(settings: Settings) -> None:
    require_extras(settings)
    if settings.workers > 1:
        _require_fit_for_workers(settings)
    if settings.backup_hours and settings.backups.resolve().is_relative_to(settings.data_dir.resolve()):
        raise SetupError(
            f"Every scheduled backup would fail, because {settings.backups} is inside the data directory. "
            "Set MENO_DATA_DIR and MENO_BACKUP_DIR to separate folders, or set MENO_BACKUP_HOURS=0."
        )
    if not settings.on_railway:
        return
    faults, volume = [], settings.railway_volume
    if not (settings.disposable_data or settings.database_url) and not (
        volume and settings.data_dir.resolve().is_relative_to(volume.resolve())
    ):
        fix = f"Unset MENO_DATA_DIR, or put it inside the volume, {volume}" if volume else "Attach a volume"
        faults.append(f"Every deploy would erase all memories. {fix}; or set MENO_DISPOSABLE_DATA=true.")
    if not (settings.has_hosted_model or settings.builtin_model):
        faults.append(
            "No language model is set. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or MENO_LLM_BASE_URL with "
            "MENO_LLM_MODEL. To download a built-in one (gigabytes), name it in MENO_BUILTIN_MODEL."
        )
    if faults:
        raise SetupError("\n".join(faults))


def drop_privileges(settings: Settings) -> None:
    """A volume is mounted as root's. Hand Meno's part of it to `MENO_RUN_AS`, then become that user."""
    if settings.run_as is None or os.geteuid() != 0:
        return
    try:
        user = pwd.getpwnam(settings.run_as)
    except KeyError:
        raise SetupError("MENO_RUN_AS: there is no such user.") from None
    # Before anything is created on a disk that will not last.
    require_fit_to_serve(settings)
    try:
        for directory in (settings.data_dir, settings.backups):
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in (directory.resolve(), *directory.rglob("*")):
                # Beside a running server, files come and go.
                with suppress(FileNotFoundError):
                    if path.lstat().st_uid != user.pw_uid:
                        os.lchown(path, user.pw_uid, user.pw_gid)
    except OSError as error:
        raise SetupError(f"Cannot hand {error.filename} to {user.pw_name}: {error.strerror}.") from None
    os.setgroups([])
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    os.environ["HOME"] = user.pw_dir
