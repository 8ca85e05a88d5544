"""The backups that a server writes by itself: when one is due, and which stay."""

import logging
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from meno.core.errors import SetupError
from meno.ledger.database import Ledger
from meno.ledger.queries import facts
from meno.ops.backup import write_backup
from meno.runtime.clock import Time
from meno.runtime.set_aside import older_than
from meno.settings import Settings

log = logging.getLogger(__name__)

_NAME = "scheduled-%Y%m%dT%H%M%SZ.tar.gz"
_PATTERN = "scheduled-*.tar.gz"


def _stamp(path: Path) -> datetime:
    try:
        return datetime.strptime(path.name, _NAME).replace(tzinfo=UTC)
    except ValueError:
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _past_and_future(folder: Path, time: Time) -> tuple[list[Path], list[Path]]:
    """Each oldest first. Those named after a time that has not surely come never displace the others."""
    found = sorted(folder.glob(_PATTERN), key=_stamp)
    past = [path for path in found if _stamp(path) <= time.sure]
    return past, found[len(past) :]


def expire_backups(settings: Settings, time: Time) -> None:
    """While backups are scheduled, the newest stays until there is a newer one."""
    past, future = _past_and_future(settings.backups, time)
    newest = (past or future)[-1:] if settings.backup_hours else []
    for path in older_than(timedelta(days=settings.backup_days), past + future, time):
        if path not in newest:
            path.unlink()


def back_up_if_due(settings: Settings, ledger: Ledger, time: Time) -> None:
    if not settings.backup_hours:
        return
    with ledger.write() as connection:
        if (last := facts.get_time(connection, facts.BACKUP_SCHEDULED)) is None:
            facts.put_time(connection, facts.BACKUP_SCHEDULED, time.shown)
            return
    # No longer than backups are kept, or the newest would outstay that.
    period = min(timedelta(hours=settings.backup_hours), timedelta(days=settings.backup_days))
    if last <= time.shown < last + period:
        return
    settings.backups.mkdir(mode=0o700, parents=True, exist_ok=True)
    if shutil.disk_usage(settings.backups).free < 3 * ledger.size():
        raise SetupError(f"No backup was made, because it could fill the disk that holds {settings.backups}.")
    write_backup(ledger, settings.data_dir, target := settings.backups / time.shown.strftime(_NAME))
    log.info("Backed up to %s", target)
    with ledger.write() as connection:
        facts.put_time(connection, facts.BACKUP_SCHEDULED, time.shown)
    for group in _past_and_future(settings.backups, time):
        for path in group[: -settings.backup_keep]:
            path.unlink()
