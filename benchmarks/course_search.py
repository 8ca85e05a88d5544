"""How well a course's materials are searched, and how long a turn's search takes beside a 2,000-page book.

python -m benchmarks.course_search DATA [quality] [speed] [--pages N]

The book is made of the three courses' paragraphs, shuffled and with one word in ten replaced by a made-up one, so
that it has a book's vocabulary. Its vectors are real ones with noise, since embedding it takes minutes.
"""

import argparse
import json
import random
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from benchmarks import course_corpora
from benchmarks.course_corpora import Corpus
from benchmarks.filling import Pool, add_learner
from benchmarks.recall_speed import EACH, as_chat, cell, timings
from benchmarks.stores import open_memory
from meno.accounts.sessions import Sessions
from meno.core.fields import now
from meno.courses.enrolment import enrol, make_course
from meno.courses.materials.adding import Adding, Order, Outcome
from meno.courses.materials.search import MaterialSearch
from meno.ledger.queries import credentials
from meno.ledger.queries.credentials import Login
from meno.ledger.records import Vectors, new_id
from meno.memory.system import Memory
from meno.search.embedding import Embedder, OnnxEmbedder
from meno.search.once import reusing_results

PAGE_CHARS = 2500
ANY_SIZE = 1 << 40


def course_with(memory: Memory, materials: dict[str, str], embedder: Embedder) -> str:
    instructor, course_id = Sessions(memory.ledger).new_guest().learner_id, new_id()
    with memory.ledger.write() as connection:
        credentials.set_login(connection, Login(instructor, instructor, "", ""), instructor)
        make_course(connection, course_id, "A course", now())
        enrol(connection, course_id, instructor, "instructor", now())
    adding = Adding(memory.ledger, embedder, ANY_SIZE)
    for name, text in materials.items():
        for _ in adding.add(Order(instructor, course_id), name, BytesIO(text.encode()), Outcome()):
            pass
    return course_id


def share(hits: Sequence[bool]) -> str:
    return f"{100 * np.mean(hits):.1f}%"


def quality(memory: Memory, corpora: dict[str, Corpus], kinds: dict[str, list[str]]) -> None:
    search = MaterialSearch(memory)
    courses = {name: course_with(memory, one.materials, memory.embedder) for name, one in corpora.items()}
    print(
        "| Course | Materials | Questions | Right first | In the first three | Cites any | Cites the right one |"
    )
    for name, corpus in corpora.items():
        rows = []
        for question, right in corpus.queries:
            near = [one.citation.material for one in search.nearest(courses[name], question, 3, now())]
            cited = [one.material for one in search.bearing_on(courses[name], question).passages]
            rows.append((near[:1] == [right], right in near, bool(cited), right in cited))
        sizes = (len(corpus.materials), len(corpus.queries))
        print("|", *(f"{value} |" for value in (name, *sizes, *map(share, zip(*rows, strict=True)))))
    print("\n| Kind of question | Count | Cites something of the lessons | A search finds any |")
    for kind, questions in kinds.items():
        cites = [bool(search.bearing_on(courses["lessons"], question).passages) for question in questions]
        finds = [bool(search.nearest(courses["lessons"], question, 1, now())) for question in questions]
        print(f"| {kind} | {len(questions)} | {share(cites)} | {share(finds)} |")


def notes(memory: Memory, lessons: Corpus, unrelated: list[str]) -> None:
    search = MaterialSearch(memory)
    corpus, unanswered = course_corpora.short_notes()
    others = [*unanswered, *unrelated]

    def cited(course_id: str, question: str) -> list[str]:
        return [one.material for one in search.bearing_on(course_id, question).passages]

    alone = {
        name: course_with(memory, {name: text}, memory.embedder) for name, text in corpus.materials.items()
    }
    together = course_with(memory, corpus.materials, memory.embedder)
    mixed = course_with(memory, corpus.materials | lessons.materials, memory.embedder)
    print(f"\n| Notes | Of {len(corpus.queries)}, cite the right one | Of {len(others)} others, cite any |")
    for label, courses in (
        ("Each alone", alone),
        ("Together", dict.fromkeys(alone, together)),
        ("With the lessons", dict.fromkeys(alone, mixed)),
    ):
        right = [name in cited(courses[name], question) for question, name in corpus.queries]
        wrong = [
            not alone.keys().isdisjoint(cited(course_id, question))
            for course_id in set(courses.values())
            for question in others
        ]
        print(f"| {label} | {share(right)} | {share(wrong)} |")


class NoisyCopies:
    """Embeds the first texts, and gives those vectors again with noise for all later ones."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self.model, self.knows = embedder, embedder.model, embedder.knows
        self._real: list[Vectors] = []
        self._noise = np.random.default_rng(0)

    def embed(self, texts: Sequence[str]) -> Vectors:
        if len(self._real) < 100:
            self._real += list(self._embedder.embed(texts))
        rows = self._noise.choice(self._real, len(texts))
        rows += 0.01 * self._noise.standard_normal(rows.shape, np.float32)
        unit: Vectors = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return unit


def book_pages(corpora: dict[str, Corpus], count: int) -> list[str]:
    draw = random.Random(0)
    texts = (text for corpus in corpora.values() for text in corpus.materials.values())
    paragraphs = [
        one for text in texts for one in text.split("\n\n") if one[:1].isalpha() and "```" not in one
    ]
    made_up = ["".join(draw.choices(ascii_lowercase, k=7)) for _ in range(20_000)]
    pages = []
    for _ in range(count):
        page = ""
        while len(page) < PAGE_CHARS:
            words = draw.choice(paragraphs).split()
            page += " ".join(draw.choice(made_up) if draw.random() < 0.1 else word for word in words) + "\n\n"
        pages.append(page)
    return pages


def speed(memory: Memory, data: Path, pages: Sequence[str]) -> None:
    pool, search, recall = (
        Pool.load(data / "recall", memory.embedder),
        MaterialSearch(memory),
        as_chat(memory),
    )
    learners = [
        add_learner(memory, pool.draw(EACH, seed=0)).learner_id,
        Sessions(memory.ledger).new_guest().learner_id,
    ]
    memory.catch_up()
    book = "".join(f"## Page {number}\n\n{page}" for number, page in enumerate(pages, 1))
    course_id = course_with(memory, {"Python.md": book}, NoisyCopies(memory.embedder))

    @reusing_results()
    def in_course(learner: str, text: str) -> object:
        return recall(learner, text), search.bearing_on(course_id, text)

    chats = (data / "tutoring/cs1qa-questions.jsonl").read_text().splitlines()
    questions = [*pool.queries[:150], *(json.loads(line)["text"] for line in chats[:150])]
    timings(recall, learners, questions[:2])
    print(
        f"\nThe first search, which loads the course: {timings(in_course, learners, questions[:1])[0]:.0f} ms"
    )
    print(f"| Median / p95, ms | No course | {len(pages):,} pages | Ratio of medians |")
    for label, learner in zip((f"{EACH} memories", "No memories"), learners, strict=True):
        without, within = list[float](), list[float]()
        # In turns, so that a change in the machine's speed touches both alike.
        for start in range(0, len(questions), 20):
            timed = partial(timings, learners=[learner], queries=questions[start : start + 20])
            without += timed(recall)
            within += timed(in_course)
        print(
            f"| {label} | {cell(without)} | {cell(within)} | {np.median(within) / np.median(without):.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["quality", "speed"])
    parser.add_argument("--pages", type=int, default=2000)
    arguments = parser.parse_args()
    corpora = {
        "lessons": course_corpora.lessons(arguments.data),
        "language reference": course_corpora.language_reference(),
        "worked examples": course_corpora.worked_examples(),
    }
    with open_memory(OnnxEmbedder()) as memory:
        if "quality" in arguments.parts:
            kinds = course_corpora.questions(arguments.data)
            quality(memory, corpora, kinds)
            notes(memory, corpora["lessons"], [*kinds["everyday"], *kinds["far"], *kinds["other chats"]])
        if "speed" in arguments.parts:
            speed(memory, arguments.data, book_pages(corpora, arguments.pages))


if __name__ == "__main__":
    main()
