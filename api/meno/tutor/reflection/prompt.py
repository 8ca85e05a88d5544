"""What the model is shown of a problem."""

from collections.abc import Sequence
from dataclasses import dataclass

from meno.ledger.records import Exchange, Problem
from meno.llm.protocol import Message
from meno.memory.curriculum import Curriculum
from meno.memory.failed_code import without_failed_code
from meno.tutor.fitting import Counter, both_ends, fits
from meno.tutor.templates import quoted, render

# It bounds the cost of a call, however much room the model has.
MOST_TOKENS = 6000
# Below this, the curriculum's ids and the card would crowd out the problem itself.
_TOKENS_FOR_EXTRAS = 2000
# With less, a turn is left out rather than cut to nothing.
_LEAST_TURN_TOKENS = 100
# The words around one turn, and around them all.
_TURN_FRAME_TOKENS, _FRAME_TOKENS = 16, 60


@dataclass(frozen=True)
class Reading:
    messages: Sequence[Message]
    # The exchanges that the messages quote, oldest first.
    shown: Sequence[Exchange]


def _chosen(members: Sequence[Exchange], most: int) -> list[Exchange]:
    """The opening turns, which set the task, and the latest, of which one at least is no small talk."""
    real = [exchange for exchange in members if exchange.kind != "small_talk"]
    needed = [*real[:1], *real[-1:], members[-1], *members[: most // 3], *reversed(members)]
    kept = list(dict.fromkeys(exchange.id for exchange in needed))[: max(most, 3)]
    return [exchange for exchange in members if exchange.id in kept]


def _sharing(texts: Sequence[str], tokens: int, count: Counter) -> list[str]:
    """Short texts stay whole, and the long ones share what that leaves."""
    cut = list(texts)
    for done, place in enumerate(sorted(range(len(cut)), key=lambda place: len(cut[place]))):
        share = max(0, tokens // (len(cut) - done))
        cut[place] = both_ends(cut[place], share, count)
        tokens -= count(cut[place])
    return cut


def reading_of(
    problem: Problem, members: Sequence[Exchange], curriculum: Curriculum, tokens: int, count: Counter
) -> Reading:
    tokens = min(tokens, MOST_TOKENS)
    known = [name for name, concept in curriculum.concepts.items() if concept.applies_to(problem.language)]
    concepts = known if tokens >= _TOKENS_FOR_EXTRAS and fits(", ".join(known), tokens // 4, count) else []
    wanted = {"concepts": concepts, "card": tokens >= _TOKENS_FOR_EXTRAS}
    strict = any(exchange.is_strict for exchange in members)
    instructions = render("reflection", part="instructions", strict=strict, **wanted)
    room = tokens - count(instructions) - _FRAME_TOKENS
    shown = _chosen(members, room // _LEAST_TURN_TOKENS)
    texts = _sharing(
        [text for exchange in shown for text in (exchange.question, without_failed_code(exchange).answer)],
        room - len(shown) * _TURN_FRAME_TOKENS,
        lambda text: count(quoted(text)),
    )
    places = [members.index(exchange) for exchange in shown]
    turns = [
        {"question": question, "answer": answer, "follows_gap": place > 0 and place - 1 not in places}
        for place, question, answer in zip(places, texts[::2], texts[1::2], strict=True)
    ]
    quotation = render("reflection", part="quotation", turns=turns, marked=problem.corrected.get("outcome"))
    return Reading([Message("system", instructions), Message("user", quotation)], shown)
