"""Turns another assistant's chat into exchanges, with ids that are the same in every export of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from meno.core.vocabulary import MAX_ANSWER_CHARS, MAX_MESSAGE_CHARS
from meno.ledger.queries.conversations import title_from
from meno.ledger.records import opaque
from meno.transfer.readers.chat import Chat, Message, paragraphs
from meno.transfer.readers.formats import Assistant

Loss = Literal["private", "empty", "unreadable", "too_large", "unanswered", "shortened"]

_TITLE_CHARS = 200
_GAP = "\n\n[The middle of this message was too long to import]\n\n"
_TICK = timedelta(milliseconds=1)
# A later time than this comes from a wrong clock, and would stay the newest for years.
_AHEAD = timedelta(days=1)


class Turn(NamedTuple):
    id: str
    question: str
    answer: str
    created_at: datetime


@dataclass(frozen=True)
class Transcript:
    id: str
    assistant: Assistant
    title: str
    # At least one.
    turns: Sequence[Turn]


def _joined(messages: Iterator[Message]) -> Message:
    """A message that was sent again, after a failure, is there once."""
    run = list(messages)
    text = paragraphs(*(text for text, _ in groupby(message.text for message in run)))
    moment = next(filter(None, (message.created_at for message in run)), None)
    return Message(run[0].id, run[0].is_learners, text, moment)


def _within(text: str, most: int, losses: Counter[Loss]) -> str:
    """People ask before or after what they paste, so both ends stay."""
    if len(text) <= most:
        return text
    losses["shortened"] += 1
    half = (most - len(_GAP)) // 2
    return text[:half] + _GAP + text[-half:]


def transcript_of(
    assistant: Assistant, chat: Chat, now: datetime, losses: Counter[Loss]
) -> Transcript | None:
    """Counts in `losses` what it leaves out. A last question with no answer waits for a later export."""
    if chat.is_private:
        losses["private"] += 1
        return None
    spoken = (message for message in chat.messages if message.text.strip())
    runs = [_joined(run) for _, run in groupby(spoken, key=lambda message: message.is_learners)]
    pairs = [(question, answer) for question, answer in pairwise(runs) if question.is_learners]
    if not pairs:
        losses["empty"] += 1
        return None
    losses["unanswered"] += runs[-1].is_learners

    def first_of(*moments: datetime | None) -> datetime | None:
        return next((moment for moment in moments if moment and moment <= now + _AHEAD), None)

    opening = pairs[0][0]
    name = opaque(assistant, chat.id or opaque(opening.id, opening.text, str(opening.created_at)))
    turns: dict[str, Turn] = {}
    start = first_of(
        opening.created_at, pairs[0][1].created_at, chat.created_at, *(m.created_at for m in runs)
    )
    earliest = start or now
    for number, (question, answer) in enumerate(pairs):
        # A conversation is ordered by time, so no turn may share or precede the last one's.
        moment = max(first_of(question.created_at, answer.created_at) or earliest, earliest)
        earliest = moment + _TICK
        turn = opaque(name, question.id)
        turn = turn if question.id and turn not in turns else opaque(name, "", str(number))
        asked = _within(question.text, MAX_MESSAGE_CHARS, losses)
        turns[turn] = Turn(turn, asked, _within(answer.text, MAX_ANSWER_CHARS, losses), moment)
    title = " ".join(chat.title.split())[:_TITLE_CHARS] or title_from(opening.text)
    return Transcript(name, assistant, title, list(turns.values()))
