"""Everything of a learner's as Markdown, for reading."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from sqlalchemy import Connection

from meno.core.attachments import pictures_in
from meno.core.fences import fenced
from meno.core.languages import language_label
from meno.ledger.database import Ledger
from meno.ledger.learner_data.pictures import EncodedPicture
from meno.ledger.queries import courses, notes, pictures
from meno.ledger.queries.attempts import Attempt
from meno.ledger.queries.streaming import every_attempt, every_conversation, every_exchange, every_review
from meno.ledger.records import Exchange
from meno.ledger.tables import exchanges
from meno.memory.failed_code import failed_fix

_FENCE = re.compile(r"(\s*+)(`{3,}+(?!.*`)|~{3,}+)\s*+([\w+#-]{0,24}).*")
# Inline code is kept only where every viewer sees it alike: a table cuts it at a bar, and a bare address
# takes in a backtick that touches it.
_CODE_OR_MARKUP = re.compile(
    r"""((?<![^ ])[("*]{0,3}`[^`|]+`(?!`))|[\\`<\[]|(?<=[A-Za-z0-9)\]])\*\*?(?=[A-Za-z0-9(])"""
)


def _escaped(mark: str) -> str:
    """Markdown from before CommonMark ignores a backslash before a tag."""
    return "&lt;" if mark == "<" else "".join(f"\\{character}" for character in mark)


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


def _pictures(connection: Connection, learner: str, question: str) -> Iterator[str]:
    for picture_id, name in pictures_in(question).items():
        if image := pictures.find(connection, learner, picture_id):
            data = EncodedPicture.of(picture_id, image).data
            yield f"\n![{_plain(name)}](data:{image.media_type};base64,{data})\n"


def _exchanges(connection: Connection, learner: str, found: Iterable[Exchange]) -> Iterator[str]:
    for exchange in found:
        about = (
            f"{exchange.created_at:%Y-%m-%d %H:%M} UTC",
            language_label(exchange.language),
            *exchange.tags,
        )
        speaker = f"The {exchange.agent_type} tutor" + (" (stopped)" if exchange.stopped else "")
        yield f"\n### {_plain(' · '.join(about))}\n\n**You**\n\n{fenced(exchange.question)}\n"
        yield from _pictures(connection, learner, exchange.question)
        yield f"\n**{speaker}**\n\n{_quoted(exchange.answer)}\n"
        if failed_fix(exchange):
            yield "\n*Its fix failed when it was run.*\n"


def _attempt(attempt: Attempt) -> str:
    about = (f"{attempt.updated_at:%Y-%m-%d}", attempt.item, attempt.outcome.replace("_", " "))
    effort = f"Failed checks: {attempt.failures}. Hints: {attempt.hints}."
    answer = f"\n{fenced(attempt.answer)}\n" if attempt.answer else ""
    return f"\n### {_plain(' · '.join(about))}\n\n{effort}\n{answer}"


def _section(heading: str, parts: Iterable[str]) -> Iterator[str]:
    """Nothing, if there are no parts."""
    for place, part in enumerate(parts):
        yield part if place else heading + part


def _parts(connection: Connection, learner: str) -> Iterator[str]:
    yield "# Your lessons with Meno\n"
    notebook = (f"- {_plain(note.text)}\n" for note in notes.every(connection, learner))
    yield from _section("\n## Notes\n\n", notebook)
    joined = (
        f"- {_plain(one.course.title)} ({one.role})\n" for one in courses.memberships(connection, learner)
    )
    yield from _section("\n## Courses\n\n", joined)
    reviews = (
        f"- {review.reviewed_at:%Y-%m-%d}, {review.rating}: {_plain(review.answer)}\n"
        for review in every_review(connection, learner)
    )
    yield from _section("\n## Reviews\n\n", reviews)
    yield from _section("\n## Practice\n", map(_attempt, every_attempt(connection, learner)))
    for talk in every_conversation(connection, learner):
        yield f"\n## {_plain(talk.title)}\n"
        yield from _exchanges(
            connection, learner, every_exchange(connection, learner, exchanges.c.conversation_id == talk.id)
        )
    others = every_exchange(connection, learner, exchanges.c.conversation_id.is_(None))
    yield from _section("\n## Other memories\n", _exchanges(connection, learner, others))


def export_markdown(ledger: Ledger, learner: str) -> Iterator[str]:
    """Of one moment, like the JSON export."""
    with ledger.read() as connection:
        yield from _parts(connection, learner)
