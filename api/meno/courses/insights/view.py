"""Notes what each turn of a course shows, and puts the class view together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta

from meno.core.errors import StorageError
from meno.courses.access import as_instructor
from meno.courses.assignments.listing import status_of
from meno.courses.insights.activity import MOST_WEEKS, WEEK, activity_in
from meno.courses.insights.misconceptions import Recogniser
from meno.courses.insights.patterns import compared, headline_of, patterns_in
from meno.courses.insights.report import LEAST_LEARNERS, ClassView, NamedLearner, Progress, shown
from meno.ledger.queries import assignments, class_view, courses, materials, members
from meno.ledger.queries.assignments import Stored, Work
from meno.ledger.queries.class_view import Turn
from meno.ledger.queries.members import Member
from meno.ledger.records import Exchange
from meno.memory.system import Memory
from meno.practice.assigned import Assignment
from meno.practice.marking import misconception_in


def _in_week(turns: Sequence[Turn], work: Sequence[Work], end: datetime) -> tuple[list[Turn], list[Work]]:
    """Checks are not dated one by one, so work counts in the weeks of its first and its latest step."""
    start = end - WEEK
    return (
        [turn for turn in turns if start <= turn.created_at < end],
        [one for one in work if start <= one.started_at < end or start <= one.updated_at < end],
    )


def _roster(
    learners: Sequence[Member], set_work: Sequence[Stored], work: Sequence[Work]
) -> list[NamedLearner]:
    of = {(one.member_id, one.assignment_id): one for one in work}
    return [
        NamedLearner(who.id, who.name, {one.id: status_of(one, of.get((who.id, one.id))) for one in set_work})
        for who in sorted(learners, key=lambda who: (who.name.casefold(), who.id))
    ]


def _progress(set_work: Sequence[Stored], work: Sequence[Work], learners: int) -> list[Progress]:
    at: dict[str, list[Work]] = defaultdict(list)
    for begun in work:
        at[begun.assignment_id].append(begun)
    progress = []
    for one in set_work:
        statuses = Counter(status_of(one, begun) for begun in at[one.id])
        patterns = patterns_in((), at[one.id], {}, [one])
        progress.append(
            Progress(
                id=one.id,
                title=one.title,
                due_at=one.due_at,
                not_started=learners - len(at[one.id]),
                started=statuses["started"],
                solved=statuses["solved"],
                solved_late=statuses["solved_late"],
                misconceptions=patterns.misconceptions,
                failing_tests=patterns.failing_tests,
            )
        )
    return progress


class Insights:
    def __init__(self, memory: Memory) -> None:
        self._ledger, self._curriculum = memory.ledger, memory.curriculum
        self._recogniser = Recogniser(memory.embedder)

    def note_turn(
        self, learner: str, course_id: str, stored: Exchange, assignment: Assignment | None = None
    ) -> None:
        """`assignment` is the one that the turn was about."""
        # The exchange is stored, so the learner is not told that the turn failed.
        with suppress(StorageError):
            with self._ledger.read() as connection:
                member = courses.membership(connection, learner, course_id)
            if member is None or member.role != "learner":
                return
            run, named, test = stored.run, None, None
            if assignment and run and run.is_failure:
                named = wrong.misconception if (wrong := misconception_in(assignment, "", run)) else None
                test = next((case.label for case in assignment.tests if case.label == run.call), None)
            if named is None and stored.kind != "small_talk":
                named = self._recogniser.misconception_in(stored.question, stored.language, run)
            if named or test:
                item = assignment.id if assignment else None
                with self._ledger.write(learner) as connection:
                    class_view.add(connection, learner, stored.id, named, item, test)

    def class_view(self, instructor: str, course_id: str, weeks_ago: int, now: datetime) -> ClassView:
        """A week is seven whole UTC days, and the latest ends with today.

        Nobody can choose other bounds: the difference between two views that overlap could be one learner.
        """
        tomorrow = datetime.combine(now.astimezone(UTC).date() + timedelta(days=1), time(), UTC)
        end = tomorrow - weeks_ago * WEEK
        with self._ledger.read() as connection:
            course = as_instructor(connection, instructor, course_id)
            learners = [who for who in members.every(connection, course_id) if who.role == "learner"]
            set_work = [
                one for one in assignments.of_course(connection, course_id) if one.state == "published"
            ]
            published = {one.id for one in set_work}
            work = [
                one for one in assignments.work_in(connection, course_id) if one.assignment_id in published
            ]
            turns = class_view.turns(connection, course_id, end - 2 * WEEK, end)
            daily = class_view.daily(connection, course_id, tomorrow - MOST_WEEKS * WEEK, tomorrow)
            has_materials = bool(materials.listed(connection, course_id, None))
        week, before = _in_week(turns, work, end), _in_week(turns, work, end - WEEK)
        concepts = self._curriculum.concepts
        patterns = compared(patterns_in(*week, concepts, set_work), patterns_in(*before, concepts, set_work))
        days, weeks = activity_in(daily, course.created_at.date(), tomorrow.date())
        return ClassView(
            **vars(patterns),
            week=weeks_ago,
            start=(end - WEEK).date(),
            end=end.date() - timedelta(days=1),
            headline=headline_of(patterns),
            learners=len(learners),
            active=shown(len({turn.member_id for turn in week[0]} | {one.member_id for one in week[1]})),
            least_learners=LEAST_LEARNERS,
            has_materials=has_materials,
            days=days,
            weeks=weeks,
            assignments=_progress(set_work, work, len(learners)),
            roster=_roster(learners, set_work, work),
        )
