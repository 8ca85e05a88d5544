"""What the learner has said about themselves."""

from meno.search.pieces import asked
from meno.search.terms import terms
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter
from meno.tutor.prompt import Section, Written
from meno.tutor.templates import quoted, render


def _notes(context: TurnContext, tokens: int, count: Counter) -> Written:
    """If not all fit: those that share words with the question, then the newest. Their order never changes."""
    words, chosen = set(terms(asked(context.draft.question))), set()
    tokens -= count(render("notes", notes=()))
    for note in sorted(
        context.notes, key=lambda n: (len(words & set(terms(n.text))), n.created_at), reverse=True
    ):
        if (cost := count(quoted(note.text)) + 1) <= tokens:
            tokens -= cost
            chosen.add(note)
    shown = [note for note in context.notes if note in chosen]
    return Written(render("notes", notes=shown) if shown else "", shown=shown)


NOTES = Section(
    name="notes", place="system", priority=10, budget=lambda budget, _: budget.prompt // 6, write=_notes
)
