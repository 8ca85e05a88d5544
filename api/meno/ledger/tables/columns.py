"""The kinds of column that the tables share."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import (
    BigInteger,
    Column,
    Dialect,
    ForeignKey,
    Integer,
    MetaData,
    String,
    Text,
    TypeDecorator,
)

from meno.ledger.postgres.text import PostgresText

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


class Moment(TypeDecorator[datetime]):
    """Microseconds since 1970, so that every database orders and returns times alike."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


# SQLite numbers rows by itself only for a column declared INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()


def text(length: int | None = None) -> String:
    """A length only documents the column: neither database enforces it."""
    return (String(length) if length else Text()).with_variant(PostgresText(), "postgresql")


def owner(*, primary_key: bool = False) -> Column[str]:
    learner = ForeignKey("learners.id", ondelete="CASCADE")
    return Column("learner_id", text(32), learner, nullable=False, primary_key=primary_key)
