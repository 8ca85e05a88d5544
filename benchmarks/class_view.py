"""How well misconceptions are named from messages, and how fast the class view is for a term's history.

python -m benchmarks.class_view naming [TUTORING_FOLDER] [--show]
python -m benchmarks.class_view speed [--database-url URL]
"""

import argparse
import json
import random
import statistics
import tempfile
import time
import tomllib
from datetime import timedelta
from pathlib import Path

from meno.core.fields import now
from meno.courses.insights import Insights
from meno.courses.insights.misconceptions import Recogniser, misconceptions
from meno.ledger import tables
from meno.ledger.opening import open_ledger
from meno.ledger.queries import conversations, courses, exchanges, learners, members
from meno.ledger.records import Exchange, new_id
from meno.memory.curriculum import Curriculum
from meno.memory.system import Memory
from meno.search.embedding import OnnxEmbedder
from meno.settings import Settings

LABELLED = Path(__file__).with_name("data") / "misconceptions.toml"
LEARNERS, CONVERSATIONS, TURNS, DAYS = 300, 40, 5, 105


def labelled() -> list[tuple[str, str, str | None]]:
    """Each message, its language and its misconception."""
    return [
        (
            text,
            "javascript" if ";" in text or "console.log" in text else "python",
            None if name == "none" else name,
        )
        for name, texts in tomllib.loads(LABELLED.read_text(encoding="utf-8")).items()
        for text in texts
    ]


def _public(folder: Path) -> dict[str, list[str]]:
    def rows(name: str) -> list[dict]:
        return [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").splitlines()]

    tasks = rows("refactory.jsonl")
    return {
        "CS1QA questions": [row["text"] for row in rows("cs1qa-questions.jsonl")],
        **{
            f"Refactory {kind} programs": [
                f"```python\n{code}\n```\nIs this right?" for task in tasks for code in task[kind]
            ]
            for kind in ("wrong", "correct")
        },
    }


def naming(folder: Path | None, show: bool) -> None:
    recognise = Recogniser(OnnxEmbedder()).misconception_in
    found = [(text, label, recognise(text, language)) for text, language, label in labelled()]
    for title, has_one in (("With a misconception", True), ("With none", False)):
        these = [(label, named) for _, label, named in found if bool(label) == has_one]
        right, wrong = sum(a == b for a, b in these), sum(b is not None and a != b for a, b in these)
        print(f"{title}: {right} of {len(these)} right, {wrong} given a wrong name")
    lines = [f"  {label} -> {named}: {text!r}" for text, label, named in found if label != named]
    for title, texts in _public(folder).items() if folder else ():
        started = time.process_time()
        named = [(name, text) for text in texts if (name := recognise(text, "python"))]
        each = 1000 * (time.process_time() - started) / len(texts)
        print(f"{title}: {len(named)} of {len(texts)} named, {each:.1f} ms each")
        lines += [f"  {title} -> {name}: {text[:260]!r}" for name, text in sorted(named)]
    if show:
        print("\n".join(lines))


def _add_learner(connection, course_id: str, topics: list[str], chance: random.Random) -> None:
    learner, moment = new_id(), now()
    learners.create(connection, learner, moment)
    members.add(connection, course_id, members.Member(new_id(), learner, "learner", learner, moment, True))
    for _ in range(CONVERSATIONS):
        choices = {
            "agent_type": "normal",
            "language": "python",
            "difficulty": "beginner",
            "conversation_id": new_id(),
        }
        choices |= {
            "created_at": moment - timedelta(days=chance.uniform(0, DAYS)),
            "topics": (chance.choice(topics),),
        }
        turns = [
            Exchange(
                id=new_id(),
                question="q" * 400,
                answer="a" * 1200,
                kind="error",
                mistake="IndexError",
                **choices,
            )
            for _ in range(TURNS)
        ]
        keys = exchanges.add(connection, learner, [(turn, None) for turn in turns], grouped=True)
        conversations.extend(connection, learner, turns[0])
        courses.link(connection, learner, choices["conversation_id"], course_id)
        replies = [{"key": key, "course_id": course_id, "covered": True, "cited": []} for key in keys]
        connection.execute(tables.courses.course_replies.insert(), replies)
        finding = {"key": keys[0], "misconception": chance.choice(list(misconceptions()))}
        connection.execute(tables.referrals.course_turns.insert(), finding)


def speed(database_url: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ledger = open_ledger(Settings(_env_file=None, data_dir=Path(folder), database_url=database_url))
        curriculum, instructor, chance = Curriculum.load(), new_id(), random.Random(0)
        course = courses.Course(
            id=new_id(), title="Bench", join_code=new_id(), created_at=now() - timedelta(days=DAYS)
        )
        with ledger.write() as connection:
            learners.create(connection, instructor, now())
            courses.add(connection, course)
            members.add(
                connection, course.id, members.Member(new_id(), instructor, "instructor", "I", now(), False)
            )
        for _ in range(LEARNERS):
            with ledger.write() as connection:
                _add_learner(connection, course.id, list(curriculum.concepts), chance)
        if database_url:
            # As autovacuum would have done during a term.
            with ledger.write() as connection:
                connection.exec_driver_sql("ANALYZE")
        insights, seconds = Insights(Memory(ledger, OnnxEmbedder(), [], curriculum)), []
        for _ in range(5):
            started = time.perf_counter()
            view = insights.class_view(instructor, course.id, 0, now())
            seconds.append(time.perf_counter() - started)
        turns = sum(week.questions or 0 for week in view.weeks)
        print(f"{view.learners} learners, {turns} turns: median {1000 * statistics.median(seconds):.0f} ms")
        ledger.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("naming", "speed"))
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--database-url")
    given = parser.parse_args()
    naming(given.folder, given.show) if given.what == "naming" else speed(given.database_url)
