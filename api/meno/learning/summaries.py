"""A problem's summary, extracted from its exchanges without a language model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from meno.core.fences import fenced
from meno.learning.evidence import is_struggle
from meno.learning.grouping import asks, is_aside, is_program, task_of
from meno.learning.ladder import move_of, shown_by_its_run
from meno.learning.projects import due_in, is_project
from meno.learning.steps import done_in, lists_steps, plans_in, to_do_in
from meno.learning.titles import title_of
from meno.ledger.records import Exchange, Problem
from meno.memory.curriculum import MOST_TOPICS, Curriculum
from meno.memory.failed_code import failed_fix, without_failed_code
from meno.memory.notes.extraction import notes_in, withdrawn_in
from meno.memory.wording.asides import digressions, is_noted, said_in_passing
from meno.memory.wording.outcomes import is_closed_by, is_praise, outcome_in, tells_the_fix
from meno.memory.wording.questions import asks_about_the_lessons
from meno.search.once import once
from meno.search.parts import parts_of, sentences, shortened
from meno.search.subject import content_terms
from meno.search.terms import terms

_TASK_CHARS, _PART_CHARS = 500, 300
_LEAST_MATERIAL_CHARS = 80
_MOST_REMARKS = 8
_WORK_CHARS = 3000
# A model that has not read the latest turns cannot know how the problem ended.
_LASTING = ("title", "task", "concepts", "mistake")


def _task(statement: str, members: Sequence[Exchange]) -> str:
    parts = parts_of(statement)
    words = shortened(parts.prose, _TASK_CHARS - 150)
    due = next(filter(None, (due_in(exchange.question) for exchange in reversed(members))), "")
    error = parts.output.strip().rpartition("\n")[2]
    own = "\n".join(filter(None, (words, "" if due in words else due, error, parts.code)))
    room = _TASK_CHARS - len(own) - len(fenced("")) - 1
    if parts.material and not parts.code and room > _LEAST_MATERIAL_CHARS:
        # Fenced, so that whatever reads the task does not take a document's sentences for the learner's.
        own = f"{own}\n{fenced(shortened(parts.material, room))}".lstrip()
    return shortened(own, _TASK_CHARS)


def _only_introduces(exchange: Exchange) -> bool:
    """It says nothing but what became notes, such as the learner's course or the day of their exam."""
    said = exchange.question
    if parts_of(said).code or is_project(said) or not (noted := notes_in(said)):
        return False
    return set(content_terms(said)) <= set(content_terms(" ".join(noted)))


def _has_nothing_to_solve(exchange: Exchange) -> bool:
    said = exchange.question
    if exchange.kind == "error" or parts_of(said).code:
        return False
    if withdrawn_in(said) and len(sentences(said)) == 1:
        return True
    return asks_about_the_lessons(said, exchange.created_at) or (
        _only_introduces(exchange) and not asks(said)
    )


def _is_at_work(exchange: Exchange) -> bool:
    """The learner shows or asks something, or the tutor does."""
    if exchange.kind == "small_talk" or is_aside(exchange):
        return False
    return bool(exchange.mistake or parts_of(exchange.question).code or parts_of(exchange.answer).code) or (
        "?" in exchange.answer
    )


def solved_at(members: Sequence[Exchange]) -> int | None:
    """The place of the first sign of success after the last sign of trouble."""
    found = None
    last_work = next((at for at in range(len(members) - 1, 0, -1) if _is_at_work(members[at])), 1)
    for place, exchange in enumerate(members):
        said = outcome_in(exchange.question) if place else None
        # "We are not allowed sets" is no trouble with the problem, and nor is what is left to do.
        if said == "open" and is_aside(exchange):
            said = "solved" if "solved" in map(outcome_in, sentences(exchange.question)) else None
        ran = shown_by_its_run(exchange, is_first=place == 0)
        said, is_last = ran or said, place >= last_work and not ran
        if (
            exchange.helpful
            or said == "solved"
            or (is_last and is_closed_by(exchange.question, exchange.answer))
        ):
            found = place if found is None else found
        elif said == "open" and (found is None or move_of(exchange, members[:place]) != "aside"):
            found = None
    return found


@once
def _statements(prose: str) -> str:
    """The first two that say something. A question is no cause, and one that ends in a colon leads to code."""
    found = [
        text
        for text in sentences(prose)
        if not (text.endswith("?") or is_praise(text)) and len(content_terms(text)) + ("`" in text) > 1
    ]
    whole = [text for text in found if not text.endswith(":")] or found
    return shortened(" ".join(whole[:2]), _PART_CHARS).rstrip(":")


def _reports_trouble(exchange: Exchange, *, in_words: bool) -> bool:
    """Doubt `in_words` alone may also be the learner giving up."""
    said = exchange.question
    is_doubt = in_words and outcome_in(said) == "open" and not is_aside(exchange)
    return bool(exchange.kind == "error" or parts_of(said).code or is_doubt)


def _with_fix(problem: Problem, members: Sequence[Exchange], solved: int | None) -> Problem:
    """The fix is the learner's own account of it, or else the last answer before they said that it worked."""
    before = members if solved is None else members[: solved + bool(members[solved].helpful)]
    answers = [
        without_failed_code(e, "")
        for e in before
        if e.kind != "small_talk" and not (e.stopped or failed_fix(e)) and e.helpful is not False
    ]
    # What answers "whats the 0 for" explains the fix. It is the answer to the trouble that holds it.
    to_trouble = [
        e
        for e in answers
        if e is answers[0] or (_reports_trouble(e, in_words=solved is not None) and _statements(e.answer))
    ]
    with_code = [e for e in answers if parts_of(e.answer).code]
    answer = next(reversed(with_code or to_trouble), None)
    told = parts_of(answer.answer if answer else "")
    if solved is None:
        return replace(problem, cause=_statements(told.prose))
    said = members[solved]
    if said.run and said.run.outcome == "passed":
        cause = _statements(told.prose)
        return replace(
            problem, cause=cause, fix=shortened(parts_of(said.question).code, _PART_CHARS), fix_id=said.id
        )
    is_own = said.kind == "insight" and tells_the_fix(said.question) and not plans_in([said])
    if not said.is_strict and (told.code or said.helpful or not is_own):
        cause = _statements(told.prose)
        return replace(
            problem, cause=cause, fix=shortened(told.code, _PART_CHARS) or cause, fix_id=(answer or said).id
        )
    # The learner may find it in one message, and say in the next that it works.
    tries = (
        [said]
        if len(content_terms(said.question)) > 1 or said.kind == "insight"
        else [*answers[1:][-1:], said]
    )
    own = [exchange for exchange in tries if tells_the_fix(exchange.question) and not exchange.helpful]
    return replace(
        problem,
        cause=_statements(parts_of(said.answer).prose) or _statements(told.prose),
        fix=shortened("\n".join(exchange.question for exchange in own), _PART_CHARS),
        fix_id=(own[-1] if own else answer or said).id,
    )


def _concepts(members: Sequence[Exchange], task: Exchange, curriculum: Curriculum) -> tuple[str, ...]:
    # Read again, because an old exchange has the topics that the curriculum of its day gave it.
    fresh = curriculum.topics(task.question, task.answer, task.language)
    counted = Counter([*fresh, *fresh, *(topic for exchange in members for topic in exchange.topics)])
    return tuple(name for name, _ in counted.most_common(MOST_TOPICS))


class _TermsSoFar:
    """Texts are read only when a term is looked up, which most follow-ups give no cause for."""

    def __init__(self, known: set[str]) -> None:
        self._known = set(known)
        self.unread: list[str] = []

    def __contains__(self, term: object) -> bool:
        while term not in self._known and self.unread:
            self._known.update(terms(self.unread.pop()))
        return term in self._known


def _remarks(members: Sequence[Exchange], task: Exchange) -> tuple[str, ...]:
    work = {term for e in members for term in terms(parts_of(e.question).code[:_WORK_CHARS])}
    sure: list[str] = []
    found: list[str] = []
    asked, known = False, _TermsSoFar(work)
    for exchange in members:
        said = exchange.question
        plain = said_in_passing(said, sets_a_task=exchange is task, answers=asked, work=work)
        sure += plain
        found += plain if exchange is task else [*plain, *digressions(said, known, answers=asked)]
        asked = exchange.answer.rstrip().endswith("?")
        known.unread.append(f"{said[:_WORK_CHARS]}\n{exchange.answer[:_WORK_CHARS]}")
    found = [said for said in dict.fromkeys(found) if not is_noted(said)]
    kept = sorted(found, key=sure.__contains__)[-_MOST_REMARKS:]
    return tuple(said for said in found if said in kept)


def is_reflected(problem: Problem, members: Sequence[Exchange]) -> bool:
    """A model has read it as far as its last turn that is no small talk."""
    last = next((exchange for exchange in reversed(members) if exchange.kind != "small_talk"), members[-1])
    return last.id in problem.reflected.get("sources", ())


def overlaid(problem: Problem, members: Sequence[Exchange]) -> Problem:
    """What a model wrote wins over what was extracted, and what the learner wrote over both."""
    names = vars(problem) if is_reflected(problem, members) else _LASTING
    reflected = {name: value for name, value in problem.reflected.items() if name in names}
    both = {**reflected, **problem.corrected}
    written: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in both.items()}
    return replace(problem, **written)


def extract(members: Sequence[Exchange], curriculum: Curriculum) -> Problem | None:
    """`members` are oldest first. Small talk alone is no problem, and nor is a question about the lessons."""
    real = [exchange for exchange in members if exchange.kind != "small_talk"]
    if not real or (len(real) == 1 and _has_nothing_to_solve(real[0]) and not to_do_in(real)):
        return None
    asked = [exchange for exchange in real[:3] if exchange.mistake or asks(exchange.question)]
    task = task_of(real)
    if asked and _only_introduces(task):
        task, real = asked[0], real[real.index(asked[0]) :]
    statement = task.question
    # A bare traceback, or a description alone, is often followed by the program.
    if not parts_of(statement).code:
        programs = (e.question for e in real[real.index(task) + 1 :][:1] if is_program(parts_of(e.question)))
        statement = "\n".join((statement, *programs))
    mistake = next((exchange.mistake for exchange in members if exchange.mistake), None)
    solved = solved_at(members)
    problem = replace(
        Problem.opened_by(members[0]),
        conversation_id=members[-1].conversation_id,
        updated_at=members[-1].created_at,
        turns=len(members),
        title=title_of(statement, mistake),
        task=_task(statement, real),
        concepts=_concepts(real, task, curriculum),
        mistake=mistake,
        outcome="open" if solved is None else "solved",
        struggled=any(map(is_struggle, members)),
        project=any(is_project(e.question) or lists_steps(e.question) for e in real),
        to_do=to_do_in(members),
        plans=plans_in(members),
        remarks=_remarks(members, task),
        done=tuple(clause for exchange in members for clause in done_in(exchange.question)),
    )
    return _with_fix(problem, members, solved)
