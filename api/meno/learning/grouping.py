"""Whether a message carries on a problem. A reply does, in any language, unless it brings a new task or program.

The thresholds were chosen on the tuning part of `benchmarks/dialogues`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from meno.learning.steps import tells_of_progress
from meno.ledger.records import Exchange, Vectors
from meno.memory.wording.asides import said_in_passing
from meno.memory.wording.outcomes import is_closed_by, outcome_in
from meno.memory.wording.questions import points_back, search_text
from meno.search.embedding import Embedder, vector_of
from meno.search.parts import Parts, parts_of
from meno.search.subject import content_terms, defined_in, foreign_stop_words, subject_terms
from meno.search.terms import terms

# How many of a conversation's latest turns are compared, and how much of each.
TURNS_READ = 30
_READ_CHARS = 6000
_OPENING_TURNS = 3
# A question this long makes up most of its exchange's vector, whatever the answer.
_MOST_OF_A_GIST_CHARS = 500
# Fewer lines, with no output, are a fragment: a changed line, or something tried out.
_PROGRAM_LINES, _TRIED_LINES = 3, 5
_EVERYWHERE = {"main", "__init__", "test"}
# The share of a program's lines, or of its names, that the problem has seen.
_SAME_LINES, _SAME_NAMES = 0.3, 0.5
# The share of a message's words that the problem has seen.
_SAME_WORDS = 0.5
# The cosine from which a message is on the same subject: after the tutor's question, while open, once solved.
_ALIKE_AWAITED, _ALIKE_OPEN, _ALIKE_SOLVED = 0.2, 0.3, 0.5
# With this many new words, a statement is a task of its own and no answer to the tutor.
_TASK_WORDS = 8
_REQUEST = re.compile(
    r"(?:^|[.,:!?\n] ?)(?:(?:ok|so|and|also|now|btw|but|hey|hi|thanks|thx) ){0,3}"
    r"(?:how|what|whats|why|where|when|which|(?:can|could) (?:you|u|i)|is there|explain"
    r"|write|help|i (?:need|want|have) to)\b",
    re.I,
)
_FOLLOWS_ON = re.compile(r"^(?:but|wait|then)\b|\b(?:then|tho|though|you (?:said|mean))\b", re.I)
_CHANGES_SUBJECT = re.compile(
    r"(?:^|[.,!] )(?:\w+ ){0,2}(?:(?:diff|different|separate) (?:thing|question|q|topic|problem)|new topic|unrelated"
    r"|something else)(?:[.,:;!]| but| -)",
    re.I,
)
_YES_OR_NO = re.compile(r"(?:^|[.,] )(?:can|could|should|do|does|is|are) ", re.I)
_QUESTION_MARKS = ("?", "？", "؟")
_WANTS_CODE = re.compile(r"\b(?:paste|show|send|share|code|program|tried|so far|written)\b", re.I)

# By an exchange's id.
StoredVectors = Callable[[str], Vectors | None]


def _lines(code: str) -> set[str]:
    """Those long enough to be no coincidence, without their spacing."""
    return {bare for line in code.splitlines() if len(bare := "".join(line.split())) > 8}


def is_program(parts: Parts) -> bool:
    is_whole = parts.code.count("\n") + 1 >= _PROGRAM_LINES or bool(parts.code and parts.output)
    return bool(defined_in(parts.code)) or (is_whole and ">>>" not in parts.code)


def asks(message: str) -> bool:
    """Whether it puts a question or a request about something."""
    return bool(_REQUEST.search(parts_of(message).prose) and content_terms(message))


def is_question(message: str) -> bool:
    """Of any kind, with or without its mark."""
    return (
        asks(message) or bool(_YES_OR_NO.search(message)) or any(mark in message for mark in _QUESTION_MARKS)
    )


def is_vague(exchange: Exchange) -> bool:
    """Such as "i need help with my hw": the task is yet to come."""
    return (
        not exchange.mistake
        and not parts_of(exchange.question).code
        and len(subject_terms(exchange.question)) < 2
        # "How do I read a file" has only common words, yet it asks about a concept.
        and not (exchange.topics and asks(exchange.question))
    )


def task_of(turns: Sequence[Exchange]) -> Exchange:
    """The turn that says what a problem is about."""
    return next((turn for turn in turns[:_OPENING_TURNS] if not is_vague(turn)), turns[0])


def is_aside(exchange: Exchange) -> bool:
    """It tells of the learner's course or plans, and brings no code, error or request."""
    parts = parts_of(exchange.question)
    if exchange.mistake or parts.code or _REQUEST.search(parts.prose):
        return False
    return bool(said_in_passing(exchange.question) or tells_of_progress(parts.prose))


def _share(items: Sequence[str] | set[str], known: set[str]) -> float:
    return sum(item in known for item in items) / len(items) if items else 0.0


@dataclass(frozen=True)
class _SoFar:
    """One problem's turns, of which at least one is no small talk."""

    turns: Sequence[Exchange]
    stored: StoredVectors | None = None

    @cached_property
    def text(self) -> str:
        return "\n".join(said[:_READ_CHARS] for turn in self.turns for said in (turn.question, turn.answer))

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self.text))

    @cached_property
    def own_parts(self) -> list[Parts]:
        return [parts_of(turn.question[:_READ_CHARS]) for turn in self.turns]

    @property
    def solved(self) -> bool:
        last = self.turns[-1]
        return len(self.turns) > 1 and (
            outcome_in(last.question) == "solved" or is_closed_by(last.question, last.answer)
        )

    @property
    def awaits_an_answer(self) -> bool:
        return self.turns[-1].answer.rstrip().endswith(_QUESTION_MARKS) and not self.solved

    def has_program(self, new: Parts) -> bool:
        """It is a version of one that was already here, or a part of the same work."""
        words = set(re.findall(r"\w+", self.text))
        earlier = {name for parts in self.own_parts for name in defined_in(parts.code)} - _EVERYWHERE
        defined = set(defined_in(new.code)) - _EVERYWHERE
        # A function called `search` is not known from "search" in a sentence.
        if any(
            name in earlier or f"{name}(" in self.text or ("_" in name and name in words) for name in defined
        ):
            return True
        if any(f"{name}(" in new.code for name in earlier):
            return True
        if defined and earlier:
            return _share(_lines(new.code), _lines(self.text)) >= 2 * _SAME_LINES
        return (
            _share(_lines(new.code), _lines(self.text)) >= _SAME_LINES
            or _share(subject_terms(new.code), self.terms) >= _SAME_NAMES
        )

    def is_alike(self, embedder: Embedder, message: str, cosine: float) -> bool:
        # A learner who answers the tutor's question uses the tutor's words more than their own first ones.
        first = next(turn for turn in self.turns if turn.kind != "small_talk")
        task, vector = search_text(first.question), vector_of(embedder, search_text(message))
        is_mostly_task = len(task) >= min(len(first.answer), _MOST_OF_A_GIST_CHARS)
        stored = self.stored(first.id) if self.stored and is_mostly_task else None
        if stored is not None and stored @ vector >= cosine:
            return True
        said = [self.turns[-1].answer[-400:], *([task] if stored is None else [])]
        # The shorter first, since the other need not be embedded if that one is near enough.
        return any(vector_of(embedder, text) @ vector >= cosine for text in sorted(said, key=len))


def _program_continues(embedder: Embedder, draft: Exchange, new: Parts, so_far: _SoFar) -> bool:
    if so_far.has_program(new):
        return True
    if so_far.solved:
        return False
    if any(map(is_program, so_far.own_parts)):
        # A few lines without a function are what the tutor asked them to try. A line or two may fail anew.
        most_lines = _PROGRAM_LINES - 1 if draft.mistake else _TRIED_LINES
        is_short = new.code.count("\n") < most_lines
        return is_short and not defined_in(new.code) and not _REQUEST.search(new.prose)
    return bool(_WANTS_CODE.search(so_far.turns[-1].answer)) or so_far.is_alike(
        embedder, draft.question, _ALIKE_OPEN
    )


def _words_continue(embedder: Embedder, draft: Exchange, new: Parts, so_far: _SoFar) -> bool:
    words = content_terms(draft.question)
    novel = sum(word not in so_far.terms and word not in so_far.text for word in words)
    if so_far.solved and draft.mistake and novel > 1:
        return False
    if (turn := _CHANGES_SUBJECT.search(new.prose)) and not is_aside(draft):
        return not content_terms(new.prose[turn.end() :])
    if (
        not novel
        or _share(words, so_far.terms) >= _SAME_WORDS
        or (novel <= 3 and _FOLLOWS_ON.search(new.prose))
        or (novel <= 2 and points_back(new.prose))
        or is_aside(draft)
    ):
        return True
    is_request = bool(_REQUEST.search(new.prose)) or (
        new.prose.rstrip().endswith(_QUESTION_MARKS) and novel > 2
    )
    if not is_request and novel < (
        3 if so_far.solved and outcome_in(draft.question) != "solved" else _TASK_WORDS
    ):
        return True
    # To the embedding model, any two texts in another language are alike.
    if foreign_stop_words(draft.question) is not None:
        return not so_far.solved and (novel <= 2 or _share(words, so_far.terms) > 0)
    alike = _ALIKE_SOLVED if so_far.solved else _ALIKE_AWAITED if so_far.awaits_an_answer else _ALIKE_OPEN
    return so_far.is_alike(embedder, draft.question, alike)


def problem_continued(
    embedder: Embedder, draft: Exchange, history: Sequence[Exchange], stored: StoredVectors | None = None
) -> str | None:
    """`history` is the conversation before the draft, oldest first. None if the draft opens a problem."""
    by_problem: dict[str, list[Exchange]] = {}
    for turn in history[-TURNS_READ:]:
        by_problem[turn.problem] = [*by_problem.pop(turn.problem, ()), turn]
    real = [(name, turns) for name, turns in by_problem.items() if any(t.kind != "small_talk" for t in turns)]
    if not real:
        return None
    (current, turns), new = real[-1], parts_of(draft.question)
    so_far = _SoFar(turns, stored)
    if draft.kind == "small_talk" or (all(map(is_vague, turns)) and _WANTS_CODE.search(turns[-1].answer)):
        return current
    if not is_program(new):
        return current if _words_continue(embedder, draft, new, so_far) else None
    if _program_continues(embedder, draft, new, so_far):
        return current
    return next((name for name, earlier in reversed(real[:-1]) if _SoFar(earlier).has_program(new)), None)
