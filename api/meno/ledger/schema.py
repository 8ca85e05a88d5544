"""Brings a ledger to the current format without losing a row, and recognises formats that are too new."""

from functools import cache
from pathlib import Path

from sqlalchemy import Connection, func, inspect, select, table

from meno.core.errors import SetupError
from meno.ledger.tables import metadata

VERSIONS_TABLE = "alembic_version"
_MIGRATIONS = Path(__file__).parent / "migrations"


class MigrationError(Exception):
    """The migrations ran, but what they made must not be committed."""


@cache
def known_formats() -> tuple[str, ...]:
    """Newest first. A migration's file name begins with its revision."""
    return tuple(sorted((path.name[:4] for path in _MIGRATIONS.glob("versions/[0-9]*.py")), reverse=True))


def stored_format(connection: Connection) -> str | None:
    """None if the ledger has no tables yet."""
    if not inspect(connection).has_table(VERSIONS_TABLE):
        return None
    found: str | None = connection.exec_driver_sql(f"SELECT version_num FROM {VERSIONS_TABLE}").scalar()
    return found


def require_known_format(found: str | None, where: str) -> None:
    if found is not None and found not in known_formats():
        raise SetupError(
            f"{where} was written by a newer Meno (format {found!r}; this release reads up to "
            f"{known_formats()[0]!r}). Upgrade Meno. Nothing was changed."
        )


def migrate(connection: Connection, to: str = "head") -> None:
    """Within the caller's transaction. Only tables that a migration names in `shrinks` may lose rows."""
    # Imported here, because it takes 10 MB that most starts do not need.
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    found = stored_format(connection)
    pending = ScriptDirectory.from_config(config).iterate_revisions(to, found)
    shrinking = {name for script in pending for name in getattr(script.module, "shrinks", ())}
    before = _row_counts(connection) if found else {}
    command.upgrade(config, to)
    after = _row_counts(connection) if found else {}
    for name, count in before.items():
        if (lost := count - after.get(name, 0)) > 0 and name not in shrinking:
            raise MigrationError(f"the table {name} would lose {lost:,} of its {count:,} rows")


def _row_counts(connection: Connection) -> dict[str, int]:
    """Of the ledger's own tables: on PostgreSQL, an index's or another program's may lie beside them."""
    names = metadata.tables.keys() & inspect(connection).get_table_names()
    return {
        name: connection.scalar(select(func.count()).select_from(table(name))) or 0 for name in sorted(names)
    }
