"""Commands about one learner."""

import shutil
import tempfile
from contextlib import suppress
from itertools import count
from typing import IO, TYPE_CHECKING

import click

from meno.cli.context import opened, progress_bars
from meno.core.errors import NotFoundError, SetupError
from meno.core.fields import now

if TYPE_CHECKING:
    from meno.ledger.database import Ledger


def _id_of(ledger: "Ledger", name_or_id: str) -> str:
    """An id comes first: anyone could choose another learner's id as their name."""
    from meno.accounts.logins import Logins
    from meno.ledger.queries import learners

    with suppress(NotFoundError), ledger.read() as connection:
        learners.state(connection, name_or_id)
        return name_or_id
    if login := Logins(ledger).find(name_or_id):
        return login.learner_id
    raise NotFoundError("No learner has that name or id.")


@click.command()
@click.argument("learner")
@click.argument("file", type=click.File("w", encoding="utf-8", atomic=True, lazy=True), default="-")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["json", "markdown"]),
    default="json",
    show_default=True,
    help="What to write.",
)
def export(learner: str, file: IO[str], kind: str) -> None:
    """Write one learner's data, as JSON or Markdown. LEARNER is their account name or id.

    Without FILE, it goes to standard output.
    """
    from meno.ledger.queries import exchanges
    from meno.transfer.export_markdown import export_markdown
    from meno.transfer.exporting import export_json

    # Through a file, because a pager that stops reading would hold the ledger, and with it every erasure.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as text:
        with opened() as (_, ledger), progress_bars() as progress:
            learner = _id_of(ledger, learner)
            with ledger.read() as connection:
                total = len(exchanges.keys_where(connection, learner))
            done = count(1)
            text.writelines(
                export_json(ledger, learner, lambda: progress("Exporting", min(next(done), total), total))
                if kind == "json"
                else export_markdown(ledger, learner)
            )
        text.seek(0)
        shutil.copyfileobj(text, file)


@click.command()
@click.argument("learner")
@click.confirmation_option(prompt="Erase this learner and everything of theirs?", help="Do not ask first.")
def erase(learner: str) -> None:
    """Erase one learner, and the guests who wait for them. LEARNER is their account name or id."""
    from meno.accounts.waiting import WaitingGuests
    from meno.ledger import erasure
    from meno.ledger.database import batches
    from meno.ledger.queries import exchanges

    with opened() as (_, ledger), progress_bars() as progress:
        learner = _id_of(ledger, learner)
        with ledger.read() as connection:
            keys = exchanges.keys_where(connection, learner)
        done = 0
        for batch in batches(keys):
            with ledger.write(learner) as connection:
                exchanges.remove(connection, learner, batch)
            progress("Erasing", done := done + len(batch), len(keys))
        guests = WaitingGuests(ledger).ids(learner)
        with ledger.write() as connection:
            for erased in (*guests, learner):
                erasure.remove_learner(connection, erased)
    click.echo(f"Erased the learner and {len(keys):,} exchanges.")
    if guests:
        click.echo(f"Guests who waited for the account, and were erased with it: {len(guests):,}.")


@click.command()
@click.argument("name")
def reset_password(name: str) -> None:
    """Give an account a new password and recovery code, and end its sessions and tokens."""
    from meno.accounts.logins import Logins

    with opened() as (_, ledger):
        password, code = Logins(ledger).reset_by_operator(name)
    click.echo(f"Password: {password}\nRecovery code: {code}")


@click.command()
@click.argument("learner", required=False)
@click.option("--yes", is_flag=True, help="Queue them. Without this, only count them.")
def reflect(learner: str | None, yes: bool) -> None:
    """Have the model summarise imported and older problems: one call each. Without LEARNER, everyone's."""
    from meno.ledger.database import batches
    from meno.ledger.queries import unfiled, unreflected

    with opened() as (settings, ledger):
        if not settings.reflects:
            raise SetupError("Reflection is off. Set MENO_REFLECTION=on, here and for the server.")
        learner = learner and _id_of(ledger, learner)
        with ledger.read() as connection:
            keys = unreflected.never_reflected(connection, learner)
            filing = unfiled.oldest(connection, learner, 1) if learner else unfiled.next_learner(connection)
        for batch in batches(keys) if yes else ():
            with ledger.write() as connection:
                unreflected.add(connection, batch, now())
    click.echo(
        f"Queued {len(keys):,} problems. The server works through them, within the daily quotas."
        if yes
        else f"This would queue {len(keys):,} problems, at one model call each. Add --yes to do it."
    )
    if filing:
        click.echo("Some exchanges are not filed under problems yet. Let the server run, then repeat this.")


COMMANDS = (export, erase, reflect, reset_password)
