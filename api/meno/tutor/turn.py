"""One turn of tutoring: recall, prompt, stream, guard, store."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from meno.core.errors import ConflictError, NotFoundError, NotSavedError, StorageError
from meno.core.fields import now
from meno.core.vocabulary import AgentType
from meno.learning.brief import brief_for
from meno.learning.filing import catch_up
from meno.learning.guidance import Guidance, guidance_for, incognito_guidance
from meno.learning.recalling import Account, recall_for
from meno.learning.recurrence import Reminder, reminders
from meno.ledger.queries import exchanges
from meno.ledger.queries.citations import Citation
from meno.ledger.queries.course_replies import CourseReply
from meno.ledger.records import Exchange, Note, Problem
from meno.llm.protocol import TICK_SECONDS, ChatModel, Retract, Text, Waiting
from meno.llm.tokens import estimate_tokens
from meno.memory.history import Turn
from meno.memory.notes.notebook import notices_for
from meno.memory.recall.search import Recalled
from meno.memory.system import Memory
from meno.practice.desk import Practice
from meno.runtime.measurements import Measurements
from meno.search.code_language import language_to_offer
from meno.search.once import reusing_results
from meno.tutor import practising
from meno.tutor.active_turns import RunningTurn, RunningTurns
from meno.tutor.avoiding import AvoidList
from meno.tutor.classroom import Classroom, hints_notice
from meno.tutor.context import Ask, TurnContext, context_for
from meno.tutor.corrected import corrected
from meno.tutor.guard.assignments import OpenAssignments
from meno.tutor.origin import with_origin
from meno.tutor.prompt import Prompt, PromptBuilder
from meno.tutor.quotas import Quotas
from meno.tutor.reply import Reply
from meno.tutor.sections import SECTIONS
from meno.tutor.sections.brief import MOST_TOKENS, write_brief
from meno.tutor.sections.pictures import placed, with_pictures


@dataclass(frozen=True)
class Started:
    conversation_id: str | None
    agent_type: AgentType
    language: str
    recalled: Sequence[Recalled]
    notes: Sequence[Note]
    notices: Sequence[str]
    course_id: str | None
    cited: Sequence[Citation]
    # Of the course's daily budget, if it has one.
    questions_left: int | None

    @classmethod
    def of(cls, turn: Turn, notes: Sequence[Note], questions_left: int | None) -> "Started":
        exchange = turn.exchange
        return cls(
            exchange.conversation_id,
            exchange.agent_type,
            exchange.language,
            turn.recalled,
            notes,
            exchange.notices,
            turn.course_id,
            turn.cited,
            questions_left,
        )


@dataclass(frozen=True)
class Done:
    """Comes last, once the exchange is stored."""

    turn: Turn
    reminder: Reminder | None
    # The language of the message's code, if it was filed under another.
    suggested_language: str | None = None
    questions_left: int | None = None


TurnEvent = Started | Text | Retract | Waiting | Done


@dataclass(frozen=True)
class Tutor:
    model: ChatModel
    memory: Memory
    practice: Practice
    classroom: Classroom
    running: RunningTurns
    quotas: Quotas
    measurements: Measurements
    strict_only: bool
    # How long a problem must be quiet before it is reflected on. None while reflection is off.
    reflect_in: timedelta | None = None

    def answer(self, learner: str, ask: Ask) -> Generator[TurnEvent]:
        """Closing the generator cancels the model, and stores the reply so far as stopped."""
        with self.running.seat():
            while (running := self.running.claim(learner, ask.request_id)) is None:
                time.sleep(TICK_SECONDS)
                yield Waiting()
            try:
                earlier = None if ask.incognito else self.memory.history.answer_to(learner, ask.request_id)
                if earlier is None:
                    yield from self._take_turn(learner, ask, running)
                elif not ask.repeats(earlier):
                    raise ConflictError("request_id: it was already used for another message.")
                elif (stored := earlier.exchange).stopped:
                    yield from self._take_turn(learner, replace(ask, replaces=stored.id), running)
                else:
                    left = self.classroom.questions_left(learner, earlier.course_id)
                    yield from (Started.of(earlier, (), left), Text(stored.answer))
                    yield Done(
                        earlier, reminders(self.memory.ledger, learner, [stored])[0], questions_left=left
                    )
            finally:
                self.running.release(learner, ask.request_id)

    def _take_turn(self, learner: str, ask: Ask, running: RunningTurn) -> Generator[TurnEvent]:
        self.quotas.admit_turn(learner, storing=not ask.incognito)
        with reusing_results():
            builder = PromptBuilder(SECTIONS, self.model.budget, self.model.count_tokens)
            context = self._gather(learner, ask, builder)
            self.running.attach(
                running,
                learner,
                context.draft.conversation_id,
                new=not context.continuing,
                replaces=ask.replaces,
            )
            prompt = builder.build(context)
        prompt = replace(prompt, messages=placed(prompt.messages, context.pictures))
        if self.model.status().built_in:
            prompt = replace(prompt, messages=with_origin(self.memory, learner, ask, context, prompt))
        reply = self._reply_to(context)
        charged = context.course_id if self.classroom.is_charged(learner, ask, context) else None
        with self.quotas.turn(learner, now(), course_id=charged):
            left = self.classroom.questions_left(learner, context.course_id)
            try:
                draft = replace(
                    context.draft, notices=(*hints_notice(context, context.assignment), *prompt.notices)
                )
                yield Started.of(
                    Turn(
                        draft, prompt.shown["memories"], (), (), context.course_id, prompt.shown["passages"]
                    ),
                    [*prompt.shown["brief"], *prompt.shown["short brief"], *prompt.shown["late brief"]],
                    left,
                )
                with closing(reply.stream(prompt.messages, running.stop)) as events:
                    yield from events
            except GeneratorExit:
                if ask.watched:
                    # Nobody is left to tell if it cannot be stored.
                    with suppress(NotFoundError, StorageError), running.storing():
                        self._store(learner, ask, context, prompt, reply)
                raise
        with running.storing():
            turn = self._store(learner, ask, context, prompt, reply)
        suggested = language_to_offer(ask.message, context.draft.language, context.thread.turns)
        yield Done(turn, context.guidance.reminder, suggested, left)

    def _reply_to(self, context: TurnContext) -> Reply:
        ledger, draft, quotable = self.memory.ledger, context.draft, practising.quotable(context)
        avoid, still_open = context.course.avoid if context.course else (), context.open_assignments
        return Reply(
            self.model,
            strict=draft.is_strict,
            learner_text=quotable,
            reference=practising.reference_in(ledger, context),
            turns=(*context.thread.turns, draft),
            avoid=AvoidList(avoid, draft.language, quotable) if avoid else None,
            assignments=OpenAssignments(ledger, still_open) if still_open else None,
        )

    def _gather(self, learner: str, ask: Ask, builder: PromptBuilder) -> TurnContext:
        named = self.practice.item(learner, ask.exercise_id, now()) if ask.exercise_id else None
        ask = practising.for_exercise(ask, named)
        context = context_for(
            self.memory, learner, ask, strict_only=self.strict_only, prompt_tokens=self.model.budget.prompt
        )
        context = with_pictures(self.memory, self.model, learner, ask, context)
        if not ask.incognito:
            context = practising.with_offer(self.practice, self.memory.curriculum, learner, context)
        context = practising.with_exercise(self.practice, learner, context, named)
        context = self.classroom.with_course(learner, ask, context)
        if ask.incognito:
            return replace(context, guidance=incognito_guidance(context.draft, context.history, self.memory))
        # A memory may hold the answer to an open exercise, and the page shows what was recalled.
        is_unsolved = context.assignment or (context.exercise and not context.exercise.is_over)
        # The normal tutor's memories hold solutions, which are no help with a hint.
        if not (is_unsolved or (context.draft.is_strict and context.draft.agent_type == "normal")):
            # The room for memories is reserved, so the same turns will fit once they are there.
            in_view = builder.sure_to_show(context, "history") if context.thread.turns else ()
            context = replace(context, recalled=self._recall(learner, ask, context, in_view))
        context = replace(context, guidance=self._guidance(learner, context))
        return corrected(context, self.memory.notebook.corrections(learner))

    def _guidance(self, learner: str, context: TurnContext) -> Guidance:
        draft, history = context.draft, context.history
        found = [account.found for account in context.recalled]
        if context.exercise and draft.problem_id is None:
            # However alike two requests for help are worded, this one carries on no earlier problem.
            history, found = [], []
        guidance = guidance_for(self.memory, learner, draft, history, found, context.brief)
        return replace(guidance, move="aside") if context.offer else guidance

    def _recall(
        self, learner: str, ask: Ask, context: TurnContext, in_view: Sequence[Exchange]
    ) -> list[Account]:
        excluded = [*(exchange.id for exchange in in_view), *filter(None, [ask.replaces])]
        started = time.monotonic()
        recalled = recall_for(self.memory, learner, context.draft, context.history, excluded, context.now)
        self.measurements.recalled(
            time.monotonic() - started, [account.found.similarity for account in recalled]
        )
        return recalled

    @reusing_results()
    def brief(self, learner: str, language: str | None, moment: datetime) -> tuple[str, Problem | None]:
        """As a capable model reads it when a conversation begins, and the problem to resume."""
        catch_up(self.memory, learner)
        nothing = Exchange(
            id="",
            question="",
            answer="",
            agent_type="normal",
            language="",
            difficulty="beginner",
            created_at=moment,
        )
        brief, notes = brief_for(self.memory, learner, moment, language), self.memory.notebook.every(learner)
        context = TurnContext(draft=nothing, now=moment, brief=brief, notes=notes)
        context = corrected(context, self.memory.notebook.corrections(learner))
        return write_brief(context, MOST_TOKENS, estimate_tokens).text, brief.to_resume

    @reusing_results()
    def _store(self, learner: str, ask: Ask, context: TurnContext, prompt: Prompt, reply: Reply) -> Turn:
        assignment, cited = context.assignment or reply.assignment, prompt.shown["passages"]
        exchange = replace(
            context.draft,
            answer=reply.text,
            created_at=now(),
            stopped=reply.finished is None,
            problem_id=context.guidance.problem_id,
            hint_level=context.guidance.hint_level or int(assignment is not None),
            sources=tuple(found.source for found in prompt.shown["memories"]),
            notices=(
                *hints_notice(context, assignment),
                *prompt.notices,
                *reply.notices,
                *([context.offer.notice] if context.offer else []),
            ),
        )
        if ask.incognito:
            return Turn(exchange, (), (), (), context.course_id, cited)
        exchange = replace(exchange, notices=(*exchange.notices, *notices_for(ask.message, context.notes)))
        store, in_course = self.memory.store, None
        if context.course:
            about = assignment.id if assignment else None
            in_course = CourseReply(
                course_id=context.course.id, assignment_id=about, covered=context.covered, cited=cited
            )
        try:
            stored = store.add(
                learner,
                practising.as_practice(
                    context, store.described(exchange, small_talk=context.draft.kind == "small_talk")
                ),
                replacing=ask.replaces,
                continuing=context.continuing,
                latest=True,
                reflect_in=self.reflect_in,
                images=context.own_pictures,
                in_course=in_course,
            )
        except NotFoundError:
            # A guest signed in while the reply was being written, and their conversation moved.
            if account := store.merged_into(learner):
                replaces = ask.replaces and store.id_in(account, learner, ask.replaces)
                return self._store(account, replace(ask, replaces=replaces), context, prompt, reply)
            raise
        except StorageError as error:
            raise NotSavedError(reply.text) from error
        practising.note_help(self.practice, learner, ask, context, stored)
        is_new = stored.id == exchange.id
        if context.course and is_new:
            self.classroom.insights.note_turn(learner, context.course.id, stored, assignment)
        catch_up(self.memory, learner, exchanges.has_id(stored.id))
        if (
            context.course
            and not is_new
            and (kept := self.memory.history.answer_to(learner, stored.request_id or ""))
        ):
            return kept
        return replace(self.memory.history.turn_of(learner, stored), course_id=context.course_id, cited=cited)
