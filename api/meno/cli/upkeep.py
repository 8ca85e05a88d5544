"""Upgrading, rebuilding, compacting and forgetting."""

import click

from meno.cli.context import opened, progress_bars
from meno.core.fields import now


@click.command()
def upgrade() -> None:
    """Back up an older release's ledger and upgrade it, as a start would. Stop its servers first."""
    from meno.ledger.schema import known_formats

    with opened():
        click.echo(f"The ledger has the current format, {known_formats()[0]}.")


@click.command()
def reindex() -> None:
    """Rebuild the index from the ledger, with no embedding. Recall goes on meanwhile."""
    from meno.ledger.queries import holdings
    from meno.ops.rebuilding import see_rebuilt

    with opened() as (settings, ledger), progress_bars() as progress:
        with ledger.write() as connection:
            holdings.mark_stale(connection, only_with_deletions=False)
        see_rebuilt(settings, ledger, progress)
    click.echo("The index is rebuilt.")


@click.command()
def compact() -> None:
    """Give back the space of what was deleted, and remove its last traces."""
    from meno.ledger.sqlite.ledger import SqliteLedger
    from meno.ops import maintenance
    from meno.ops.rebuilding import see_rebuilt

    with opened() as (settings, ledger), progress_bars() as progress:
        progress("Rewriting the ledger", 0, 1)
        ledger.scrub(always=True)
        progress("Rewriting the ledger", 1, 1)
        maintenance.discard_deleted_vectors(ledger, settings.data_dir)
        see_rebuilt(settings, ledger, progress)
        if isinstance(ledger, SqliteLedger):
            ledger.checkpoint()
    click.echo("The ledger and the index are compacted.")


@click.command()
@click.option(
    "--older-than", "days", type=click.IntRange(1, 36_500), default=90, show_default=True, help="Age in days."
)
@click.option("--yes", is_flag=True, help="Forget them. Without this, only count them.")
def forget(days: int, yes: bool) -> None:
    """Forget every learner's old, unimportant memories. Pinned and long-term ones stay."""
    from meno.ledger.queries import learners
    from meno.memory import forgetting

    count = 0
    with opened() as (_, ledger), progress_bars() as progress:
        with ledger.read() as connection:
            everyone = learners.retention_periods(connection, everyone=True)
        for done, (learner, _own_period) in enumerate(everyone, 1):
            count += forgetting.forget(ledger, learner, forgetting.Rule(days), now(), preview=not yes).count
            progress("Learners", done, len(everyone))
    click.echo(
        f"Forgot {count:,} memories." if yes else f"This would forget {count:,} memories. Add --yes to do it."
    )


COMMANDS = (upgrade, reindex, compact, forget)
