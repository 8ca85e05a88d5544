"""Tells the built-in model where a prompt stands in its conversation, so that it reads only what is new.

The model goes on from its last prompt if that one's `turn` is this one's `previous_turn`. That prompt quotes
memories and notes, so a turn's name also covers whatever would show that one of those has since gone.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from meno.ledger.queries import learners
from meno.ledger.records import Note
from meno.llm.protocol import Message, Origin
from meno.memory.system import Memory
from meno.tutor.context import Ask, TurnContext
from meno.tutor.prompt import Prompt
from meno.tutor.sections.course import quotation


def with_origin(
    memory: Memory, learner: str, ask: Ask, context: TurnContext, prompt: Prompt
) -> list[Message]:
    last = context.history[-1] if context.history else None
    if ask.incognito:
        questions = [question for question, _ in ask.history]
        turn, previous = _name(*questions, ask.message), _name(*questions)
    else:
        with memory.ledger.read() as connection:
            deletions = learners.state(connection, learner).rewrites
        # Storing this turn deletes the one that it replaces, which its prompt does not quote.
        turn = _name(context.draft.id, deletions + bool(ask.replaces), *_texts(context.notes))
        older_notes = [note for note in context.notes if not last or note.source_id != last.id]
        previous = _name(last and last.id, deletions, *_texts(older_notes))
    origin = Origin(
        conversation=_name(learner, context.draft.conversation_id),
        turn=turn,
        previous_turn=previous,
        previous_answer=last.answer if last else "",
        question_at=len(prompt.messages) - 1,
        background=_background(prompt),
    )
    return [replace(prompt.messages[0], origin=origin), *prompt.messages[1:]]


def _name(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _texts(notes: Sequence[Note]) -> list[str]:
    return sorted(note.text for note in notes)


def _background(prompt: Prompt) -> list[str]:
    """Each heading of the brief with its quoted lines, each memory, and each passage of a course."""
    brief = re.split(r"\n(?!>)", prompt.texts["short brief"].strip())
    *memories, _lead_in = prompt.texts["memories"].split("\n\n")
    passages = map(quotation, prompt.shown["passages"])
    return [*filter(None, brief), *(f"{memory}\n" for memory in memories), *passages]
