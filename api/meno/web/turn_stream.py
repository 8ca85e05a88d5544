"""A turn as the page receives it."""

import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing

from meno.learning.recurrence import Reminder
from meno.ledger.queries.citations import Citation
from meno.ledger.records import Exchange, Problem
from meno.llm.protocol import Retract, Text, Waiting
from meno.memory.documents import Document, plain, record_document, result_document
from meno.memory.history import Turn
from meno.tutor.offers import offer_among
from meno.tutor.turn import Done, Started, TurnEvent
from meno.web.attached import render_message
from meno.web.documents import problem_heading, problem_title
from meno.web.event_stream import HEARTBEAT, event
from meno.web.rendering.markdown import StreamRenderer, render_answer

# Markdown is parsed again for each frame, so fast models' tokens are sent a few at a time.
_FRAME_SECONDS = 0.06
# A closed tab shows only when a write fails, so silence is kept short.
_HEARTBEAT_SECONDS = 0.4

# A stream outlives its request, so it is handed a way to the learner's problems.
ProblemsOf = Callable[[Sequence[Exchange]], Mapping[str, Problem]]


def notes_seen(started: Started) -> Document:
    return {"notes": [record_document(note) for note in started.notes]}


def reminder_document(reminder: Reminder | None) -> Document | None:
    return plain(vars(reminder)) if reminder else None


def notices_document(exchange: Exchange) -> Document:
    offer, notices = offer_among(exchange.notices)
    return {"notices": notices, "offer": offer and vars(offer)}


def cited_document(cited: Sequence[Citation]) -> Document:
    shown = ("material", "place", "text", "link")
    return {"cited": [{name: getattr(citation, name) for name in shown} for citation in cited]}


def exchanges_in(*turns: Turn) -> list[Exchange]:
    return [one for turn in turns for one in (turn.exchange, *(found.exchange for found in turn.recalled))]


def problems_seen(turn: Turn, problems: Mapping[str, Problem]) -> Document:
    """The turn's own problem, and the memories that it drew on under the titles of theirs."""
    own = problems.get(turn.exchange.problem)
    return {
        "problem": own and problem_heading(own),
        "recalled": [result_document(one) | problem_title(one.exchange, problems) for one in turn.recalled],
    }


def turn_document(done: Done, problems_of: ProblemsOf) -> Document:
    turn, exchange = done.turn, done.turn.exchange
    return {
        "id": exchange.id or None,
        "conversation_id": exchange.conversation_id,
        "course_id": turn.course_id,
        **cited_document(turn.cited),
        "questions_left": done.questions_left,
        "reply": exchange.answer,
        **problems_seen(turn, problems_of(exchanges_in(turn)) if exchange.id else {}),
        "noted": [record_document(note) for note in turn.noted],
        "replaced_notes": [record_document(former) for former in turn.replaced],
        **notices_document(exchange),
        "stopped": exchange.stopped,
        "hint_level": exchange.hint_level,
        **plain({"run": exchange.run, "checks": exchange.checks}),
        "reminder": reminder_document(done.reminder),
        "suggested_language": done.suggested_language,
        "helpful": exchange.helpful,
        "created_at": exchange.created_at.isoformat(),
    }


class _Frames:
    def __init__(self, question: str, problems_of: ProblemsOf) -> None:
        self._question, self._problems_of = question, problems_of
        self._renderer = StreamRenderer()
        self._text, self._sent, self._ahead = "", 0, 0
        self._next_delta = 0.0

    def _delta(self, *, now: bool = False) -> str:
        started = time.monotonic()
        is_due = started >= self._next_delta and self._renderer.is_due(self._text)
        if self._sent == len(self._text) or not (is_due or now):
            return ""
        patch = self._renderer.update(self._text)
        piece, self._sent = self._text[self._sent :], len(self._text)
        # A long reply gets fewer frames, so that rendering takes a small share of the server's time.
        self._next_delta = started + max(_FRAME_SECONDS, 20 * (time.monotonic() - started))
        return event("delta", {"text": piece, "keep": patch.keep, "blocks": patch.blocks})

    def of(self, happened: TurnEvent) -> str:
        match happened:
            case Started():
                recalled = [result_document(found) for found in happened.recalled]
                shown = {"question_html": render_message(self._question), "recalled": recalled}
                return event(
                    "start", vars(happened) | shown | notes_seen(happened) | cited_document(happened.cited)
                )
            case Text():
                self._text += happened.text
                return self._delta()
            case Retract():
                self._renderer, self._text, self._sent = StreamRenderer(), "", 0
                return event("reset", {})
            case Waiting(read=float(share)):
                self._ahead = 0
                return event("reading", {"share": round(share, 2)})
            case Waiting():
                moved, self._ahead = happened.ahead != self._ahead, happened.ahead
                return event("waiting", {"ahead": happened.ahead}) if moved else self._delta()
            case Done():
                done = turn_document(happened, self._problems_of)
                done["reply_html"] = render_answer(happened.turn.exchange.answer)
                return self._delta(now=True) + event("done", done)


def turn_frames(question: str, events: Generator[TurnEvent], problems_of: ProblemsOf) -> Generator[str]:
    frames, held, last_write = _Frames(question, problems_of), "", 0.0
    with closing(events):
        for happened in events:
            frame = held + frames.of(happened)
            # Held for one tick, so that a model's prompt refusal is still a real HTTP error.
            held = frame if isinstance(happened, Started) else ""
            if not held and (frame or time.monotonic() - last_write > _HEARTBEAT_SECONDS):
                last_write = time.monotonic()
                yield frame or HEARTBEAT
