"""Writes to a learner's memory. Each call is one ledger transaction, and the index follows."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from meno.ledger import conversations, encodings, exchanges, learners
from meno.ledger.database import Ledger, batches
from meno.ledger.records import Encoding, Exchange
from meno.memory.embedding import Embedder
from meno.memory.encoding import encode
from meno.memory.lifecycle import used
from meno.memory.small_talk import SmallTalk
from meno.memory.traits import with_traits

_REEMBED_BATCH = 20


def remove_exchanges(connection: Connection, learner: str, keys: Sequence[int]) -> None:
    """Along with the text that was derived from them."""
    for batch in batches(keys):
        gone = exchanges.by_keys(connection, learner, batch).values()
        exchanges.remove(connection, learner, batch)
        conversations.forget_text_of(connection, learner, gone)


class Store:
    def __init__(
        self, ledger: Ledger, embedder: Embedder, small_talk: SmallTalk, changed: Callable[[], None]
    ) -> None:
        self.ledger = ledger
        self.changed = changed
        self._embedder = embedder
        self._small_talk = small_talk

    def described(self, exchange: Exchange) -> Exchange:
        return with_traits(exchange, small_talk=self._small_talk.matches(exchange.question))

    def encode(self, exchange: Exchange) -> Encoding | None:
        return encode(self._embedder, exchange)

    def add(self, learner: str, exchange: Exchange) -> Exchange:
        """Returns what is stored: for a request that was already answered, the earlier exchange."""
        encoding = self.encode(exchange)
        with self.ledger.write() as connection:
            learners.state(connection, learner)
            if exchange.request_id and (
                earlier := exchanges.by_request(connection, learner, exchange.request_id)
            ):
                if not earlier[1].stopped:
                    return earlier[1]
                exchanges.remove(connection, learner, [earlier[0]])
            exchanges.add(connection, learner, [(exchange, encoding)])
            conversations.extend(connection, learner, exchange)
            drawn_on = exchanges.keys_of(connection, learner, [source.id for source in exchange.sources])
            for key, source in exchanges.by_keys(connection, learner, drawn_on).items():
                exchanges.record_use(connection, key, used(source, exchange.created_at))
        self.changed()
        return exchange

    def get(self, learner: str, exchange_id: str) -> Exchange:
        with self.ledger.read() as connection:
            return exchanges.require(connection, learner, exchange_id)[1]

    def delete(self, learner: str, exchange_id: str) -> None:
        with self.ledger.write() as connection:
            remove_exchanges(connection, learner, [exchanges.require(connection, learner, exchange_id)[0]])
        self.changed()

    def erase(self, learner: str) -> None:
        with self.ledger.write() as connection:
            encodings.remove(connection, learner, exchanges.keys_where(connection, learner))
            learners.remove(connection, learner)
        self.changed()

    def reembed_some(self) -> bool:
        """After a change of embedding model. False once nothing is left."""
        with self.ledger.read() as connection:
            waiting = encodings.made_by_other_models(connection, self._embedder.model, _REEMBED_BATCH)
            texts = {(who, key): exchanges.by_keys(connection, who, [key])[key] for who, key in waiting}
        if not texts:
            return False
        encoded = {place: self.encode(exchange) for place, exchange in texts.items()}
        with self.ledger.write() as connection:
            for (learner, key), encoding in encoded.items():
                current = exchanges.by_keys(connection, learner, [key]).get(key)
                if encoding and current and current.digest == texts[learner, key].digest:
                    encodings.remove(connection, learner, [key])
                    encodings.add(connection, learner, {key: encoding})
        return True
