"""Marks deletions for PostgreSQL's scrub, and reads the erasure log of an earlier release's directory.

That log names what was deleted since the snapshot, so that a recovery from it does not bring that back.
Its entries hold keys and ids, never text. Today's snapshot has every commit, so the file stays empty.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import Connection

from meno.ledger.queries import facts
from meno.ledger.records import new_id

ERASURES_FILE = "ledger.erasures"

Erased = Literal["learner", "exchange", "note", "credential", "merge"]
Erasure = tuple[Erased, str, list[str]]


def note_overwrite(connection: Connection) -> None:
    """Some text is no longer wanted, and its traces are to be scrubbed."""
    facts.put(connection, facts.UNSCRUBBED, new_id())


def note_scrubbed(connection: Connection, mark: str | None) -> None:
    """`mark` is the fact as it was before the scrub. What was deleted meanwhile waits for the next one."""
    if mark and facts.get(connection, facts.UNSCRUBBED) == mark:
        facts.put(connection, facts.UNSCRUBBED, "")


def note_erasure(connection: Connection, kind: Erased, learner: str, ids: Iterable[object] = ()) -> None:
    if (named := [str(one) for one in ids]) or kind == "learner":
        connection.info.setdefault("erasures", []).append((kind, learner, named))
        if kind != "credential":
            note_overwrite(connection)


def take_noted(connection: Connection) -> list[Erasure]:
    return list(connection.info.pop("erasures", []))


def discard_noted(info: dict[Any, Any]) -> None:
    """From a connection's `info`, which stays within reach when the connection is lost."""
    info.pop("erasures", None)


def append(path: Path, commit: int, erasures: list[Erasure]) -> None:
    with path.open("a", encoding="ascii") as file:
        # The line break comes first, so that a line torn by a crash spoils no later one.
        file.writelines("\n" + json.dumps([commit, *erasure]) for erasure in erasures)
        file.flush()
        os.fsync(file.fileno())


def since(path: Path, commit: int) -> Iterator[Erasure]:
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError, TypeError):
            at, kind, learner, ids = json.loads(line)
            if at > commit:
                yield kind, learner, ids
