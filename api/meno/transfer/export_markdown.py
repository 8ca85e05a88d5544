"""Everything of a learner's as Markdown, for reading."""

import re
from collections.abc import Iterable, Iterator

from meno.core.languages import language_label
from meno.ledger.database import Ledger
from meno.ledger.queries import cards, conversations, notes
from meno.ledger.records import Exchange
from meno.ledger.tables import exchanges
from meno.transfer.exporting import every_exchange


def _plain(text: str) -> str:
    """One line that no viewer takes for markup."""
    return re.sub(r"([\\`*_\[\]<>#|!&])", r"\\\1", " ".join(text.split()))


def _as_typed(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _quoted(text: str) -> str:
    """A quotation ends where its marks do, so an unclosed code block cannot swallow the next exchange."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _exchanges(found: Iterable[Exchange]) -> Iterator[str]:
    for exchange in found:
        about = (
            f"{exchange.created_at:%Y-%m-%d %H:%M} UTC",
            language_label(exchange.language),
            *exchange.tags,
        )
        speaker = f"The {exchange.agent_type} tutor" + (" (stopped)" if exchange.stopped else "")
        yield f"\n### {_plain(' · '.join(about))}\n\n**You**\n\n{_as_typed(exchange.question)}\n"
        yield f"\n**{speaker}**\n\n{_quoted(exchange.answer)}\n"


def export_markdown(ledger: Ledger, learner: str) -> Iterator[str]:
    with ledger.read() as connection:
        notebook, talks = notes.every(connection, learner), conversations.every(connection, learner)
        deck = cards.where(connection, learner)
    yield "# Your lessons with Meno\n"
    if notebook:
        yield "\n## Notes\n\n" + "".join(f"- {_plain(note.text)}\n" for note in notebook)
    if answers := [(r.reviewed_at, r.rating, r.answer) for card in deck for r in card.reviews]:
        yield "\n## Reviews\n\n" + "".join(
            f"- {at:%Y-%m-%d}, {rating}: {_plain(text)}\n" for at, rating, text in sorted(answers)
        )
    for talk in talks:
        yield f"\n## {_plain(talk.title)}\n"
        yield from _exchanges(every_exchange(ledger, learner, exchanges.c.conversation_id == talk.id))
    for place, part in enumerate(
        _exchanges(every_exchange(ledger, learner, exchanges.c.conversation_id.is_(None)))
    ):
        yield part if place else f"\n## Other memories\n{part}"
