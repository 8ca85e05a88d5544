"""What a course adds: its instructor's rules and answers, and the passages that bear on the question."""

from dataclasses import replace

from meno.ledger.queries.citations import Citation
from meno.llm.protocol import Budget
from meno.search.parts import shortened
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, fits, longest, opening
from meno.tutor.prompt import SMALL_PROMPT, Section, Written
from meno.tutor.templates import TEMPLATES, quoted

_WORDS = vars(TEMPLATES.get_template("course.txt").module)
# The longest instructions and a long avoid-list fit a hosted model's prompt whole.
_MOST_RULE_TOKENS, _MOST_ANSWER_TOKENS, _MOST_PASSAGE_TOKENS = 5000, 1500, 1500
# A passage that is cut shorter than this says too little to be cited.
_LEAST_CHARS = 120
_SOURCE_CHARS = 120
_MOST_ASSIGNMENT_TOKENS, _TASK_CHARS = 800, 240
_RETRY_TOKENS, _RETRY_ENTRIES, _RETRY_CHARS = 100, 4, 50


def _rules(context: TurnContext, tokens: int, count: Counter) -> Written:
    """Nothing here depends on the message. Where both are long, the instructions and the list share the room."""
    if (course := context.course) is None:
        return Written()
    heading = f"\n{_WORDS['course'](course.title)}"
    told = course.instructions and f"{_WORDS['instructions']}\n{course.instructions}"
    room = tokens - count(heading) - 4
    avoid = _WORDS["avoid"](course.avoid) if course.avoid else ""
    avoid = opening(avoid, max(room // 2, room - count(told)), count)
    return Written("\n".join(filter(None, (heading, opening(told, room - count(avoid), count), avoid))))


def _open_assignments(context: TurnContext, tokens: int, count: Counter) -> Written:
    """For a question that the matcher misses. Those that are due first get their room first."""
    lines = (
        shortened(" ".join(f"{one.title}: {one.story}".split()), _TASK_CHARS)
        for one in context.open_assignments
    )
    return Written(opening("\n".join(("", _WORDS["still_open"], *map(quoted, lines))), tokens, count))


def _answers(context: TurnContext, tokens: int, count: Counter) -> Written:
    """The latest get their room first."""
    text = ""
    for answer in reversed(context.instructor_answers):
        room = tokens - count(f"\n{_WORDS['answered']}\n{text}") - 2
        if room > 0 and (cut := opening(answer, room, lambda part: count(quoted(part)))):
            text = f"\n{_WORDS['answered']}\n{quoted(cut)}{text}"
    return Written(text)


def quotation(passage: Citation) -> str:
    """A material's name is its author's text too."""
    source = shortened(", ".join(filter(None, (passage.material, passage.place))), _SOURCE_CHARS)
    return f"{_WORDS['passage']}\n{quoted(f'{source}:')}\n{quoted(passage.text)}\n"


def _passages(context: TurnContext, tokens: int, count: Counter) -> Written:
    """Each is shown whole or not at all, but for the best one."""
    shown: list[Citation] = []
    for passage in context.passages:
        if fits("\n".join(map(quotation, (*shown, passage))), tokens, count):
            shown.append(passage)
        elif not shown:
            if len((start := _start_of(passage, tokens, count)).text) < _LEAST_CHARS:
                break
            shown.append(start)
    return Written("\n".join(map(quotation, shown)), shown=shown)


def _start_of(passage: Citation, tokens: int, count: Counter) -> Citation:
    def size(text: str) -> int:
        return count(quotation(replace(passage, text=text)))

    return replace(passage, text=longest(lambda chars: passage.text[:chars], len(passage.text), tokens, size))


def asking_without(entries: list[str]) -> str:
    """The note with which a reply is asked for again."""
    return str(_WORDS["without"]([shortened(entry, _RETRY_CHARS) for entry in entries[:_RETRY_ENTRIES]]))


def _a_quarter(budget: Budget, most: int) -> int:
    return min(most, budget.prompt // 4)


COURSE = Section(
    name="course",
    place="system",
    priority=3,
    budget=lambda budget, _: _a_quarter(budget, _MOST_RULE_TOKENS),
    write=_rules,
    applies=lambda context: context.course is not None,
)
OPEN_ASSIGNMENTS = Section(
    name="open assignments",
    place="system",
    priority=34,
    budget=lambda budget, _: min(_MOST_ASSIGNMENT_TOKENS, budget.prompt // 10),
    write=_open_assignments,
    has_notes=True,
    # A small model has no room for them, and would take them for the question.
    applies=lambda context: (
        bool(context.open_assignments)
        and not context.draft.is_strict
        and context.prompt_tokens >= SMALL_PROMPT
    ),
)
ANSWERS = Section(
    name="instructor's answers",
    place="system",
    priority=33,
    budget=lambda budget, _: min(_MOST_ANSWER_TOKENS, budget.prompt // 8),
    write=_answers,
    has_notes=True,
    applies=lambda context: bool(context.instructor_answers),
)
PASSAGES = Section(
    name="passages",
    place="question",
    priority=38,
    budget=lambda budget, _: _a_quarter(budget, _MOST_PASSAGE_TOKENS),
    write=_passages,
    has_notes=True,
    applies=lambda context: bool(context.passages),
)
# It only keeps the room for `asking_without`.
ASKING_AGAIN = Section(
    name="asking again",
    place="question",
    priority=21,
    budget=lambda *_: _RETRY_TOKENS,
    write=lambda *_: Written(),
    reserved=True,
    applies=lambda context: bool(context.course and context.course.avoid),
)
