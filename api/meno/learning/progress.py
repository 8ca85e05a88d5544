"""The learner's journey in figures, for the progress page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import Connection

from meno.core.vocabulary import DEFAULT_LANGUAGE
from meno.learning.clusters import clusters
from meno.learning.evidence import Evidence
from meno.learning.filing import catch_up
from meno.learning.mastery import (
    ATTEMPTS,
    Mastery,
    fitting_difficulties,
    language_last_used,
    masteries,
    suggested_difficulty,
)
from meno.learning.next_steps import what_next
from meno.learning.problems import solution_in
from meno.learning.recurrence import misconceptions, recurring
from meno.ledger.queries import attempts, cards, encodings, problems, timeline
from meno.ledger.queries.attempts import Attempt
from meno.ledger.queries.cards import Card
from meno.ledger.queries.timeline import Step
from meno.memory.curriculum import Curriculum
from meno.memory.system import Memory

DAYS = 84
LATEST_EXCHANGES = 5000
_GAINS_DAYS = 28
_CLUSTERED = 500
_LISTED, _EVIDENCE_LISTED = 8, 20

Report = dict[str, Any]


def _is_a_question(step: Step) -> bool:
    """A greeting is none, and nor is saying that the answer worked."""
    is_thanks = step.problem_id is not None and (step.kind == "insight" or step.mood == "pleased")
    return step.kind == "error" or not (step.kind == "small_talk" or is_thanks)


def _activity(steps: Sequence[Step], deck: Sequence[Card], tried: Sequence[Attempt], now: datetime) -> Report:
    def by_day(moments: Iterable[datetime]) -> Counter[date]:
        return Counter(moment.astimezone(now.tzinfo).date() for moment in moments)

    counts = {
        "exchanges": by_day(step.created_at for step in steps if _is_a_question(step)),
        "reviews": by_day(review.reviewed_at for card in deck for review in card.reviews),
        "attempts": by_day(attempt.updated_at for attempt in tried),
    }
    begun = by_day(attempt.started_at for attempt in tried)
    active, today = set(begun).union(*counts.values()), now.date()
    # Today is not over, so it does not break a streak.
    last, streak = today if today in active else today - timedelta(1), 0
    while last - timedelta(streak) in active:
        streak += 1
    days = [today - timedelta(ago) for ago in reversed(range(DAYS))]
    return {
        "activity": [
            {"day": day.isoformat()} | {name: of[day] for name, of in counts.items()} for day in days
        ],
        "totals": {name: of.total() for name, of in counts.items()} | {"streak_days": streak},
    }


def _gains(
    known: Mapping[str, Mastery], steps: Sequence[Step], tried: Sequence[Attempt], now: datetime
) -> Report:
    since = now - timedelta(_GAINS_DAYS)

    def solved(own: Mastery) -> int:
        wins = (e for e in own.evidence if e.what in ("passed", "solved", "own_code") and not e.is_side)
        return len({item.source for item in wins if item.at >= since})

    gained = sorted(known.items(), key=lambda item: -item[1].score)
    return {
        "days": _GAINS_DAYS,
        "exercises": len({a.item for a in tried if a.outcome == "solved" and a.updated_at >= since}),
        "problems": len({s.problem for s in steps if s.outcome == "solved" and s.created_at >= since}),
        "solid": sum(own.level == "solid" for own in known.values()),
        "concepts": [{"concept": name, "solved": count} for name, own in gained if (count := solved(own))],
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


def _evidence(item: Evidence) -> Report:
    told = ("item", "kind", "failures", "hints")
    attempt = item.attempt and {name: getattr(item.attempt, name) for name in told}
    return {
        "what": item.what,
        "at": item.at,
        "exchange_id": item.exchange_id,
        "attempt": attempt and attempt | {"repeat": item.is_repeat, "side": item.is_side},
    }


def _mastery_report(
    known: Mapping[str, Mastery], steps: Sequence[Step], curriculum: Curriculum, language: str
) -> Report:
    asked = Counter(topic for step in steps if _is_a_question(step) for topic in step.topics)
    difficulty, reason = suggested_difficulty(known)
    return {
        "mastery": [
            {
                "concept": name,
                "title": curriculum.concepts[name].title,
                "score": round(found.score, 2),
                "level": found.level,
                "exchanges": asked[name],
                "evidence": [_evidence(item) for item in found.evidence[:_EVIDENCE_LISTED]],
                "dispute": found.dispute,
                "faded": found.faded,
                "implied_by": found.implied_by,
            }
            for name, found in known.items()
        ],
        "next": [asdict(suggestion) for suggestion in what_next(curriculum.for_language(language), known)],
        "suggested_difficulty": {
            "difficulty": difficulty,
            "reason": reason,
            "fitting": list(fitting_difficulties(known)),
        },
    }


def progress(memory: Memory, learner: str, language: str | None, now: datetime) -> Report:
    """Activity covers every language; the rest one, by default the one last used. `now` has the learner's zone."""
    catch_up(memory, learner)
    with memory.ledger.read() as connection:
        everything = timeline.steps(connection, learner, limit=LATEST_EXCHANGES)
        deck, every_attempt = cards.where(connection, learner), attempts.latest(connection, learner)
        language = language or language_last_used(connection, learner) or DEFAULT_LANGUAGE
        steps = [step for step in everything if step.language == language]
        tried = [attempt for attempt in every_attempt if attempt.language == language][-ATTEMPTS:]
        known = masteries(
            connection, learner, memory.curriculum, language, now, steps=steps, tried=tried, deck=deck
        )
        groups = _clusters(connection, learner, steps, memory)
    used = Counter([*(step.language for step in everything), *(one.language for one in every_attempt)])
    return {
        "language": language,
        "languages": [name for name, _ in used.most_common()],
        "gains": _gains(known, steps, tried, now),
        **_activity(everything, deck, every_attempt, now),
        **_mastery_report(known, steps, memory.curriculum, language),
        "mistakes": _mistakes(steps),
        "misconceptions": [asdict(found) for found in misconceptions(tried)[:_LISTED]],
        "clusters": groups,
    }
