"""How to teach: in general, and in this reply."""

from meno.core.languages import language_label
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter
from meno.tutor.prompt import Section, Written
from meno.tutor.templates import render

# For the hint to give, the tone, a reminder, the learner's mastery, and asking again without code.
_GUIDANCE_TOKENS = 130


def _instructions(context: TurnContext, tokens: int, count: Counter) -> Written:
    draft = context.draft
    return Written(
        render(draft.agent_type, language=language_label(draft.language), difficulty=draft.difficulty)
    )


def _guidance(context: TurnContext, tokens: int, count: Counter) -> Written:
    aside = " ".join(render("guidance", guidance=context.guidance, mood=context.draft.mood).split())
    return Written(f"\n({aside})" if aside else "")


INSTRUCTIONS = Section(
    name="instructions", place="system", priority=0, budget=lambda _, left: left, write=_instructions
)
GUIDANCE = Section(
    name="guidance",
    place="question",
    priority=20,
    budget=lambda *_: _GUIDANCE_TOKENS,
    write=_guidance,
    reserved=True,
)
