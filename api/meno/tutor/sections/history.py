"""The turns before the message. Room goes to the task, the last turn, the files, then the latest turns.

A file that fits stays in its turn, where it is the same in every prompt. The excerpt of one that does not
changes with the question, so it follows the turns.
"""

import difflib
import zlib
from collections.abc import Set
from dataclasses import replace
from functools import cache, partial

from meno.llm.protocol import Budget, Message
from meno.programs.files import File, with_stand_ins
from meno.search.terms import terms
from meno.tutor.context import TurnContext
from meno.tutor.excerpts import NAMED
from meno.tutor.fitting import GAP, Counter, both_ends, fits, opening
from meno.tutor.passages import places_in
from meno.tutor.prompt import MESSAGE_TOKENS, Section, Written
from meno.tutor.templates import TEMPLATES, quoted

TURNS_LEFT_OUT = (
    "This conversation is now longer than this model can read. The tutor keeps your task and the latest "
    "turns in view, so repeat anything else that matters."
)
TASK_CUT = "Your task is too long for this model, so the tutor now sees only its start and end."
WORDS = vars(TEMPLATES.get_template("conversation.txt").module)

# An excerpt with less room than this shows little but its heading.
_LEAST_EXCERPT = 50
_MOST_EXCERPTS = 4
# About one turn in this many may be the oldest in view, so a long history keeps its start for a while.
_STEP = 5
_ABOUT_CHANGES = frozenset(terms("changed before earlier previous old original broke"))


def seen_in_part(name: str) -> str:
    return (
        f"The tutor cannot see all of {name or 'your program'} at once. Name a function or a line to show it."
    )


def document_in_part(name: str, excerpt: str) -> str:
    """It names the pages, so it is told again when they change."""
    seen = f"saw only text from {places}" if (places := places_in(excerpt)) else "saw only part of it"
    return (
        f"{name} is too long for this model, so the tutor {seen if excerpt else 'did not see it this time'}. "
        f"Name a {places.split()[0].removesuffix('s') if places else 'heading'} or a topic to show another part."
    )


def left_out(file: File, name: str) -> str:
    return str(
        WORDS["document_left_out"](name) if file.document else WORDS["left_out"](name, len(file.lines))
    )


def excerpt_heading(file: File, name: str) -> str:
    return str(WORDS["document_excerpt"](name, file.document) if file.document else WORDS["excerpt"](name))


class _View:
    """Only ever grows, so a turn that is in view before recall is still there after it."""

    def __init__(self, context: TurnContext, tokens: int, count: Counter) -> None:
        self._context, self._thread, self._count, self.left = context, context.thread, count, tokens
        self._turns: dict[int, tuple[str, str]] = {}
        self._cut = cache(partial(both_ends, count=count))
        self._whole: set[File] = set()
        self._uncut: set[int] = set()
        self._excerpts: dict[File, str] = {}
        self._changes = ""
        # The most for one message. It follows the whole prompt, so that a turn is cut alike each time.
        self._most = context.prompt_tokens // 6
        self._oldest = len(self._thread.turns)
        self._files = [file for file in self._thread.excerpts if file.turn < self._oldest]
        if self._thread.turns:
            self._add_essentials(tokens)
            self._add_latest_turns()

    def _stand_in(self, file: File) -> str:
        files = self._thread.files
        if not (newer := files.next_version.get(file)):
            return left_out(file, files.name_of(file))
        comments = file.comments_lost_in(newer) if file.turn in self._thread.task else ""
        return str(WORDS["replaced"](files.name_of(file)) + (comments and f" {WORDS['comments'](comments)}"))

    def _question(self, at: int, most: int) -> str:
        """Whole files come on top of `most`."""
        text, files = self._thread.turns[at].question, self._thread.files.by_turn.get(at, [])
        stand_ins = {file: "" if file in self._whole else self._stand_in(file) for file in files}
        words = with_stand_ins(text, stand_ins)
        if fits(words, most, self._count):
            return with_stand_ins(text, {file: said for file, said in stand_ins.items() if said})
        lines = text.splitlines()
        whole = (lines[number] for file in files if file in self._whole for number in file.span)
        # Without any file, the words are cut only once, however many files are tried.
        replaced = self._thread.files.next_version
        words = with_stand_ins(text, {file: stand_ins[file] if file in replaced else "" for file in files})
        return "\n".join([self._cut(words, most), *whole])

    def _follows_gap(self, at: int) -> bool:
        return at > 0 and (at - 1 not in self._turns or at <= self._thread.distant)

    def _cost(self, at: int) -> int:
        if at not in self._turns:
            return 0
        gap = self._count(WORDS["gap"]) + 2 if self._follows_gap(at) else 0
        return gap + sum(self._count(text) + MESSAGE_TOKENS for text in self._turns[at])

    def _put(self, at: int, question_most: int, answer_most: int, keep_free: int = 0) -> bool:
        """Add a turn, or write it again, if that fits."""
        turn, before = self._thread.turns[at], self._turns.get(at)
        question, answer = self._question(at, question_most), opening(turn.answer, answer_most, self._count)
        if turn.stopped or not turn.answer.strip():
            answer = f"{answer}\n{WORDS['stopped']}".lstrip()
        cost = -self._cost(at) - self._cost(at + 1)
        self._turns[at] = (question or "…", answer or "…")
        cost += self._cost(at) + self._cost(at + 1)
        if cost <= max(0, self.left - keep_free):
            self.left -= cost
            return True
        del self._turns[at]
        self._turns |= {at: before} if before else {}
        return False

    def _squeeze(self, at: int, question_most: int, answer_most: int, keep_free: int = 0) -> None:
        """Add a turn, cut as short as it takes."""
        while at not in self._turns and question_most >= 8:
            self._put(at, question_most, answer_most, keep_free)
            question_most, answer_most = question_most * 2 // 3, answer_most // 2

    def _put_whole(self, file: File, keep_free: int = 0) -> bool:
        if not fits(file.text, self.left - keep_free, self._count):
            return False
        at = file.turn
        answer = self._count(self._turns[at][1]) if at in self._turns else self._most // 8
        self._whole.add(file)
        if not self._put(at, self._question_most(at), answer, keep_free):
            self._whole.remove(file)
        return file in self._whole

    def _question_most(self, at: int) -> int:
        most = self._most * 3 // 2 if at in self._thread.task else self._most
        # A task that was given more room keeps it.
        return self._context.prompt_tokens if at in self._uncut else most

    def _put_excerpt(self, file: File, tokens: int, *, sparing: bool = False) -> None:
        """With these tokens more than it has."""
        had = self._count(self._excerpts[file]) + 2 if file in self._excerpts else 0
        heading = excerpt_heading(file, self._thread.files.name_of(file))
        if text := self._thread.excerpts[file].within(
            heading, had + tokens - 2, self._count, sparing=sparing
        ):
            self._excerpts[file] = text
            self.left -= self._count(text) + 2 - had

    def _add_essentials(self, tokens: int) -> None:
        thread, most, last = self._thread, self._most, len(self._thread.turns) - 1
        for place, at in enumerate(thread.task or thread.opening[:1]):
            most_here = self._question_most(at) if thread.task else most // 2
            self._squeeze(at, most_here, most // 8, tokens // 2 if place else tokens // 4 * (at != last))
            self._squeeze(at, 0 if place else most // 4, 0)
        for_files = tokens // 2 if self._files else 0
        if last not in self._turns or not self._put(last, self._question_most(last), most, for_files):
            self._squeeze(last, most, most, min(for_files, self.left * 2 // 3))
        for at in thread.opening:
            self._squeeze(at, most // 2, most // 8, max(for_files, self.left // 2))
        self._add_files(tokens)

    def _add_files(self, tokens: int) -> None:
        """The one that is asked about may take all the room; the others leave some for the latest turns."""
        excerpts, turns = self._thread.excerpts, self._thread.turns
        asked_about = [file for file in self._files if excerpts[file].worth >= NAMED] or self._files[:1]
        current = self._context.draft.problem_id
        too_long: list[File] = []
        for file in self._files:
            keep_free = (
                tokens // 3 if file not in asked_about else _LEAST_EXCERPT * 2 * (len(asked_about) - 1)
            )
            if too_long and too_long[0] in asked_about:
                keep_free = max(keep_free, self.left - tokens // 8)
            if not self._put_whole(file, keep_free) and (
                file in asked_about or file.name or turns[file.turn].problem == current
            ):
                too_long.append(file)
        self._add_changes()
        too_long = too_long[:_MOST_EXCERPTS]
        for place, file in enumerate(too_long):
            if file in asked_about:
                room = (self.left - tokens // 8) // sum(other in asked_about for other in too_long[place:])
            else:
                room = (self.left - tokens // 3) // (len(too_long) - place)
            if room >= _LEAST_EXCERPT or (file in asked_about and self.left >= _LEAST_EXCERPT):
                self._put_excerpt(file, max(room, _LEAST_EXCERPT), sparing=True)

    def _add_changes(self) -> None:
        """Old versions are out of view, but "it worked before" asks for what was changed."""
        thread = self._thread
        changed = next((found for found in thread.excerpts.values() if found.previous), None)
        if changed and changed.previous and not _ABOUT_CHANGES.isdisjoint(thread.focus[0].all_terms):
            old, new = changed.previous.lines[:2000], changed.file.lines[:2000]
            lines = list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]
            text = "\n".join([WORDS["changes"](thread.files.name_of(changed.file)), *lines])
            if lines and fits(text, self.left // 3, self._count):
                self._changes = text
                self.left -= self._count(text) + 2

    def _add_latest_turns(self, recalled: Set[str] = frozenset()) -> None:
        """Back to the first that does not fit, or that was recalled in its place."""
        while (at := self._oldest - 1) >= self._thread.distant:
            if at not in self._turns and self._thread.turns[at].id in recalled:
                break
            if not self._put(at, self._question_most(at), self._most) and at not in self._turns:
                break
            self._oldest = at

    def _step_back(self, added: list[int]) -> None:
        """Drop the oldest of these turns, up to one that later prompts will start from too."""
        for place, at in enumerate(added[: len(added) // 2]):
            if zlib.crc32(self._thread.turns[at].question.encode(errors="replace")) % _STEP == 0:
                for dropped in added[:place]:
                    del self._turns[dropped]
                return

    def grow(self, tokens: int) -> None:
        """Use the room that is left when all else is written."""
        self.left, had = tokens, set(self._turns)
        recalled = {account.found.exchange.id for account in self._context.recalled}
        for at in set(self._thread.task) & had:
            if self._put(at, self._context.prompt_tokens, self._count(self._turns[at][1])):
                self._uncut.add(at)
        for file in list(self._excerpts)[:1]:
            excerpt = self._count(self._excerpts[file]) + 2
            self.left += excerpt
            if self._put_whole(file):
                del self._excerpts[file]
            else:
                self.left -= excerpt
                self._put_excerpt(file, self.left // 2, sparing=self._oldest > 0)
        self._add_latest_turns(recalled)
        for file in self._files:
            is_new = file not in self._whole and file not in self._excerpts
            if is_new and self._thread.turns[file.turn].id not in recalled and self._put_whole(file):
                had.add(file.turn)
        added = sorted(set(self._turns) - had)
        if self._oldest > 0 and len(added) > _STEP:
            self._step_back(added)
        elif self._oldest == 0:
            for at in (*self._thread.task, *sorted(self._turns, reverse=True)):
                self._put(at, self._context.prompt_tokens, self._context.prompt_tokens)

    def losses(self) -> dict[str, int]:
        """A notice of each thing that is left out, with the turn since which it may have been given."""
        thread = self._thread
        lost = {TURNS_LEFT_OUT: 0} if thread.distant or len(self._turns) < len(thread.turns) else {}
        for at in thread.task:
            if at in self._turns and GAP in self._turns[at][0]:
                lost[TASK_CUT] = at
        for file in (*self._excerpts, *self._files[:1]):
            if file not in self._whole and file.document:
                lost[document_in_part(file.name, self._excerpts.get(file, ""))] = file.turn
            elif file not in self._whole:
                lost[seen_in_part(thread.files.name_of(file))] = file.turn
        return lost

    def written(self) -> Written:
        turns = []
        for at, (question, answer) in sorted(self._turns.items()):
            gap = f"{WORDS['gap']}\n" if self._follows_gap(at) else ""
            turns += [Message("user", gap + question), Message("assistant", answer)]
        # Recall must not bring back an old version, nor a file of which the right part is here.
        settled = {file.turn for file in (*self._excerpts, *self._thread.files.next_version)}
        text = "\n".join(filter(None, [*self._excerpts.values(), self._changes]))
        return Written(text, turns, [self._thread.turns[at] for at in sorted({*self._turns, *settled})])


def _notice(context: TurnContext, view: _View, tokens: int, count: Counter) -> str | None:
    """Each loss is told once."""
    turns, lost = context.thread.turns, view.losses()
    new = [said for said, since in lost.items() if not any(said in "".join(t.notices) for t in turns[since:])]
    if new and context.draft.conversation_id is None:
        # An incognito turn comes back without its notices, so those of the last one are worked out again.
        before = _View(replace(context, draft=turns[-1], history=turns[:-1]), tokens, count)
        new = [said for said in new if said not in before.losses()]
    return " ".join(new) or None


def _history(context: TurnContext, tokens: int, count: Counter) -> Written:
    view = _View(context, tokens, count)

    def with_more(left: int) -> Written:
        room = tokens - view.left + left
        view.grow(left)
        return replace(view.written(), notice=_notice(context, view, room, count))

    return replace(view.written(), with_more=with_more)


def _for_the_task(context: TurnContext, budget: Budget) -> int:
    """However long the message is."""
    said = (text for turn in context.history[-10:] for text in (turn.question, turn.answer))
    return min(budget.prompt // 6, 1500, sum(len(text[:1500].encode(errors="replace")) + 10 for text in said))


def _corrected_task(context: TurnContext, tokens: int, count: Counter) -> Written:
    task = context.brief.corrected_tasks.get(context.draft.problem)
    return Written(f"{WORDS['corrected']}\n{quoted(task)}\n" if task else "")


CORRECTED_TASK = Section(
    name="corrected task",
    place="history",
    priority=35,
    budget=lambda budget, _: budget.prompt // 6,
    write=_corrected_task,
)
HISTORY = Section(
    name="history",
    place="history",
    priority=50,
    budget=lambda _, left: left,
    write=_history,
    least=_for_the_task,
)
