"""From a question to the passages of a course's materials that bear on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from meno.core.fields import now
from meno.core.languages import language_label
from meno.courses.materials.catalogue import Catalogue, Catalogues
from meno.courses.materials.ranking import Ranked, rank
from meno.ledger.queries import citations
from meno.ledger.queries.citations import Citation
from meno.ledger.records import Vectors
from meno.memory.system import Memory
from meno.memory.wording.questions import search_text, substance
from meno.memory.wording.small_talk import SmallTalk
from meno.search.code_language import other_language
from meno.search.conversation_language import languages_in
from meno.search.embedding import vector_of
from meno.search.once import reusing_results
from meno.search.pieces import prose_of
from meno.search.spelling import respelt
from meno.search.subject import content_terms, subject_terms
from meno.search.terms import split_identifiers, terms

# "What does % do?" has a subject, though no word for it.
_OPERATOR = re.compile(r"[%*/=&|^~\[{+]")
# In "what does the course call a loop?", these point to the materials, which need not hold them.
_OF_ANY_COURSE = frozenset(terms("course lecturer professor instructor teacher notes slides"))
# To recall these say nothing, but a course has them on its timetable.
_EVENTS = frozenset(terms("quiz session review"))
_SHORT_CHARS, _PASTE_START_CHARS, _READ_CHARS = 80, 1500, 4000


@dataclass(frozen=True)
class Found:
    """Best first."""

    passages: Sequence[Citation] = ()
    # False if the question has a subject, the course has materials, and nothing in them bears on it.
    covered: bool = True


@dataclass(frozen=True)
class Near:
    citation: Citation
    # Whether the tutor may cite it for this question.
    relevant: bool


def _terms(text: str) -> list[str]:
    """Two letters, as in "vs", are seldom a subject, and would count as a rare word that the materials lack."""
    found = [t for t in content_terms(text) if (len(t) > 2 or not t.isascii()) and t not in _OF_ANY_COURSE]
    return found or terms(text[:_READ_CHARS])


def _without_own_language(question: str, taught: frozenset[str]) -> str:
    """In a Python course, "in Python" would make a short question near to every passage."""
    if len(question) > _SHORT_CHARS or not taught:
        return question
    labels = "|".join(re.escape(language_label(language)) for language in sorted(taught))
    return re.sub(rf" (?:in|with|using) (?:{labels})(?![\w+#])", "", question, flags=re.I)


def _foreign_languages(question: str, taught: frozenset[str]) -> set[str]:
    """Those that it names or is written in, if the course teaches none of them. Loops are alike in any."""
    if not taught:
        return set()
    if named := languages_in(prose_of(question[:_READ_CHARS])):
        return set() if named & taught or languages_in(question) & taught else named
    written = {other_language(question, language) or "" for language in taught}
    return set() if "" in written or written & taught else written


def _suits(passage: Citation, foreign: set[str]) -> bool:
    return not foreign or not foreign.isdisjoint(languages_in(passage.text))


class MaterialSearch:
    """Its callers see to it that the learner is in the course. It opens transactions of its own."""

    def __init__(self, memory: Memory) -> None:
        self._ledger, self._embedder = memory.ledger, memory.embedder
        self._small_talk = SmallTalk(memory.embedder)
        self._catalogues = Catalogues(memory.embedder)

    def _catalogue(self, course_id: str, released_by: datetime | None) -> Catalogue | None:
        with self._ledger.read() as connection:
            return self._catalogues.current(connection, course_id, released_by)

    def _read_back(
        self, course_id: str, catalogue: Catalogue, ranked: Sequence[Ranked], released_by: datetime | None
    ) -> list[Near]:
        """The ledger has the last word: a material may have been replaced or withdrawn since it was ranked."""
        if not ranked:
            return []
        with self._ledger.read() as connection:
            found = [
                citations.at(connection, course_id, *catalogue.passage_at(one.row), released_by)
                for one in ranked
            ]
        return [Near(passage, one.relevant) for passage, one in zip(found, ranked, strict=True) if passage]

    def _asked(
        self, catalogue: Catalogue, question: str, earlier: Sequence[str]
    ) -> tuple[Vectors, list[str]]:
        """A text that needs no mending is the one that recall embeds, so a turn does that once."""
        question = _without_own_language(question, catalogue.languages)
        question = respelt(question, catalogue.postings, self._embedder.knows)
        text = search_text(question, earlier)
        vector = vector_of(self._embedder, text)
        # Where the paste is most of the message, the few words around it do not say what it is about.
        if len(question) > 2 * len(text):
            vector = vector + vector_of(self._embedder, split_identifiers(question[:_PASTE_START_CHARS]))
            vector /= np.linalg.norm(vector)
        return vector, _terms(text if question in text else f"{text}\n{question}")

    def _has_subject(self, question: str, text: str) -> bool:
        has_words = substance(text) or _EVENTS.intersection(terms(text)) or _OPERATOR.search(text)
        return bool(has_words) and not self._small_talk.matches(question)

    @reusing_results()
    def bearing_on(
        self,
        course_id: str,
        question: str,
        earlier: Sequence[str] = (),
        about: str = "",
        limit: int = 3,
        about_vector: Vectors | None = None,
    ) -> Found:
        """Of the released materials. `earlier` are the conversation's questions, oldest first.

        `about` is the problem that the question is known to carry on, and `about_vector` saves embedding it.
        """
        if (catalogue := self._catalogue(course_id, moment := now())) is None:
            return Found()
        if not self._has_subject(question, search_text(question, earlier) + about):
            return Found()
        vector, words = self._asked(catalogue, question, () if about else earlier)

        def alone() -> list[Ranked]:
            return rank(catalogue, vector, words, limit, only_relevant=True)

        def with_problem() -> list[Ranked]:
            mixed = vector_of(self._embedder, about) if about_vector is None else about_vector
            both = _terms(about)
            # "An example, please" would only blur it.
            if content_terms(question):
                mixed, both = mixed + vector, both + words
            return rank(catalogue, mixed / np.linalg.norm(mixed), both, limit, only_relevant=True)

        # The more that a question brings of its own, the less its problem says about it.
        if not about or len(own := set(subject_terms(question)) - set(terms(about))) > 1:
            ranked = alone()
        else:
            ranked = (alone() or with_problem()) if own else (with_problem() or alone())
        near = self._read_back(course_id, catalogue, ranked, moment)
        foreign = _foreign_languages(question, catalogue.languages) if near else set()
        found = [one.citation for one in near if _suits(one.citation, foreign)]
        return Found(found, covered=bool(found))

    @reusing_results()
    def nearest(self, course_id: str, query: str, limit: int, released_by: datetime | None) -> list[Near]:
        """None for an unrelated query. Otherwise also those below the floor, which a person can judge."""
        if (catalogue := self._catalogue(course_id, released_by)) is None:
            return []
        if self._small_talk.matches(query):
            return []
        ranked = rank(catalogue, *self._asked(catalogue, query, ()), limit, only_relevant=False)
        has_subject, foreign = self._has_subject(query, query), _foreign_languages(query, catalogue.languages)
        return [
            Near(one.citation, one.relevant and has_subject and _suits(one.citation, foreign))
            for one in self._read_back(course_id, catalogue, ranked, released_by)
        ]
