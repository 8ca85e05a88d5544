"""The `meno` command. Each command imports what it needs when it runs, to keep gunicorn's master small."""

import logging
from typing import Any

import click

from meno.cli import adopting, backups, courses, learners, ledger_move, mcp, setup, upkeep
from meno.cli.context import UNKNOWN, current_settings, unknown_settings
from meno.core.errors import ConflictError, InvalidError, NotFoundError, SetupError, StorageError
from meno.ops.deployment import drop_privileges
from meno.runtime import logs
from meno.settings import load_settings
from meno.settings.variables import given_variables, unknown_variables

log = logging.getLogger(__name__)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (SetupError, StorageError, NotFoundError, ConflictError, InvalidError) as error:
            raise click.ClickException(str(error)) from None


def _variables_of(group: click.Group) -> list[str]:
    """Those that stand in for a command's options."""
    parameters = (parameter for command in group.commands.values() for parameter in command.params)
    return [parameter.envvar for parameter in parameters if isinstance(parameter.envvar, str)]


@click.group(cls=_Commands)
@click.version_option(package_name="meno-tutor")
@click.pass_context
def main(context: click.Context) -> None:
    """A programming tutor that remembers each learner. Settings come from the environment or .env."""
    if context.invoked_subcommand == "mcp":
        # Only a client, which an editor starts in any folder: a `.env` there is not Meno's.
        return
    # Here, because a `.env` may be readable only before privileges are dropped.
    context.meta[UNKNOWN] = unknown = unknown_variables(given_variables(), _variables_of(main))
    try:
        context.obj = settings = load_settings()
        logs.configure(settings.log_format if context.invoked_subcommand == "serve" else "text")
        drop_privileges(settings)
    except SetupError as error:
        # A misspelt name is often why a setting is missing.
        raise SetupError("\n".join([str(error), *unknown])) from None


@main.command()
def serve() -> None:
    """Run the server in the foreground."""
    from meno import server

    for sentence in unknown_settings():
        log.warning("%s", sentence)
    server.serve(current_settings())


for group in (adopting, backups, courses, learners, ledger_move, mcp, setup, upkeep):
    for command in group.COMMANDS:
        main.add_command(command)
