"""Notes what each turn of a course shows, and puts the class view together."""

from contextlib import suppress

from meno.core.errors import StorageError
from meno.courses.insights.misconceptions import Recogniser
from meno.ledger.queries import class_view, courses
from meno.ledger.records import Exchange
from meno.memory.system import Memory
from meno.practice.catalogue import Exercise
from meno.practice.marking import misconception_in
from meno.search.once import reusing_results


class Insights:
    def __init__(self, memory: Memory) -> None:
        self._ledger, self._curriculum = memory.ledger, memory.curriculum
        self._recogniser = Recogniser(memory.embedder)

    @reusing_results()
    def note_turn(
        self, learner: str, course_id: str, stored: Exchange, exercise: Exercise | None = None
    ) -> None:
        """`exercise` is the assignment that the turn was about."""
        # The exchange is stored, so the learner is not told that the turn failed.
        with suppress(StorageError):
            with self._ledger.read() as connection:
                member = courses.membership(connection, learner, course_id)
            if member is None or member.role != "learner":
                return
            run, named, test = stored.run, None, None
            if exercise and run and run.is_failure:
                named = (wrong := misconception_in(exercise, "", run)) and wrong.misconception
                test = next((case.label for case in exercise.tests if case.label == run.call), None)
            if named is None and stored.kind != "small_talk":
                named = self._recogniser.misconception_in(stored.question, stored.language, run)
            if named or test:
                with self._ledger.write(learner) as connection:
                    class_view.add(connection, learner, stored.id, named, exercise and exercise.id, test)
