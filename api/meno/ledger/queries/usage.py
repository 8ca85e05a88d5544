"""Turns taken today, by each learner and by all."""

from sqlalchemy import Connection, bindparam, delete, select, text, tuple_, update

from meno.ledger import shared_rows
from meno.ledger.tables import usage

EVERYONE = ""

_TURNS = select(usage.c.learner_id, usage.c.turns).where(
    usage.c.day == bindparam("day"), usage.c.learner_id.in_([bindparam("learner"), EVERYONE])
)
# At a limit other than 0, the count would become NULL, which the table refuses.
_TAKE = (
    "INSERT INTO usage (day, learner_id, turns) VALUES (:day, :learner, :change) ON CONFLICT (day, learner_id) "
    "DO UPDATE SET turns = CASE WHEN :most = 0 OR usage.turns < :most THEN usage.turns + :change END"
)
_TAKE_FOR_ONE, _TAKE_FOR_ALL = text(f"{_TAKE} RETURNING turns"), text(_TAKE)
# They are other learners' rows, so it waits for none. Any that it skips go the next time.
_PAST = select(usage.c.day, usage.c.learner_id).where(usage.c.day < bindparam("today"))
_SWEEP = delete(usage).where(
    tuple_(usage.c.day, usage.c.learner_id).in_(_PAST.with_for_update(skip_locked=True))
)


def own_and_everyones(connection: Connection, day: str, learner: str) -> tuple[int, int]:
    taken = dict(connection.execute(_TURNS, {"day": day, "learner": learner}).all())
    return taken.get(learner, 0), taken.get(EVERYONE, 0)


def turns(connection: Connection, day: str, learner: str) -> int:
    return own_and_everyones(connection, day, learner)[0]


def count(
    connection: Connection,
    day: str,
    learner: str,
    change: int,
    most: int = 0,
    refusal: Exception | None = None,
) -> None:
    """If other learners' turns bring everyone's count to `most` meanwhile, the commit raises `refusal`."""
    if change > 0:
        if (
            connection.scalar(_TAKE_FOR_ONE, {"day": day, "learner": learner, "change": change, "most": 0})
            == change
        ):
            connection.execute(_SWEEP, {"today": day})
        taken = _TAKE_FOR_ALL.bindparams(day=day, learner=EVERYONE, change=change, most=most)
        shared_rows.apply(connection, shared_rows.Change(usage, day, taken, refusal))
    else:
        returned = update(usage).where(usage.c.day == day).values(turns=usage.c.turns + change)
        connection.execute(returned.where(usage.c.learner_id == learner))
        shared_rows.apply(
            connection, shared_rows.Change(usage, day, returned.where(usage.c.learner_id == EVERYONE))
        )


def forget(connection: Connection, learner: str) -> None:
    connection.execute(delete(usage).where(usage.c.learner_id == learner))
