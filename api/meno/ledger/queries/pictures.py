"""The pictures that questions name. Each hangs on its exchange, and is found only through that one's learner."""

from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import Connection, delete, insert, select

from meno.documents import Image
from meno.ledger.tables import exchanges, pictures

_OWNED = pictures.join(exchanges)
_IMAGE = pictures.c["media_type", "content", "width", "height"]


def add(connection: Connection, key: int, images: Mapping[str, Image]) -> None:
    if images:
        rows = [{"key": key, "id": picture_id, **vars(image)} for picture_id, image in images.items()]
        connection.execute(insert(pictures), rows)


def find(connection: Connection, learner: str, picture_id: str) -> Image | None:
    query = select(*_IMAGE).select_from(_OWNED).where(exchanges.c.learner_id == learner)
    row = connection.execute(query.where(pictures.c.id == picture_id).limit(1)).first()
    return Image(*row) if row else None


def of_exchange(connection: Connection, key: int) -> dict[str, Image]:
    rows = connection.execute(select(pictures.c.id, *_IMAGE).where(pictures.c.key == key).order_by("id"))
    return {picture_id: Image(*image) for picture_id, *image in rows}


def every(connection: Connection, learner: str) -> Iterator[tuple[str, dict[str, Image]]]:
    """With the id of their exchange, one exchange at a time."""
    query = select(*exchanges.c["key", "id", "created_at"]).select_from(_OWNED).distinct()
    query = query.where(exchanges.c.learner_id == learner).order_by("created_at", "key")
    for key, exchange_id, _ in connection.execute(query).all():
        yield exchange_id, of_exchange(connection, key)


def keep_only(connection: Connection, key: int, ids: Collection[str]) -> None:
    connection.execute(delete(pictures).where(pictures.c.key == key, pictures.c.id.not_in(ids)))
