"""Which part of the index holds each learner's vectors."""

from sqlalchemy import Connection, bindparam, func, select, text, update

from meno.ledger import shared_rows
from meno.ledger.queries import holdings
from meno.ledger.queries import learners as learner_rows
from meno.ledger.tables import learners, partitions

# A filtered query costs more with every vector in its collection, and each collection costs
# about 3 MB and four open files.
FULL_AT = 4000
OVERGROWN_AT = 2 * FULL_AT

_SIZE = select(partitions.c.vector_count).where(partitions.c.number == bindparam("number"))
_OPEN = text(
    "INSERT INTO partitions (number, vector_count) VALUES (:number, 0) ON CONFLICT DO NOTHING RETURNING number"
)
_RESIZE = text("UPDATE partitions SET vector_count = vector_count + :change WHERE number = :number")
_SHARING = select(func.count()).where(learners.c.partition == partitions.c.number).scalar_subquery()
_OVERGROWN = (
    select(partitions.c.number).where(partitions.c.vector_count > bindparam("most"), _SHARING > 1).limit(1)
)


def numbers(connection: Connection) -> list[int]:
    return list(connection.scalars(select(partitions.c.number).order_by(partitions.c.number)))


def size(connection: Connection, number: int) -> int:
    return connection.scalar(_SIZE, {"number": number}) or 0


def open_new(connection: Connection) -> int:
    """Writes that open one at the same moment get the same one."""
    number: int = (connection.scalar(select(func.max(partitions.c.number))) or 0) + 1
    if connection.scalar(_OPEN, {"number": number}):
        holdings.open_partition(connection, number)
    return number


def assign(connection: Connection, learner: str, number: int) -> None:
    connection.execute(update(learners).where(learners.c.id == learner).values(partition=number))


def place(connection: Connection, learner: str) -> int:
    """The learner's partition, chosen at their first write."""
    number = learner_rows.state(connection, learner).partition
    if number is None:
        with_room = select(func.max(partitions.c.number)).where(partitions.c.vector_count < FULL_AT)
        number = connection.scalar(with_room) or open_new(connection)
        assign(connection, learner, number)
    return number


def count_vectors(connection: Connection, learner: str, number: int, change: int) -> None:
    learner_rows.count_vectors(connection, learner, change)
    resize(connection, number, change)


def resize(connection: Connection, number: int, change: int) -> None:
    resized = _RESIZE.bindparams(number=number, change=change)
    shared_rows.apply(connection, shared_rows.Change(partitions, number, resized))
    if change < 0:
        holdings.count_deleted(connection, number, -change)


def residents(connection: Connection, number: int) -> list[tuple[str, int]]:
    """Each learner with their vector count, smallest first."""
    query = select(learners.c.id, learners.c.vector_count).where(learners.c.partition == number)
    return [(learner, count) for learner, count in connection.execute(query.order_by("vector_count", "id"))]


def overgrown(connection: Connection) -> int | None:
    """A partition that is too large, and has more than one learner to part."""
    return connection.scalars(_OVERGROWN, {"most": OVERGROWN_AT}).first()
