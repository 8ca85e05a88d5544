"""Taking over another app's Chroma collection."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import click

from meno.cli.context import current_settings, progress_bars
from meno.core.errors import SetupError
from meno.ops.adopting.keys import USUAL_KEYS
from meno.runtime.data_directory import try_claim


def _key_options(command: Callable[..., None]) -> Callable[..., None]:
    for field, usual in reversed(USUAL_KEYS.items()):
        text = f"Metadata key of the {field}.  [default: {', '.join(usual)}]"
        command = click.option(f"--{field}-key", field, metavar="KEY", help=text)(command)
    return command


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = {theirs.strip().lower(): ours.strip() for theirs, _, ours in (g.rpartition("=") for g in given)}
    if not all((*pairs, *pairs.values())):
        raise click.BadParameter("write it like socratic=strict")
    return pairs


def _require_apart(source: Path, data_dir: Path, passwords: Path) -> None:
    if data_dir.resolve().is_relative_to(source.resolve()):
        raise SetupError(
            f"Meno's data directory, {data_dir}, would be written inside the source. "
            "Move the source elsewhere, or set MENO_DATA_DIR to another directory."
        )
    # The data directory goes into backups.
    if any(passwords.resolve().is_relative_to(folder.resolve()) for folder in (source, data_dir)):
        raise SetupError("--passwords: name a file outside the source and the data directory.")


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)


@click.command()
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--collection",
    default="conversation_memories",
    show_default=True,
    metavar="NAME",
    help="The collection to read.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be taken, and change nothing.")
@click.option(
    "--passwords",
    type=click.Path(dir_okay=False, path_type=Path),
    default="meno-passwords.csv",
    show_default=True,
    help="The CSV file that gets the new accounts' passwords.",
)
@click.option("--unowned", metavar="NAME", help="Put the records that name no user in one new account.")
@click.option("--skip-unowned", is_flag=True, help="Leave out the records that name no user.")
@click.option("--include-erased", is_flag=True, help="Bring back learners erased since an earlier run.")
@click.option("--include-deleted", is_flag=True, help="Bring back memories deleted since an earlier run.")
@click.option(
    "--read-as",
    multiple=True,
    metavar="THEIRS=OURS",
    callback=_pairs,
    help="Translate a tutor, difficulty or language, as in socratic=strict. May be repeated.",
)
@_key_options
def import_chroma(
    *,
    source: Path,
    collection: str,
    dry_run: bool,
    passwords: Path,
    unowned: str | None,
    skip_unowned: bool,
    include_erased: bool,
    include_deleted: bool,
    read_as: dict[str, str],
    **keys: str | None,
) -> None:
    """Adopt another app's Chroma collection.

    SOURCE is the directory that holds its chroma.sqlite3, and is only read. Each of its users gets an
    account. Running this again adds only what is new.
    """
    from meno.ledger.opening import open_ledger
    from meno.ops.adopting import report
    from meno.ops.adopting.accounts import Accounts
    from meno.ops.adopting.adoption import adopt, open_store
    from meno.ops.adopting.plan import NOBODY, make_plan
    from meno.ops.adopting.source import read_source

    settings = current_settings()
    if unowned and skip_unowned:
        raise click.UsageError("Choose either --unowned or --skip-unowned.")
    if not dry_run:
        _require_apart(source, settings.data_dir, passwords)
    with progress_bars() as progress:
        found = read_source(source, collection, progress)
    plan = make_plan(found.records, {field: key for field, key in keys.items() if key is not None}, read_as)
    _say(report.reading(plan))
    if skip_unowned:
        plan.leave_out(NOBODY, "no user")
    if dry_run:
        _say(report.preview(plan))
    if NOBODY in plan.exchanges and not unowned:
        raise SetupError(
            f"Records that name no user: {len(plan.exchanges[NOBODY]):,}. Name the key with --user-key, put "
            "them in one account with --unowned NAME, or leave them out with --skip-unowned."
        )
    if dry_run:
        return
    if not plan.exchanges:
        _say(report.faults(plan))
        raise SetupError(f"{collection} holds nothing to import.")
    # Creates the directory. A server may hold it, since only the ledger is written.
    if lock := try_claim(settings.data_dir):
        lock.release()
    with closing(open_ledger(settings)) as ledger, progress_bars() as progress:
        accounts = Accounts(ledger, found.id, passwords, include_erased=include_erased)
        outcome = adopt(
            plan,
            open_store(settings, ledger),
            accounts,
            unowned or "",
            progress,
            include_deleted=include_deleted,
        )
    _say(report.result(plan, outcome, passwords))


COMMANDS = (import_chroma,)
