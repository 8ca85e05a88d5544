"""The brief: today's date, the learner's notes, and where they stand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from meno.learning.grouping import is_question
from meno.learning.projects import names_a_work
from meno.ledger.records import Note
from meno.llm.protocol import Budget
from meno.memory.notes.clauses import EXAMS
from meno.memory.notes.standing import is_standing
from meno.memory.wording.questions import asks_about_the_past, is_about_us, may_look_back
from meno.search.parts import parts_of, without_code
from meno.search.pieces import asked
from meno.search.subject import content_terms, subject_terms
from meno.search.terms import terms
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, opening
from meno.tutor.prompt import SMALL_PROMPT, Section, Written
from meno.tutor.templates import TEMPLATES, noted, quoted

MOST_TOKENS = 400
# A small model reads about 40 tokens a second, and this is new with every question.
_SHORT_TOKENS = 100
# No one line may crowd out the rest.
_LINE_TOKENS, _SHORT_NAME_TOKENS, _LEAST_TOKENS = 60, 12, 8
# A longer message brings a task, whose words meet those of any line by chance.
_TALK_CHARS = 300
_MOST_REMARKS, _MOST_CAUSES, _MOST_WORKED_ON = 100, 8, 8
# What a question may draw beyond the brief.
_MORE_TOKENS = 500
# For the note that says whose words the brief is, where it shares a message with the learner's.
_LEAD_IN_TOKENS = 30

# Each part in the order shown: what its first line is worth, how much less each next one is, and the words
# of a question that it answers. One that is worth less than nothing is left out unless it is asked for.
_PARTS = {
    "notes": (5.0, 0.15, "myself remember know rule allowed exam due"),
    "remarks": (4.2, 0.1, "rule allowed exam due deadline date say said teacher"),
    "asides": (-1.0, 0.1, ""),
    "weak": (
        5.1,
        0,
        "weak bad struggle hard quiz test practise practice revise study focus improve exercise exam good covered",
    ),
    "solid": (2.5, 0, "good strong solid best know quiz covered"),
    "covered": (1.0, 0, "covered learned learnt topics far quiz revise"),
    "mistakes": (4.0, 1.0, "mistake error keep always weak bad often"),
    "misconceptions": (3.8, 1.0, "mistake keep always weak bad often misconception"),
    "causes": (-1.0, 0.1, "mistake keep always often"),
    "open": (3.5, 0.7, "open unfinished unsolved stuck finish continue resume left"),
    "project": (4.5, 0, "project left next continue resume working"),
    "to_do": (3.9, 0.2, "project left next continue resume remaining todo"),
    "done": (2.0, 0.5, "project left done finished"),
    "worked_on": (-2.0, 0.2, "project"),
    "last": (3.0, 1.5, "last yesterday previous continue resume off"),
}
_STEPS = ("to_do", "done", "worked_on")
# Added when the question has one of a part's words, and for each other word that it shares with a line.
_ASKED_FOR, _SHARED_WORD = 5.0, 2.0
# A course rule or a standing request bears on every reply, so it is worth more than any question can add.
_BINDING = 100.0
_EXAM = re.compile(rf"\b(?:{EXAMS})\b", re.I)


@dataclass(frozen=True)
class _Line:
    part: str
    text: str
    # Its date, which is never cut off.
    aside: str = ""
    note: Note | None = None
    binds: bool = False
    # Words that ask for it, besides its part's.
    cues: str = ""


def _lines(context: TurnContext) -> Iterator[_Line]:
    """Within each part, the most important first."""
    brief, zone = context.brief, context.now.tzinfo

    def day(moment: datetime) -> str:
        return f"{moment.astimezone(zone):%-d %b}"

    for note in reversed(context.notes):
        yield _Line(
            "notes", note.text, f" ({note.created_at.astimezone(zone):%F})", note, is_standing(note.text)
        )
    told = [*(note.text for note in context.notes), brief.project.title if brief.project else ""]
    noted = [set(terms(text)) for text in told]
    of_project = {problem.id for problem in brief.project.problems} if brief.project else set()
    remarks = [(said, p) for p in brief.remarked_in for said in reversed(p.remarks)]
    for said, found in remarks[:_MOST_REMARKS]:
        if not any(set(terms(said)) <= words for words in noted):
            part = "remarks" if said in brief.rules_and_dates else "asides"
            yield _Line(part, said, f" ({day(found.updated_at)})", cues="project" * (found.id in of_project))
    for part, titles in (
        ("weak", brief.at_level("struggling")[:3]),
        ("solid", brief.at_level("solid")[::-1][:5]),
        ("covered", [*brief.at_level("struggling")[3:], *brief.at_level("met", "learning")][:12]),
    ):
        if titles:
            yield _Line(part, "; ".join(titles))
    yield from (_Line("mistakes", f"{found.mistake}, {found.times} times") for found in brief.mistakes[:3])
    for wrong in brief.misconceptions[:3]:
        yield _Line("misconceptions", f"{wrong.name}, {wrong.times} times")
    yield from (_Line("causes", found.cause) for found in brief.solved[:_MOST_CAUSES])
    yield from (
        _Line("open", found.title, f" ({day(found.updated_at)})") for found in brief.open_problems[:5]
    )
    if project := brief.project:
        yield _Line("project", project.title, f" (last on {day(project.problems[0].updated_at)})")
        yield from (_Line("to_do", item) for item in project.to_do)
        yield from (_Line("done", clause) for clause in project.done[:3])
        for found in project.problems[:_MOST_WORKED_ON]:
            yield _Line("worked_on", found.title, f" ({day(found.updated_at)})")
    for found in brief.last_sitting[:3]:
        yield _Line("last", found.title, f" ({day(found.updated_at)}, {found.outcome})")


def _by_worth(lines: Sequence[_Line], question: str) -> dict[_Line, bool]:
    """The best first, each with whether the question bears on it."""
    words, subject = set(terms(question, frozenset())), set(content_terms(question))
    own, is_talk = set(subject_terms(question)), len(question) < _TALK_CHARS and not parts_of(question).code
    worth, bears, seen = {}, {}, dict.fromkeys(_PARTS, 0)
    title = next((line.text for line in lines if line.part == "project"), "")
    if names_a_work(question) or not own.isdisjoint(terms(title.partition("; due")[0])):
        words |= set(terms("project"))
    for line in lines:
        first, step, cues = _PARTS[line.part]
        said = terms(line.text)
        # Whoever asks what to work on needs to hear of the exam.
        if line.note and _EXAM.search(line.text):
            cues = f"{cues} {_PARTS['weak'][2]}"
        is_asked_for = not words.isdisjoint(terms(f"{cues} {line.cues}", frozenset()))
        if line.part == "causes":
            bears[line] = is_asked_for and is_about_us(question) and len(own) < 4
        else:
            bears[line] = is_talk and (
                is_asked_for or (line.part != "worked_on" and not own.isdisjoint(said))
            )
        if first < 0 and not bears[line]:
            continue
        shared = min(3, len(subject.intersection(said)))
        worth[line] = first - step * seen[line.part] + _ASKED_FOR * is_asked_for + _SHARED_WORD * shared
        worth[line] += _BINDING * line.binds
        seen[line.part] += not line.binds
    # The steps of a project are shown only under its name.
    steps = [value for line, value in worth.items() if line.part in _STEPS]
    worth |= {line: max([value, *steps]) for line, value in worth.items() if line.part == "project"}
    return {line: bears[line] for line in sorted(worth, key=worth.__getitem__, reverse=True)}


class _Page:
    """Takes lines while they fit, and writes them under their headings in an order that never changes."""

    def __init__(self, context: TurnContext, tokens: int, count: Counter) -> None:
        self.headings = vars(TEMPLATES.get_template("brief.txt").make_module({"now": context.now}))
        self.left, self._count, self._is_strict = tokens, count, context.draft.is_strict
        self.chosen: dict[_Line, str] = {}

    def has(self, part: str) -> bool:
        return any(line.part == part for line in self.chosen)

    def offer(self, line: _Line) -> None:
        if self.left < _LEAST_TOKENS or (line.part in _STEPS and not self.has("project")):
            return
        count = self._count
        text = " ".join((without_code(line.text) if self._is_strict else line.text).split())
        if not text:
            return
        frame = 1 + (0 if self.has(line.part) else count(self.headings[line.part]) + 1)
        if not line.note:
            text = opening(text, _LINE_TOKENS, count)
        elif (
            _EXAM.search(first := text.partition(", ")[0])
            and count(f"> {text}{line.aside}") + frame > self.left
        ):
            # Its date is worth having without the details.
            text = first
        text = quoted(f"{text}{line.aside}")
        if (cost := count(text) + frame) <= self.left:
            self.left -= cost
            self.chosen[line] = text

    def written(self, lines: Sequence[_Line], heading: str) -> Written:
        written = [heading]
        for part in filter(self.has, _PARTS):
            own = [self.chosen[line] for line in lines if line.part == part and line in self.chosen]
            written += [self.headings[part], *(own[::-1] if part == "notes" else own)]
        notes = [line.note for line in reversed(lines) if line.note and line in self.chosen]
        return Written("\n".join(written), shown=notes)


def _filled(
    context: TurnContext, lines: list[_Line], tokens: int, count: Counter
) -> tuple[_Page, list[_Line]]:
    """With the lines as it has shortened them. If not all fit, those that bear on the question win."""
    page = _Page(context, tokens, count)
    page.left -= count(page.headings["today"])
    is_short = page.left < _SHORT_TOKENS
    # A rule's date matters less than another rule, or than the little else that the short form has room for.
    dated = sum(count(f"> {line.text}{line.aside}") + 1 for line in lines if line.binds)
    if is_short or dated >= page.left - count(page.headings["notes"]):
        lines = [replace(line, aside="") if line.binds else line for line in lines]
    if is_short:
        # Its name is only there to introduce what is left of it.
        lines = [
            replace(line, text=opening(line.text, _SHORT_NAME_TOKENS, count), aside="")
            if line.part == "project"
            else line
            for line in lines
        ]
    for line in _by_worth(lines, asked(context.draft.question)):
        # The full brief may open the prompt, where a change costs a model its cache.
        if is_short or _PARTS[line.part][0] >= 0:
            page.offer(line)
    return page, lines


def write_brief(context: TurnContext, tokens: int, count: Counter) -> Written:
    page, lines = _filled(context, list(_lines(context)), tokens, count)
    return page.written(lines, page.headings["today"])


def _write_more(context: TurnContext, tokens: int, count: Counter) -> Written:
    """What the question bears on, and the brief has left out."""
    brief, lines = _filled(context, list(_lines(context)), MOST_TOKENS, count)
    page = _Page(context, tokens, count)
    heading = noted(page.headings["more"])
    page.left -= count(heading) + 2
    ranked = _by_worth(lines, asked(context.draft.question))
    wanted = [line for line, bears in ranked.items() if bears and not line.note and line not in brief.chosen]
    if any(line.part in _STEPS for line in wanted):
        wanted = [*(line for line in lines if line.part == "project"), *wanted]
    for line in dict.fromkeys(wanted):
        page.offer(line)
    return Written(f"{page.written(lines, heading).text}\n" if page.chosen else "")


def _may_draw_more(context: TurnContext) -> bool:
    """A reply to the tutor, or the report of a bug, needs no more than the brief."""
    said = context.draft.question
    if context.draft.problem_id:
        return asks_about_the_past(said, context.now)
    return is_question(said) or may_look_back(said) or names_a_work(said) or is_about_us(said)


def _more(context: TurnContext, tokens: int, count: Counter) -> Written:
    """It is written last, in room that nothing else has used."""
    if context.prompt_tokens < SMALL_PROMPT or not _may_draw_more(context):
        return Written()
    return Written(with_more=lambda spare: _write_more(context, min(spare, _MORE_TOKENS), count))


def _full(budget: Budget, left: int) -> int:
    return MOST_TOKENS if budget.prompt >= SMALL_PROMPT else 0


def _early(budget: Budget, left: int) -> int:
    return 0 if budget.pays_for_cache else _full(budget, left)


def _late(budget: Budget, left: int) -> int:
    return MOST_TOKENS + _LEAD_IN_TOKENS if budget.pays_for_cache and _full(budget, left) else 0


def _short(budget: Budget, left: int) -> int:
    return _SHORT_TOKENS if budget.prompt < SMALL_PROMPT else 0


def _write(context: TurnContext, tokens: int, count: Counter) -> Written:
    return write_brief(context, tokens, count) if tokens else Written()


def _write_apart(context: TurnContext, tokens: int, count: Counter) -> Written:
    """With an empty line after it, since the learner's own words follow."""
    written = _write(context, max(0, tokens - 1), count)
    return replace(written, text=written.text and f"{written.text}\n")


def _write_late(context: TurnContext, tokens: int, count: Counter) -> Written:
    written = _write(context, max(0, tokens - _LEAD_IN_TOKENS), count)
    lead_in = noted(vars(TEMPLATES.get_template("brief.txt").make_module({"now": context.now}))["lead_in"])
    return replace(written, text=written.text and f"{lead_in}\n{written.text}\n")


BRIEF = Section(name="brief", place="system", priority=10, budget=_early, write=_write)
# The brief changes on nearly every other turn, and all that follows a change is written to the cache again.
LATE_BRIEF = Section(
    name="late brief", place="question", priority=10, budget=_late, write=_write_late, has_notes=True
)
MORE = Section(name="more", place="question", priority=45, budget=lambda *_: 0, write=_more, has_notes=True)
# It changes with each question, so it follows the history, which a local model then need not read again.
SHORT_BRIEF = Section(name="short brief", place="question", priority=10, budget=_short, write=_write_apart)
