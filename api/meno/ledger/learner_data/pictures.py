"""The pictures that came with a question. They last as long as it names them."""

import base64
import binascii
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints
from sqlalchemy import Connection

from meno.core import fields
from meno.core.attachments import MAX_PICTURES, PICTURE_ID, pictures_in
from meno.core.records import MAX_RECORDS, Record
from meno.documents import Image, UnreadableError
from meno.documents.screenshots import MAX_ENCODED_CHARS, cleaned
from meno.ledger import tables
from meno.ledger.learner_data.declaration import Arrival, LearnerData
from meno.ledger.queries import exchanges, pictures
from meno.ledger.records import Exchange


@dataclass(frozen=True)
class EncodedPicture:
    """A PNG or JPEG in base64."""

    id: str
    data: str

    @classmethod
    def of(cls, picture_id: str, image: Image) -> "EncodedPicture":
        return cls(picture_id, base64.b64encode(image.content).decode())


@dataclass(frozen=True)
class ExchangePictures:
    """`id` is that of their exchange."""

    id: str
    pictures: Sequence[EncodedPicture]


def _cleaned_data(data: str) -> str:
    try:
        return base64.b64encode(cleaned(base64.b64decode(data, validate=True)).content).decode()
    except binascii.Error:
        raise ValueError("must be base64") from None
    except UnreadableError as error:
        raise ValueError(str(error)) from None


class PictureRecord(Record):
    """From a file or a request. Validating it cleans it, so that slow work comes before any transaction."""

    id: Annotated[str, StringConstraints(pattern=f"^{PICTURE_ID}$")]
    data: Annotated[str, fields.length(MAX_ENCODED_CHARS, 1), AfterValidator(_cleaned_data)]

    @property
    def image(self) -> Image:
        return cleaned(base64.b64decode(self.data))


PictureRecords = Annotated[tuple[PictureRecord, ...], Field(max_length=MAX_PICTURES, fail_fast=True)]


class ExchangePicturesRecord(Record):
    id: fields.Id
    pictures: PictureRecords


def _export(connection: Connection, learner: str) -> Iterator[ExchangePictures]:
    for exchange_id, images in pictures.every(connection, learner):
        yield ExchangePictures(exchange_id, [EncodedPicture.of(*one) for one in images.items()])


def _load(arrival: Arrival, records: Sequence[ExchangePicturesRecord]) -> int:
    added = 0
    for record in records:
        key, exchange = exchanges.require(arrival.connection, arrival.learner, record.id)
        named = pictures_in(exchange.question)
        images = {one.id: one.image for one in record.pictures if one.id in named}
        pictures.add(arrival.connection, key, images)
        added += len(images)
    return added


def _merge(arrival: Arrival, guest: str) -> None:
    """They follow their exchange. Where both have it, the learner's gets any that it lacks."""
    connection = arrival.connection
    for key, exchange_id, _ in exchanges.with_ids_of(connection, guest, arrival.learner):
        if theirs := pictures.of_exchange(connection, key):
            twin, _exchange = exchanges.require(connection, arrival.learner, exchange_id)
            own = pictures.of_exchange(connection, twin)
            pictures.add(connection, twin, {name: one for name, one in theirs.items() if name not in own})


def _forget(connection: Connection, learner: str, gone: Sequence[Exchange]) -> None:
    ids = [exchange.id for exchange in gone if pictures_in(exchange.question)]
    for key, reworded in exchanges.with_keys(connection, learner, ids):
        pictures.keep_only(connection, key, list(pictures_in(reworded.question)))


PICTURES = LearnerData(
    name="pictures",
    tables=(tables.pictures,),
    export=_export,
    record=ExchangePicturesRecord,
    most=MAX_RECORDS,
    arrives_with="id",
    load=_load,
    merge=_merge,
    relink=None,
    forget=_forget,
)
