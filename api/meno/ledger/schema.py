"""Brings a ledger to the current format, and recognises formats that are too new."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from meno.errors import SetupError

_MIGRATIONS = Path(__file__).parent / "migrations"


@cache
def known_formats() -> tuple[str, ...]:
    """Newest first."""
    return tuple(script.revision for script in ScriptDirectory(_MIGRATIONS).walk_revisions())


def require_known_format(found: str | None, where: str) -> None:
    if found is not None and found not in known_formats():
        raise SetupError(
            f"{where} was written by a newer Meno (format {found!r}; this release reads up to "
            f"{known_formats()[0]!r}). Upgrade Meno. Nothing was changed."
        )


def migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
