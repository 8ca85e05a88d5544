"""Moving the ledger to another database."""

import click
from pydantic import TypeAdapter, ValidationError

from meno.cli.context import current_settings, progress_bars
from meno.core.errors import SetupError
from meno.settings.stores import DatabaseUrl

_EXAMPLE = "postgresql://user:password@host/meno"


def _url(given: str) -> str:
    try:
        return TypeAdapter(DatabaseUrl).validate_python(given).get_secret_value()
    except ValidationError:
        raise SetupError(
            f"--to: must be sqlite, postgresql, or a URL such as {_EXAMPLE}, "
            "with any special characters percent-encoded."
        ) from None


@click.command()
@click.option(
    "--to",
    "target",
    default="postgresql",
    metavar="URL|postgresql|sqlite",
    help="A PostgreSQL URL; postgresql, the default, for MENO_DATABASE_URL; or sqlite, to come back from it.",
)
@click.option("--replace", is_flag=True, help="If the target holds learners, set them aside and go on.")
def migrate(target: str, replace: bool) -> None:
    """Copy the ledger from SQLite to PostgreSQL, or back, and verify it. Stop every server first."""
    from meno.ops.ledger_move import to_postgres, to_sqlite

    settings, kind = current_settings(), target.strip().lower()
    if kind not in ("sqlite", "postgresql", "postgres"):
        url, setting = _url(target), "--to"
    elif settings.database_url is not None:
        url, setting = settings.database_url.get_secret_value(), "MENO_DATABASE_URL"
    elif kind == "sqlite":
        raise SetupError("Set MENO_DATABASE_URL to the PostgreSQL database to copy from.")
    else:
        raise SetupError(f"Name the database: `meno migrate --to {_EXAMPLE}`, or set MENO_DATABASE_URL.")
    with progress_bars() as progress:
        if kind == "sqlite":
            moved = to_sqlite(settings, url, replace=replace, progress=progress)
            advice = "Unset MENO_DATABASE_URL, and start the server. PostgreSQL still holds its copy"
        else:
            moved = to_postgres(settings, url, setting, replace=replace, progress=progress)
            start = "Set MENO_DATABASE_URL to that URL, and start" if setting == "--to" else "Start"
            advice = f"{start} the server. {settings.data_dir / 'ledger.*'} still hold their copy"
    counts = moved.counts
    click.echo(
        f"Copied and verified {counts['exchanges']:,} exchanges of {counts['learners']:,} learners "
        f"({sum(counts.values()):,} rows in all)."
    )
    if moved.kept:
        click.echo(f"What was there is kept in {moved.kept}.")
    click.echo(f"{advice}, which no erasure will reach: delete it once all is well.")


COMMANDS = (migrate,)
