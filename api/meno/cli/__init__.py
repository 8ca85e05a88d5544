"""The `meno` command. Each command imports what it needs when it runs, to keep gunicorn's master small."""

from typing import Any

import click

from meno.cli import adopting, backups, learners, ledger_move, setup, upkeep
from meno.cli.context import current_settings
from meno.core.errors import ConflictError, InvalidError, NotFoundError, SetupError, StorageError
from meno.ops.deployment import drop_privileges
from meno.runtime import logs
from meno.settings import load_settings


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (SetupError, StorageError, NotFoundError, ConflictError, InvalidError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="meno-tutor")
def main() -> None:
    """A programming tutor that remembers each learner. Settings come from the environment or .env."""
    # Once, because a `.env` may be readable only before privileges are dropped.
    click.get_current_context().obj = settings = load_settings()
    logs.configure(
        settings.log_format if click.get_current_context().invoked_subcommand == "serve" else "text"
    )
    drop_privileges(settings)


@main.command()
def serve() -> None:
    """Run the server in the foreground."""
    from meno import server

    server.serve(current_settings())


for group in (adopting, backups, learners, ledger_move, setup, upkeep):
    for command in group.COMMANDS:
        main.add_command(command)
