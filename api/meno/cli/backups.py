"""Backing up and restoring."""

from pathlib import Path

import click

from meno.cli.context import current_settings, opened, progress_bars
from meno.runtime import data_directory


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write an exact, verified .tar.gz. The server may keep running."""
    from meno.ops.backup import write_backup

    with opened() as (settings, ledger), progress_bars() as progress:
        write_backup(ledger, settings.data_dir, file, progress)
    click.echo(f"Wrote and verified {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Restore a backup or a plain tar. Beside a server on SQLite, it takes effect at the next start."""
    from meno.ops.restore import apply_staged, stage

    settings = current_settings()
    if settings.database_url is not None:
        from meno.ops.postgres_restore import restore_into

        with progress_bars() as progress:
            total, kept = restore_into(settings, settings.database_url.get_secret_value(), file, progress)
        click.echo(f"Restored {total:,} exchanges." + (f" What was there is kept in {kept}." if kept else ""))
        return
    with progress_bars() as progress:
        total = stage(settings, file, progress)
    if (lock := data_directory.try_claim(settings.data_dir)) is None:
        click.echo(
            f"Verified and staged {total:,} exchanges. Restart the server to restore them; "
            "what it stores until then will be set aside with the rest."
        )
        return
    try:
        kept = apply_staged(settings)
    finally:
        lock.release()
    click.echo(f"Restored {total:,} exchanges. What was there is kept in {kept}.")


COMMANDS = (backup, restore)
