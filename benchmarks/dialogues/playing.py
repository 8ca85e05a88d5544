"""Plays a history through the HTTP API as one learner, and records what Meno did. Runs on earlier releases too."""

import os
import tempfile
import time
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.dialogues.corpus import Dialogue, History, Problem, Question
from meno.service import Service
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.scripted_llm import ScriptedLLM
from tests.support.server import clean_environment

try:
    from meno.core import fields
except ImportError:
    from meno import fields

BETWEEN_TURNS = timedelta(minutes=2)


@dataclass(frozen=True)
class Turn:
    id: str
    dialogue: Dialogue
    problem: Problem
    opens: bool
    message: str
    recalled: Sequence[str]
    prompt: str


@dataclass(frozen=True)
class Asked:
    question: Question
    recalled: Sequence[str]
    prompt: str


@dataclass(frozen=True)
class Played:
    turns: Sequence[Turn]
    asked: Sequence[Asked]
    # The export's exchanges, by id.
    stored: dict[str, dict[str, Any]]
    # By problem id; None if this version does not list problems.
    outcomes: dict[str, str] | None

    @classmethod
    def together(cls, each: Sequence["Played"]) -> "Played":
        return cls(
            [turn for one in each for turn in one.turns],
            [asked for one in each for asked in one.asked],
            dict(ChainMap(*(one.stored for one in each))),
            each[0].outcomes and dict(ChainMap(*(one.outcomes for one in each))),
        )


class Clock(datetime):
    """Stands in for `datetime` where Meno reads the time, and runs on from the moment it was set to."""

    ahead = 0.0

    @classmethod
    def set(cls, moment: datetime) -> None:
        cls.ahead = moment.timestamp() - time.time()

    @classmethod
    def now(cls, zone: tzinfo | None = None) -> datetime:
        return datetime.fromtimestamp(time.time() + cls.ahead, zone)


@contextmanager
def _new_learner(llm: ScriptedLLM) -> Iterator[Learner]:
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, clean_environment(MENO_REFLECTION="off"), clear=True))
        stack.enter_context(patch.object(fields, "datetime", Clock))
        settings = Settings(
            _env_file=None,
            data_dir=Path(stack.enter_context(tempfile.TemporaryDirectory())) / "data",
            rate_limits=False,
            llm_base_url=llm.base_url,
            llm_model="scripted",
        )
        yield Learner(create_app(stack.enter_context(closing(Service(settings)))))


def _send(
    learner: Learner, llm: ScriptedLLM, message: str, answer: str, **choices: str
) -> tuple[dict[str, Any], list[str], str]:
    """Meno's reply, the ids that it recalled, and its prompt."""
    llm.reset()
    # Not queued: the strict guard may ask a second time.
    llm.default = answer
    reply = learner.chat(message, **choices)
    prompt = "\n\n".join(sent["content"] for sent in llm.requests[0]["messages"])
    return reply, [memory["id"] for memory in reply["recalled"]], prompt


def _converse(learner: Learner, llm: ScriptedLLM, dialogue: Dialogue) -> Iterator[Turn]:
    choices, moment = {"agent_type": dialogue.tutor, "language": dialogue.language}, dialogue.start
    for problem in dialogue.problems:
        for position, (message, answer) in enumerate(problem.turns):
            Clock.set(moment := moment + BETWEEN_TURNS)
            reply, recalled, prompt = _send(learner, llm, message, answer, **choices)
            choices["conversation_id"] = reply["conversation_id"]
            yield Turn(reply["id"], dialogue, problem, position == 0, message, recalled, prompt)


def _ask(learner: Learner, llm: ScriptedLLM, question: Question) -> Asked:
    reply, recalled, prompt = _send(
        learner, llm, question.text, "Let me see.", agent_type=question.tutor, language=question.language
    )
    learner.delete(f"/api/conversations/{reply['conversation_id']}")
    return Asked(question, recalled, prompt)


def _outcomes(learner: Learner) -> dict[str, str] | None:
    first_page = "/api/problems?limit=100"
    if learner.request("GET", first_page).status_code == 404:
        return None
    pages = [learner.get(first_page)]
    while pages[-1]["next"]:
        pages.append(learner.get(f"{first_page}&cursor={pages[-1]['next']}"))
    return {problem["id"]: problem["outcome"] for page in pages for problem in page["problems"]}


def play(history: History) -> Played:
    Clock.set(history.dialogues[0].start)
    with ScriptedLLM() as llm, _new_learner(llm) as learner:
        turns = [turn for dialogue in history.dialogues for turn in _converse(learner, llm, dialogue)]
        Clock.set(history.asked_at)
        stored = {exchange["id"]: exchange for exchange in learner.exchanges()}
        outcomes = _outcomes(learner)
        return Played(
            turns, [_ask(learner, llm, question) for question in history.questions], stored, outcomes
        )
