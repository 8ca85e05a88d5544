"""Getting an installation ready, and checking it."""

import time
from contextlib import closing

import click

from meno.cli.context import current_settings, unknown_settings
from meno.core.errors import SetupError

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
def doctor() -> None:
    """Check the settings, access, disk, ledger, indexes, Redis and models. Exits with 1 on a problem."""
    from meno.ops.doctor import examine

    verdicts = set()
    for finding in examine(current_settings(), unknown_settings()):
        verdicts.add(finding.verdict)
        verdict = click.style(f"{finding.verdict:8}", fg=_COLOURS[finding.verdict])
        click.echo(f"{verdict}{finding.subject:10} {finding.text}")
    if "problem" in verdicts:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--built-in", is_flag=True, help="Download the built-in chat model too, and try it.")
def prepare(built_in: bool) -> None:
    """Download the embedding model now, so that a start needs no network."""
    from meno.search.embedding import open_embedder

    settings = current_settings()
    click.echo(f"{open_embedder(settings).model} is ready.")
    if built_in:
        from meno.llm.builtin.model import BuiltinModel

        with closing(BuiltinModel(settings)) as model:
            while (status := model.status()).state != "ready":
                if status.state == "failed":
                    raise SetupError(status.detail)
                time.sleep(0.2)


COMMANDS = (doctor, prepare)
