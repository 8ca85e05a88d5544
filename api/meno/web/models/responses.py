"""What the routes for memories, notes and conversations answer.

These models describe responses; they do not build them. The tests hold every response to its model.
"""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, Field

from meno.core.runs import Check, Run
from meno.core.vocabulary import AgentType, Difficulty, Kind, Mood, Outcome
from meno.ledger.learner_data.courses import ExportedCourse
from meno.ledger.learner_data.pictures import ExchangePictures
from meno.ledger.learner_data.referrals import ExportedReferral
from meno.ledger.queries.attempts import Attempt
from meno.ledger.queries.cards import Card
from meno.ledger.queries.disputes import Dispute
from meno.ledger.queries.filters import Tier
from meno.ledger.records import Conversation, FormerNote, Note, Problem, Source
from meno.programs.finding import Program
from meno.tutor.offers import Offer
from meno.web.models.practice_responses import ExerciseProgram


class Memory(BaseModel):
    """One exchange."""

    id: str
    question: str
    answer: str
    agent_type: AgentType
    language: str
    difficulty: Difficulty
    created_at: datetime
    conversation_id: str | None
    stopped: bool = Field(description="Cut off by the learner, and never recalled.")
    kind: Kind
    mood: Mood
    importance: float
    pinned: bool
    helpful: bool | None
    long_term: bool
    recall_count: int
    last_recalled_at: datetime | None
    problem_id: str | None = Field(description="The first exchange of its problem; null on that one itself.")
    hint_level: int = Field(description="From 1 to 4 for a hint, else 0.")
    mistake: str | None
    tags: list[str]
    topics: list[str]
    run: Run | None = Field(description="What the browser saw when it ran the learner's code.")
    checks: list[Check] = Field(description="The same for the code blocks of the answer.")


class RecalledMemory(Memory):
    similarity: float = Field(description="The cosine to the query.")
    score: float
    reasons: list[str]


class TitledMemory(Memory):
    problem_title: str | None = Field(description="Null for small talk, and until it is filed.")


class DrawnOn(RecalledMemory, TitledMemory):
    pass


class ListedMemory(TitledMemory):
    tier: Tier
    current_importance: float


class SearchResult(RecalledMemory, ListedMemory):
    pass


class ShownMemory(Memory):
    question_html: str
    answer_html: str


class MemoryDetail(ShownMemory, ListedMemory):
    related: list[SearchResult]


class SearchResults(BaseModel):
    results: list[SearchResult]


class MemoryPage(BaseModel):
    results: list[ListedMemory]
    next: str | None = Field(description="The `cursor` of the next page.")


class Forgotten(BaseModel):
    preview: bool
    count: int
    examples: list[ListedMemory]
    notes: list[Note] = Field(description="Every note that goes with these memories.")


class Notes(BaseModel):
    notes: list[Note]


class FormerNotes(BaseModel):
    notes: list[FormerNote]


@dataclass(frozen=True)
class WrittenNote(Note):
    """With the notes that it replaced."""

    replaced: list[FormerNote]


class Reminder(BaseModel):
    """The same kind of error has been met before."""

    mistake: str
    times: int
    solved: bool
    exchange_id: str
    conversation_id: str | None
    created_at: datetime


class ProblemHeading(BaseModel):
    id: str
    title: str
    outcome: Outcome


class Cited(BaseModel):
    material: str = Field(description="Its name.")
    place: str
    text: str
    link: str = Field(description="The path of the page that shows the passage.")


class CheckedEntries(BaseModel):
    checked: list[bool] = Field(description="For each entry: the tutor's code is checked, and not only told.")


class _Answered(BaseModel):
    problem: ProblemHeading | None = Field(description="As it stands now. Null for small talk, or incognito.")
    recalled: list[DrawnOn] = Field(description="The memories that the model saw.")
    noted: list[Note] = Field(description="The notes that were taken from this message.")
    replaced_notes: list[FormerNote] = Field(description="The notes that those replaced.")
    cited: list[Cited] = Field(description="The passages of the course's materials that the model saw.")
    notices: list[str]
    reminder: Reminder | None
    offer: Offer | None = Field(description="The exercise that was chosen, if the message asked for one.")


class LanguageHint(BaseModel):
    suggested_language: str | None = Field(
        description="The language of the message's code, if it is not the chosen one. Once in a conversation."
    )


class FoundProgram(BaseModel):
    program: Program | ExerciseProgram | None = Field(
        description="Null unless the language is Python or JavaScript."
    )


class Offered(BaseModel):
    offer: Offer | None = Field(description="Null if the language has no exercises.")


class FailedBlock(BaseModel):
    block: int | None = Field(description="The code block that calls for a second try, if any does.")


class ChatReply(_Answered, LanguageHint):
    id: str | None = Field(description="Null when incognito.")
    conversation_id: str | None
    course_id: str | None
    questions_left: int | None = Field(description="Of the course's daily budget, if it has one.")
    reply: str
    notes: list[Note] = Field(description="The notes that the model saw.")
    stopped: bool
    hint_level: int
    run: Run | None
    checks: list[Check]
    helpful: bool | None
    created_at: datetime


class TranscriptTurn(ShownMemory, _Answered):
    request_id: str | None


class Transcript(BaseModel):
    id: str
    title: str
    agent_type: AgentType
    language: str
    difficulty: Difficulty
    created_at: datetime
    updated_at: datetime
    course_id: str | None = Field(description="Null outside a course, and once the learner has left it.")
    exchanges: list[TranscriptTurn]
    earlier: str | None = Field(description="The `before` of the turns that precede these.")


class ProblemInConversation(ProblemHeading):
    exchange_id: str = Field(description="Where it first came up in this conversation.")


@dataclass(frozen=True)
class ListedConversation(Conversation):
    problems: list[ProblemInConversation]
    course_id: str | None


class ConversationPage(BaseModel):
    conversations: list[ListedConversation]
    next: str | None


class ExportedMemory(Memory):
    sources: list[Source]
    notices: list[str]


@dataclass(frozen=True, kw_only=True)
class ExportedProblem(Problem):
    """An import reads only its `id`, `reflected` and `corrected`, and works the rest out again."""


class Export(BaseModel):
    format: str
    version: int
    exported_at: datetime
    retention_days: int | None
    notes: list[Note]
    former_notes: list[FormerNote]
    cards: list[Card]
    conversations: list[Conversation]
    problems: list[ExportedProblem]
    attempts: list[Attempt]
    disputes: list[Dispute]
    pictures: list[ExchangePictures]
    courses: list[ExportedCourse] = Field(description="No import reads them.")
    referrals: list[ExportedReferral] = Field(description="No import reads them.")
    exchanges: list[ExportedMemory]


class Imported(BaseModel):
    imported: int
    skipped: int
    conflicts: list[str] = Field([], description="Skipped ids whose text differs from what is stored.")
    notes: int
    former_notes: int
    cards: int
    conversations: int
    problems: int
    attempts: int
    disputes: int
    pictures: int
    retention_days: int | None = Field(description="The period that this import switched on.")
    file_retention_days: int | None
