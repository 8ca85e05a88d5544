"""The chats of an upload, kept on disk while they are previewed or imported."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import datetime
from heapq import nlargest

from meno.core.errors import InvalidError, StorageError
from meno.core.fields import now
from meno.core.records import MAX_RECORDS
from meno.core.vocabulary import DEFAULT_LANGUAGE
from meno.learning.mastery import language_last_used
from meno.ledger.queries import exchanges
from meno.memory.system import Memory
from meno.search.conversation_language import language_named, language_of_code
from meno.transfer.checking import EXCHANGES, CheckedFile
from meno.transfer.programming import reads_as_programming
from meno.transfer.readers import Item
from meno.transfer.readers.formats import Assistant, chats_in
from meno.transfer.transcripts import Loss, Transcript, transcript_of
from meno.transfer.unpacking import Member, Upload

# A choice among this many, at a bit each, fits in an address that proxies accept.
MAX_CONVERSATIONS = 40_000
_FAULTS_TOLD = 10
_REPORT_BYTES = 2 << 20
# An exchange with its vectors and keywords, as measured for the storage quota in docs/accounts.md.
_STORED_PER_CHAR, _STORED_LEAST = 4.8, 2750
_IDS_AT_ONCE = 500
# The newest conversations tell which language their learner works in.
_NEWEST_COUNTED = 50


@dataclass(frozen=True)
class Found:
    """A conversation, as a preview lists it."""

    title: str
    assistant: Assistant
    created_at: datetime
    updated_at: datetime
    exchanges: int
    # Those that the learner does not have yet, and about how much of their storage they would take.
    new_exchanges: int
    new_bytes: int
    language: str
    programming: bool


@dataclass(frozen=True)
class _Kept:
    offset: int
    # The time of its last turn, and how many it has.
    extent: tuple[datetime, int]


class Chats:
    """Call `read`, then `preview`, or `take` and `checked`, and `close` last."""

    def __init__(self, memory: Memory, learner: str) -> None:
        self._memory, self._learner = memory, learner
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._kept: dict[str, _Kept] = {}
        self._losses: Counter[Loss] = Counter()
        self._faults: list[str] = []
        self._read_bytes = 0
        # Each with its language, if it shows one.
        self._taken: list[tuple[_Kept, str | None]] = []

    def __len__(self) -> int:
        return len(self._kept)

    def close(self) -> None:
        self._file.close()

    @property
    def left_out(self) -> dict[str, object]:
        return {str(loss): count for loss, count in self._losses.items()} | {
            "files": self._faults[:_FAULTS_TOLD]
        }

    def read(self, upload: Upload) -> Iterator[tuple[int, int]]:
        """Now and then it yields the bytes that it has read, and how many there are."""
        own = (member.name for member in upload.members if member.format == "Meno")
        self._faults = [
            *upload.faults,
            *(f"{name} looks like a Meno file. Import it by itself" for name in own),
        ]
        total, told, moment = sum(member.size for member in upload.chats), 0, now()
        for member in upload.chats:
            for transcript in self._transcripts(member, moment):
                if transcript:
                    self._keep(transcript)
                if self._read_bytes - told >= _REPORT_BYTES:
                    yield (told := self._read_bytes), total

    def _transcripts(self, member: Member, moment: datetime) -> Iterator[Transcript | None]:
        def pieces() -> Iterator[bytes]:
            for piece in member.pieces():
                self._read_bytes += len(piece)
                yield piece

        try:
            for found in chats_in(pieces()):
                if found is None:
                    self._losses["unreadable"] += 1
                    continue
                assistant, chat, is_cut = found
                self._losses["too_large"] += is_cut
                yield transcript_of(assistant, chat, moment, self._losses)
        except InvalidError as error:
            raise member.fault(error) from None

    def _keep(self, transcript: Transcript) -> None:
        """Of two exports of one conversation, the later stays."""
        turns, earlier = transcript.turns, self._kept.get(transcript.id)
        extent = (turns[-1].created_at, len(turns))
        if earlier and earlier.extent >= extent:
            return
        if not earlier and len(self) == MAX_CONVERSATIONS:
            raise InvalidError("body", f"brings the conversations to more than {MAX_CONVERSATIONS:,}")
        self._kept[transcript.id] = _Kept(self._file.tell(), extent)
        try:
            pickle.dump(transcript, self._file)
            self._file.flush()
        except OSError as error:
            raise StorageError(f"The server cannot write a temporary file: {error.strerror}.") from error

    def _usual_language(self) -> str:
        """For a conversation that shows none: the one that the learner is likeliest to ask in."""
        with self._memory.ledger.read() as connection:
            last = language_last_used(connection, self._learner)
        if last:
            return last
        newest = nlargest(_NEWEST_COUNTED, self._kept.values(), key=lambda kept: kept.extent)
        counts = Counter(filter(None, (_code_in(self._load(kept)) for kept in newest)))
        return max(counts, key=counts.__getitem__, default=DEFAULT_LANGUAGE)

    def _is_programming(self, transcript: Transcript, code_language: str | None) -> bool:
        if code_language is not None:
            return True
        return reads_as_programming(self._memory.embedder, transcript.title, transcript.turns)

    def preview(self) -> Iterator[Found]:
        """In the order of the file, which `take` numbers them by."""
        usual = self._usual_language()
        for kept in self._kept.values():
            transcript = self._load(kept)
            code_language = _code_in(transcript)
            turns, programming = transcript.turns, self._is_programming(transcript, code_language)
            known: set[str] = set()
            with self._memory.ledger.read() as connection:
                for at in range(0, len(turns), _IDS_AT_ONCE):
                    ids = [turn.id for turn in turns[at : at + _IDS_AT_ONCE]]
                    known |= exchanges.known(connection, self._learner, "id", ids)
            new = [len(turn.question) + len(turn.answer) for turn in turns if turn.id not in known]
            yield Found(
                transcript.title,
                transcript.assistant,
                turns[0].created_at,
                turns[-1].created_at,
                len(turns),
                len(new),
                sum(max(_STORED_LEAST, round(_STORED_PER_CHAR * chars)) for chars in new),
                code_language or (programming and _named_in(transcript)) or usual,
                programming,
            )

    def _load(self, kept: _Kept) -> Transcript:
        self._file.seek(kept.offset)
        transcript: Transcript = pickle.load(self._file)
        return transcript

    def _language(self, transcript: Transcript) -> str | None:
        """A name counts only where programming is meant: Java is also an island."""
        code_language = _code_in(transcript)
        named = code_language or _named_in(transcript)
        return named if named and self._is_programming(transcript, code_language) else None

    def take(self, chosen: Container[int] | None) -> Iterator[tuple[int, int]]:
        """`chosen` has places in the preview. It yields how many are ready, and how many there are."""
        taken = [kept for place, kept in enumerate(self._kept.values()) if chosen is None or place in chosen]
        # So that a full quota leaves out the oldest.
        taken.sort(key=lambda kept: kept.extent, reverse=True)
        if sum(kept.extent[1] for kept in taken) > MAX_RECORDS:
            raise InvalidError(
                "body", f"holds more than {MAX_RECORDS:,} exchanges. Choose fewer conversations"
            )
        for kept in taken:
            self._taken.append((kept, self._language(self._load(kept))))
            yield len(self._taken), len(taken)

    def checked(self) -> CheckedFile:
        usual = self._usual_language()
        conversations: list[Item] = []

        def turns() -> Iterator[Item]:
            for kept, shown in self._taken:
                transcript, language = self._load(kept), shown or usual
                times = {"created_at": transcript.turns[0].created_at, "updated_at": kept.extent[0]}
                conversations.append(
                    Item({"id": transcript.id, "title": transcript.title, "language": language, **times})
                )
                for turn in transcript.turns:
                    yield Item({**turn._asdict(), "conversation_id": transcript.id, "language": language})

        # No notes are taken: what was said to another assistant, perhaps years ago, would go into every prompt.
        return CheckedFile(
            [(EXCHANGES, turns()), ("conversations", iter(conversations)), ("notes", iter(()))]
        )


def _code_in(transcript: Transcript) -> str | None:
    """Empty for code in no known language, and None if it has no code."""
    return language_of_code(transcript.title, [(turn.question, turn.answer) for turn in transcript.turns])


def _named_in(transcript: Transcript) -> str | None:
    return language_named(transcript.title, [(turn.question, turn.answer) for turn in transcript.turns])
