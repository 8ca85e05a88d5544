"""The command that says who may create courses."""

import click

from meno.cli.context import opened
from meno.core.errors import NotFoundError


@click.command()
@click.argument("name", required=False)
@click.option("--revoke", is_flag=True, help="Take it back. The account keeps the courses that it teaches.")
def instructor(name: str | None, revoke: bool) -> None:
    """Let the account NAME create courses. Without NAME, list the accounts that may."""
    from meno.accounts.logins import Logins
    from meno.ledger.queries import courses, learners

    if name is None and revoke:
        raise click.UsageError("--revoke needs the account's NAME.")
    with opened() as (_, ledger):
        if name is None:
            with ledger.read() as connection:
                names = courses.creators(connection)
            click.echo("\n".join(names) or "No account may create courses yet.")
            return
        if (login := Logins(ledger).find(name)) is None:
            raise NotFoundError("There is no account with that name. Create it first, on the page /account.")
        with ledger.write(login.learner_id) as connection:
            learners.state(connection, login.learner_id)
            courses.let_create(connection, login.learner_id, allowed=not revoke)
    click.echo(
        f"{login.name} can no longer create courses, and keeps any that they teach."
        if revoke
        else f"{login.name} can now create courses, on the page /courses."
    )


COMMANDS = (instructor,)
