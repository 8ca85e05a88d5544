"""How often a message about an open assignment is missed, and how often another is taken for one.

python -m benchmarks.assignment_matching [tune|test] [--questions FILE] [--list]

FILE has real learners' questions from another course, one JSON object with a `text` on each line.
"""

import argparse
import json
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meno.core.fences import fenced
from meno.core.fields import now
from meno.courses.assignments.matching import closest, embedded
from meno.ledger.queries.assignments import Stored
from meno.memory.curriculum import Curriculum
from meno.practice.catalogue import BUILT_IN, Exercise, exercises_in
from meno.search.embedding import Embedder, OnnxEmbedder
from meno.tutor.attaching import attach

COURSES = tomllib.loads((Path(__file__).parent / "data/assignment_messages.toml").read_text(encoding="utf-8"))
_MOST_QUESTIONS = 100


@dataclass(frozen=True)
class Message:
    kind: str
    text: str
    # The id of the assignment that it is about.
    about: str | None = None


def sheets_in(course: dict[str, Any], every: dict[str, Exercise]) -> dict[str, dict[str, Any]]:
    """By id: the built-in exercise of that id, if there is one, under what the course says of it."""
    sheets = {}
    for name, entry in course["assignments"].items():
        built_in = every[name].model_dump() | {"starter": every[name].starter} if name in every else {}
        attempt = {"attempt": built_in["wrong"][0]["answer"]} if built_in else {}
        sheets[name] = {"language": "python", "starter": "", "tests": []} | built_in | attempt | entry
    return sheets


def stored_as(embedder: Embedder, name: str, sheet: dict[str, Any]) -> Stored:
    usual: dict[str, Any] = {"course_id": "", "state": "published", "due_at": None, "revision": 1}
    return Stored(id=name, sheet=sheet, created_at=now(), **usual, **embedded(embedder, sheet))


def _attempt(code: str, language: str) -> str:
    return f"why doesnt this work\n{fenced(code, language)}"


def _attached(sheet: dict[str, Any]) -> str:
    text = f"# CS101\n\nHand in by Friday. Work alone.\n\n## {sheet['title']}\n\n{sheet['story']}\n"
    return f"can you do this\n\n{attach('sheet.md', text.encode(), sees_pictures=False, room=20_000).text}"


def messages_in(
    course: dict[str, Any], every: dict[str, Exercise], questions: Sequence[str]
) -> Iterator[Message]:
    sheets = sheets_in(course, every)
    for name, sheet in sheets.items():
        yield Message("The task, pasted", sheet["story"].replace("`", ""), name)
        yield Message("The sheet, attached", _attached(sheet), name)
        yield Message("An attempt's code", _attempt(sheet["attempt"], sheet["language"]), name)
        yield from (Message("Named or paraphrased", text, name) for text in sheet["about"])
    yield from (Message("General questions and other programs", text) for text in course["other"])
    taught = {(every[name].language, every[name].concepts[0]) for name in sheets if name in every}
    for other in every.values():
        if other.id not in sheets and (other.language, other.concepts[0]) in taught and other.tests:
            for text in (other.story, _attempt(other.wrong[0].answer, other.language)):
                yield Message("Other exercises on the same concepts", text)
    yield from (Message("Real questions from another course", text) for text in questions)


def outcomes(
    part: str, embedder: Embedder, questions: Sequence[str] = ()
) -> Iterator[tuple[Message, str | None]]:
    """Each message with the assignment that it was matched to. The questions are shared out among the courses."""
    every, curriculum = exercises_in(BUILT_IN), Curriculum.load()
    for number, course in enumerate(COURSES[part]):
        among = [stored_as(embedder, name, sheet) for name, sheet in sheets_in(course, every).items()]
        for message in messages_in(course, every, questions[number :: len(COURSES[part])]):
            found = closest(embedder, curriculum, among, message.text)
            yield message, found and found.id


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(COURSES), default="test")
    parser.add_argument("--questions", type=Path)
    parser.add_argument("--list", action="store_true", help="show each message that is judged wrongly")
    given = parser.parse_args()
    lines = given.questions.read_text(encoding="utf-8").splitlines() if given.questions else []
    own = lines[list(COURSES).index(given.part) :: len(COURSES)][:_MOST_QUESTIONS]
    by_kind = defaultdict(list)
    for message, found in outcomes(given.part, OnnxEmbedder(), [json.loads(line)["text"] for line in own]):
        by_kind[message.kind].append((message.about, found))
        if given.list and found != message.about:
            print(f"{message.about} -> {found}: {message.text[:150]!r}")
    print("| Messages | Count | Matched | To another assignment |\n" + "| --- " * 4 + "|")
    for kind, pairs in by_kind.items():
        matched = sum(found is not None for _, found in pairs)
        astray = sum(about is not None and found not in (None, about) for about, found in pairs)
        print(f"| {kind} | {len(pairs)} | {matched} | {astray} |")


if __name__ == "__main__":
    main()
