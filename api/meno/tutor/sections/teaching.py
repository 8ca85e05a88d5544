"""How to teach: in general, and in this reply."""

from meno.core.languages import language_label
from meno.search.parts import parts_of
from meno.search.subject import foreign_stop_words
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter
from meno.tutor.prompt import SMALL_PROMPT, Section, Written
from meno.tutor.templates import noted, render

# For the hint to give, the tone, a reminder, the learner's mastery, and asking again without code.
_GUIDANCE_TOKENS = 130


def _instructions(context: TurnContext, tokens: int, count: Counter) -> Written:
    """Nothing here depends on the message, so a model that has read it once need not read it again."""
    draft = context.draft
    return Written(
        render(
            "strict" if draft.is_strict else "normal",
            short=context.prompt_tokens < SMALL_PROMPT,
            language=language_label(draft.language),
            difficulty=draft.difficulty,
        )
    )


def _guidance(context: TurnContext, tokens: int, count: Counter) -> Written:
    draft = context.draft
    said = [parts_of(turn.question).prose for turn in (*context.history[-1:], draft)]
    note = render(
        "guidance",
        guidance=context.guidance,
        mood=draft.mood,
        passed=bool(draft.run and draft.run.outcome == "passed"),
        # A model tends to answer in the language that it read last, which would be the note's.
        foreign=any(foreign_stop_words(words) is not None for words in said),
    )
    return Written(note and f"\n{noted(note)}")


INSTRUCTIONS = Section(
    name="instructions",
    place="system",
    priority=0,
    budget=lambda _, left: left,
    write=_instructions,
    has_notes=True,
)
GUIDANCE = Section(
    name="guidance",
    place="question",
    priority=20,
    budget=lambda *_: _GUIDANCE_TOKENS,
    write=_guidance,
    reserved=True,
    has_notes=True,
)
