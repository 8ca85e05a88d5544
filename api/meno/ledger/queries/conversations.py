"""Conversations: a run of exchanges with one tutor."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import fields

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    bindparam,
    delete,
    exists,
    insert,
    select,
    tuple_,
    type_coerce,
    update,
)

from meno.core.attachments import attached_in, words_of
from meno.core.errors import NotFoundError
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.queries.exchanges import WHOLE, from_row
from meno.ledger.queries.paging import Page, page
from meno.ledger.records import Conversation, Exchange
from meno.ledger.tables import conversations, exchanges, microseconds

# Each word of a search is one more pass over the learner's text.
_SEARCH_WORDS = 8
TITLE_CHARS = 60
_WHOLE = select(*conversations.c[tuple(field.name for field in fields(Conversation))])
_IS_NAMED = (conversations.c.learner_id == bindparam("learner")) & (
    conversations.c.id == bindparam("conversation")
)
_FIND = _WHOLE.where(_IS_NAMED)
_ADVANCE = update(conversations).where(_IS_NAMED, conversations.c.updated_at < bindparam("moment"))
_INSERT = insert(conversations)
_RETITLE = update(conversations).where(
    _IS_NAMED, conversations.c.title.in_(bindparam("titles", expanding=True))
)
_FIRST_TURNS = (
    WHOLE.where(exchanges.c.conversation_id == bindparam("conversation"))
    .order_by(*exchanges.c["created_at", "key"])
    .limit(4)
)
_FIRST_OF_PROBLEM = _FIRST_TURNS.where(
    (exchanges.c.id == bindparam("problem")) | (exchanges.c.problem_id == bindparam("problem"))
)


def _is(learner: str, conversation_id: str) -> ColumnElement[bool]:
    return (conversations.c.learner_id == learner) & (conversations.c.id == conversation_id)


def title_from(question: str) -> str:
    if attached := attached_in(question):
        question = words_of(question).strip() or ", ".join(one.name for one in attached)
    lines = [line for line in question.splitlines() if line.strip() and not line.lstrip().startswith("```")]
    title = " ".join((lines[0] if lines else question).split())
    return title if len(title) <= TITLE_CHARS else title[: TITLE_CHARS - 1].rstrip() + "…"


def find(connection: Connection, learner: str, conversation_id: str) -> Conversation | None:
    row = connection.execute(_FIND, {"learner": learner, "conversation": conversation_id}).first()
    return Conversation(*row) if row else None


def require(connection: Connection, learner: str, conversation_id: str) -> Conversation:
    if found := find(connection, learner, conversation_id):
        return found
    raise NotFoundError("There is no such conversation.")


def every(connection: Connection, learner: str) -> list[Conversation]:
    query = _WHOLE.where(conversations.c.learner_id == learner).order_by("created_at", "id")
    return [Conversation(*row) for row in connection.execute(query)]


def latest(
    connection: Connection,
    learner: str,
    limit: int,
    cursor: str | None,
    titled: str | None,
    or_ids: Sequence[str],
) -> tuple[list[Conversation], str | None]:
    order = (type_coerce(conversations.c.updated_at, BigInteger), conversations.c.id)
    query = _WHOLE.where(conversations.c.learner_id == learner).order_by(*(column.desc() for column in order))
    if titled:
        said = select(exchanges.c.conversation_id).where(
            exchanges.c.learner_id == learner,
            *(
                exchanges.c.question.icontains(word, autoescape=True)
                | exchanges.c.answer.icontains(word, autoescape=True)
                for word in titled.split()[:_SEARCH_WORDS]
            ),
        )
        query = query.where(
            conversations.c.title.icontains(titled, autoescape=True)
            | conversations.c.id.in_(or_ids)
            | conversations.c.id.in_(said)
        )
    if cursor:
        moment, _, last_id = cursor.partition("_")
        query = query.where(tuple_(*order) < (int(moment), last_id))
    found = [Conversation(*row) for row in connection.execute(query.limit(limit + 1))]
    last = found[limit - 1] if len(found) > limit else None
    return found[:limit], f"{microseconds(last.updated_at)}_{last.id}" if last else None


def rename(connection: Connection, learner: str, conversation_id: str, title: str) -> None:
    note_overwrite(connection)
    connection.execute(update(conversations).where(_is(learner, conversation_id)).values(title=title))


def add(connection: Connection, learner: str, conversation: Conversation) -> None:
    connection.execute(_INSERT, {"learner_id": learner, **vars(conversation)})


def add_or_advance(connection: Connection, learner: str, conversation: Conversation) -> None:
    """One that is there already keeps its title and tutor."""
    latest = {name: getattr(conversation, name) for name in ("language", "difficulty", "updated_at")}
    chosen = {"learner": learner, "conversation": conversation.id, "moment": conversation.updated_at}
    advanced = connection.execute(_ADVANCE, chosen | latest).rowcount
    if not advanced and find(connection, learner, conversation.id) is None:
        add(connection, learner, conversation)


def extend(connection: Connection, learner: str, exchange: Exchange) -> None:
    """Record that an exchange joined its conversation, which it starts if need be."""
    if exchange.conversation_id is not None:
        title, moment = title_from(exchange.question), exchange.created_at
        choices = (exchange.agent_type, exchange.language, exchange.difficulty)
        add_or_advance(
            connection, learner, Conversation(exchange.conversation_id, title, *choices, moment, moment)
        )


def turns(
    connection: Connection, learner: str, conversation_id: str, limit: int, cursor: str | None = None
) -> Page:
    """The latest exchanges, newest first."""
    return page(
        connection, learner, exchanges.c.conversation_id == conversation_id, limit=limit, cursor=cursor
    )


def first_turns(
    connection: Connection, learner: str, conversation_id: str, problem_id: str | None = None
) -> list[Exchange]:
    """Enough to get past the greetings, of the conversation or of one problem in it."""
    chosen = {"learner": learner, "conversation": conversation_id, "problem": problem_id}
    return list(map(from_row, connection.execute(_FIRST_OF_PROBLEM if problem_id else _FIRST_TURNS, chosen)))


def pastes(
    connection: Connection, learner: str, conversation_id: str, lines: int, limit: int, cursor: str
) -> list[Exchange]:
    """The latest exchanges before the cursor whose question has at least so many lines, newest first."""
    long_enough = exchanges.c.question.like("\n".join("%" * lines))
    within = exchanges.c.conversation_id == conversation_id
    return page(connection, learner, within, long_enough, limit=limit, cursor=cursor).exchanges


def forget_text_of(connection: Connection, learner: str, gone: Iterable[Exchange]) -> None:
    """After exchanges were deleted or edited: drop emptied conversations, and titles that quoted them."""
    titles: dict[str | None, set[str]] = defaultdict(set)
    for exchange in gone:
        titles[exchange.conversation_id].add(title_from(exchange.question))
    for conversation_id, quoted in titles.items():
        forget_titles(connection, learner, conversation_id, quoted)


def forget_titles(
    connection: Connection, learner: str, conversation_id: str | None, quoted: Set[str]
) -> None:
    if (found := find(connection, learner, conversation_id) if conversation_id else None) is None:
        return
    within = exchanges.c.conversation_id == found.id
    if not connection.scalar(select(exists().where(exchanges.c.learner_id == learner, within))):
        connection.execute(delete(conversations).where(_is(learner, found.id)))
    elif found.title in quoted:
        first = page(connection, learner, within, limit=1, newest_first=False).exchanges[0]
        rename(connection, learner, found.id, title_from(first.question))


def name_after(
    connection: Connection, learner: str, conversation_id: str, title: str, stand_ins: Set[str]
) -> None:
    """Unless the learner has named it: its title must be one that Meno gave it. Nothing needs scrubbing."""
    if others := sorted(stand_ins - {title}):
        chosen = {"learner": learner, "conversation": conversation_id, "titles": others}
        connection.execute(_RETITLE, chosen | {"title": title})
