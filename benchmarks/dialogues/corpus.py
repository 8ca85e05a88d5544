"""Reads the data: a folder for each learner, with dialogues and questions about them. All is model-written.

dialogues.toml has `today`, and a `dialogue` for each conversation, oldest first. A dialogue has one `problem`
or more, in order, each with:
    task    what it is about. Problems with the same task are one exercise or project coming back.
    solved  how it ended; left out where neither answer would be wrong, as for a question about a concept.
    turns   pairs of the learner's message and the tutor's reply.

In questions.toml, `must` and `must_not` are regular expressions that the prompt has to match, or not to match,
in any letter case. A question of the kind `never` asks about what did not happen, and may recall nothing.
"""

import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

FIRST_SITTING = time(10, tzinfo=UTC)
BETWEEN_SITTINGS = timedelta(hours=3)
QUESTION_TIME = time(18, tzinfo=UTC)


# Compared by identity: two problems may read alike.
@dataclass(frozen=True, eq=False)
class Problem:
    task: str
    turns: Sequence[tuple[str, str]]
    solved: bool | None = None


@dataclass(frozen=True)
class Dialogue:
    start: datetime
    tutor: str
    language: str
    problems: Sequence[Problem]


@dataclass(frozen=True)
class Question:
    kind: str
    tutor: str
    language: str
    text: str
    must: Sequence[str] = ()
    must_not: Sequence[str] = ()


@dataclass(frozen=True)
class History:
    dialogues: Sequence[Dialogue]
    questions: Sequence[Question]
    # Fixed, so that no figure depends on the day of the run.
    asked_at: datetime


def _read(folder: Path) -> History:
    history, asked = (
        tomllib.loads((folder / file).read_text(encoding="utf-8"))
        for file in ("dialogues.toml", "questions.toml")
    )
    dialogues, sittings = [], Counter()
    for given in history["dialogue"]:
        day = history["today"] - timedelta(days=given["days_ago"])
        start = datetime.combine(day, FIRST_SITTING) + sittings[day] * BETWEEN_SITTINGS
        sittings[day] += 1
        problems = [Problem(**(one | {"task": f"{folder.name}: {one['task']}"})) for one in given["problem"]]
        dialogues.append(Dialogue(start, given["tutor"], given["language"], problems))
    questions = [Question(**question) for question in asked["question"]]
    return History(dialogues, questions, datetime.combine(history["today"], QUESTION_TIME))


def read_part(name: str, learners: Sequence[str] = ()) -> list[History]:
    """`tuning` or `held_out`: all of its learners, or those named."""
    part = Path(__file__).parent / name
    return [_read(folder) for folder in [part / one for one in learners] or sorted(part.iterdir())]
