"""Moves a guest's history into an account."""

import json

from meno.ledger.queries import encodings, exchanges
from meno.ledger.records import Encoding, Exchange, new_id
from meno.memory.store import Store
from meno.transfer.exporting import export_json
from meno.transfer.importing import import_file
from meno.transfer.records import ImportFile


def merge(store: Store, guest: str, account: str) -> int:
    """An export and an import, so it carries all that those do. The guest goes last: a crash loses nothing."""
    document = json.loads("".join(export_json(store.ledger, guest))) | {"retention_days": None}
    with store.ledger.read() as connection:
        taken = exchanges.by_ids(connection, account, [record["id"] for record in document["exchanges"]])
    renamed = {
        record["id"]: new_id()
        for record in document["exchanges"]
        if (own := taken.get(record["id"]))
        and (own.question, own.answer) != (record["question"], record["answer"])
    }
    sources = [source for record in document["exchanges"] for source in record["sources"]]
    for records, field in (
        (document["exchanges"] + document["cards"] + sources, "id"),
        (document["exchanges"], "problem_id"),
        (document["notes"], "source_id"),
    ):
        for record in records:
            record[field] = renamed.get(record[field], record[field])

    def already_embedded(exchange: Exchange) -> Encoding | None:
        with store.ledger.read() as connection:
            keys = exchanges.keys_of(connection, guest, [exchange.id])
            found = encodings.load(connection, guest, keys[0], store.model) if keys else None
        return found or store.encode(exchange)

    *_, last = import_file(store, account, ImportFile.model_validate(document), already_embedded)
    store.erase(guest)
    return last.imported
