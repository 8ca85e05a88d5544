"""`meno mcp`. It is a client of a running server, so it needs no settings and opens no data directory."""

from contextlib import closing

import click


@click.command()
@click.option(
    "--url", envvar="MENO_URL", show_envvar=True, required=True, help="The address of a running Meno."
)
@click.option(
    "--token",
    envvar="MENO_TOKEN",
    show_envvar=True,
    required=True,
    help="A token from the account page. Prefer the variable: other users can see a command line.",
)
def mcp(url: str, token: str) -> None:
    """Offer a learner's memory to an editor, as an MCP server on standard input and output."""
    from meno.api_client import ApiClient

    try:
        api = ApiClient(url, token)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    from meno.mcp.stdio import serve

    with closing(api):
        serve(api)


COMMANDS = (mcp,)
