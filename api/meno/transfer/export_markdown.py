"""Everything of a learner's as Markdown, for reading."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from meno.core.fences import fenced
from meno.core.languages import language_label
from meno.ledger.database import Ledger
from meno.ledger.queries import attempts, cards, conversations, notes
from meno.ledger.queries.attempts import Attempt
from meno.ledger.records import Exchange
from meno.ledger.tables import exchanges
from meno.memory.failed_code import failed_fix
from meno.transfer.exporting import every_exchange

_FENCE = re.compile(r"(\s*+)(`{3,}+(?!.*`)|~{3,}+)\s*+([\w+#-]{0,24}).*")
# Inline code is kept only where every viewer sees it alike: a table cuts it at a bar, and a bare address
# takes in a backtick that touches it.
_CODE_OR_MARKUP = re.compile(r"""((?<![^ ])[("*]{0,3}`[^`|]+`(?!`))|[\\`<\[]""")


def _escaped(mark: str) -> str:
    """Markdown from before CommonMark ignores a backslash before a tag."""
    return "&lt;" if mark == "<" else f"\\{mark}"


def _plain(text: str) -> str:
    """One line that no viewer takes for markup."""
    return re.sub(r"[\\`*_\[\]<>#|!&]", lambda found: _escaped(found[0]), " ".join(text.split()))


def _without_html(answer: str) -> Iterator[str]:
    """Emphasis, lists and code stay. Tags, links and images become text.

    Each code block is fenced anew, so that no viewer can disagree about where it ends.
    """
    lines = iter(answer.splitlines())
    for line in lines:
        if fence := _FENCE.fullmatch(line):
            indent, marks = fence[1], fence[2]
            code = takewhile(lambda inner: set(inner.strip()) != {marks[0]} or marks not in inner, lines)  # noqa: B023
            yield fenced("\n".join(inner.removeprefix(indent) for inner in code), fence[3] or "text")
        else:
            yield _CODE_OR_MARKUP.sub(lambda found: found[1] or _escaped(found[0]), line)


def _quoted(answer: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in "\n".join(_without_html(answer)).splitlines())


def _exchanges(found: Iterable[Exchange]) -> Iterator[str]:
    for exchange in found:
        about = (
            f"{exchange.created_at:%Y-%m-%d %H:%M} UTC",
            language_label(exchange.language),
            *exchange.tags,
        )
        speaker = f"The {exchange.agent_type} tutor" + (" (stopped)" if exchange.stopped else "")
        yield f"\n### {_plain(' · '.join(about))}\n\n**You**\n\n{fenced(exchange.question)}\n"
        yield f"\n**{speaker}**\n\n{_quoted(exchange.answer)}\n"
        if failed_fix(exchange):
            yield "\n*Its fix failed when it was run.*\n"


def _attempt(attempt: Attempt) -> str:
    about = (f"{attempt.updated_at:%Y-%m-%d}", attempt.item, attempt.outcome.replace("_", " "))
    effort = f"Failed checks: {attempt.failures}. Hints: {attempt.hints}."
    answer = f"\n{fenced(attempt.answer)}\n" if attempt.answer else ""
    return f"\n### {_plain(' · '.join(about))}\n\n{effort}\n{answer}"


def export_markdown(ledger: Ledger, learner: str) -> Iterator[str]:
    with ledger.read() as connection:
        notebook, talks = notes.every(connection, learner), conversations.every(connection, learner)
        deck, tried = cards.where(connection, learner), attempts.latest(connection, learner, with_work=True)
    yield "# Your lessons with Meno\n"
    if notebook:
        yield "\n## Notes\n\n" + "".join(f"- {_plain(note.text)}\n" for note in notebook)
    if answers := [(r.reviewed_at, r.rating, r.answer) for card in deck for r in card.reviews]:
        yield "\n## Reviews\n\n" + "".join(
            f"- {at:%Y-%m-%d}, {rating}: {_plain(text)}\n" for at, rating, text in sorted(answers)
        )
    if tried:
        yield "\n## Practice\n"
        yield from map(_attempt, tried)
    for talk in talks:
        yield f"\n## {_plain(talk.title)}\n"
        yield from _exchanges(every_exchange(ledger, learner, exchanges.c.conversation_id == talk.id))
    for place, part in enumerate(
        _exchanges(every_exchange(ledger, learner, exchanges.c.conversation_id.is_(None)))
    ):
        yield part if place else f"\n## Other memories\n{part}"
