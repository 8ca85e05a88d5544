"""Finds the open assignment that a message in a course is about."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from meno.courses.assignments.likeness import ENOUGH, Said, Task, evidence
from meno.ledger.queries import assignments
from meno.ledger.queries.assignments import Stored
from meno.memory.curriculum import Curriculum
from meno.memory.system import Memory
from meno.memory.wording.questions import search_text
from meno.practice.assigned import Assignment
from meno.search.embedding import Embedder, vector_of
from meno.search.terms import split_identifiers, terms


def embedded(embedder: Embedder, sheet: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that hold a task's embedding."""
    vector = embedder.embed([split_identifiers(f"{sheet['title']}. {sheet['story']}")])[0]
    return {"model": embedder.model, "vector": vector.astype("<f4").tobytes()}


def _current(memory: Memory, stored: Stored) -> Stored:
    """After a change of embedding model, each task is embedded again when it is first needed."""
    if stored.model == memory.embedder.model:
        return stored
    columns = embedded(memory.embedder, stored.sheet)
    with memory.ledger.write(stored.course_id) as connection:
        if assignments.find(connection, stored.id) == stored:
            assignments.change(connection, stored.id, **columns)
    return replace(stored, **columns)


def closest(
    embedder: Embedder, curriculum: Curriculum, among: Sequence[Stored], message: str
) -> Stored | None:
    if not among:
        return None
    # Recall embeds the same text, so a turn does it once.
    said, vector = Said.of(message), vector_of(embedder, search_text(message))
    taught = frozenset(terms(" ".join(concept.title for concept in curriculum.concepts.values())))
    scores = [
        evidence(Task.of(one.sheet, taught), said, float(np.frombuffer(one.vector, "<f4") @ vector))
        for one in among
    ]
    return among[scores.index(max(scores))] if max(scores) >= ENOUGH else None


def match(memory: Memory, course_id: str, message: str, now: datetime) -> Assignment | None:
    """It judges the one message. A follow-up such as "and then?" is for the caller to carry on."""
    with memory.ledger.read() as connection:
        every = assignments.of_course(connection, course_id)
    among = [_current(memory, stored) for stored in every if stored.is_open(now)]
    found = closest(memory.embedder, memory.curriculum, among, message)
    return Assignment.of(found) if found else None
