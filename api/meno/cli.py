"""The `meno` command."""

import logging
from typing import Any

import click

from meno.errors import SetupError
from meno.settings import load_settings


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="meno-tutor")
def main() -> None:
    """A programming tutor that remembers each learner. Settings come from the environment or .env."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("meno").setLevel(logging.INFO)


@main.command()
def serve() -> None:
    """Run the server in the foreground."""
    from meno import server

    server.serve(load_settings())
