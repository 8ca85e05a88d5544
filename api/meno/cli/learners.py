"""Commands about one learner."""

from typing import IO

import click

from meno.cli.session import opened, progress_bars


@click.command()
@click.argument("learner")
@click.argument("file", type=click.File("w", encoding="utf-8", atomic=True, lazy=True), default="-")
def export(learner: str, file: IO[str]) -> None:
    """Write one learner's data as JSON. LEARNER is their id."""
    from meno.ledger import exchanges, learners
    from meno.memory.exporting import export_json

    with opened() as (_, ledger), progress_bars() as progress:
        with ledger.read() as connection:
            learners.state(connection, learner)
            total = len(exchanges.keys_where(connection, learner))
        for done, part in enumerate(export_json(ledger, learner)):
            file.write(part)
            progress("Exporting", min(done, total), total)


@click.command()
@click.argument("learner")
@click.confirmation_option(prompt="Erase this learner and everything of theirs?")
def erase(learner: str) -> None:
    """Erase one learner. LEARNER is their id."""
    from meno.ledger import erasure, exchanges, learners
    from meno.ledger.database import batches

    with opened() as (_, ledger), progress_bars() as progress:
        with ledger.read() as connection:
            learners.state(connection, learner)
            keys = exchanges.keys_where(connection, learner)
        done = 0
        for batch in batches(keys):
            with ledger.write() as connection:
                exchanges.remove(connection, learner, batch)
            progress("Erasing", done := done + len(batch), len(keys))
        with ledger.write() as connection:
            erasure.remove_learner(connection, learner)
    click.echo(f"Erased the learner and {len(keys):,} exchanges.")


COMMANDS = (export, erase)
