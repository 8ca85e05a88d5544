"""From a question to the passages of a course's materials that bear on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from meno.core.fields import now
from meno.courses.materials.catalogue import Catalogues
from meno.courses.materials.ranking import rank
from meno.ledger.queries import citations
from meno.ledger.queries.citations import Citation
from meno.memory.system import Memory
from meno.memory.wording.questions import search_text, substance
from meno.memory.wording.small_talk import SmallTalk
from meno.search.embedding import vector_of
from meno.search.once import reusing_results
from meno.search.terms import terms


@dataclass(frozen=True)
class Found:
    """Best first."""

    passages: Sequence[Citation] = ()
    # False if the question has a subject, the course has materials, and nothing in them bears on it.
    covered: bool = True


class MaterialSearch:
    """Its callers see to it that the learner is in the course."""

    def __init__(self, memory: Memory) -> None:
        self._ledger, self._embedder = memory.ledger, memory.embedder
        self._small_talk = SmallTalk(memory.embedder)
        self._catalogues = Catalogues(memory.embedder.model)

    @reusing_results()
    def bearing_on(
        self, course_id: str, question: str, earlier: Sequence[str] = (), about: str = "", limit: int = 3
    ) -> Found:
        """Of the released materials. It opens a transaction of its own.

        `earlier` are the conversation's questions, oldest first. `about` is the problem that the question is
        known to carry on, if any.
        """
        text = search_text(question, earlier)
        if self._small_talk.matches(question) or not substance(f"{text} {about}"):
            return Found()
        vector = vector_of(self._embedder, text)
        with self._ledger.read() as connection:
            if (catalogue := self._catalogues.current(connection, course_id, now())) is None:
                return Found()
            rows = rank(catalogue, vector, terms(f"{text}\n{about}"), limit, floor=True)
            found = [citations.at(connection, course_id, *catalogue.passage_at(row)) for row in rows]
        return Found(found, covered=bool(found))

    def nearest(self, course_id: str, query: str, limit: int, released_by: datetime | None) -> list[Citation]:
        text = search_text(query)
        vector = vector_of(self._embedder, text)
        with self._ledger.read() as connection:
            if (catalogue := self._catalogues.current(connection, course_id, released_by)) is None:
                return []
            rows = rank(catalogue, vector, terms(text), limit, floor=False)
            return [citations.at(connection, course_id, *catalogue.passage_at(row)) for row in rows]
