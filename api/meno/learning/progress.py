"""The learner's journey in figures, for the progress page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import Connection

from meno.core.vocabulary import DEFAULT_LANGUAGE
from meno.learning.clusters import clusters
from meno.learning.filing import catch_up
from meno.learning.mastery import evidence_by_concept, mastery, suggested_difficulty
from meno.learning.next_steps import what_next
from meno.learning.problems import solution_in
from meno.learning.recurrence import recurring
from meno.ledger.queries import cards, encodings, problems, timeline
from meno.ledger.queries.cards import Card
from meno.ledger.queries.timeline import Step
from meno.memory.curriculum import Curriculum
from meno.memory.system import Memory

DAYS = 84
LATEST_EXCHANGES = 5000
_CLUSTERED = 500
_LISTED = 8

Report = dict[str, Any]


def _activity(steps: Sequence[Step], deck: Sequence[Card], now: datetime) -> Report:
    asked = Counter(step.created_at.astimezone(now.tzinfo).date() for step in steps)
    reviewed = Counter(
        review.reviewed_at.astimezone(now.tzinfo).date() for card in deck for review in card.reviews
    )
    active, today = asked + reviewed, now.date()
    # Today is not over, so it does not break a streak.
    last, streak = today if active[today] else today - timedelta(1), 0
    while active[last - timedelta(streak)]:
        streak += 1
    days = [today - timedelta(ago) for ago in reversed(range(DAYS))]
    return {
        "activity": [
            {"day": day.isoformat(), "exchanges": asked[day], "reviews": reviewed[day]} for day in days
        ],
        "totals": {"exchanges": len(steps), "reviews": reviewed.total(), "streak_days": streak},
    }


def _mistakes(steps: Sequence[Step]) -> list[Report]:
    by_problem: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        by_problem[step.problem].append(step)
    found = []
    for kind in recurring(steps)[:_LISTED]:
        solutions = [solved for step in kind.firsts if (solved := solution_in(by_problem[step.problem]))]
        found.append(
            {
                "mistake": kind.mistake,
                "times": kind.times,
                "last_at": kind.firsts[-1].created_at,
                "last_in": kind.firsts[-1].id,
                "solved_in": solutions[-1].id if solutions else None,
            }
        )
    return found


def _clusters(connection: Connection, learner: str, steps: Sequence[Step], memory: Memory) -> list[Report]:
    opening = {step.key: step for step in steps if step.problem_id is None and step.kind != "small_talk"}
    batches = encodings.vectors(connection, learner, memory.embedder.model, list(opening)[-_CLUSTERED:])
    # The first piece is the gist. A span is eight bytes, which tells how many pieces there are.
    gists = {
        key: np.frombuffer(v, "<f4").reshape(len(spans) // 8, -1)[0]
        for rows in batches
        for key, v, spans in rows
    }
    keys, found = list(gists), []
    for group in clusters(np.stack(list(gists.values())), _LISTED) if gists else []:
        ids = [opening[keys[row]].id for row in group[:3]]
        filed = problems.by_ids(connection, learner, ids)
        examples = [
            {"id": name, "title": filed[name].title} for name in ids if name in filed and filed[name].title
        ]
        if not examples:
            continue
        topics = Counter(topic for row in group for topic in opening[keys[row]].topics).most_common(1)
        shared = (
            memory.curriculum.concepts.get(topics[0][0]) if topics and 2 * topics[0][1] > len(group) else None
        )
        found.append(
            {
                "label": shared.title if shared else examples[0]["title"],
                "size": len(group),
                "examples": examples,
            }
        )
    return found


def _mastery_report(
    steps: Sequence[Step], deck: Sequence[Card], curriculum: Curriculum, language: str, now: datetime
) -> Report:
    evidence = evidence_by_concept(steps, deck)
    known = {name: mastery(evidence[name], now) for name in curriculum.concepts if name in evidence}
    asked = Counter(topic for step in steps for topic in step.topics)
    difficulty, reason = suggested_difficulty(known)
    return {
        "mastery": [
            {
                "concept": name,
                "title": curriculum.concepts[name].title,
                "score": round(found.score, 2),
                "level": found.level,
                "exchanges": asked[name],
                "evidence": [asdict(item) for item in found.evidence[:20]],
            }
            for name, found in known.items()
        ],
        "next": [asdict(suggestion) for suggestion in what_next(curriculum.for_language(language), known)],
        "suggested_difficulty": {"difficulty": difficulty, "reason": reason},
    }


def progress(memory: Memory, learner: str, language: str | None, now: datetime) -> Report:
    """Activity covers every language; the rest one, by default the one last used. `now` has the learner's zone."""
    catch_up(memory, learner)
    with memory.ledger.read() as connection:
        everything = timeline.steps(connection, learner, limit=LATEST_EXCHANGES)
        deck = cards.where(connection, learner)
        language = language or (everything[-1].language if everything else DEFAULT_LANGUAGE)
        steps = [step for step in everything if step.language == language]
        groups = _clusters(connection, learner, steps, memory)
    return {
        "language": language,
        "languages": [name for name, _ in Counter(step.language for step in everything).most_common()],
        **_activity(everything, deck, now),
        **_mastery_report(steps, deck, memory.curriculum, language, now),
        "mistakes": _mistakes(steps),
        "clusters": groups,
    }
