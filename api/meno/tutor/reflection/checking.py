"""Decides what of a proposal to believe."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from meno.core.vocabulary import MAX_MESSAGE_CHARS, MAX_NOTE_CHARS, Outcome
from meno.learning.cards.excerpts import joined, told_in, whole_sentences, without_remarks
from meno.learning.cards.writing import repeats_what_failed
from meno.learning.summaries import extract
from meno.ledger.queries.conversations import title_from
from meno.ledger.records import Exchange, Problem
from meno.memory.curriculum import MOST_TOPICS, Curriculum
from meno.memory.failed_code import failed_fix
from meno.memory.notes.extraction import notes_in
from meno.memory.notes.own_words import HIDDEN, own_words
from meno.search.parts import parts_of
from meno.tutor.guard import StrictGuard
from meno.tutor.reflection.proposal import Proposal

# What ends a clause, in any script. A mark within a word or number, as in "Python 3.13", does not.
_CLAUSE_END = re.compile(r"[.,;!?؟،।](?!\w)|[。，；！？、\n]")
# Someone else's words, in the colon and quotation marks of languages that `own_words` does not read.
_BORROWED = re.compile(r"：[ \t]*\n.*|„[^“”]{12,2000}[“”]|「[^」]{6,2000}」|『[^』]{6,2000}』", re.S)
# In UTF-8, which makes it three characters of Chinese.
_LEAST_NOTE_BYTES = 8
_MOST_QUESTION_CHARS = 400
_MARKS = " .,;:!?¿¡。，；！？\"'“”‘’>"


def _pattern(quote: str) -> re.Pattern[str]:
    """In copying, models tidy letter case, spaces, apostrophes and the marks at either end."""
    words = (re.sub("['’]", "['’]", re.escape(word)) for word in quote.strip(_MARKS).split())
    return re.compile(r"\s+".join(words) or "(?!)", re.I)


def _clauses_around(found: re.Match[str]) -> str:
    """A part of a clause can say the opposite of the whole: "let us use break"."""
    text = found.string
    start = max((mark.end() for mark in _CLAUSE_END.finditer(text) if mark.end() <= found.start()), default=0)
    end = _CLAUSE_END.search(text, found.end())
    return " ".join(text[start : end.start() if end else None].split()).lstrip("¿¡")


def _note_from(quote: re.Pattern[str], exchange: Exchange) -> str | None:
    found = quote.search(own_words(_BORROWED.sub(HIDDEN, exchange.question)))
    note = _clauses_around(found) if found else ""
    fits = len(note.encode()) >= _LEAST_NOTE_BYTES and len(note) < MAX_NOTE_CHARS and HIDDEN not in note
    # Whatever was noted when the message was sent is there already, or the learner has removed it.
    taken = fits and any(
        quote.search(old) or _pattern(old).search(note) for old in notes_in(exchange.question)
    )
    return note[0].upper() + note[1:] if fits and not taken else None


def notes_from(proposal: Proposal, problem: Problem, shown: Sequence[Exchange]) -> dict[str, list[str]]:
    """By exchange. A note is the learner's own text: the model only points at it.

    An exchange that an earlier reflection read gives none, so that a deleted note does not come back.
    """
    notes: dict[str, list[str]] = {}
    for quote in map(_pattern, proposal.notes):
        for exchange in shown:
            if note := _note_from(quote, exchange):
                if exchange.id not in problem.reflected.get("sources", ()):
                    notes[exchange.id] = list(dict.fromkeys([*notes.get(exchange.id, ()), note]))
                break
            if quote.search(exchange.answer):
                # The tutor said it first.
                break
    return notes


def _outcome(proposal: Proposal, members: Sequence[Exchange]) -> Outcome | None:
    """It needs the learner's words from after the first answer, and never overrules a button or a run."""
    evidence = _pattern(proposal.evidence)
    said = any(evidence.search(parts_of(exchange.question).prose) for exchange in members[1:])
    run = next((exchange.run for exchange in reversed(members) if exchange.kind != "small_talk"), None)
    is_known = any(exchange.helpful for exchange in members) or (run and (run.is_failure or run.total))
    return proposal.outcome if said and not is_known else None


def passes_guard(text: str, learner_text: str) -> bool:
    guard = StrictGuard(learner_text)
    guard.feed(text)
    guard.finish()
    return not guard.caught


def _guarded(parts: Mapping[str, Any], members: Sequence[Exchange]) -> dict[str, Any]:
    """The parts are judged together, as one reply would be, since fragments add up to a solution."""
    learner_text = "\n".join(exchange.question for exchange in members)[-2 * MAX_MESSAGE_CHARS :]
    kept, passed = {}, ""
    for name, value in parts.items():
        text = value if isinstance(value, str) else "\n".join(value)
        if passes_guard(f"{passed}{text}", learner_text):
            kept[name], passed = value, f"{passed}{text}\n"
    return kept


def _card(proposal: Proposal, problem: Problem, members: Sequence[Exchange]) -> dict[str, str]:
    """Held to what an extracted card is held to."""
    question, answer = " ".join(proposal.question.split()), joined(told_in(proposal.answer))
    said = whole_sentences(question)
    is_question = question.endswith(("?", "？", "؟")) and len(question) <= _MOST_QUESTION_CHARS
    is_sound = (
        is_question and without_remarks(said) == said and not repeats_what_failed(answer, problem, members)
    )
    return {"question": question, "answer": answer} if answer and is_sound else {}


def summary_from(
    proposal: Proposal, problem: Problem, members: Sequence[Exchange], curriculum: Curriculum
) -> dict[str, Any]:
    """What goes over the extracted summary. A part that is left out stays as it was extracted."""
    extracted = extract(members, curriculum) or problem
    outcome = _outcome(proposal, members) or extracted.outcome
    is_solved = problem.corrected.get("outcome", outcome) == "solved"
    # The words around a fix that failed describe it too, and a model would take it from them.
    is_trusted = extracted.fix or not any(map(failed_fix, members))
    parts = {
        "title": title_from(proposal.title),
        "task": proposal.task.strip(),
        "cause": proposal.cause.strip(),
        "fix": proposal.fix.strip() if is_solved and is_trusted else "",
        # An error's own name is surer than a model's words for it.
        "mistake": "" if extracted.mistake else proposal.mistake,
        "to_do": [step for step in dict.fromkeys(proposal.to_do) if step],
    }
    if is_solved and is_trusted:
        parts |= _card(proposal, problem, members)
    if any(exchange.is_strict for exchange in members):
        parts = _guarded(parts, members)
    if not {"question", "answer"} <= parts.keys():
        parts |= {"question": "", "answer": ""}
    if (fix := parts_of(str(parts.get("fix", "")))).code and not fix.prose:
        # Bare, as an extracted fix is.
        parts["fix"] = fix.code
    concepts = [name for name in dict.fromkeys(proposal.concepts) if name in curriculum.concepts]
    parts |= {"concepts": concepts[:MOST_TOPICS], "outcome": "" if outcome == extracted.outcome else outcome}
    return {name: value for name, value in parts.items() if value}
