"""What a learner asks, and all that the tutor has in mind when answering it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property, partial

from sqlalchemy import Connection

from meno.core.errors import ConflictError, InvalidError
from meno.core.fields import now
from meno.core.runs import FailedFix, Run
from meno.core.vocabulary import (
    DEFAULT_AGENT_TYPE,
    DEFAULT_DIFFICULTY,
    DEFAULT_LANGUAGE,
    MAX_MESSAGE_CHARS,
    AgentType,
    Difficulty,
)
from meno.courses.access import as_member, require_open
from meno.documents import Image
from meno.learning.brief import Brief, brief_for
from meno.learning.filing import catch_up
from meno.learning.grouping import problem_continued
from meno.learning.guidance import Guidance
from meno.learning.recalling import Account
from meno.ledger.queries import conversations, courses
from meno.ledger.queries.citations import Citation
from meno.ledger.queries.courses import Course
from meno.ledger.records import Exchange, Note, new_id
from meno.llm.protocol import Picture
from meno.memory.history import Turn
from meno.memory.system import Memory
from meno.practice.assigned import Assignment
from meno.practice.desk import Opened
from meno.tutor.offers import Offer
from meno.tutor.thread import Thread, distant_turns, latest_turns


@dataclass(frozen=True, kw_only=True)
class Ask:
    """A choice left out is the conversation's, or else the default."""

    message: str
    agent_type: AgentType | None = None
    language: str | None = None
    difficulty: Difficulty | None = None
    conversation_id: str | None = None
    course_id: str | None = None
    request_id: str = field(default_factory=new_id)
    # The exchange that this one regenerates or edits.
    replaces: str | None = None
    incognito: bool = False
    # Questions and answers so far, which only the browser has of an incognito conversation.
    history: Sequence[tuple[str, str]] = ()
    # By id: those that the message or that history names, unless they are stored already.
    pictures: Mapping[str, Image] = field(default_factory=dict)
    run: Run | None = None
    failed_fix: FailedFix | None = None
    # The exercise or rematch that it wants help with.
    exercise_id: str | None = None
    zone: tzinfo = UTC
    # Whether the learner sees the reply as it is written, and so has something to keep if they leave.
    watched: bool = True

    def __post_init__(self) -> None:
        if self.incognito and (self.conversation_id or self.replaces):
            raise InvalidError("incognito", "an incognito message belongs to no stored conversation")
        if self.history and not self.incognito:
            raise InvalidError("history", "is only for incognito messages; send a conversation_id")

    def repeats(self, turn: Turn) -> bool:
        exchange = turn.exchange
        # An exercise has its own language, whichever was chosen.
        choices = ("agent_type", "conversation_id", *(() if self.exercise_id else ("language",)))
        same = all(getattr(self, name) in (None, getattr(exchange, name)) for name in choices)
        return same and self.message == exchange.question and self.course_id in (None, turn.course_id)


@dataclass(frozen=True, kw_only=True)
class TurnContext:
    """Every section of the prompt is written from this."""

    # The exchange to be, still without its answer.
    draft: Exchange
    # In the learner's time zone.
    now: datetime
    # The conversation's latest turns, oldest first: at least as many as can fit the prompt.
    history: Sequence[Exchange] = ()
    # Turns before those that may hold a task or a file.
    distant: Sequence[Exchange] = ()
    # The size of the whole prompt.
    prompt_tokens: int = 1024
    # The conversation is stored already.
    continuing: bool = False
    course: Course | None = None
    # The course's, none of them with its reference.
    open_assignments: Sequence[Assignment] = ()
    # Those of its materials that bear on the question, best first, and whether they cover it.
    passages: Sequence[Citation] = ()
    covered: bool = True
    # To this conversation, oldest first.
    instructor_answers: Sequence[str] = ()
    notes: Sequence[Note] = ()
    brief: Brief = field(default_factory=Brief)
    recalled: Sequence[Account] = ()
    guidance: Guidance = field(default_factory=Guidance)
    # The reply that this one replaces had code, which failed.
    failed_fix: FailedFix | None = None
    # The exercise that the conversation helps with, and one that the reply is to offer.
    exercise: Opened | None = None
    offer: Offer | None = None
    # The exercise is an assignment that was recognised in what the learner said. They have not opened it here.
    is_matched: bool = False
    # By id: the message's pictures as they will be stored, and all in view as the model gets them.
    own_pictures: Mapping[str, Image] = field(default_factory=dict)
    pictures: Mapping[str, Picture] = field(default_factory=dict)

    @property
    def course_id(self) -> str | None:
        return self.course.id if self.course else None

    @property
    def assignment(self) -> Assignment | None:
        item = self.exercise.item if self.exercise else None
        return item if isinstance(item, Assignment) else None

    @cached_property
    def thread(self) -> Thread:
        return Thread([*self.distant, *self.history], len(self.distant), self.draft)

    @property
    def learner_text(self) -> str:
        """What the strict tutor may quote: the latest of the learner's words, up to two messages' worth."""
        return "\n".join(turn.question for turn in (*self.thread.turns, self.draft))[-2 * MAX_MESSAGE_CHARS :]


def _course_kept(connection: Connection, learner: str, conversation_id: str, named: str | None) -> str | None:
    """A conversation's course is fixed when it starts. It has none once its learner has left."""
    kept = courses.course_of(connection, learner, conversation_id)
    if named and named != kept:
        as_member(connection, learner, named)
        where = "another course" if kept else "no course"
        raise ConflictError(f"course_id: this conversation belongs to {where}. Start a new one.")
    return kept


def _course(memory: Memory, learner: str, ask: Ask) -> Course | None:
    if ask.course_id is None:
        return None
    with memory.ledger.read() as connection:
        return require_open(as_member(connection, learner, ask.course_id).course)


def _stored_turns(
    memory: Memory, learner: str, ask: Ask, tokens: int
) -> tuple[Ask, list[Exchange], str | None]:
    """The ask with its conversation's choices filled in, the turns before it, and the cursor of any more."""
    cursor = None
    if ask.replaces:
        replaced, cursor = memory.history.cursor_before(learner, ask.replaces)
        if replaced.conversation_id is None or ask.conversation_id not in (None, replaced.conversation_id):
            raise ConflictError("replaces: that exchange is not part of this conversation.")
        ask = replace(
            ask,
            conversation_id=replaced.conversation_id,
            language=ask.language or replaced.language,
            difficulty=ask.difficulty or replaced.difficulty,
        )
    if ask.conversation_id is None:
        return ask, [], None
    with memory.ledger.read() as connection:
        so_far = conversations.require(connection, learner, ask.conversation_id)
        ask = replace(ask, course_id=_course_kept(connection, learner, so_far.id, ask.course_id))
        turns, cursor = latest_turns(connection, learner, so_far.id, cursor, tokens)
    if ask.agent_type not in (None, so_far.agent_type):
        raise ConflictError(
            f"agent_type: this conversation is with the {so_far.agent_type} tutor. Start a new one."
        )
    language, difficulty = ask.language or so_far.language, ask.difficulty or so_far.difficulty
    turns = [turn for turn in turns if turn.request_id != ask.request_id]
    return replace(ask, agent_type=so_far.agent_type, language=language, difficulty=difficulty), turns, cursor


def context_for(
    memory: Memory, learner: str, ask: Ask, *, strict_only: bool, prompt_tokens: int
) -> TurnContext:
    """Without the memories and guidance, which depend on how much of the history fits the prompt."""
    if not ask.incognito:
        catch_up(memory, learner)
    ask, history, earlier = _stored_turns(memory, learner, ask, prompt_tokens)
    course = _course(memory, learner, ask)
    # A conversation that the course's normal tutor began goes on, with hints.
    if strict_only or (course and course.strict_only and ask.conversation_id is None):
        if ask.agent_type not in (None, "strict"):
            who = "server" if strict_only else "course"
            raise InvalidError(
                "agent_type", f"this {who} offers only the strict tutor; start a conversation with it"
            )
        ask = replace(ask, agent_type="strict")
    draft = Exchange(
        id="" if ask.incognito else new_id(),
        question=ask.message,
        answer="",
        agent_type=ask.agent_type or DEFAULT_AGENT_TYPE,
        language=ask.language or (course and course.language) or DEFAULT_LANGUAGE,
        difficulty=ask.difficulty or DEFAULT_DIFFICULTY,
        # A replacement stands where the old one did, so that it is not reminded of that.
        created_at=(
            memory.store.get(learner, ask.replaces).created_at
            if ask.replaces
            else memory.store.next_time(learner, ask.conversation_id)
        ),
        conversation_id=None if ask.incognito else ask.conversation_id or new_id(),
        request_id=ask.request_id,
        run=ask.run,
    )
    draft = memory.store.described(draft)
    history += [
        replace(draft, question=question, answer=answer, run=None) for question, answer in ask.history
    ]
    moment = now().astimezone(ask.zone)
    failed_fix = ask.failed_fix if draft.agent_type == "normal" else None
    context = TurnContext(
        draft=draft,
        now=moment,
        history=history,
        prompt_tokens=prompt_tokens,
        failed_fix=failed_fix,
        course=course,
    )
    if ask.incognito:
        return context
    stored = partial(memory.recall.stored_vector, learner)
    draft = replace(draft, problem_id=problem_continued(memory.embedder, draft, history, stored))
    distant = []
    if earlier:
        with memory.ledger.read() as connection:
            distant = distant_turns(connection, learner, draft, earlier, history)
    return replace(
        context,
        draft=draft,
        brief=brief_for(memory, learner, moment, draft.language, draft.conversation_id),
        distant=distant,
        continuing=ask.conversation_id is not None,
        notes=[
            note
            for note in memory.notebook.every(learner)
            if not ask.replaces or note.source_id != ask.replaces
        ],
    )
