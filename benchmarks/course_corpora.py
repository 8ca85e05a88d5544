"""Courses to search, each with questions that were taken out of its materials."""

import json
import random
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics

from meno.core.fences import fenced
from meno.memory.curriculum import Curriculum
from meno.practice.catalogue import Catalogue

_OWN = Path(__file__).with_name("data")
_UNDERLINED = re.compile(r"^(\S.*)\n([*=-])\2{3,}$", re.M)


@dataclass(frozen=True)
class Corpus:
    # Each one's text, by its name.
    materials: dict[str, str]
    # Each a question, and the name of the material that it is from.
    queries: list[tuple[str, str]]


def lessons(data: Path) -> Corpus:
    given = json.loads((data / "courses/gapminder.json").read_text())
    return Corpus(
        {one["name"]: one["text"] for one in given["materials"]},
        [(one["text"], one["material"]) for one in given["queries"]],
    )


def language_reference() -> Corpus:
    """What Python's `help` shows. Up to three paragraphs of each topic are taken out to ask with."""
    corpus, draw = Corpus({}, []), random.Random(0)
    for name, text in topics.items():
        # A chapter repeats the topics in it.
        if (
            len(text) > 15_000
            or len(text) < 1500
            or any(text in other and text != other for other in topics.values() if len(other) <= 15_000)
        ):
            continue
        text = _UNDERLINED.sub(lambda found: f"{'#' * ('*=-'.index(found[2]) + 1)} {found[1]}", text)
        paragraphs = text.split("\n\n")
        prose = [one for one in paragraphs[2:] if 100 < len(one) < 400 and one[0].isalpha()]
        asked = draw.sample(prose, min(3, len(prose) // 2))
        corpus.materials[f"{name}.md"] = "\n\n".join(one for one in paragraphs if one not in asked)
        corpus.queries.extend((one, f"{name}.md") for one in asked)
    return corpus


def worked_examples() -> Corpus:
    """Meno's Python exercises. For each concept, two in three are its chapter, and the others are asked."""
    by_concept = defaultdict(list)
    for exercise in Catalogue(Curriculum.load()).for_language("python"):
        by_concept[exercise.concepts[0]].append(exercise)
    corpus = Corpus({}, [])
    for concept, exercises in by_concept.items():
        sections = []
        for number, one in enumerate(exercises):
            if number % 3 == 2:
                corpus.queries.append((f"{one.story}\n{fenced(one.starter, 'python')}", f"{concept}.md"))
            else:
                sections.append(f"## {one.title}\n\n{one.explanation}\n\n{fenced(one.reference, 'python')}")
        corpus.materials[f"{concept}.md"] = "\n\n".join(sections)
    return corpus


def short_notes() -> tuple[Corpus, list[str]]:
    """Notes of a few sentences, and questions that none of them answers."""
    given = tomllib.loads((_OWN / "course_notes.toml").read_text())
    notes = given["notes"].items()
    asked = [(question, name) for name, note in notes for question in note["asked"]]
    return Corpus({name: note["text"] for name, note in notes}, asked), given["unanswered"]


def _lines(name: str) -> list[str]:
    return [line for line in (_OWN / name).read_text().splitlines() if line and not line.startswith("#")]


def questions(data: Path) -> dict[str, list[str]]:
    """By kind, for the course of `lessons`."""
    kinds = defaultdict(list)
    for kind, _, question in (line.partition(" | ") for line in _lines("course_questions.txt")):
        kinds[kind].append(question)
    kinds["small talk"] = _lines("small_talk.txt")
    kinds["other chats"] = [line.split(" | ")[1] for line in _lines("chat_topics.txt") if line[0] == "-"]
    for learner in json.loads((data / "recall/codenn.json").read_text())["learners"]:
        kinds[f"{learner['id']}, unnamed"] = [one["text"] for one in learner["queries"][:100]]
    return kinds
