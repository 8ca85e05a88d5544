"""Holds what Meno did against the labels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import mean

from benchmarks.dialogues.playing import Asked, Played, Turn

_SHOWN_CHARS = 70


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    misses: Sequence[str] = ()


def _share(count: int, total: int) -> str:
    return f"{count / total:.0%} ({count} of {total})"


def _shown(turn: Turn) -> str:
    return f"{turn.dialogue.start:%d %b} [{turn.problem.task}] {turn.message[:_SHOWN_CHARS]!r}"


def _by_problem(played: Played) -> list[list[Turn]]:
    return [list(turns) for _, turns in groupby(played.turns, lambda turn: turn.problem)]


def _filed_under(played: Played, turn: Turn) -> str:
    return played.stored[turn.id]["problem_id"] or turn.id


def _said(played: Played, turns: Sequence[Turn]) -> list[Turn]:
    """Without the small talk that Meno filed under no problem."""
    return [
        t for t in turns if played.stored[t.id]["problem_id"] or played.stored[t.id]["kind"] != "small_talk"
    ]


def _stray_recall(played: Played) -> Iterator[Figure]:
    task_of = {turn.id: turn.problem.task for turn in played.turns}
    at_openings, in_follow_ups = [], []
    for turns in _by_problem(played):
        seen: set[str] = set()
        for turn in turns:
            strays = [
                task_of[id] for id in turn.recalled if id not in seen and task_of[id] != turn.problem.task
            ]
            seen.update(turn.recalled)
            (at_openings if turn.opens else in_follow_ups).append((turn, strays))
    misses = [f"{_shown(turn)} recalled {strays}" for turn, strays in in_follow_ups if strays]
    yield Figure("Follow-ups that newly recall another task", _share(len(misses), len(in_follow_ups)), misses)
    yield Figure(
        "Other tasks' exchanges per opening",
        f"{mean(len(strays) for _, strays in at_openings):.2f} ({len(at_openings)} openings)",
        [f"{_shown(turn)} recalled {strays}" for turn, strays in at_openings if strays],
    )


def _returning(played: Played) -> Iterator[Figure]:
    earlier: dict[tuple[str, str, str], set[str]] = {}
    returns, misses = 0, []
    for turns in _by_problem(played):
        opening = turns[0]
        ids = earlier.setdefault(
            (opening.problem.task, opening.dialogue.tutor, opening.dialogue.language), set()
        )
        returns += bool(ids)
        if ids and ids.isdisjoint(opening.recalled):
            misses.append(_shown(opening))
        ids.update(turn.id for turn in turns)
    yield Figure("Returning tasks found by their opening", _share(returns - len(misses), returns), misses)


def _filing(played: Played) -> Iterator[Figure]:
    """A task that returns counts as a new problem, though filing it with its earlier one is no wrong join."""
    task_of = {turn.id: turn.problem.task for turn in played.turns}
    problems = _by_problem(played)
    splits, joins = [], []
    for turns in problems:
        seen: set[str] = set()
        for turn in _said(played, turns):
            filed = _filed_under(played, turn)
            if filed not in seen and task_of[filed] != turn.problem.task:
                joins.append(f"{_shown(turn)} joined [{task_of[filed]}]")
            elif seen and filed not in seen:
                splits.append(_shown(turn))
            seen.add(filed)
    count = sum(_filed_under(played, turn) == turn.id for turn in _said(played, played.turns))
    yield Figure("Problems filed", f"{count} for {len(problems)} ({count / len(problems) - 1:+.0%})")
    yield Figure("  wrong splits", str(len(splits)), splits)
    yield Figure("  wrong joins", str(len(joins)), joins)


def _outcomes(played: Played) -> Iterator[Figure]:
    if played.outcomes is None:
        return
    # The last problem to be filed under an id decides its outcome.
    problems = [(_filed_under(played, turns[0]), turns[0]) for turns in _by_problem(played)]
    latest = {(filed, opening.problem.task): opening for filed, opening in problems}
    labelled = [(filed, turn) for (filed, _), turn in latest.items() if turn.problem.solved is not None]
    misses = [
        f"{_shown(opening)} is {played.outcomes.get(filed, 'not listed')}"
        for filed, opening in labelled
        if played.outcomes.get(filed) != ("solved" if opening.problem.solved else "open")
    ]
    yield Figure("Outcomes right", _share(len(labelled) - len(misses), len(labelled)), misses)


def _faults(asked: Asked) -> list[str]:
    question = asked.question
    # The question's own words prove nothing.
    prompt = "".join(asked.prompt.rsplit(question.text, 1))
    faults = [f"lacks /{pattern}/" for pattern in question.must if not re.search(pattern, prompt, re.I)]
    faults += [f"holds /{pattern}/" for pattern in question.must_not if re.search(pattern, prompt, re.I)]
    if question.kind == "never" and asked.recalled:
        faults.append(f"recalls {len(asked.recalled)}")
    return faults


def _past(played: Played) -> Iterator[Figure]:
    judged = [(asked.question, _faults(asked)) for asked in played.asked]
    served = sum(not faults for _, faults in judged)
    yield Figure("Questions about the past that get what they need", _share(served, len(judged)))
    for kind in dict.fromkeys(question.kind for question, _ in judged):
        of_kind = [(question, faults) for question, faults in judged if question.kind == kind]
        misses = [
            f"{q.tutor}, {q.language}: {q.text!r} {', '.join(faults)}" for q, faults in of_kind if faults
        ]
        yield Figure(f"  {kind}", _share(len(of_kind) - len(misses), len(of_kind)), misses)


def _sizes(played: Played) -> Iterator[Figure]:
    for name, sent in (("a turn", played.turns), ("a question about the past", played.asked)):
        yield Figure(f"Mean prompt of {name}", f"{mean(len(one.prompt) for one in sent):,.0f} characters")


def figures(played: Played) -> Iterator[Figure]:
    for measure in (_stray_recall, _returning, _filing, _outcomes, _past, _sizes):
        yield from measure(played)
