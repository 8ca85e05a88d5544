"""The learner's message."""

from meno.llm.protocol import Budget
from meno.programs.files import with_stand_ins
from meno.tutor.context import TurnContext
from meno.tutor.excerpts import NAMED
from meno.tutor.fitting import Counter, both_ends, fits
from meno.tutor.prompt import Section, Written
from meno.tutor.sections.history import document_in_part, excerpt_heading, left_out, seen_in_part

SHORTENED = (
    "Your message was too long for this model, so the tutor saw only its start and end. "
    "Send just the part that matters for a better answer."
)
_TOO_LONG = "Your message was too long for this model."
_MOST_EXCERPTS = 8


def _all_but_one_memory(budget: Budget, left: int) -> int:
    return left - min(budget.memories, left // 5)


def _message(context: TurnContext, tokens: int, count: Counter) -> Written:
    """A message that is too long keeps its words, and of its files the parts that they are about."""
    message, thread = context.draft.question, context.thread
    if fits(message, tokens, count):
        return Written(message)
    excerpts = [found for file, found in thread.excerpts.items() if file.turn == len(thread.turns)]
    if not excerpts:
        return Written(both_ends(message, tokens, count), notice=SHORTENED)
    stand_ins = {found.file: left_out(found.file, found.file.name) for found in excerpts}
    words = with_stand_ins(message, stand_ins)
    is_wordy = not fits(words, tokens // 2, count)
    words = both_ends(words, tokens // 2, count)
    left, kept, in_part = tokens - count(words), {}, []
    excerpts = excerpts[:_MOST_EXCERPTS]
    for place, found in enumerate(excerpts):
        file, after = found.file, len(excerpts) - place - 1
        share = left * 3 // 4 if after and found.worth >= NAMED else left // (after + 1)
        text = "\n".join(message.splitlines()[file.span.start : file.span.stop])
        if not fits(text, share - 2, count):
            text, name = (
                found.within(excerpt_heading(file, file.name), share - 2, count),
                thread.files.name_of(file),
            )
            in_part.append(document_in_part(name, text) if file.document else seen_in_part(name))
        if text:
            kept[file] = text
            left -= count(text) + 2
    text = "\n".join([*kept.values(), words]) if is_wordy else with_stand_ins(message, stand_ins | kept)
    # A document's notice gives its own reason.
    reason = [] if all(found.file.document for found in excerpts) else [_TOO_LONG]
    return Written(text, notice=" ".join([*reason, *dict.fromkeys(in_part)]) if in_part else SHORTENED)


MESSAGE = Section(name="message", place="question", priority=30, budget=_all_but_one_memory, write=_message)
