"""What practice adds to a turn: the exercise that it helps with, or the one that it offers."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from meno.core.errors import ConflictError, InvalidError, NotFoundError, StorageError
from meno.core.fields import now
from meno.core.runs import Run
from meno.ledger.database import Ledger
from meno.ledger.records import Exchange
from meno.memory.curriculum import Curriculum
from meno.memory.wording.practice import wish_in
from meno.memory.wording.traits import with_traits
from meno.practice.assigned import Assignment
from meno.practice.desk import Opened, Practice
from meno.practice.marking import program_of
from meno.programs.finding import Program
from meno.search.parts import parts_of
from meno.search.subject import defined_in
from meno.tutor.context import Ask, TurnContext
from meno.tutor.guard.assignments import reference_of
from meno.tutor.guard.reference import Code, Output, Reference
from meno.tutor.offers import Offer

_ONLY_STRICT = "only the strict tutor helps with an exercise; start a conversation with it"
# So many of the latest messages are read for the learner's predictions.
_GUESSES = 10
# A script with this share of the words of the reference is an answer to the same exercise.
_SAME_WORDS = 0.5


def for_exercise(ask: Ask, named: Opened | None) -> Ask:
    """A new conversation about an exercise is with the strict tutor, in its language and its course."""
    if named is None:
        return ask
    if isinstance(named.item, Assignment):
        if ask.course_id not in (None, named.item.course_id):
            raise ConflictError("exercise_id: that assignment belongs to another course.")
        ask = replace(ask, course_id=named.item.course_id)
    is_new = not (ask.conversation_id or ask.replaces)
    return replace(
        ask, agent_type=ask.agent_type or ("strict" if is_new else None), language=named.item.language
    )


def with_exercise(
    practice: Practice, learner: str, context: TurnContext, named: Opened | None
) -> TurnContext:
    """The one that the message names, or else the one that its conversation helps with."""
    draft, linked = context.draft, None
    if draft.agent_type != "strict" and not (named and isinstance(named.item, Assignment)):
        if named:
            raise InvalidError("exercise_id", _ONLY_STRICT)
        return context
    if context.continuing and draft.conversation_id:
        linked = practice.in_conversation(learner, draft.conversation_id, now())
    if (opened := named or linked) is None:
        return context
    draft = with_checked_run(context, opened).draft
    # Incognito turns are linked to nothing, and filed under no problem.
    goes_on = draft.conversation_id is None or (linked is not None and linked.item.id == opened.item.id)
    if not (context.history and goes_on):
        draft = replace(
            draft, problem_id=None, topics=() if context.offer else opened.item.concepts or draft.topics
        )
    elif draft.conversation_id and (named or not opened.is_over):
        draft = replace(draft, problem_id=context.history[-1].problem)
    return replace(context, draft=draft, exercise=opened)


def with_checked_run(context: TurnContext, opened: Opened) -> TurnContext:
    if (run := _checked_run(context, opened)) is None:
        return context
    draft = replace(context.draft, run=run)
    return replace(context, draft=with_traits(draft, small_talk=draft.kind == "small_talk"))


def _checked_run(context: TurnContext, opened: Opened) -> Run | None:
    """That of the learner's last check, for a message that has none and is about the answer that was checked."""
    draft, attempt = context.draft, opened.attempt
    if draft.run or context.offer or attempt is None:
        return None
    if code := parts_of(draft.question).code:
        return attempt.run if code.split() == attempt.answer.split() else None
    is_told = any(
        turn.created_at >= attempt.updated_at or turn.run == attempt.run for turn in context.history[-1:]
    )
    return None if is_told else attempt.run


def with_offer(practice: Practice, curriculum: Curriculum, learner: str, context: TurnContext) -> TurnContext:
    """If the message asks for an exercise, and there is one on what it asks for."""
    draft = context.draft
    if (wish := wish_in(draft.question, curriculum, draft.language)) is None:
        return context
    latest = next((turn.topics for turn in reversed(context.history) if turn.topics), ())
    about = latest if wish.points_back else wish.about
    choice = practice.offer(learner, wish.language, now(), about)
    if choice is None or (about and set(about).isdisjoint(choice.exercise.concepts)):
        return context
    context = replace(context, offer=Offer.of(choice))
    return replace(context, draft=as_practice(context, draft))


def as_practice(context: TurnContext, exchange: Exchange) -> Exchange:
    """With what its words do not tell. An offer sets nothing to solve, so it is no problem and is not recalled."""
    if context.offer:
        return with_traits(replace(exchange, topics=()), small_talk=True)
    if context.exercise and context.draft.topics and context.draft.topics == context.exercise.item.concepts:
        return replace(exchange, topics=context.draft.topics)
    return exchange


def shown_by(opened: Opened) -> list[str]:
    """The exercise's code that the learner has in front of them."""
    item = opened.item
    return [*item.files.values(), item.starter, *([item.reference] if opened.is_over else [])]


def quotable(context: TurnContext) -> str:
    """What the strict tutor may quote."""
    if (opened := context.exercise) is None:
        return context.learner_text
    checked = opened.attempt.answer if opened.attempt else ""
    blocks = (f"```\n{code}\n```" for code in (*shown_by(opened), checked) if code)
    return "\n".join((opened.item.story, *blocks, context.learner_text))


def reference_in(ledger: Ledger, context: TurnContext) -> Reference | None:
    """What the reply must not give away."""
    if (opened := context.exercise) is None:
        return None
    item, checked = opened.item, opened.attempt.answer if opened.attempt else ""
    work = [*shown_by(opened), checked, context.learner_text]
    if isinstance(item, Assignment):
        return reference_of(ledger, item, work)
    if opened.is_over:
        return None
    if item.kind != "predict":
        return Code(item.reference, item.story, work)
    said = [turn.question for turn in (*context.history[-_GUESSES:], context.draft)]
    return Output(item.reference, "\n".join((item.story, *shown_by(opened))), [checked, *said])


def tested_program(opened: Opened, found: Program) -> dict[str, Any] | None:
    """The exercise's tests for a message's code, if that is a whole answer and not a few lines tried out."""
    item, code = opened.item, found.code
    if (program := program_of(item)) is None or found.language != item.language or not code:
        return None
    if defined := set(defined_in(item.starter)):
        is_whole = defined <= set(defined_in(code))
    else:
        names = {*re.findall(r"\w+", item.reference or item.starter)}
        is_whole = len(names & {*re.findall(r"\w+", code)}) >= _SAME_WORDS * len(names)
    return program | {"code": code} if is_whole else None


def note_help(practice: Practice, learner: str, ask: Ask, context: TurnContext, stored: Exchange) -> None:
    """Ties the conversation to the attempt. A reply that was stopped before it showed anything is no hint."""
    opened = context.exercise
    if opened is None or context.is_matched or (opened.is_over and not ask.exercise_id):
        return
    is_hint = stored.id == context.draft.id and bool(stored.answer) and not context.offer
    # With the exchange's own time, a later one on the attempt shows that there has been a check since.
    moment = now() if ask.replaces else stored.created_at
    # The exchange is stored, so the learner is not told that the turn failed.
    with suppress(ConflictError, NotFoundError, StorageError):
        practice.note_hint(learner, opened.item.id, stored.conversation_id, moment, counts=is_hint)
