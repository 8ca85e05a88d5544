"""Rewrites what the model is shown, so that a note which no longer holds does not come back in its source."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from meno.ledger.queries import exchanges, former_notes, notes
from meno.ledger.records import Exchange, FormerNote, Note, Problem
from meno.memory.notes.claims import repeats
from meno.memory.notes.clauses import after_lead, request_in
from meno.search.parts import parts_of, sentences, shortened
from meno.search.subject import content_terms
from meno.search.terms import terms

_WITHDRAWN = "[something that no longer holds]"
_TITLE_CHARS = 60


def _share(of: str, within: str) -> float:
    wanted = set(terms(of))
    return len(wanted.intersection(terms(within))) / len(wanted) if wanted else 0


def place_of(note: str, message: str) -> tuple[int, int]:
    """The start and length of the words that a note was taken from, or (0, 0)."""
    words = note.strip(" .").split()
    # A note may have been given a subject: "I use Django 5", from "I use Python and Django 5".
    for first in range(min(len(words), 5)):
        ending = words[first:]
        if first and _share(note, " ".join(ending)) < 0.5:
            break
        if found := re.search(r"(?<![a-z])" + r"\W+".join(map(re.escape, ending)), message, re.I):
            return found.start(), len(found[0])
    said = sentences(parts_of(message).prose)
    best = max(said[:50] + said[50:][-50:], key=lambda sentence: _share(note, sentence), default="")
    return (message.find(best), len(best)) if _share(note, best) >= 0.5 and best in message else (0, 0)


@dataclass(frozen=True)
class _Cut:
    start: int
    # Empty if the place is not known. The remark then stands before the message.
    words: str
    remark: str


def _without(text: str, cuts: Sequence[_Cut], *, remarks: bool = True) -> str:
    pieces, position = [], 0
    for cut in sorted(cuts, key=lambda cut: cut.start):
        pieces += [text[position : cut.start], cut.remark * remarks]
        position = max(position, cut.start + len(cut.words))
    return "".join([*pieces, text[position:]])


def _subject_left(source: Exchange, cuts: Sequence[_Cut]) -> str:
    """The first thing that the message still says."""
    parts = parts_of(_without(source.question, cuts, remarks=False))
    for sentence in [*sentences(parts.prose), *parts.output.splitlines(), *parts.code.splitlines()]:
        request = request_in(rest := after_lead(sentence.lstrip(" ,.")))
        if content_terms(rest := rest[request.end() :] if request else rest):
            return rest
    return ""


@dataclass(frozen=True)
class Corrections:
    sources: Mapping[str, Exchange] = field(default_factory=dict)
    cuts: Mapping[str, Sequence[_Cut]] = field(default_factory=dict)

    def exchange(self, exchange: Exchange) -> Exchange:
        cuts = self.cuts.get(exchange.id)
        return replace(exchange, question=_without(exchange.question, cuts)) if cuts else exchange

    def is_spent(self, exchange_id: str) -> bool:
        """It said nothing but what no longer holds."""
        cuts = self.cuts.get(exchange_id)
        return bool(cuts and not _subject_left(self.sources[exchange_id], cuts))

    def holding(self, lines: Sequence[str], drawn_from: Sequence[Problem]) -> tuple[str, ...]:
        """Without those that quote what no longer holds."""
        ids = {problem.id for problem in drawn_from}
        cuts = [cut for name, own in self.cuts.items() if self.sources[name].problem in ids for cut in own]
        return tuple(line for line in lines if all(_share(cut.words, line) < 0.5 for cut in cuts))

    def problem(self, problem: Problem) -> Problem:
        for source in (source for source in self.sources.values() if source.problem == problem.id):
            cuts, title, task = self.cuts[source.id], problem.title, problem.task
            for cut in cuts:
                if cut.words and cut.words in task:
                    task = task.replace(cut.words, cut.remark)
                elif _share(cut.words, task) >= 0.5 and cut.remark not in task:
                    # It was shortened, or put into other words.
                    task = _without(source.question, cuts)
                if max(_share(cut.words, title), _share(title, cut.words)) >= 0.6:
                    title = shortened(_subject_left(source, cuts), _TITLE_CHARS) or _WITHDRAWN
            problem = replace(
                problem,
                title=problem.corrected.get("title", title),
                task=problem.corrected.get("task", task),
                remarks=self.holding(problem.remarks, [problem]),
            )
        return problem


def _heir(former: FormerNote, ended: Mapping[str, FormerNote], standing: Mapping[str, Note]) -> Note | None:
    """The note that holds in its place, however many lay between."""
    name, seen = former.successor_id, set()
    while name and name not in standing and name in ended and name not in seen:
        seen.add(name)
        name = ended[name].successor_id
    return standing.get(name or "")


def corrections_for(connection: Connection, learner: str) -> Corrections:
    ended = {former.id: former for former in former_notes.every(connection, learner)}
    if not ended:
        return Corrections()
    standing = {note.id: note for note in notes.every(connection, learner)}
    sources = exchanges.by_ids(
        connection, learner, list({f.source_id for f in ended.values() if f.source_id})
    )
    cuts: dict[str, list[_Cut]] = defaultdict(list)
    for former in ended.values():
        if former.id in standing or not (source := sources.get(former.source_id or "")):
            continue
        start, length = former.start, former.length
        if former.text and not length:
            start, length = place_of(former.text, source.question)
        words, heir = source.question[start : start + length], _heir(former, ended, standing)
        # The learner may have said it again since.
        if not any(repeats(note.text, words) for note in ([heir] if heir else standing.values())):
            remark = f"[since corrected to: {heir.text}]" if heir else _WITHDRAWN
            cuts[source.id].append(_Cut(start, words, remark))
    return Corrections({name: sources[name] for name in cuts}, dict(cuts))
