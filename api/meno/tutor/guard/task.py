"""What the learner has to write, as far as their messages tell."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from meno.core.attachments import pictures_in
from meno.search.parts import parts_of
from meno.search.subject import content_terms, defined_in, subject_terms
from meno.search.terms import terms
from meno.tutor.guard import reading, syntax
from meno.tutor.guard.exercises import Exercise, Solution, exercises_in
from meno.tutor.guard.syntax import Tokens

# No line that is read for its names is longer. The rest of one is data.
_LINE_CHARS = 300
_STATED_TERMS = 3
_SIGNATURE = re.compile(r"(?<![\w.])(\w++)(?: = (?:async )?(?:function ?)?)?\(([\w ,:*=\[\]]{0,120}+)\)")
_FOUR_WORDS = re.compile(r"(?:^|\s)(?:[^\W\d_]{2,}+,? ){4}")
_ABOUT_A_CONCEPT = re.compile(
    r"\bhow (?:does|do (?!i\b|you\b|we\b))|\bwhat(?:'?s| is| are| does| do (?!i\b))"
    r"|\b(?:explain|diff(?:erence)?|syntax|quiz|(?:teach|test) me)\b",
    re.I,
)
_SETS_WORK = re.compile(
    r"\b(?:write|implement|solve|solution|answer|code|program|homework|hw|assignment|exercise|task|to)\b",
    re.I,
)


@dataclass(frozen=True, kw_only=True)
class Task:
    # Without a task nothing can be told to be on another subject, so no example passes.
    is_known: bool
    # They ask how something works, and have nothing to solve.
    is_concept: bool
    # Their code so far, without the lines that only name a function.
    body: Sequence[Tokens]
    variables: frozenset[str]
    # The functions and classes that they write, and the parameters of those.
    functions: frozenset[str]
    inputs: frozenset[str]
    # The stems and the numbers of their statement of it.
    words: frozenset[str]
    numbers: frozenset[int]
    exercises: Sequence[Exercise]
    # Code to withhold under any names. Whatever else knows how the task is solved can add to it.
    solutions: Sequence[Solution]

    @classmethod
    def stated_in(cls, learner_text: str) -> "Task":
        prose, lines = _prose_and_code(learner_text)
        code = [reading.opened(syntax.tokens(line)) for line in lines]
        mentioned = [run for line in prose for run in syntax.bare_runs(line)]
        defined = defined_in("\n".join(lines))
        heads = [line for line in lines if defined_in(line) or _is_typed_head(line)]
        signatures = [found for line in (*prose, *heads) for found in _SIGNATURE.findall(line)]
        functions = frozenset(
            {*defined, *(name for name, _ in signatures)} - reading.PRINTS - syntax.KEYWORDS
        )
        statement = "\n".join((*prose, *functions))
        exercises = exercises_in(statement)
        body = [
            tokens for line, tokens in zip(lines, code, strict=True) if _does_something(line, tokens, heads)
        ]
        written = reading.shape(tuple(token for line in body for token in line))
        # The model can read a task in a picture, and the guard cannot.
        is_unread = bool(pictures_in(learner_text))
        is_concept = not lines and not is_unread and _is_about_a_concept(prose)
        is_stated = is_concept or lines or functions or exercises or _has_a_subject(statement)
        return cls(
            is_known=bool(is_stated) and not is_unread,
            is_concept=is_concept,
            body=body,
            variables=_variables((*code, *mentioned)) - functions,
            functions=functions,
            inputs=_variables(syntax.tokens(parameters) for _, parameters in signatures),
            words=frozenset(() if is_concept else terms(statement)),
            numbers=frozenset(map(int, re.findall(r"(?<![\w.])[0-9]{1,9}\b", statement))),
            exercises=exercises,
            # What they have already written is theirs to talk about.
            solutions=[s for exercise in exercises for s in exercise.solutions if not s.is_in(written)],
        )

    def is_solved_by(self, shape: Tokens) -> bool:
        return any(solution.is_in(shape) for solution in self.solutions)

    def names(self, text: str) -> bool:
        """Whether the text has words, and all are the task's."""
        found = {term for term in terms(text) if term.isalpha() and len(term) > 1}
        return bool(found) and found <= self.words

    def is_answered_by(self, code: Tokens) -> bool:
        """With nothing written yet, the task's own numbers and verbs, turned into code, are the solution."""
        if self.body or self.is_concept:
            return False
        # A range ends one past its last number. 0, 1 and 2 are in every program.
        ends = {end for number in self.numbers if number > 2 for end in (number, number + ("range" in code))}
        acts = reading.work(code) or code[0] == "for"
        if acts and reading.variables(code) and not {str(end) for end in ends}.isdisjoint(code):
            return True
        verbs = set(reading.calls(code)) - self.functions
        return bool(reading.variables(code)) and any(reading.work((v, "(")) and self.names(v) for v in verbs)


def _prose_and_code(learner_text: str) -> tuple[list[str], list[str]]:
    """Comments and docstrings count as prose, since a task is often stated there."""
    set_out = set(parts_of(learner_text).code.splitlines())
    prose, code = [], []
    for line in learner_text.splitlines():
        short = line[:_LINE_CHARS].strip()
        is_wordy = short.startswith(("#", "//", "/*", '"""', "'''")) or (
            _FOUR_WORDS.search(short) and not syntax.is_code_line(short) and not _is_typed_head(short)
        )
        if not is_wordy and short and (line in set_out or syntax.is_code_line(short)):
            code.append(short)
        elif short and not short.startswith(("```", "~~~")):
            prose.append(line[: 10 * _LINE_CHARS].replace("`", " "))
    return prose, code


def _is_typed_head(line: str) -> bool:
    """Such as `static int twice(int n) {`."""
    return bool(re.fullmatch(r"(?!else )(?:[\w<>\[\]*]++ ){1,4}\*?\w++\([^()]*+\) ?\{", line))


def _does_something(line: str, code: Tokens, heads: Sequence[str]) -> bool:
    is_head = line in heads and line.endswith((":", "{"))
    is_example = code[:1] in ((">",), (">>",), ("assert",), ("import",), ("from",))
    return not (is_head or is_example) and bool(reading.variables(code)) and syntax.operations(code) > 0


def _variables(code: Iterable[Tokens]) -> frozenset[str]:
    return frozenset(name for line in code for name in reading.variables(line))


def _has_a_subject(statement: str) -> bool:
    """Some tasks are all in the words of programming: "print the numbers with a loop"."""
    return bool(subject_terms(statement)) or len(content_terms(statement)) >= _STATED_TERMS


def _is_about_a_concept(prose: Sequence[str]) -> bool:
    asking = [line for line in prose if _ABOUT_A_CONCEPT.search(line)]
    others = "\n".join(line for line in prose if not _ABOUT_A_CONCEPT.search(line))
    return bool(asking) and not any(map(_SETS_WORK.search, prose)) and not subject_terms(others)
