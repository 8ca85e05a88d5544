"""Which notes the brief carries when there is no room for all."""

from datetime import UTC, datetime

import pytest

from meno.ledger.records import Exchange, Note
from meno.llm.tokens import estimate_tokens
from meno.tutor.context import TurnContext
from meno.tutor.sections.brief import write_brief

NOW = datetime(2026, 12, 25, tzinfo=UTC)
RULES = [
    "Our prof doesnt let us use break or list comprehensions.",
    "We havent learned classes yet.",
    "Answer in spanish from now on.",
    "No emojis",
]


@pytest.mark.parametrize("tokens", [100, 400])
@pytest.mark.parametrize("tutor", ["normal", "strict"])
def test_the_oldest_rules_outrank_notes_that_share_the_questions_words(tokens, tutor):
    texts = [*RULES, *(f"My chess robot has {n} motors." for n in range(196))]
    question = "do you remember the motors of my chess robot?"
    draft = Exchange(
        id="",
        question=question,
        answer="",
        agent_type=tutor,
        language="python",
        difficulty="beginner",
        created_at=NOW,
    )
    context = TurnContext(draft=draft, now=NOW, notes=[Note(text, text, None, NOW) for text in texts])
    brief = write_brief(context, tokens, estimate_tokens).text
    assert [rule for rule in RULES if rule not in brief] == []
    assert estimate_tokens(brief) <= tokens
