"""What a course adds to a turn: its assignments, its materials and its instructor's answers, and what it keeps."""

from dataclasses import dataclass, replace

from meno.core.fields import now
from meno.courses import budget
from meno.courses.insights import Insights
from meno.courses.materials.search import MaterialSearch
from meno.learning.grouping import task_of
from meno.ledger.queries import assignments, courses, referrals
from meno.memory.system import Memory
from meno.memory.wording.questions import search_text
from meno.practice.assigned import Assignment
from meno.practice.desk import Practice
from meno.tutor.context import Ask, TurnContext
from meno.tutor.guard.assignments import without_references
from meno.tutor.homework import assignment_for
from meno.tutor.practising import with_checked_run
from meno.tutor.sections.runs import ASKED_AGAIN

STRICT_NOW = "This course now offers only the strict tutor, so you get hints here instead of solutions."


def hints_notice(context: TurnContext, assignment: Assignment | None) -> list[str]:
    """Why the normal tutor gave a hint."""
    if context.draft.agent_type == "strict":
        return []
    if assignment:
        return [
            f"This is about “{assignment.title}”, an assignment of your course, "
            "so the tutor gives hints and no solution. If you meant something else, ask it in a new conversation."
        ]
    return [STRICT_NOW] if context.draft.is_strict else []


def _with_hints(context: TurnContext) -> TurnContext:
    return replace(context, draft=replace(context.draft, hint_level=1), failed_fix=None)


@dataclass(frozen=True)
class Classroom:
    memory: Memory
    practice: Practice
    materials: MaterialSearch
    insights: Insights

    def with_course(self, learner: str, ask: Ask, context: TurnContext) -> TurnContext:
        """Once the exercise that the turn names, or that its conversation helps with, is known."""
        if (course := context.course) is None:
            return context
        with self.memory.ledger.read() as connection:
            every = assignments.of_course(connection, course.id)
            answers = referrals.answers(connection, learner, context.draft.conversation_id or "")
        still_open = [Assignment.of(one) for one in every if one.is_open(context.now)]
        context = replace(context, open_assignments=still_open, instructor_answers=answers)
        if context.exercise is None or (context.exercise.is_over and not ask.exercise_id):
            context = self._with_assignment(learner, ask, context)
        if context.assignment or course.strict_only:
            context = _with_hints(context)
        return self._with_passages(learner, course.id, context)

    def _with_assignment(self, learner: str, ask: Ask, context: TurnContext) -> TurnContext:
        found, draft = assignment_for(self.memory, learner, ask, context)
        context = replace(context, draft=draft)
        if found is None:
            return context
        opened = self.practice.item(learner, found.id, now())
        return replace(with_checked_run(context, opened), exercise=opened, is_matched=True)

    def _with_passages(self, learner: str, course_id: str, context: TurnContext) -> TurnContext:
        draft = context.draft
        if context.offer:
            return context
        # Incognito turns are filed under no problem. Of others, a new subject owes nothing to the last.
        so_far = [turn for turn in context.history if turn.problem == draft.problem]
        task = task_of(so_far) if so_far and draft.conversation_id else None
        found = self.materials.bearing_on(
            course_id,
            draft.question,
            [turn.question for turn in so_far],
            search_text(task.question) if task else "",
            about_vector=self.memory.recall.stored_vector(learner, task.id) if task else None,
        )
        passages = without_references(self.memory.ledger, context.open_assignments, found.passages)
        return replace(context, passages=passages, covered=found.covered)

    def is_charged(self, learner: str, ask: Ask, context: TurnContext) -> bool:
        """When the tutor's own fix has failed, the page asks again by itself, which is no question of the learner's."""
        if not (context.course and context.failed_fix and ask.replaces):
            return True
        first = self.memory.store.get(learner, ask.replaces)
        return first.question != ask.message or ASKED_AGAIN in first.notices

    def questions_left(self, learner: str, course_id: str | None) -> int | None:
        if course_id is None:
            return None
        with self.memory.ledger.read() as connection:
            member = courses.membership(connection, learner, course_id)
            return budget.left(connection, learner, member.course, now()) if member else None
