"""Finds what learners share, and ranks it. Each learner counts once, however much they ask."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

from meno.courses.insights.misconceptions import misconceptions
from meno.courses.insights.mistakes import in_fixed_words
from meno.courses.insights.report import LEAST_LEARNERS, Headline, Pattern, Patterns, shown
from meno.ledger.queries.assignments import ASSIGNMENT, Stored, Work
from meno.ledger.queries.class_view import Turn
from meno.memory.curriculum import Concept

MOST_PATTERNS = 12
# A learner is stuck from this many turns on one problem, this rung of the hint ladder, or this many failed checks.
_MANY_TURNS, _HIGH_RUNG, _MANY_FAILURES = 4, 3, 2

# The members who share each thing.
_Sharers = defaultdict[str, set[str]]


def _nobody() -> _Sharers:
    return defaultdict(set)


def _is_stuck(turn: Turn, turns_on_problem: int) -> bool:
    return (
        turn.kind == "error"
        or turn.mood in ("frustrated", "confused")
        or turn.helpful is False
        or turn.hint_level >= _HIGH_RUNG
        or turn.misconception is not None
        or turns_on_problem >= _MANY_TURNS
    )


def _ranked(patterns: Iterable[Pattern]) -> list[Pattern]:
    """Only what is shown decides the order, so the order tells nothing more."""
    shared = (one for one in patterns if one.learners >= LEAST_LEARNERS)
    return sorted(shared, key=lambda one: (-(one.stuck or 0), -one.learners, one.title, one.detail or ""))


@dataclass
class _Tally:
    concepts: Mapping[str, Concept]
    # The published ones, by id.
    assignments: Mapping[str, Stored]
    asked: _Sharers = field(default_factory=_nobody)
    stuck: _Sharers = field(default_factory=_nobody)
    covered: _Sharers = field(default_factory=_nobody)
    uncovered: _Sharers = field(default_factory=_nobody)
    # Those of the fixed list by id, and the instructor's by name.
    known: _Sharers = field(default_factory=_nobody)
    foreseen: _Sharers = field(default_factory=_nobody)
    mistakes: _Sharers = field(default_factory=_nobody)
    # By the kind of mistake, and by the assignment's id.
    forms: defaultdict[str, _Sharers] = field(default_factory=lambda: defaultdict(_nobody))
    tests: defaultdict[str, _Sharers] = field(default_factory=lambda: defaultdict(_nobody))

    def _meet(self, member: str, concepts: Iterable[str], *, stuck: bool) -> None:
        for concept in concepts:
            self.asked[concept].add(member)
            if stuck:
                self.stuck[concept].add(member)

    def _fail(self, member: str, assignment_id: str, names: Iterable[str], tests: Iterable[str]) -> None:
        if (assignment := self.assignments.get(assignment_id)) is None:
            return
        for name in {wrong["misconception"] for wrong in assignment.sheet["wrong"]}.intersection(names):
            self.foreseen[name].add(member)
        for test in tests:
            self.tests[assignment_id][test].add(member)

    def add_turns(self, turns: Iterable[Turn]) -> None:
        so_far: Counter[tuple[str, str]] = Counter()
        # A follow-up such as "it still fails" is about what its problem was last about.
        subjects: dict[tuple[str, str], Sequence[str]] = {}
        for turn in turns:
            if turn.kind == "small_talk":
                continue
            member, problem = turn.member_id, (turn.member_id, turn.problem)
            so_far[problem] += 1
            known = misconceptions().get(turn.misconception or "")
            about = [*turn.topics, *([known.concept] if known else [])]
            subjects[problem] = about or subjects.get(problem, ())
            self._meet(member, subjects[problem], stuck=_is_stuck(turn, so_far[problem]))
            # A pasted bug seldom finds a passage. It shows a gap only in a concept that it names.
            for concept in about if turn.covered else turn.topics:
                (self.covered if turn.covered else self.uncovered)[concept].add(member)
            if known:
                self.known[known.id].add(member)
            if turn.item:
                names, tests = filter(None, [turn.misconception]), filter(None, [turn.test])
                self._fail(member, turn.item.removeprefix(ASSIGNMENT), names, tests)
            if mistake := in_fixed_words(turn.mistake) if turn.mistake else None:
                kind, form = mistake
                self.mistakes[kind].add(member)
                if form:
                    self.forms[kind][form].add(member)

    def add_work(self, work: Iterable[Work]) -> None:
        for one in work:
            has_failed = one.failures >= (_MANY_FAILURES if one.outcome == "solved" else 1)
            self._meet(one.member_id, one.concepts, stuck=has_failed or one.hints >= _HIGH_RUNG)
            self._fail(one.member_id, one.assignment_id, one.misconceptions, one.failed_tests)

    def _misconceptions(self) -> Iterable[Pattern]:
        for name, members in self.known.items():
            known = misconceptions()[name]
            concept = self.concepts.get(known.concept)
            detail = concept.title if concept else None
            yield Pattern(title=known.title, detail=detail, advice=known.advice, learners=len(members))
        for name, members in self.foreseen.items():
            # All that list it, and not only those where it was met: one learner may be alone in one of them.
            hints = {
                one.title: wrong["hint"]
                for one in self.assignments.values()
                for wrong in one.sheet["wrong"]
                if wrong["misconception"] == name
            }
            advice = f"Your hint for it: {next(iter(hints.values()))}"
            yield Pattern(title=name, detail=", ".join(hints), advice=advice, learners=len(members))

    def _mistakes(self) -> Iterable[Pattern]:
        for kind, members in self.mistakes.items():
            forms = _ranked(Pattern(title=form, learners=len(who)) for form, who in self.forms[kind].items())
            yield Pattern(title=kind, detail=forms[0].title if forms else None, learners=len(members))

    def patterns(self) -> Patterns:
        concepts = self.concepts.values()
        return Patterns(
            misconceptions=_ranked(self._misconceptions()),
            concepts=_ranked(
                Pattern(
                    title=one.title, learners=len(self.asked[one.id]), stuck=shown(len(self.stuck[one.id]))
                )
                for one in concepts
            ),
            mistakes=_ranked(self._mistakes()),
            failing_tests=_ranked(
                Pattern(title=label, detail=self.assignments[assignment_id].title, learners=len(members))
                for assignment_id, tests in self.tests.items()
                for label, members in tests.items()
            ),
            not_covered=_ranked(
                Pattern(title=one.title, learners=len(self.uncovered[one.id]))
                for one in concepts
                if len(self.uncovered[one.id]) > len(self.covered[one.id])
            ),
        )


def patterns_in(
    turns: Iterable[Turn],
    work: Iterable[Work],
    concepts: Mapping[str, Concept],
    assignments: Sequence[Stored],
) -> Patterns:
    tally = _Tally(concepts, {one.id: one for one in assignments})
    tally.add_turns(turns)
    tally.add_work(work)
    return tally.patterns()


def compared(week: Patterns, before: Patterns) -> Patterns:
    """The top of each list, with its figure for the week before: for a concept, that of those who were stuck."""
    lists = {}
    for name in (one.name for one in fields(Patterns)):
        is_test, is_concept = name == "failing_tests", name == "concepts"
        earlier = {
            (one.title, is_test and one.detail): one.stuck if is_concept else one.learners
            for one in getattr(before, name)
        }
        lists[name] = [
            replace(one, week_before=earlier.get((one.title, is_test and one.detail)))
            for one in getattr(week, name)[:MOST_PATTERNS]
        ]
    return Patterns(**lists)


def headline_of(patterns: Patterns) -> Headline | None:
    """A misconception says best what to teach, so it leads unless over twice as many are stuck on something else."""
    options: list[tuple[int, Headline]] = []
    for one in patterns.misconceptions[:1]:
        text = f"{one.learners} learners show the same misconception: “{one.title}”"
        options.append(
            (2 * one.learners, Headline("misconception", one.title, one.learners, text, one.advice))
        )
    for one in patterns.failing_tests[:1]:
        text = f"{one.learners} learners failed the same test of “{one.detail}”"
        advice = f"Work through this case with the class: {one.title}"
        options.append((one.learners, Headline("failing_test", one.title, one.learners, text, advice)))
    for one in patterns.concepts[:1]:
        if one.stuck:
            is_uncovered = any(other.title == one.title for other in patterns.not_covered)
            advice = (
                "Your materials had nothing for most of those who asked. Add notes on it."
                if is_uncovered
                else "Go over it again in class, or set a short assignment on it."
            )
            text = f"{one.stuck} learners got stuck on “{one.title}”"
            options.append((one.stuck, Headline("concept", one.title, one.stuck, text, advice)))
    for one in patterns.mistakes[:1]:
        text = f"{one.learners} learners ran into the same kind of mistake: {one.title}"
        advice = "Cause it on purpose in class, and read its message together."
        options.append((one.learners, Headline("mistake", one.title, one.learners, text, advice)))
    return max(options, key=lambda option: option[0])[1] if options else None
