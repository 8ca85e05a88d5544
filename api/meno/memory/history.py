"""Reads a learner's past back, with the memories that each reply drew on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from meno.core.fields import now
from meno.ledger.database import Ledger
from meno.ledger.queries import conversations, course_replies, courses, exchanges, former_notes, notes
from meno.ledger.queries.citations import Citation
from meno.ledger.queries.paging import cursor_at
from meno.ledger.records import Conversation, Exchange, FormerNote, Note
from meno.memory.recall.search import Recalled

PAGE_TURNS = 20


@dataclass(frozen=True)
class Turn:
    exchange: Exchange
    # Those that still exist.
    recalled: Sequence[Recalled]
    # The notes that were taken from it.
    noted: Sequence[Note]
    # The notes that those replaced.
    replaced: Sequence[FormerNote] = ()
    course_id: str | None = None
    # The passages of the course's materials that its prompt held.
    cited: Sequence[Citation] = ()


@dataclass(frozen=True)
class Transcript:
    conversation: Conversation
    # Oldest first.
    turns: Sequence[Turn]
    earlier: str | None
    course_id: str | None


def _with_sources(connection: Connection, learner: str, found: Sequence[Exchange]) -> list[Turn]:
    cited = exchanges.by_ids(connection, learner, [source.id for e in found for source in e.sources])
    notebook = notes.every(connection, learner)
    noted = {e.id: [note for note in notebook if note.source_id == e.id] for e in found}
    ended = former_notes.every(connection, learner) if any(noted.values()) else []
    return [
        Turn(
            e,
            [Recalled(cited[s.id], s.similarity, s.score, s.reasons) for s in e.sources if s.id in cited],
            noted[e.id],
            [former for former in ended if any(map(former.gave_way_to, noted[e.id]))],
        )
        for e in found
    ]


def _in_course(connection: Connection, learner: str, course_id: str | None, turns: list[Turn]) -> list[Turn]:
    if course_id is None:
        return turns
    cited = course_replies.cited_by(connection, learner, [turn.exchange.id for turn in turns], now())
    return [replace(turn, course_id=course_id, cited=cited[turn.exchange.id]) for turn in turns]


class History:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def transcript(
        self, learner: str, conversation_id: str, cursor: str | None = None, limit: int = PAGE_TURNS
    ) -> Transcript:
        with self._ledger.read() as connection:
            conversation = conversations.require(connection, learner, conversation_id)
            page = conversations.turns(connection, learner, conversation_id, limit, cursor)
            turns = _with_sources(connection, learner, page.exchanges[::-1])
            course_id = courses.course_of(connection, learner, conversation_id)
            return Transcript(
                conversation, _in_course(connection, learner, course_id, turns), page.cursor, course_id
            )

    def turn_of(self, learner: str, exchange: Exchange) -> Turn:
        with self._ledger.read() as connection:
            return _with_sources(connection, learner, [exchange])[0]

    def cursor_before(self, learner: str, exchange_id: str) -> tuple[Exchange, str]:
        with self._ledger.read() as connection:
            key, exchange = exchanges.require(connection, learner, exchange_id)
        return exchange, cursor_at(key, exchange)

    def answer_to(self, learner: str, request_id: str) -> Turn | None:
        with self._ledger.read() as connection:
            if (found := exchanges.by_request(connection, learner, request_id)) is None:
                return None
            (turn,) = _with_sources(connection, learner, [found[1]])
            course_id = courses.course_of(connection, learner, turn.exchange.conversation_id or "")
            return _in_course(connection, learner, course_id, [turn])[0]

    def courses_of(self, learner: str, conversation_ids: Sequence[str]) -> dict[str, str]:
        with self._ledger.read() as connection:
            return course_replies.courses_of(connection, learner, conversation_ids)
