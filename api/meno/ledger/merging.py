"""Hands all of a guest's rows to another learner. In one transaction, so no write falls between the two."""

from dataclasses import replace

from sqlalchemy import Connection

from meno.ledger.database import batches
from meno.ledger.erasure_log import note_erasure
from meno.ledger.learner_data import EVERY_KIND
from meno.ledger.learner_data.declaration import Arrival, id_after_merge
from meno.ledger.queries import exchanges, learners, unreflected, usage


def relink(connection: Connection, learner: str, old: str, new: str) -> None:
    """Whatever named the exchange `old` now names `new`."""
    exchanges.rename_problem(connection, learner, old, new)
    for data in EVERY_KIND:
        if data.relink:
            data.relink(connection, learner, old, new)


def _make_way(connection: Connection, guest: str, learner: str) -> list[int]:
    """Imported ids can be the same on both sides. Returns the guest's keys of what the learner has already."""
    twins, renamed = [], {}
    for key, exchange_id, is_twin in exchanges.with_ids_of(connection, guest, learner):
        if is_twin:
            twins.append(key)
        else:
            renamed[exchange_id] = id_after_merge(guest, exchange_id)
            relink(connection, guest, exchange_id, renamed[exchange_id])
    for keys in batches(exchanges.keys_where(connection, guest)) if renamed else ():
        for key, old in exchanges.by_keys(connection, guest, keys).items():
            sources = tuple(replace(source, id=renamed.get(source.id, source.id)) for source in old.sources)
            if (new := replace(old, id=renamed.get(old.id, old.id), sources=sources)) != old:
                exchanges.rewrite(connection, guest, key, new)
    return twins


def merge_into(arrival: Arrival, guest: str) -> int:
    """Returns how many exchanges the learner gained. The guest is gone afterwards."""
    connection, learner = arrival.connection, arrival.learner
    for who in (guest, learner):
        learners.state(connection, who)
    # A recovery that repeated only the guest's removal would lose what the snapshot has under their id.
    note_erasure(connection, "merge", guest, [learner])
    twins = _make_way(connection, guest, learner)
    for data in EVERY_KIND:
        data.merge(arrival, guest)
    unreflected.pass_to_twins(connection, twins, learner)
    exchanges.remove(connection, guest, twins)
    moved = exchanges.hand_over(connection, guest, learner)
    usage.forget(connection, guest)
    learners.remove(connection, guest)
    learners.note_merged(connection, guest, learner, arrival.now)
    return moved
