"""Brings a ledger to the current format, and recognises formats that are too new."""

from functools import cache
from pathlib import Path

from sqlalchemy import Connection

from meno.core.errors import SetupError

_MIGRATIONS = Path(__file__).parent / "migrations"


@cache
def known_formats() -> tuple[str, ...]:
    """Newest first. A migration's file name begins with its revision."""
    return tuple(sorted((path.name[:4] for path in _MIGRATIONS.glob("versions/[0-9]*.py")), reverse=True))


def require_known_format(found: str | None, where: str) -> None:
    if found is not None and found not in known_formats():
        raise SetupError(
            f"{where} was written by a newer Meno (format {found!r}; this release reads up to "
            f"{known_formats()[0]!r}). Upgrade Meno. Nothing was changed."
        )


def migrate(connection: Connection) -> None:
    # Imported here, because it takes 10 MB that most starts do not need.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
