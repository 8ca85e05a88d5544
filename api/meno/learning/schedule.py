"""When a card is next due, by FSRS."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import fsrs

from meno.ledger.queries.cards import Review

# No steps of minutes: a card that was known is not shown again in the same sitting. No fuzz, so that
# the same reviews always give the same date.
_SCHEDULER = fsrs.Scheduler(
    learning_steps=(), relearning_steps=(), enable_fuzzing=False, maximum_interval=365
)
# A little under a day, so that yesterday's lesson is ready at the same hour today.
FIRST_REVIEW_AFTER = timedelta(hours=20)


def due_after(reviews: Iterable[Review]) -> datetime:
    card = fsrs.Card(card_id=1)
    for review in reviews:
        card, _ = _SCHEDULER.review_card(card, fsrs.Rating[review.rating.title()], review.reviewed_at)
    return card.due
