"""A Qdrant server: one collection, with an index on each filtered field, as Qdrant Cloud demands."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from math import ceil

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from meno.indexes import remote
from meno.indexes.json_api import JsonApi
from meno.indexes.protocol import Hit, IndexBusyError, Scope
from meno.indexes.qdrant.collection import QdrantCollection
from meno.indexes.remote import NotThereError
from meno.indexes.rows import FILTERED, require_size, rows_of
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors
from meno.settings.stores import IndexChoice

log = logging.getLogger(__name__)

_FIELD_INDEXES: dict[str, models.PayloadSchemaType | models.KeywordIndexParams] = {
    **dict.fromkeys(FILTERED, models.PayloadSchemaType.KEYWORD),
    "learner": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True),
    "partition": models.PayloadSchemaType.INTEGER,
}
# A deleted vector stays on disk until its segment is rewritten. By default that takes 1,000 vectors in the
# segment, a fifth of them deleted. A server takes no size below 100. With no graph to build, a rewrite is cheap.
_VACUUM = models.OptimizersConfigDiff(vacuum_min_vector_number=100, deleted_threshold=0.01)


class QdrantServer:
    name = "qdrant"
    slow_filters = marks_deleted = False

    def __init__(self, choice: IndexChoice) -> None:
        self._choice = choice
        self._address = remote.address_of(choice, choice.url or "", "http://host:6333")
        self.place, self.namespace = self._address.place, choice.namespace
        self._http = JsonApi(self._address, "api-key", choice.key)
        # A client has one timeout, so there is one for searches and one for the rest.
        self._clients: dict[bool, QdrantClient] = {}
        # Of the vectors, while the collection is believed to exist.
        self._size: int | None = None
        self._fields_indexed = False

    def _connect(self, timeout: float) -> QdrantClient:
        return QdrantClient(
            self.place,
            port=None,
            api_key=self._choice.key,
            auth=self._address.login,
            timeout=ceil(timeout),
            check_compatibility=False,
        )

    @contextmanager
    def _calling(self, *, quick: bool = False) -> Iterator[tuple[QdrantClient, QdrantCollection]]:
        if (client := self._clients.get(quick)) is None:
            raise self._http.failure("the index is closed")
        try:
            yield client, QdrantCollection(client, self._choice.namespace)
        except ResourceExhaustedResponse:
            raise IndexBusyError(f"{self.place} asks for fewer requests") from None
        except ResponseHandlingException as error:
            raise self._http.failure(f"{type(error.source).__name__}: {error.source}") from None
        except UnexpectedResponse as error:
            if error.status_code != 404:
                raise self._http.failure(f"status {error.status_code}: {error.content!r}") from None
            if not quick:
                self._size, self._fields_indexed = None, False
            raise NotThereError(f"{self.place}: the collection is gone") from None

    def _exists(self) -> bool:
        if self._size is None:
            with suppress(NotThereError), self._calling() as (_, collection):
                if (size := collection.size()) is None:
                    raise remote.foreign(f"collection {self._choice.namespace}", self.place)
                self._size = size
        return self._size is not None

    def open(self) -> None:
        self._http.open()
        reply = self._http.call("GET", f"{self._address.path}/collections", None, self._choice.timeout)
        if reply.status in (401, 403):
            raise remote.refused_key(self._choice, self.place)
        if reply.field("status") != "ok" or reply.field("result") is None:
            raise remote.another_kind_of_server(self._choice, self.place, "Qdrant")
        self._clients = self._clients or {
            True: self._connect(self._choice.timeout),
            False: self._connect(self._choice.write_timeout),
        }
        self._size, self._fields_indexed = None, False
        self._exists()

    def check(self) -> None:
        with self._calling(quick=True) as (client, _):
            client.collection_exists(self._choice.namespace)

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        if not (rows := rows_of(entries)):
            return
        with self._calling() as (client, collection):
            if not self._exists():
                collection.create(len(rows[0].vector))
                self._size = len(rows[0].vector)
            require_size(self._size, rows)
            if not self._fields_indexed:
                for field in (
                    _FIELD_INDEXES.keys() - client.get_collection(self._choice.namespace).payload_schema
                ):
                    client.create_payload_index(self._choice.namespace, field, _FIELD_INDEXES[field])
                self._vacuum_sooner(client)
                self._fields_indexed = True
            collection.upsert(partition, rows)

    def _vacuum_sooner(self, client: QdrantClient) -> None:
        try:
            client.update_collection(self._choice.namespace, optimizers_config=_VACUUM)
        except UnexpectedResponse as error:
            # A key that may only read and write points must still serve.
            if error.status_code not in (400, 403, 422):
                raise
            log.warning(
                "%s refused Meno's vacuum settings, so deleted vectors stay longer on its disk", self.place
            )

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        if self._exists():
            with self._calling() as (_, collection):
                collection.delete(partition, ids)

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        with suppress(NotThereError), self._calling(quick=True) as (_, collection):
            return collection.search(partition, vector, scope, limit)
        return []

    def ids(self, partition: int) -> set[str]:
        if not self._exists():
            return set()
        with self._calling() as (_, collection):
            return collection.ids(partition)

    def drop(self, partition: int) -> None:
        if self._exists():
            with self._calling() as (_, collection):
                collection.empty(partition)

    def scrub(self) -> None:
        """The server's optimiser does it."""

    def reset(self) -> None:
        self.open()
        if self._size is not None:
            with self._calling() as (client, _):
                client.delete_collection(self._choice.namespace)
            self._size = None

    def close(self) -> None:
        self._http.close()
        clients, self._clients = self._clients, {}
        for client in clients.values():
            client.close()
